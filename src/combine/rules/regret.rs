//! What the rules that learn from regrets have in common.

use crate::combine::Score;
use crate::combine::blocks::{Cells, Width};
use crate::numeric::Lanes;

/// How much better each expert did than the prediction: `L(f) − L(x)`, or `L′(f)(f − x)`.
#[derive(Clone, Copy)]
pub enum Regret<V> {
    Loss { score: Score, y: f64, own: V },
    Gradient { prediction: V, slope: V },
}

impl<V: Lanes> Regret<V> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(score: Score, gradient: bool, prediction: V, y: f64) -> Self {
        if !gradient {
            return Self::Loss { score, y, own: score.finite_losses(prediction, y) };
        }
        let slope = match score {
            // Staying in vectors keeps the commonest case's dependency chain short.
            Score::Square => {
                prediction.mul_add(prediction.constant(2.0), prediction.constant(-2.0 * y))
            }
            _ => prediction.constant(score.slope(prediction.lane(0), y)),
        };
        Self::Gradient { prediction, slope }
    }

    /// The regret of a round without an outcome.
    #[inline(always)]
    pub fn none(zero: V) -> Self {
        Self::Gradient { prediction: zero, slope: zero }
    }

    /// The regrets of these forecasts, and 0 for absent ones.
    #[inline(always)]
    pub fn of(self, forecasts: V) -> V {
        V::select(forecasts.equal(forecasts), self.of_present(forecasts), forecasts.constant(0.0))
    }

    #[inline(always)]
    pub fn of_present(self, forecasts: V) -> V {
        match self {
            Self::Loss { score, y, own } => own - score.finite_losses(forecasts, y),
            Self::Gradient { prediction, slope } => slope * (prediction - forecasts),
        }
    }
}

/// A weighted mean of forecasts, summed block by block.
#[derive(Clone, Copy)]
pub struct Mean<V> {
    weight: V,
    sum: V,
}

impl<V: Lanes> Mean<V> {
    #[inline(always)]
    pub fn new<const S: bool>(width: Width<V, S>) -> Self {
        // Adding to −0 changes nothing, so with one block the additions are compiled away.
        Self { weight: width.splat(-0.0), sum: width.splat(-0.0) }
    }

    /// Adds a block, and returns its weights with zeros for absent experts.
    #[inline(always)]
    pub fn add(&mut self, forecasts: V, weights: V) -> V {
        let (present, zero) = (forecasts.equal(forecasts), forecasts.constant(0.0));
        self.add_present(V::select(present, forecasts, zero), V::select(present, weights, zero))
    }

    #[inline(always)]
    pub fn add_present(&mut self, forecasts: V, weights: V) -> V {
        self.weight = self.weight + weights;
        self.sum = self.sum + weights * forecasts;
        weights
    }

    /// The total weight and the mean, in every lane. Without weight the mean is NaN.
    #[inline(always)]
    pub fn finish(self) -> (V, V) {
        let weight = self.weight.sum_lanes();
        (weight, self.sum.sum_lanes() / weight)
    }
}

/// Gives all present experts weight 1. Returns their number and their mean.
#[inline(always)]
pub fn uniform<V: Lanes, const S: bool>(
    width: Width<V, S>,
    row: &[Cells],
    weights: &mut [Cells],
) -> (V, V) {
    let mut mean = Mean::new(width);
    for (x, weight) in width.beside(row, weights) {
        weight.set(mean.add(width.load(x), width.splat(1.0)));
    }
    mean.finish()
}

/// What turns weights with this total into ones that sum to 1, unless there are none.
#[inline(always)]
pub fn normaliser<V: Lanes>(total: V) -> V {
    total.constant(1.0) / total.max(total.constant(f64::MIN_POSITIVE))
}
