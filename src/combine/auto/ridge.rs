//! Two online ridge regressions, whose weights sum to 1 but may be negative. The slow one
//! remembers nearly everything and learns how experts' errors correlate. The fast one remembers a
//! few rounds, and is for the time just after a break.
//!
//! Their features are the forecasts less their mean, with the median standing in for an expert
//! that is away. The slow one also has the typical error and the mean forecast's last error.

use serde::{Deserialize, Serialize};

use super::LARGEST_ERROR;
use super::covariance::Covariance;
use super::scale::Steps;
use crate::combine::Score;
use crate::combine::blocks::{Blocks, Cells, Width, fit, total};
use crate::numeric::{LANES, Lanes};

/// The prior sizes of the two extra coefficients, relative to the experts'.
const EXTRAS: [f64; 2] = [0.17, 0.14];
/// The slow ridge moves this far back to its prior variance, once in so many outcomes.
const RELAXATION: f64 = 0.001;
const RELAX_EVERY: u64 = 32;
/// The fast ridge's fixed variance, and what it keeps of its coefficients each round.
const FAST_VARIANCE: f64 = 10.0;
const FAST_MEMORY: f64 = 0.8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ridges {
    pub experts: usize,
    /// For each feature: the slow and the fast coefficient, and 1 for an expert that has been seen.
    coefficients: Blocks<3>,
    covariance: Covariance,
    started: bool,
    pub residual: f64,
    #[serde(skip)]
    last: Last,
}

#[derive(Clone, Debug, Default)]
struct Last {
    features: Vec<Cells>,
    gain: Vec<Cells>,
    /// The mean forecast, and what each ridge adds to it.
    mean: f64,
    slow: f64,
    fast: f64,
}

impl Ridges {
    pub fn new(experts: usize) -> Self {
        Self {
            experts,
            coefficients: Blocks::new(experts + EXTRAS.len(), [0.0; 3]),
            covariance: Covariance::new(experts + EXTRAS.len()),
            started: false,
            residual: 0.0,
            last: Last::default(),
        }
    }

    pub fn free_buffers(&mut self) {
        self.last = Last::default();
    }

    /// Roughly the bytes that their covariance takes.
    pub fn size(&self) -> usize {
        size_of::<f64>() * Covariance::size(self.experts + EXTRAS.len())
    }

    /// Adds both ridges' weights for present experts, times their trust. Returns their predictions.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn contribute<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        row: &[Cells],
        count: f64,
        extras: [f64; 2],
        [slow_trust, fast_trust]: [f64; 2],
        weights: &mut [Cells],
    ) -> [f64; 2] {
        let known = self.set_features(width, row, count.sqrt(), extras);
        let zero = width.splat(0.0);
        let (mut slow_shift, mut fast_shift, mut used) = (zero, zero, zero);
        for (x, [slow, fast, _]) in self.last.features.iter().zip(&self.coefficients.0) {
            slow_shift = width.load(slow).mul_add(width.load(x), slow_shift);
            fast_shift = width.load(fast).mul_add(width.load(x), fast_shift);
        }
        for (_, [slow, fast, seen]) in width.beside(row, &mut self.coefficients.0) {
            used = used
                + width.load(seen)
                    * (width.load(slow) * slow_trust + width.load(fast) * fast_trust);
        }
        let even = (slow_trust + fast_trust - total(used)) / known;
        for ((x, [slow, fast, _]), weight) in
            width.beside(row, &mut self.coefficients.0).zip(weights)
        {
            let own = width.load(slow) * slow_trust + width.load(fast) * fast_trust + even;
            weight.set(width.load(weight) + width.if_present(width.load(x), own));
        }
        (self.last.slow, self.last.fast) = (total(slow_shift), total(fast_shift));
        [self.last.mean + self.last.slow, self.last.mean + self.last.fast]
    }

    /// Returns the number of experts that are present or have been.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn set_features<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        row: &[Cells],
        root_count: f64,
        extras: [f64; 2],
    ) -> f64 {
        let (zero, one, last) = (width.splat(0.0), width.splat(1.0), &mut self.last);
        fit(&mut last.features, self.coefficients.0.len());
        let (mut sum, mut known) = (zero, zero);
        for (x, [.., seen]) in width.beside(row, &mut self.coefficients.0) {
            let x = width.load(x);
            sum = sum + width.if_present(x, x);
            known = known + V::select(x.equal(x), one, width.load(seen));
        }
        let known = total(known);
        last.mean = total(sum) / known;
        let lanes = V::indices(width.0);
        for (block, (feature, [.., seen])) in
            last.features.iter_mut().zip(&self.coefficients.0).enumerate()
        {
            let x = if block < row.len() { width.load(&row[block]) } else { width.splat(f64::NAN) };
            let mut value = V::select(x.equal(x), x - last.mean, width.load(seen) * -last.mean);
            let extra = lanes + ((block * LANES) as f64 - self.experts as f64);
            value = V::select(
                extra.equal(zero),
                width.splat(EXTRAS[0] * root_count * extras[0]),
                value,
            );
            value =
                V::select(extra.equal(one), width.splat(EXTRAS[1] * root_count * extras[1]), value);
            feature.set(value);
        }
        known
    }

    /// Learns `target`, the outcome less the median, for the round that was just predicted.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn learn<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        row: &[Cells],
        count: f64,
        target: f64,
        steps: &Steps,
    ) {
        self.welcome(width, row, count);
        let Last { features, gain, mean, slow, fast } = &mut self.last;
        fit(gain, features.len());
        self.covariance.times(width, features, gain);
        let (mut doubt, mut spread, mut size) =
            (width.splat(0.0), width.splat(0.0), width.splat(0.0));
        for ((x, gain), [.., seen]) in features.iter().zip(&*gain).zip(&self.coefficients.0) {
            let x = width.load(x);
            doubt = x.mul_add(width.load(gain), doubt);
            spread = (x * x).mul_add(width.load(seen), spread);
            size = x.mul_add(x, size);
        }
        // Rounding in P must stay small beside the doubt, however exact the fit.
        let doubt = total(doubt).abs() + 1e-9 * total(size) + f64::MIN_POSITIVE;
        self.residual = target - *mean;
        let damping = count * steps.root_horizon;
        let slow_damping = damping * steps.root_horizon.sqrt();
        let slow_step = step(steps, self.residual - *slow, doubt, slow_damping);
        let fast_error = target - *mean - FAST_MEMORY * *fast;
        let fast_doubt = FAST_VARIANCE * total(spread) + f64::MIN_POSITIVE;
        let fast_step = FAST_VARIANCE * step(steps, fast_error, fast_doubt, damping);
        for ((x, gain), [slow, fast, seen]) in
            features.iter().zip(&*gain).zip(&mut self.coefficients.0)
        {
            slow.set(width.load(slow) + width.load(gain) * slow_step);
            fast.set(width.load(fast) * FAST_MEMORY + width.load(x) * width.load(seen) * fast_step);
        }
        self.covariance.shrink(width, gain, 1.0 / (doubt + noise(steps) * slow_damping));
        if steps.outcomes.is_multiple_of(RELAX_EVERY) {
            self.covariance.relax(RELAXATION);
        }
    }

    /// The first experts start with equal slow weights, and later ones with none.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn welcome<V: Lanes, const S: bool>(&mut self, width: Width<V, S>, row: &[Cells], count: f64) {
        for (x, [slow, _, seen]) in width.beside(row, &mut self.coefficients.0) {
            let x = width.load(x);
            seen.set(V::select(x.equal(x), width.splat(1.0), width.load(seen)));
            if !self.started {
                slow.set(width.if_present(x, width.splat(1.0 / count)));
            }
        }
        self.started = true;
    }

    pub fn rearranged(&self, sources: &[Option<usize>]) -> Self {
        let features = [sources, &[Some(self.experts), Some(self.experts + 1)]].concat();
        Self {
            experts: sources.len(),
            coefficients: self.coefficients.rearranged(&features, [0.0; 3]),
            covariance: self.covariance.rearranged(&features),
            last: Last::default(),
            ..*self
        }
    }

    pub fn is_possible(&self, experts: usize) -> bool {
        let features = experts + EXTRAS.len();
        self.experts == experts
            && self.residual.abs() <= LARGEST_ERROR
            && self.covariance.is_possible(features)
            && self.coefficients.holds(features, |[slow, fast, seen]| {
                slow.abs().max(fast.abs()) <= 1e150 && (seen == 0.0 || seen == 1.0)
            })
    }
}

/// The variance of one outcome, as far as it tells where the best prediction lies.
#[inline(always)]
fn noise(steps: &Steps) -> f64 {
    let level = steps.score.level();
    match steps.score {
        Score::Square => steps.loss,
        _ => 4.0 * level * (1.0 - level) * steps.error * steps.error,
    }
}

/// The multiple of the gain that minimises the loss plus the penalty for moving.
#[cfg_attr(not(debug_assertions), inline(always))]
fn step(steps: &Steps, error: f64, doubt: f64, damping: f64) -> f64 {
    let stiffness = steps.loss * damping;
    if steps.score == Score::Square {
        return error / (doubt + stiffness);
    }
    let pull = steps.score.slope(steps.outcome - error, steps.outcome).abs() / stiffness;
    (error.abs() / doubt).min(pull).copysign(error)
}
