//! A segment of measurements: a Bayesian mixture of four regressions and an erratic walk.
//!
//! Each regression predicts with Student's t around its estimate, and learns as the EM algorithm
//! would: a surprising value gets less weight. The scores need no logarithm or exponential.

use serde::{Deserialize, Serialize};

use super::arrival::{Arrival, LONGEST_STEP};
use super::regression::{FARTHEST, KINDS, Miss, Moments, ROOM};
use super::{LEAST_BELIEF, OUTLIERS};
use crate::numeric::Lanes;
use crate::segment::scale::Scale;
use crate::segment::slots::{Group, are_beliefs, are_within, clamped, floored, reciprocal};

/// The prior of the four regressions, given that the segment is not an erratic walk.
const PRIOR: [f64; KINDS] = [0.5, 0.12, 0.25, 0.13];
const WALK_PRIOR: f64 = 0.02;
/// The prior on the noise counts as this many values, with these shares of the column's variance.
const NOISE_WEIGHT: f64 = 2.0;
const NOISE_SHARE: [f64; KINDS] = [0.8, 0.8, 0.5, 0.5];
/// Early errors were judged by poor estimates. Unless they fade, a mere restart looks like a change.
const FADING: f64 = 0.45;
const STREAK_GAIN: f64 = 0.2;
/// The degrees of freedom of the noise, and the peak of its density.
const DEGREES: f64 = 7.0;
const PEAK: f64 = 0.384_991_450_832_267_3;

/// The statistics of one group of candidates.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Mixture {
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

impl Mixture {
    /// Returns the relative likelihood, which means nothing in fresh lanes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn observe<V: Lanes>(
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
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn noise<V: Lanes>(&self, isa: V::Isa, scale: &Scale) -> [V; KINDS] {
        let per_value = reciprocal(self.count.get::<V>(isa) + NOISE_WEIGHT);
        let mut noise = [per_value; KINDS];
        for (kind, noise) in noise.iter_mut().enumerate() {
            let prior = NOISE_WEIGHT * NOISE_SHARE[kind] * scale.noise * scale.noise;
            *noise = floored(
                (self.squares[kind].get::<V>(isa) + prior) * per_value,
                scale.floor * scale.floor,
            );
        }
        noise
    }

    /// Scores the regressions, and updates their beliefs and sums of squares.
    #[cfg_attr(not(debug_assertions), inline(always))]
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
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn learn_noise<V: Lanes>(&mut self, squares: [V; KINDS], outlier: V, fresh: V::Mask) {
        let isa = outlier.isa();
        let (streak, count): (V, V) = (self.streak.get(isa), self.count.get(isa));
        let kept = floored(outlier * (streak - 1.0) + 1.0, 0.0);
        let fade = kept * reciprocal(count + NOISE_WEIGHT) * -FADING + 1.0;
        self.streak.restart_or(fresh, 0.5, streak + (outlier - streak) * STREAK_GAIN);
        self.count.restart_or(fresh, 0.0, count.mul_add(fade, kept));
        for (sum, square) in self.squares.iter_mut().zip(squares) {
            sum.restart_or(fresh, 0.0, square.mul_add(kept, sum.get::<V>(isa) * fade));
        }
    }

    /// Whether this could be the state after some values in so many rows.
    pub fn is_possible(&self, rounds: f64) -> bool {
        are_within([&self.origin], f64::MIN, f64::MAX)
            && are_within([&self.lag], -ROOM, ROOM)
            && are_within([&self.count], 0.0, rounds)
            && are_within([&self.streak], 0.0, 1.0 + 1e-9)
            && are_within(&self.squares, 0.0, ROOM * ROOM)
            && are_within([&self.walk], LEAST_BELIEF, 1.0 / LEAST_BELIEF)
            && are_beliefs(&self.belief)
            && self.moments.is_possible(rounds)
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
#[cfg_attr(not(debug_assertions), inline(always))]
fn student<V: Lanes>(miss: Miss<V>, noise: V) -> (V, V, V) {
    let (width, square) = (noise * miss.spread * DEGREES, miss.error * miss.error);
    let inverse = reciprocal(width + square);
    let nearness = floored(width * inverse, LEAST_BELIEF);
    let density =
        (nearness * nearness) * (nearness * inverse) * (width.sqrt() * (PEAK * DEGREES.sqrt()));
    (density, nearness, square * inverse * noise * (DEGREES + 1.0))
}
