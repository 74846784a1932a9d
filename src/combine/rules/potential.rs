//! Rules that weigh each expert by a formula in its own sums of regrets.

use super::regret::{Mean, Regret, normaliser};
use crate::combine::Score;
use crate::combine::auto::Issued;
use crate::combine::blocks::{Cells, Width};
use crate::combine::kernel::Kernel;
use crate::numeric::Lanes;

/// The formulas of such a rule, for one block of experts.
pub(in crate::combine) trait Potential {
    /// A block's sums.
    type Sums;

    fn gradient(&self) -> bool;
    /// Every block's sums, and the one number that all experts share.
    fn state(&mut self) -> (&mut [Self::Sums], f64);
    /// Adds a round's regrets.
    fn charge<V: Lanes>(sums: &mut Self::Sums, regrets: V);
    /// Weights that are not normalised, by the usual formula.
    fn weights<V: Lanes>(sums: &Self::Sums, shared: V, doubts: &mut Doubts<V>, x: V) -> V;
    /// Whether the usual formula held for the weights that have this total.
    fn holds<V: Lanes>(doubts: &Doubts<V>, total: V) -> bool;
    /// Sets the weights where the usual formula does not hold. Returns as [`weigh`] does.
    fn weigh_carefully<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        row: &[Cells],
        weights: &mut [Cells],
    ) -> (V, V);

    /// Hears each lane's largest squared regret in a round. Returns whether the shared number moved.
    #[inline(always)]
    fn note<V: Lanes>(&mut self, _largest: V) -> bool {
        false
    }
}

/// Where experts have vouched for the usual formula, and where they have spoken against it.
pub struct Doubts<V: Lanes> {
    pub anchored: V::Mask,
    pub unusual: V::Mask,
}

impl<V: Lanes> Doubts<V> {
    #[inline(always)]
    pub fn new<const S: bool>(width: Width<V, S>) -> Self {
        let nowhere = width.splat(0.0).less(width.splat(0.0));
        Self { anchored: nowhere, unusual: nowhere }
    }
}

/// Sets weights that are not normalised. Returns their total and the prediction.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(in crate::combine) fn weigh<P: Potential, V: Lanes, const S: bool>(
    rule: &mut P,
    width: Width<V, S>,
    row: &[Cells],
    weights: &mut [Cells],
) -> (V, V) {
    let (mut mean, mut doubts, (sums, shared)) =
        (Mean::new(width), Doubts::new(width), rule.state());
    for ((x, sums), weight) in width.beside(row, sums).zip(&mut *weights) {
        let x = width.load(x);
        weight.set(mean.add(x, P::weights(sums, width.splat(shared), &mut doubts, x)));
    }
    match mean.finish() {
        found if P::holds(&doubts, found.0) => found,
        _ => rule.weigh_carefully(width, row, weights),
    }
}

/// Adds a round's regrets.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(in crate::combine) fn charge<P: Potential, V: Lanes, const S: bool>(
    rule: &mut P,
    width: Width<V, S>,
    row: &[Cells],
    regret: Regret<V>,
) {
    let mut largest = width.splat(0.0);
    for (x, sums) in width.beside(row, rule.state().0) {
        let regrets = regret.of(width.load(x));
        P::charge(sums, regrets);
        largest = largest.max(regrets * regrets);
    }
    rule.note(largest);
}

impl<P: Potential> Kernel for P {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn predict<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        _: Score,
        row: &mut [Cells],
        weights: &mut [Cells],
        _: Option<&Issued>,
    ) -> V {
        let (total, prediction) = weigh(self, width, row, weights);
        let factor = normaliser(total);
        for weight in weights {
            weight.set(width.load(weight) * factor);
        }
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
        charge(self, width, row, Regret::new(score, self.gradient(), prediction, y));
    }
}
