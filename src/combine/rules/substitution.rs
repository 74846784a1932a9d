//! The substitution function of a mixable loss: a prediction that does as well as the mix loss,
//! whatever the outcome. That is inequality (4.3) of the thesis.

use std::f64::consts::SQRT_2;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::combine::{LARGEST_VALUE, Score};
use crate::error::ensure;

/// For outcomes and forecasts within these bounds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Substitution(pub [f64; 2]);

impl Substitution {
    pub fn check(self, score: Score) -> Result<()> {
        let [low, high] = self.0;
        ensure!(
            -LARGEST_VALUE <= low && high - low >= 1.0 / LARGEST_VALUE && high <= LARGEST_VALUE,
            "bounds must be finite and rising, but they are ({low:?}, {high:?})"
        );
        ensure!(
            score == Score::Square || score.of_probabilities(),
            "Aggregating needs a mixable loss: square, hellinger or log. Use Exponential for others"
        );
        ensure!(
            score == Score::Square || self.0 == [0.0, 1.0],
            "the bounds of probabilities must be (0, 1), but they are ({low:?}, {high:?})"
        );
        Ok(())
    }

    /// The largest rate at which the loss is mixable.
    pub fn eta(self, score: Score) -> f64 {
        match score {
            Score::Square => 2.0 / (self.0[1] - self.0[0]).powi(2),
            Score::Hellinger => SQRT_2,
            _ => 1.0,
        }
    }

    /// The midpoint of the predictions that keep to the mix loss at both bounds, for square or
    /// Hellinger loss. `experts` gives the weights and the forecasts.
    pub fn predict(self, score: Score, experts: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
        let ([low, high], eta) = (self.0, self.eta(score));
        let [at_low, at_high] = self.0.map(|y| {
            // Near a bound the mix loss is tiny, and its root needs all of its digits.
            let terms =
                experts.clone().map(|(weight, x)| weight * (-eta * score.losses(x, y)).exp_m1());
            -terms.sum::<f64>().ln_1p() / eta
        });
        let (least, most) = match score {
            Score::Square => (high - at_high.sqrt(), low + at_low.sqrt()),
            _ => ((1.0 - at_high).powi(2), at_low * (2.0 - at_low)),
        };
        (0.5 * (least + most)).clamp(low, high)
    }
}
