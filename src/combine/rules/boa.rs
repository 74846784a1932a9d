//! Bernstein online aggregation (Wintenberger 2017), with opera's learning rates.

use serde::{Deserialize, Serialize};

use super::regret::{Mean, Regret, normalise};
use crate::combine::Score;
use crate::combine::auto::Issued;
use crate::combine::blocks::{Blocks, Cells, Storage, Width, greatest, total};
use crate::combine::kernel::{Compact, Kernel};
use crate::numeric::{Lanes, scaled_exp};

/// Exponents within this many nats of 0 need no shift: weights times forecasts stay in range.
const SAFE_EXPONENT: f64 = 100.0;

/// Weights ∝ `η·exp(ηQ)`. An expert that has had no regret yet keeps its prior weight.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Boa<B = Blocks<3>> {
    gradient: bool,
    /// Each expert's penalised regret Q, its sum of squared regrets V, and η = 1/√(2.2V) or 0.
    sums: B,
    /// What is taken from all exponents. It follows the largest one loosely.
    shift: f64,
}

impl Boa {
    pub fn new(experts: usize, gradient: bool) -> Self {
        Self { gradient, sums: Blocks::new(experts, [0.0; 3]), shift: 0.0 }
    }

    /// A newcomer starts level with the middle expert. From V = 0 its first small regret would
    /// give it a rate, and so a weight, far above the others'.
    pub fn rearranged(&self, sources: &[Option<usize>]) -> Self {
        let log_weight = |[regret, _, rate]: &[f64; 3]| rate.ln() + rate * regret;
        let mut veterans: Vec<_> = self.sums.lanes().filter(|[.., rate]| *rate > 0.0).collect();
        veterans.sort_by(|a, b| log_weight(a).total_cmp(&log_weight(b)));
        let mut sums = self.sums.rearranged(sources, [0.0; 3]);
        if let Some(&middle) = veterans.get(veterans.len().saturating_sub(1) / 2) {
            for newcomer in (0..sources.len()).filter(|&expert| sources[expert].is_none()) {
                sums.set(newcomer, middle);
            }
        }
        Self { sums, ..*self }
    }

    pub fn is_possible(&self, experts: usize) -> bool {
        self.shift.is_finite()
            && self.sums.holds(experts, |[regret, variance, rate]| {
                let product = 2.2 * variance * rate * rate;
                (regret * rate).abs() < 1e15
                    && ((product - 1.0).abs() < 0.5 && rate > 0.0 || rate == 0.0 && variance >= 0.0)
            })
    }
}

impl<B: Storage<3>> Boa<B> {
    /// The usual round. Returns None if a present expert has no rate, or the shift is too far off.
    #[inline(always)]
    fn weigh<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        row: &[Cells],
        weights: &mut [Cells],
    ) -> Option<(V, V)> {
        let (mut mean, zero) = (Mean::new(width), width.splat(0.0));
        let (mut unusual, mut anchored) = (zero.less(zero), zero.less(zero));
        for ((x, [regret, _, rate]), weight) in width.beside(row, self.sums.as_mut()).zip(weights) {
            let (x, rate) = (width.load(x), width.load(rate));
            let exponent = rate.mul_add(width.load(regret), width.splat(-self.shift));
            let (present, limit) = (x.equal(x), width.splat(SAFE_EXPONENT));
            unusual = unusual | (present & (rate.equal(zero) | limit.less(exponent)));
            anchored = anchored | (present & (-limit).less(exponent));
            weight.set(mean.add(x, scaled_exp(rate, exponent)));
        }
        (V::any(anchored) && !V::any(unusual)).then_some(mean.finish())
    }

    /// Any round.
    #[inline(always)]
    fn weigh_carefully<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        row: &[Cells],
        weights: &mut [Cells],
    ) -> (V, V) {
        let (zero, one, lowest) = (width.splat(0.0), width.splat(1.0), width.splat(f64::MIN));
        let (mut among_present, mut among_all, mut novices) = (lowest, lowest, zero);
        for (x, [regret, _, rate]) in width.beside(row, self.sums.as_mut()) {
            let (x, rate) = (width.load(x), width.load(rate));
            let exponent = V::select(rate.equal(zero), lowest, rate * width.load(regret));
            among_all = among_all.max(exponent);
            among_present = among_present.max(V::select(x.equal(x), exponent, lowest));
            novices = novices + width.if_present(x, V::select(rate.equal(zero), one, zero));
        }
        // A novice's weight is measured against all others', absent ones too.
        let top = greatest(if total(novices) > 0.0 { among_all } else { among_present });
        self.shift = if top > f64::MIN { top } else { 0.0 };
        let (mut sum, mut veterans) = (zero, zero);
        for (weight, [regret, _, rate]) in weights.iter_mut().zip(self.sums.as_mut()) {
            let rate = width.load(rate);
            weight.set(scaled_exp(rate, (rate * width.load(regret) - self.shift).min(zero)));
            sum = sum + width.load(weight);
            veterans = veterans + V::select(rate.equal(zero), zero, one);
        }
        let prior = if total(veterans) > 0.0 { total(sum) / total(veterans) } else { 1.0 };
        let mut mean = Mean::new(width);
        for ((x, [_, _, rate]), weight) in width.beside(row, self.sums.as_mut()).zip(weights) {
            let own =
                V::select(width.load(rate).equal(zero), width.splat(prior), width.load(weight));
            weight.set(mean.add(width.load(x), own));
        }
        mean.finish()
    }
}

impl Compact for Boa {
    type Local = Boa<[[Cells; 3]; 1]>;

    #[inline(always)]
    fn local(&self) -> Option<Self::Local> {
        let sums = [self.sums.0[0]];
        self.gradient.then_some(Boa { gradient: true, sums, shift: self.shift })
    }

    #[inline(always)]
    fn adopt(&mut self, local: Self::Local) {
        (self.sums.0[0], self.shift) = (local.sums[0], local.shift);
    }
}

impl<B: Storage<3>> Kernel for Boa<B> {
    #[inline(always)]
    fn predict<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        _: Score,
        row: &mut [Cells],
        weights: &mut [Cells],
        _: Option<&Issued>,
    ) -> V {
        let (total, prediction) = match self.weigh(width, row, weights) {
            Some(found) => found,
            None => self.weigh_carefully(width, row, weights),
        };
        normalise(width, weights, total);
        prediction
    }

    #[inline(always)]
    fn learn<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        score: Score,
        row: &[Cells],
        prediction: V,
        y: f64,
        _: Option<&Issued>,
    ) {
        let regrets = Regret::new(score, self.gradient, prediction, y);
        for (x, [regret, variance, rate]) in width.beside(row, self.sums.as_mut()) {
            let gain = regrets.of(width.load(x));
            let sum = gain.mul_add(gain, width.load(variance));
            // The root and the reciprocal do not wait for each other.
            let eta = sum.sqrt() * (width.splat(1.0 / 2.2f64.sqrt()) / sum);
            let eta = V::select(sum.less(width.splat(1e-280)), width.splat(0.0), eta);
            regret.set((-gain * gain).mul_add(eta, width.load(regret) + gain));
            variance.set(sum);
            rate.set(eta);
        }
    }
}
