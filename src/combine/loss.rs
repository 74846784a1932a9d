//! How predictions are scored, and which values each loss can score.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::ensure;
use crate::numeric::{Lanes, ln};

/// The largest size of an outcome or a forecast. Rules sum fourth powers of errors.
pub const LARGEST_VALUE: f64 = 1e60;
/// How close a probability may come to 0 or 1 where a rule needs finite losses and slopes.
const LEAST_PROBABILITY: f64 = 1e-15;

/// What is forecast, and how it is scored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    /// `(f − y)²`.
    #[default]
    Square,
    /// `|f − y|`.
    Absolute,
    /// `|f − y| / |y|`.
    Percentage,
    /// `(1[y < f] − τ)(f − y)` at each of these levels τ. The predictions never cross.
    Pinball(Vec<f64>),
    /// `((√f − √y)² + (√(1 − f) − √(1 − y))²) / 2`, for values from 0 to 1.
    Hellinger,
    /// Log loss for the probability that the outcome is 1, and not 0.
    Log,
    /// Log loss for the probabilities of this many classes. Outcomes are class numbers.
    Classes(usize),
}

impl Loss {
    /// How many numbers each expert forecasts in a round.
    pub fn outputs(&self) -> usize {
        match self {
            Self::Pinball(levels) => levels.len(),
            Self::Classes(classes) => *classes,
            _ => 1,
        }
    }

    /// How many sets of weights there are: quantiles have their own, and classes share one.
    pub fn weightings(&self) -> usize {
        match self {
            Self::Classes(_) => 1,
            _ => self.outputs(),
        }
    }

    /// The loss that one set of weights learns from.
    pub fn score(&self, weighting: usize) -> Score {
        match self {
            Self::Square => Score::Square,
            Self::Absolute => Score::Absolute,
            Self::Percentage => Score::Percentage,
            Self::Pinball(levels) => Score::Pinball(levels[weighting]),
            Self::Hellinger => Score::Hellinger,
            Self::Log | Self::Classes(_) => Score::Log,
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        match self {
            Self::Pinball(levels) => check_levels(levels),
            Self::Classes(classes) => {
                ensure!(*classes >= 2, "log loss needs at least 2 classes, but there is {classes}");
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Why this loss cannot score an outcome that is otherwise in range.
    #[inline]
    pub(super) fn objection(&self, y: f64) -> Option<&'static str> {
        match self {
            Self::Percentage if y.abs() < 1.0 / LARGEST_VALUE => Some(
                "percentage loss divides by the outcome. Use absolute loss, or NaN to skip the round",
            ),
            Self::Log if y > 0.0 && y < 1.0 => Some("log loss needs outcomes that are 0 or 1"),
            Self::Classes(_) if y.fract() > 0.0 => Some("log loss needs class numbers"),
            _ => None,
        }
    }
}

fn check_levels(levels: &[f64]) -> Result<()> {
    ensure!(!levels.is_empty(), "quantile must hold at least one level");
    ensure!(TooLarge: levels.len() <= 1000,
        "quantile holds {} levels, and the limit is 1000", levels.len());
    for (index, level) in levels.iter().enumerate() {
        ensure!(
            *level > 0.0 && *level < 1.0,
            "quantile must lie strictly between 0 and 1, but it is {level}"
        );
        ensure!(!levels[..index].contains(level), "quantile holds {level} twice");
    }
    Ok(())
}

/// The loss of one number. See [`Loss`] for the formulas.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Score {
    Square,
    Absolute,
    Percentage,
    Pinball(f64),
    Hellinger,
    Log,
}

impl Score {
    /// The losses of `forecasts` when the outcome is `y`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn losses<V: Lanes>(self, forecasts: V, y: f64) -> V {
        let error = forecasts - y;
        match self {
            Self::Square => error * error,
            Self::Absolute => error.abs(),
            Self::Percentage => error.abs() * (1.0 / y.abs()),
            Self::Pinball(level) => (error * (1.0 - level)).max(error * -level),
            Self::Hellinger => {
                let one = forecasts.sqrt() - y.sqrt();
                let zero = (-forecasts + 1.0).sqrt() - (1.0 - y).sqrt();
                (one * one + zero * zero) * 0.5
            }
            Self::Log => -ln((forecasts - (1.0 - y)).abs()),
        }
    }

    /// The same, but always finite.
    #[inline(always)]
    pub fn finite_losses<V: Lanes>(self, forecasts: V, y: f64) -> V {
        self.losses(self.inside(forecasts), y)
    }

    /// The derivative of the loss in the forecast. It is always finite.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn slope(self, forecast: f64, y: f64) -> f64 {
        let (f, above) = (self.inside(forecast), f64::from(y < forecast));
        let sign = above - f64::from(forecast < y);
        match self {
            Self::Square => 2.0 * (f - y),
            Self::Absolute => sign,
            Self::Percentage => sign / y.abs(),
            Self::Pinball(level) => above - level,
            Self::Hellinger => 0.5 * (((1.0 - y) / (1.0 - f)).sqrt() - (y / f).sqrt()),
            Self::Log => 1.0 / (1.0 - y - f),
        }
    }

    /// A weighted mean of probabilities can round to above 1.
    #[inline(always)]
    pub(super) fn within_domain(self, prediction: f64) -> f64 {
        if self.of_probabilities() && prediction > 1.0 { 1.0 } else { prediction }
    }

    /// The quantile that this loss asks for, if it asks for one.
    #[inline(always)]
    pub(super) fn level(self) -> f64 {
        if let Self::Pinball(level) = self { level } else { 0.5 }
    }

    #[inline(always)]
    pub(super) fn of_probabilities(self) -> bool {
        matches!(self, Self::Hellinger | Self::Log)
    }

    #[inline(always)]
    fn inside<V: Lanes>(self, forecasts: V) -> V {
        if !self.of_probabilities() {
            return forecasts;
        }
        let low = forecasts.constant(LEAST_PROBABILITY);
        forecasts.max(low).min(-low + 1.0)
    }
}
