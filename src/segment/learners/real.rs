//! A segment of measurements: a Bayesian mixture of four regressions and an erratic walk.
//!
//! Each regression predicts with Student's t around its estimate, and learns as the EM algorithm
//! would: a surprising value gets less weight. The scores need no logarithm or exponential.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

use super::regression::{KINDS, Miss, Moments};
use super::{LEAST_BELIEF, OUTLIERS};
use crate::numeric::Lanes;
use crate::segment::scale::{SPAN, Scale};
use crate::segment::slots::{Group, are_bounded, are_sizes, clamped, each, floored, reciprocal};

/// The prior of the four regressions, given that the segment is not an erratic walk.
const PRIOR: [f64; KINDS] = [0.45, 0.2, 0.25, 0.1];
const WALK_PRIOR: f64 = 0.05;
/// The prior on the noise counts as this many values, with these shares of the column's variance.
const NOISE_WEIGHT: f64 = 2.0;
const NOISE_SHARE: [f64; KINDS] = [1.0, 1.0, 0.5, 0.5];
/// Early errors were judged by poor estimates. Unless they fade, a mere restart looks like a change.
const FADING: f64 = 0.4;
const STREAK_GAIN: f64 = 0.2;
/// The degrees of freedom of the noise, and the peak of its density.
const DEGREES: f64 = 7.0;
const PEAK: f64 = 0.384_991_450_832_267_3;
/// The vague density is a Cauchy around the previous value, this many noise deviations wide.
const JUMP: f64 = 4.0;
/// Values further from a segment's first one, in units, count as this far.
const FARTHEST: f64 = 1e5 * SPAN;
/// Longer steps, in noise deviations, count as this long, or their rounding errors would be learned.
const LONGEST_STEP: f64 = 1e9;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Real {
    /// What the statistics are measured in. It is fixed once the column has moved.
    unit: Option<f64>,
    scale: Scale,
    /// The row and the value of the column's latest observation.
    last: Option<(f64, f64)>,
    segments: Vec<Segments>,
}

/// The statistics of one group of candidates.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Segments {
    /// The first value. Measuring from it keeps the precision at any offset.
    origin: Group,
    /// The previous value or, as far as that was an outlier, its prediction.
    lag: Group,
    moments: Moments,
    /// The total weight in the sums of squares.
    count: Group,
    /// The share of outliers among the latest few values.
    streak: Group,
    /// Each regression's sum of squared errors, where no one error counts for much.
    squares: [Group; KINDS],
    /// The posterior of the regressions, given that one of them holds.
    belief: [Group; KINDS],
    /// The odds of the erratic walk against the regressions.
    walk: Group,
}

/// What all candidates share about one value.
pub struct Arrival {
    row: f64,
    value: f64,
    /// The row of the column's previous value.
    pub previous_row: f64,
    /// One over the vague density of the value, in units.
    pub surprise: f64,
    /// The relative likelihood under the erratic walk.
    walk: f64,
    per_unit: f64,
}

impl Real {
    pub fn new(groups: usize) -> Self {
        Self {
            unit: None,
            scale: Scale::UNKNOWN,
            last: None,
            segments: vec![Segments::default(); groups],
        }
    }

    /// A learner whose densities are for the column's own units.
    pub fn in_own_units(groups: usize) -> Self {
        Self { unit: Some(1.0), ..Self::new(groups) }
    }

    pub fn set_scale(&mut self, scale: Scale) {
        let unit = *self.unit.get_or_insert(scale.noise.max(f64::MIN_POSITIVE));
        self.scale = scale.in_units(unit);
    }

    #[inline(always)]
    pub fn observe<V: Lanes>(
        &mut self,
        isa: V::Isa,
        row: f64,
        value: f64,
        starts: &[Group],
        out: &mut [Group],
    ) -> Arrival {
        let arrival = self.arrival(row, value);
        self.last = Some((row, value));
        for ((segments, start), out) in self.segments.iter_mut().zip(starts).zip(out) {
            let fresh = arrival.is_first_since::<V>(start.get(isa));
            out.restart_or(fresh, 1.0, segments.observe::<V>(isa, &arrival, &self.scale, fresh));
        }
        arrival
    }

    #[inline(always)]
    fn arrival(&self, row: f64, value: f64) -> Arrival {
        let (previous_row, previous) = self.last.unwrap_or((f64::NEG_INFINITY, value));
        let per_unit = self.unit.map_or(1.0, f64::recip);
        let after_gap = self.last.is_some() && row - previous_row > 1.0;
        let stretch = if after_gap { (row - previous_row).sqrt() } else { 1.0 };
        let step = ((value - previous) * per_unit).abs().min(LONGEST_STEP * self.scale.noise);
        let jump = JUMP * self.scale.noise * stretch;
        let surprise = PI * (jump + step * step / jump);
        let walk = walk_density(step, stretch, &self.scale) * surprise;
        Arrival {
            row,
            value,
            previous_row,
            surprise,
            walk: (1.0 - OUTLIERS) * walk + OUTLIERS,
            per_unit,
        }
    }

    pub fn is_possible(&self, groups: usize, rounds: u64) -> bool {
        self.unit.is_none_or(|unit| unit.is_normal() && unit > 0.0)
            && self.scale.is_possible()
            && self
                .last
                .is_none_or(|(row, value)| (0.0..rounds as f64).contains(&row) && value.is_finite())
            && self.segments.len() == groups
            && self.segments.iter().all(Segments::is_possible)
    }
}

impl Arrival {
    /// Where this is the column's first value since the segment started.
    #[inline(always)]
    pub fn is_first_since<V: Lanes>(&self, start: V) -> V::Mask {
        start.constant(self.previous_row).less(start)
    }
}

/// The density of a step in a walk for which jumps and rests are routine, as they are for prices.
#[inline(always)]
fn walk_density(step: f64, stretch: f64, scale: &Scale) -> f64 {
    let (moving, width) = (1.0 - scale.resting, scale.stride * stretch);
    // Rests score less as they become the rule: such a walk is better described as levels.
    let rest = if step == 0.0 {
        scale.resting / scale.resolution.max(width / (8.0 * moving))
    } else {
        0.0
    };
    rest.max(moving * width / (PI * (width * width + step * step)))
}

impl Segments {
    /// Returns the relative likelihood, which means nothing in fresh lanes.
    #[inline(always)]
    fn observe<V: Lanes>(
        &mut self,
        isa: V::Isa,
        arrival: &Arrival,
        scale: &Scale,
        fresh: V::Mask,
    ) -> V {
        let origin: V = self.origin.get(isa);
        let y = clamped((-origin + arrival.value) * arrival.per_unit, -FARTHEST, FARTHEST);
        let (lag, reach): (V, _) = (self.lag.get(isa), LONGEST_STEP * scale.noise);
        let y = y.max(lag - reach).min(lag + reach);
        let noise = self.noise(isa, scale);
        let point = [y.constant(arrival.row), lag, y];
        let (new, misses) =
            self.moments.predict(point, arrival.row - arrival.previous_row - 1.0, &noise);
        let judged = self.judge(&misses, &noise, arrival.surprise, fresh);
        self.moments.learn(new, judged.weight, fresh, arrival.row);
        self.origin.restart_or(fresh, arrival.value, origin);
        self.lag.restart_or(fresh, 0.0, judged.cleaned(y));

        let odds: V = self.walk.get(isa);
        let walk = odds * arrival.walk;
        let new_odds =
            clamped(walk * judged.outlier * (1.0 / OUTLIERS), LEAST_BELIEF, 1.0 / LEAST_BELIEF);
        self.walk.restart_or(fresh, WALK_PRIOR / (1.0 - WALK_PRIOR), new_odds);
        (judged.likelihood + walk) / (odds + 1.0)
    }

    /// Each regression's estimate of the noise variance.
    #[inline(always)]
    fn noise<V: Lanes>(&self, isa: V::Isa, scale: &Scale) -> [V; KINDS] {
        let per_value = reciprocal(self.count.get::<V>(isa) + NOISE_WEIGHT);
        let mut noise = [per_value; KINDS];
        for (kind, noise) in noise.iter_mut().enumerate() {
            let prior = NOISE_WEIGHT * NOISE_SHARE[kind] * scale.noise * scale.noise;
            *noise = floored(
                (self.squares[kind].get::<V>(isa) + prior) * per_value,
                scale.rounding * scale.rounding,
            );
        }
        noise
    }

    /// Scores the regressions, and updates their beliefs and sums of squares.
    #[inline(always)]
    fn judge<V: Lanes>(
        &mut self,
        misses: &[Miss<V>; KINDS],
        noise: &[V; KINDS],
        surprise: f64,
        fresh: V::Mask,
    ) -> Judged<V> {
        let (isa, zero) = (noise[0].isa(), noise[0].constant(0.0));
        let (mut joint, mut squares) = ([zero; KINDS], [zero; KINDS]);
        let (mut likelihood, mut weight, mut error) = (zero, zero, zero);
        for kind in 0..KINDS {
            let (belief, miss): (V, _) = (self.belief[kind].get(isa), misses[kind]);
            let (density, nearness, square) = student(miss, noise[kind]);
            let inlier = belief * density * (surprise * (1.0 - OUTLIERS));
            joint[kind] = belief.mul_add(zero.constant(OUTLIERS), inlier);
            likelihood = likelihood + joint[kind];
            weight = inlier.mul_add(nearness, weight);
            error = belief.mul_add(miss.error, error);
            squares[kind] = square;
        }
        let share = reciprocal(likelihood);
        let outlier = share * OUTLIERS;
        self.learn_noise(squares, outlier, fresh);
        for (kind, belief) in self.belief.iter_mut().enumerate() {
            belief.restart_or(fresh, PRIOR[kind], floored(joint[kind] * share, LEAST_BELIEF));
        }
        Judged { likelihood, weight: weight * share * (1.0 + 1.0 / DEGREES), outlier, error }
    }

    /// Outliers are left out until they become the rule, or a very noisy segment would never be learned.
    #[inline(always)]
    fn learn_noise<V: Lanes>(&mut self, squares: [V; KINDS], outlier: V, fresh: V::Mask) {
        let isa = outlier.isa();
        let (streak, count): (V, V) = (self.streak.get(isa), self.count.get(isa));
        let kept = outlier * (streak - 1.0) + 1.0;
        let fade = kept * reciprocal(count + NOISE_WEIGHT) * -FADING + 1.0;
        self.streak.restart_or(fresh, 0.5, streak + (outlier - streak) * STREAK_GAIN);
        self.count.restart_or(fresh, 0.0, count.mul_add(fade, kept));
        for (sum, square) in self.squares.iter_mut().zip(squares) {
            sum.restart_or(fresh, 0.0, square.mul_add(kept, sum.get::<V>(isa) * fade));
        }
    }

    fn is_possible(&self) -> bool {
        each([&self.origin]).all(f64::is_finite)
            && are_bounded([&self.lag])
            && are_sizes(self.squares.iter().chain(&self.belief).chain([
                &self.count,
                &self.streak,
                &self.walk,
            ]))
            && self.moments.is_possible()
    }
}

/// What the regressions together make of a value.
struct Judged<V> {
    likelihood: V,
    /// How much it counts in the sums.
    weight: V,
    /// The probability that it is an outlier.
    outlier: V,
    error: V,
}

impl<V: Lanes> Judged<V> {
    #[inline(always)]
    fn cleaned(&self, y: V) -> V {
        y - self.outlier * self.error
    }
}

/// Student's density of a miss, its nearness in (0, 1], and its bounded squared error.
#[inline(always)]
fn student<V: Lanes>(miss: Miss<V>, noise: V) -> (V, V, V) {
    let (width, square) = (noise * miss.spread * DEGREES, miss.error * miss.error);
    let inverse = reciprocal(width + square);
    let nearness = floored(width * inverse, LEAST_BELIEF);
    let density =
        (nearness * nearness) * (nearness * inverse) * (width.sqrt() * (PEAK * DEGREES.sqrt()));
    (density, nearness, square * inverse * noise * (DEGREES + 1.0))
}
