//! What a combiner is asked to do, and the checks on what it is given.

use serde::{Deserialize, Serialize};

use super::{LARGEST_VALUE, Loss, Rule};
use crate::error::ensure;
use crate::numeric::{LANES, Lanes, X8, dispatch};
use crate::{Error, Result};

/// The most forecasts in one round, over all experts and quantiles or classes.
pub const MAX_EXPERTS: usize = 1_000_000;
const LONGEST_WAIT: u64 = 1 << 40;

/// Everything that is fixed when a [`Combiner`](super::Combiner) is made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// What is forecast, and how it is scored.
    pub loss: Loss,
    /// How the weights are learned.
    pub rule: Rule,
    /// Outcomes are used this many at a time.
    pub block: u64,
    /// A block that ends at round e is first used at round e + 1 + `delay`.
    pub delay: u64,
    /// How many predictions may wait for an outcome. Beyond that the oldest is forgotten.
    pub max_pending: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            loss: Loss::default(),
            rule: Rule::default(),
            block: 1,
            delay: 0,
            max_pending: 100_000,
        }
    }
}

/// Names the round in an error, if there are several.
pub(super) type Place<'a> = &'a dyn Fn(usize) -> String;

impl Settings {
    pub(super) fn check(&self, experts: usize) -> Result<()> {
        self.loss.check()?;
        self.rule.check(&self.loss)?;
        ensure!(experts > 0, "there must be at least one expert");
        let forecasts = experts.saturating_mul(self.loss.outputs());
        ensure!(TooLarge: forecasts <= MAX_EXPERTS,
            "each round has {forecasts} forecasts, and the limit is {MAX_EXPERTS}");
        ensure!(self.block > 0 && self.max_pending > 0, "block and max_pending must be at least 1");
        ensure!(TooLarge: self.block.max(self.delay) <= LONGEST_WAIT,
            "block and delay must be at most {LONGEST_WAIT}");
        Ok(())
    }

    /// Whether each outcome may be used as soon as it is known.
    pub(super) fn immediate(&self) -> bool {
        self.block == 1 && self.delay == 0
    }

    /// The first round that may use the outcome of `round`.
    pub(super) fn due(&self, round: u64) -> i64 {
        ((round / self.block + 1) * self.block + self.delay) as i64
    }

    /// The range of forecasts.
    fn range(&self) -> [f64; 2] {
        match (self.rule.bounds(), self.loss.score(0).of_probabilities()) {
            (Some(bounds), _) => bounds,
            (None, true) => [0.0, 1.0],
            (None, false) => [-LARGEST_VALUE, LARGEST_VALUE],
        }
    }

    pub(super) fn check_outcomes(&self, outcomes: &[f64], place: Place) -> Result<()> {
        let range = match self.loss {
            Loss::Classes(classes) => [0.0, classes as f64 - 1.0],
            _ => self.range(),
        };
        let refuse = |round: usize, cause: &str| {
            Err(Error::Invalid(format!("y is {:?}{}, but {cause}", outcomes[round], place(round))))
        };
        if let Some(round) = first_outside(outcomes, range) {
            return refuse(round, &demand(range));
        }
        if !matches!(self.loss, Loss::Percentage | Loss::Log | Loss::Classes(_)) {
            return Ok(());
        }
        let mut objections = outcomes.iter().map(|y| self.loss.objection(*y)).enumerate();
        match objections.find_map(|(round, cause)| Some((round, cause?))) {
            Some((round, cause)) => refuse(round, cause),
            None => Ok(()),
        }
    }

    /// Checks whole rounds of forecasts. `name` names an expert.
    pub(super) fn check_forecasts(
        &self,
        forecasts: &[f64],
        experts: usize,
        place: Place,
        name: Place,
    ) -> Result<()> {
        let size = experts * self.loss.outputs();
        if let Some(cell) = first_outside(forecasts, self.range()) {
            let (name, place) = (name(cell % experts), place(cell / size));
            return Err(Error::Invalid(format!(
                "the forecast of expert {name} is {:?}{place}, but {}",
                forecasts[cell],
                demand(self.range())
            )));
        }
        if let Loss::Classes(classes) = self.loss {
            // Probabilities are often stored with two decimals.
            let slack = (0.005 * classes as f64).min(0.05) + 1e-9;
            for (round, row) in forecasts.chunks(size).enumerate() {
                for expert in 0..experts {
                    let mut column = row[expert..].iter().step_by(experts);
                    let sum: f64 = column.clone().sum();
                    ensure!(
                        (sum - 1.0).abs() <= slack || column.all(|p| p.is_nan()),
                        "the probabilities of expert {} sum to {sum}{}, but they must sum to 1 \
                         or all be NaN. Forecasts are laid out as (classes, experts)",
                        name(expert),
                        place(round)
                    );
                }
            }
        }
        Ok(())
    }
}

fn demand([low, high]: [f64; 2]) -> String {
    format!("it must be from {low:?} to {high:?}, or NaN if it is missing")
}

fn first_outside(values: &[f64], [low, high]: [f64; 2]) -> Option<usize> {
    let (whole, rest) = values.as_chunks::<LANES>();
    let clean = whole.is_empty() || dispatch!(isa => all_inside::<X8<_>>(isa, whole, low, high));
    let start = if clean { values.len() - rest.len() } else { 0 };
    (start..values.len()).find(|&index| values[index] < low || values[index] > high)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn all_inside<V: Lanes>(isa: V::Isa, values: &[[f64; LANES]], low: f64, high: f64) -> bool {
    let (low, high) = (V::splat(isa, low), V::splat(isa, high));
    let mut outside = high.less(low);
    for values in values {
        let values = V::load(isa, values);
        outside = outside | values.less(low) | high.less(values);
    }
    !V::any(outside)
}
