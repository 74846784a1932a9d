//! What robust learning leaves out of the mean. Where spikes keep coming on one side, as in
//! intermittent demand, they are most of the total, and the members alone would forecast too little.

use serde::{Deserialize, Serialize};

use super::LARGEST_ERROR;
use super::guards::Span;
use crate::numeric::Lanes;

/// The share of each sum that an outcome keeps.
const MEMORY: f64 = 0.999;
/// The members learn little from what lies more than this many typical errors from the forecasts.
const ERRORS: f64 = 2.5;
/// This many equal spikes, plus this share of the outcomes, may be accidents and count for nothing.
const ACCIDENTS: f64 = 1.25;
const ACCIDENT_RATE: f64 = 0.004;
/// Sums below this have faded away, and must not go on into slow subnormal numbers.
const FADED: f64 = 1e-200;

/// Fading sums over outcomes: of 1, of how far each spike stands out, and of its square.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Spikes {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Spikes {
    /// With an `error` of 0, the outcome is no spike.
    #[inline(always)]
    pub fn learn(&mut self, y: f64, span: &Span, blend: f64, error: f64) {
        let (low, high) = span.around(blend, ERRORS * error);
        let excess = if error > 0.0 { y - Lanes::min(Lanes::max(y, low), high) } else { 0.0 };
        self.count = MEMORY * self.count + 1.0;
        if excess != 0.0 || self.squares > FADED {
            self.sum = MEMORY * self.sum + excess;
            self.squares = MEMORY * MEMORY * self.squares + excess * excess;
        }
    }

    /// Adds the spikes' mean to a prediction, but never takes it beyond the forecasts.
    #[inline(always)]
    pub fn restore<V: Lanes>(&self, prediction: V, span: &Span) -> V {
        // For n equal spikes, the square of their sum is n times the sum of their squares.
        let evidence =
            self.sum * self.sum - (ACCIDENTS + ACCIDENT_RATE * self.count) * self.squares;
        if evidence <= 0.0 || self.squares <= FADED {
            return prediction;
        }
        let (low, high) = (prediction.constant(span.low), prediction.constant(span.high));
        let mean = Lanes::min(evidence / self.squares, 1.0) * self.sum / self.count;
        (prediction + mean).max(low.min(prediction)).min(high.max(prediction))
    }

    pub fn is_possible(&self) -> bool {
        let most = 2.0 / (1.0 - MEMORY);
        (0.0..most).contains(&self.count)
            && self.sum.abs() <= self.count * LARGEST_ERROR
            && (0.0..=self.count * LARGEST_ERROR * LARGEST_ERROR).contains(&self.squares)
    }
}
