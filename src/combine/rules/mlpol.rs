//! MLpol (Gaillard, Stoltz and van Erven 2014), with opera's learning rates.

use serde::{Deserialize, Serialize};

use super::potential::{Doubts, Potential};
use super::regret::uniform;
use crate::combine::blocks::{Blocks, Cells, Width, greatest};
use crate::numeric::Lanes;

/// Keeps weights finite when regrets are so small that their squares underflow.
const LEAST_BOUND: f64 = 1e-300;

/// Weights ∝ `max(R, 0) / (V + B)`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mlpol {
    gradient: bool,
    /// Each expert's sum of regrets, R, and of their squares, V.
    sums: Blocks<2>,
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

    pub fn is_possible(&self, experts: usize, gradient: bool) -> bool {
        self.gradient == gradient
            && (LEAST_BOUND..f64::INFINITY).contains(&self.bound)
            && self.sums.holds(experts, |[regret, variance]| {
                variance >= 0.0 && regret.abs() <= 1e20 * self.bound.sqrt()
            })
    }

    /// Starts afresh if some regret so far was larger than `limit`.
    #[inline(always)]
    pub fn restart_beyond(&mut self, limit: f64) {
        if self.bound > (limit * limit).max(LEAST_BOUND) {
            self.sums.0.fill(Default::default());
            self.bound = LEAST_BOUND;
        }
    }
}

impl Potential for Mlpol {
    type Sums = [Cells; 2];

    #[inline(always)]
    fn gradient(&self) -> bool {
        self.gradient
    }

    #[inline(always)]
    fn state(&mut self) -> (&mut [Self::Sums], f64) {
        (&mut self.sums.0, self.bound)
    }

    #[inline(always)]
    fn charge<V: Lanes>([regret, variance]: &mut Self::Sums, regrets: V) {
        regret.set(regret.like(regrets) + regrets);
        variance.set(regrets.mul_add(regrets, variance.like(regrets)));
    }

    #[inline(always)]
    fn weights<V: Lanes>([regret, variance]: &Self::Sums, bound: V, _: &mut Doubts<V>, x: V) -> V {
        regret.like(x).max(x.constant(0.0)) / (variance.like(x) + bound)
    }

    #[inline(always)]
    fn holds<V: Lanes>(_: &Doubts<V>, total: V) -> bool {
        total.lane(0) > 0.0
    }

    #[inline(always)]
    fn weigh_carefully<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        row: &[Cells],
        weights: &mut [Cells],
    ) -> (V, V) {
        uniform(width, row, weights)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn note<V: Lanes>(&mut self, largest: V) -> bool {
        // Records are rare, so a branch keeps the reduction out of the dependency chain.
        let record = V::any(largest.constant(self.bound).less(largest));
        if record {
            self.bound = greatest(largest);
        }
        record
    }
}
