//! MLpol (Gaillard, Stoltz and van Erven 2014), with opera's learning rates.

use serde::{Deserialize, Serialize};

use super::regret::{Mean, Regret, normalise, uniform};
use crate::combine::Score;
use crate::combine::auto::Issued;
use crate::combine::blocks::{Blocks, Cells, Storage, Width, greatest};
use crate::combine::kernel::{Compact, Kernel};
use crate::numeric::Lanes;

/// Keeps weights finite when regrets are so small that their squares underflow.
const LEAST_BOUND: f64 = 1e-300;

/// Weights ∝ `max(R, 0) / (V + B)`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mlpol<B = Blocks<2>> {
    gradient: bool,
    /// Each expert's sum of regrets, R, and of their squares, V.
    sums: B,
    /// The largest squared regret of any expert so far, B.
    bound: f64,
}

impl Mlpol {
    pub fn new(experts: usize, gradient: bool) -> Self {
        Self { gradient, sums: Blocks::new(experts, [0.0; 2]), bound: LEAST_BOUND }
    }

    pub fn rearranged(&self, sources: &[Option<usize>]) -> Self {
        Self { sums: self.sums.rearranged(sources, [0.0; 2]), ..*self }
    }

    pub fn is_possible(&self, experts: usize) -> bool {
        (LEAST_BOUND..f64::INFINITY).contains(&self.bound)
            && self.sums.holds(experts, |[regret, variance]| {
                variance >= 0.0 && regret.abs() <= 1e20 * self.bound.sqrt()
            })
    }
}

impl<B: Storage<2>> Mlpol<B> {
    /// Sets weights that are not normalised. Returns their total and the prediction.
    #[inline(always)]
    pub fn weigh<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        row: &[Cells],
        weights: &mut [Cells],
    ) -> (V, V) {
        let mut mean = Mean::new(width);
        for ((x, [regret, variance]), weight) in
            width.beside(row, self.sums.as_mut()).zip(&mut *weights)
        {
            let gain = width.load(regret).max(width.splat(0.0));
            weight.set(mean.add(width.load(x), gain / (width.load(variance) + self.bound)));
        }
        match mean.finish() {
            (total, prediction) if total.lane(0) > 0.0 => (total, prediction),
            _ => uniform(width, row, weights),
        }
    }

    #[inline(always)]
    pub fn charge<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        row: &[Cells],
        regrets: Regret<V>,
    ) {
        let mut largest = width.splat(0.0);
        for (x, [regret, variance]) in width.beside(row, self.sums.as_mut()) {
            let gain = regrets.of(width.load(x));
            regret.set(width.load(regret) + gain);
            variance.set(gain.mul_add(gain, width.load(variance)));
            largest = largest.max(gain * gain);
        }
        // Records are rare, so a branch keeps the reduction out of the dependency chain.
        if V::any(width.splat(self.bound).less(largest)) {
            self.bound = greatest(largest);
        }
    }

    /// Starts afresh if some regret so far was larger than `limit`.
    #[inline(always)]
    pub fn restart_beyond(&mut self, limit: f64) {
        if self.bound > (limit * limit).max(LEAST_BOUND) {
            self.sums.as_mut().fill(Default::default());
            self.bound = LEAST_BOUND;
        }
    }
}

impl Compact for Mlpol {
    type Local = Mlpol<[[Cells; 2]; 1]>;

    #[inline(always)]
    fn local(&self) -> Option<Self::Local> {
        let sums = [self.sums.0[0]];
        self.gradient.then_some(Mlpol { gradient: true, sums, bound: self.bound })
    }

    #[inline(always)]
    fn adopt(&mut self, local: Self::Local) {
        (self.sums.0[0], self.bound) = (local.sums[0], local.bound);
    }
}

impl<B: Storage<2>> Kernel for Mlpol<B> {
    #[inline(always)]
    fn predict<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        _: Score,
        row: &mut [Cells],
        weights: &mut [Cells],
        _: Option<&Issued>,
    ) -> V {
        let (total, prediction) = self.weigh(width, row, weights);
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
        self.charge(width, row, Regret::new(score, self.gradient, prediction, y));
    }
}
