//! How often switches happen: at a known rate, or at one that is learned.
//!
//! A learned rate is a Bayesian mixture over candidate rates, each of which has a *slot*.

pub mod discretisation;
mod schedule;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::ensure;
pub(crate) use schedule::{Regrouping, Schedule};

/// The longest horizon of [`Rate::LearnAlpha`], which takes four million rates.
pub const MAX_HORIZON: u64 = 1_000_000_000_000;
/// The most rounds that [`Rate::SwitchingMethod`] takes on.
pub const MAX_QUADRATIC_ROUNDS: u64 = 1_000_000;

/// The probability α of a switch after each round. Rounds `t` count from 1 here.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rate {
    /// Learned among 40 rates whose odds halve from 2^10 to 2^−29. It needs no horizon.
    #[default]
    Geometric,
    /// The same after every round.
    Constant(f64),
    /// `1/(t + 1)` after round `t`.
    Decreasing,
    /// Learned among these rates, under a uniform prior.
    Grid(Vec<f64>),
    /// Learned among the O(√T) rates that suit a horizon of T rounds.
    LearnAlpha(u64),
    /// Learned among O(√t log t) rates, which are refined as rounds go by.
    RefineOnline,
    /// The exact mixture over all rates under Jeffreys' prior, in O(t) time for round `t`.
    SwitchingMethod,
}

impl Rate {
    /// Refuses parameters that are out of range.
    pub fn check(&self) -> Result<()> {
        let valid = |rate: &f64| (0.0..=1.0).contains(rate);
        match self {
            Self::Constant(rate) => {
                ensure!(valid(rate), "rate must be in [0, 1], but it is {rate}")
            }
            Self::Grid(rates) => {
                ensure!(!rates.is_empty(), "rates must hold at least one rate");
                for (index, rate) in rates.iter().enumerate() {
                    ensure!(valid(rate), "rates must be in [0, 1], but rates[{index}] is {rate}");
                }
            }
            Self::LearnAlpha(horizon) => {
                ensure!(*horizon > 0, "horizon must be at least 1");
                ensure!(TooLarge: *horizon <= MAX_HORIZON,
                    "a horizon of {horizon} rounds is past the limit of {MAX_HORIZON}. \
                     The default rate needs no horizon.");
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether the rate is learned from the data.
    pub fn is_learned(&self) -> bool {
        !matches!(self, Self::Constant(_) | Self::Decreasing)
    }

    /// The candidates for the move that follows the next round, once `rounds` have been seen.
    pub fn candidates(&self, rounds: u64) -> Vec<f64> {
        match self {
            Self::Geometric => GEOMETRIC_POWERS.rev().map(|j| 1.0 / (1.0 + 2f64.powi(j))).collect(),
            Self::Constant(rate) => vec![*rate],
            Self::Decreasing => vec![decreasing(rounds as f64)],
            Self::Grid(rates) => rates.clone(),
            Self::LearnAlpha(horizon) => {
                discretisation::rates(discretisation::offline_level(*horizon))
            }
            Self::RefineOnline => discretisation::rates(discretisation::online_level(rounds + 1)),
            Self::SwitchingMethod => {
                (0..=rounds).map(|m| after_switches(m as f64, rounds as f64)).collect()
            }
        }
    }

    /// The number of candidates, without listing them.
    pub(crate) fn slots(&self, rounds: u64) -> u64 {
        match self {
            Self::Geometric => GEOMETRIC_POWERS.count() as u64,
            Self::Constant(_) | Self::Decreasing => 1,
            Self::Grid(rates) => rates.len() as u64,
            Self::LearnAlpha(horizon) => (1 << discretisation::offline_level(*horizon)) + 1,
            Self::RefineOnline => (1 << discretisation::online_level(rounds + 1)) + 1,
            Self::SwitchingMethod => rounds + 1,
        }
    }
}

const GEOMETRIC_POWERS: std::ops::Range<i32> = -10..30;

/// The decreasing rate, for the move that follows the next round.
#[inline(always)]
pub(crate) fn decreasing(rounds: f64) -> f64 {
    1.0 / (rounds + 2.0)
}

/// Jeffreys' estimate of the rate, after this many switches in `rounds` chances.
#[inline(always)]
pub(crate) fn after_switches<V: crate::numeric::Lanes>(switches: V, rounds: f64) -> V {
    ((switches + 0.5) / switches.constant(rounds + 1.0)).min(switches.constant(1.0))
}
