//! Bernstein online aggregation (Wintenberger 2017), with opera's learning rates.

use serde::{Deserialize, Serialize};

use super::potential::{Doubts, Potential};
use super::regret::Mean;
use crate::combine::blocks::{Blocks, Cells, Width, greatest, total};
use crate::numeric::{Lanes, scaled_exp};

/// Exponents within this many nats of 0 need no shift: weights times forecasts stay in range.
const SAFE_EXPONENT: f64 = 100.0;

/// Weights ∝ `η·exp(ηQ)`. An expert that has had no regret yet keeps its prior weight.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Boa {
    gradient: bool,
    /// Each expert's penalised regret Q, its sum of squared regrets V, and η = 1/√(2.2V) or 0.
    sums: Blocks<3>,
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

    pub fn is_possible(&self, experts: usize, gradient: bool) -> bool {
        self.gradient == gradient
            && self.shift.is_finite()
            && self.sums.holds(experts, |[regret, variance, rate]| {
                let product = 2.2 * variance * rate * rate;
                (regret * rate).abs() < 1e15
                    && ((product - 1.0).abs() < 0.5 && rate > 0.0 || rate == 0.0 && variance >= 0.0)
            })
    }
}

impl Potential for Boa {
    type Sums = [Cells; 3];

    #[inline(always)]
    fn gradient(&self) -> bool {
        self.gradient
    }

    #[inline(always)]
    fn state(&mut self) -> (&mut [Self::Sums], f64) {
        (&mut self.sums.0, self.shift)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn charge<V: Lanes>([regret, variance, rate]: &mut Self::Sums, regrets: V) {
        let sum = regrets.mul_add(regrets, variance.like(regrets));
        // The root and the reciprocal do not wait for each other.
        let eta = sum.sqrt() * (sum.constant(1.0 / 2.2f64.sqrt()) / sum);
        let eta = V::select(sum.less(sum.constant(1e-280)), sum.constant(0.0), eta);
        regret.set((-regrets * regrets).mul_add(eta, regret.like(sum) + regrets));
        variance.set(sum);
        rate.set(eta);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn weights<V: Lanes>(
        [regret, _, rate]: &Self::Sums,
        shift: V,
        doubts: &mut Doubts<V>,
        x: V,
    ) -> V {
        let (rate, present, limit) = (rate.like(x), x.equal(x), x.constant(SAFE_EXPONENT));
        let exponent = rate.mul_add(regret.like(x), -shift);
        let unusual = rate.equal(x.constant(0.0)) | limit.less(exponent);
        doubts.unusual = doubts.unusual | (present & unusual);
        doubts.anchored = doubts.anchored | (present & (-limit).less(exponent));
        scaled_exp(rate, exponent)
    }

    /// Holds unless a present expert has no rate, or the shift is too far off.
    #[inline(always)]
    fn holds<V: Lanes>(doubts: &Doubts<V>, _: V) -> bool {
        V::any(doubts.anchored) && !V::any(doubts.unusual)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn weigh_carefully<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        row: &[Cells],
        weights: &mut [Cells],
    ) -> (V, V) {
        let (zero, one, lowest) = (width.splat(0.0), width.splat(1.0), width.splat(f64::MIN));
        let (mut among_present, mut among_all, mut novices) = (lowest, lowest, zero);
        for (x, [regret, _, rate]) in width.beside(row, &mut self.sums.0) {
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
        for (weight, [regret, _, rate]) in weights.iter_mut().zip(&mut self.sums.0) {
            let rate = width.load(rate);
            weight.set(scaled_exp(rate, (rate * width.load(regret) - self.shift).min(zero)));
            sum = sum + width.load(weight);
            veterans = veterans + V::select(rate.equal(zero), zero, one);
        }
        let prior = if total(veterans) > 0.0 { total(sum) / total(veterans) } else { 1.0 };
        let mut mean = Mean::new(width);
        for ((x, [_, _, rate]), weight) in width.beside(row, &mut self.sums.0).zip(weights) {
            let own =
                V::select(width.load(rate).equal(zero), width.splat(prior), width.load(weight));
            weight.set(mean.add(width.load(x), own));
        }
        mean.finish()
    }
}
