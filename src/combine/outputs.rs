//! Predictions, offsets and weights, round after round.

use super::Loss;

/// The results of [`Combiner::run`](super::Combiner::run), laid out as in [`Outputs`].
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Combination {
    pub predictions: Vec<f64>,
    pub offsets: Vec<f64>,
    pub weights: Vec<f64>,
}

/// Where the results of consecutive rounds go.
#[derive(Debug)]
pub struct Outputs<'a> {
    /// One for each round and quantile or class.
    pub predictions: &'a mut [f64],
    /// What was added to the weighted forecasts, for each round and set of weights. They must
    /// start as zeros, and rules without an offset leave them so.
    pub offsets: &'a mut [f64],
    /// One for each round, set of weights and expert.
    pub weights: &'a mut [f64],
}

impl Outputs<'_> {
    /// Splits off the first rounds.
    pub(super) fn take(&mut self, rounds: usize, loss: &Loss, experts: usize) -> Self {
        let sets = rounds * loss.weightings();
        Self {
            predictions: self
                .predictions
                .split_off_mut(..rounds * loss.outputs())
                .unwrap_or_default(),
            offsets: self.offsets.split_off_mut(..sets).unwrap_or_default(),
            weights: self.weights.split_off_mut(..sets * experts).unwrap_or_default(),
        }
    }

    /// The part for some of the rounds.
    #[inline]
    pub(super) fn part(
        &mut self,
        rounds: std::ops::Range<usize>,
        loss: &Loss,
        experts: usize,
    ) -> Outputs<'_> {
        let scaled = |size: usize| rounds.start * size..rounds.end * size;
        Outputs {
            predictions: &mut self.predictions[scaled(loss.outputs())],
            offsets: &mut self.offsets[scaled(loss.weightings())],
            weights: &mut self.weights[scaled(loss.weightings() * experts)],
        }
    }
}
