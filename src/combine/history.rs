//! What a batch is given.

use super::Forecasts;
use super::pending::Stamp;

/// Outcomes and forecasts, with rounds in the order in which they were forecast.
#[derive(Clone, Debug)]
pub struct History<'a> {
    /// One for each round, or NaN where there is none.
    pub outcomes: &'a [f64],
    /// What the experts said.
    pub forecasts: Forecasts<'a>,
    /// What tells the rounds apart.
    pub times: Option<Times<'a>>,
}

/// The rounds' times. With them, a combiner can be fed overlapping tables: it skips the rounds that
/// it has counted, takes outcomes that they lacked, and counts no round after the last outcome.
#[derive(Clone, Copy, Debug)]
pub struct Times<'a> {
    /// What the numbers count. All tables of one combiner must agree on it.
    pub unit: &'a str,
    /// The time that each round is about.
    pub times: &'a [i64],
    /// When each round was forecast. It then learns only from rounds whose time is no later.
    /// Rounds are in the order of (cutoff, time).
    pub cutoffs: Option<&'a [i64]>,
}

impl Times<'_> {
    pub(super) fn stamp(&self, round: usize) -> Stamp {
        (self.cutoffs.unwrap_or(self.times)[round], self.times[round])
    }

    pub(super) fn kind(&self) -> String {
        format!("{} {} cutoffs", self.unit, if self.cutoffs.is_some() { "with" } else { "without" })
    }
}
