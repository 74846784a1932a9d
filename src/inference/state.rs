//! A scheme part of the way through a stream.

use std::sync::Arc;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::filter::Filter;
use super::model::check_size;
use super::record::Record;
use super::saved::Saved;
use super::table::Table;
use super::workspace::Workspace;
use crate::error::ensure;
use crate::schemes::Scheme;
use crate::{Control, Error, Result};

/// A scheme's weights after some rounds. It holds no history.
///
/// ```
/// use switchrs::schemes::{Scheme, Switch};
///
/// let mut state = Scheme::from(Switch::default()).start(2)?;
/// for _ in 0..50 {
///     state.update(&[-2.0, -1.0], None)?;
/// }
/// assert!(state.weights(None)[1] > 0.99);
///
/// let resumed = switchrs::State::from_bytes(&state.to_bytes())?;
/// assert_eq!(resumed.log_likelihood(), state.log_likelihood());
/// # Ok::<(), switchrs::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Saved", try_from = "Saved")]
pub struct State {
    pub(super) filter: Filter,
    pub(super) names: Option<Arc<[String]>>,
}

impl Scheme {
    /// The state before the first round.
    pub fn start(&self, experts: usize) -> Result<State> {
        self.check()?;
        Ok(State { filter: Filter::new(Arc::new(self.clone()), experts)?, names: None })
    }
}

impl State {
    /// Names the experts, in error messages and checkpoints.
    pub fn named(self, names: Vec<String>) -> Result<Self> {
        ensure!(
            names.len() == self.experts(),
            "there are {} names for {} experts",
            names.len(),
            self.experts()
        );
        Ok(Self { names: Some(names.into()), ..self })
    }

    /// The experts' names, if they have any.
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// The scheme that this state follows.
    pub fn scheme(&self) -> &Scheme {
        &self.filter.scheme
    }

    /// The number of experts.
    pub fn experts(&self) -> usize {
        self.filter.model.experts
    }

    /// The number of hidden states, which are the experts unless the scheme has an expert HMM.
    pub fn hidden_states(&self) -> usize {
        self.filter.model.dynamics.states
    }

    /// The number of rounds so far.
    pub fn rounds(&self) -> u64 {
        self.filter.rounds
    }

    /// Roughly the number of vector operations in a round.
    pub fn cost(&self) -> usize {
        self.filter.model.groups * self.filter.model.cost
    }

    /// The sum of the log predictives so far.
    pub fn log_likelihood(&self) -> f64 {
        // An impossible round outweighs a sum that overflowed.
        let total = self.filter.total.value();
        if total.is_nan() { f64::NEG_INFINITY } else { total }
    }

    /// Takes one round, and returns its log predictive.
    pub fn update(&mut self, row: &[f64], awake: Option<&[bool]>) -> Result<f64> {
        let table = Table::new(one_row(row));
        let table = awake.map_or(Ok(table), |awake| table.awake(one_row(awake)))?;
        let mut score = [0.0];
        self.extend(
            &table,
            Record { log_predictive: Some(&mut score), ..Record::default() },
            &Control::default(),
        )?;
        Ok(score[0])
    }

    /// Takes every round of a table. A refusal leaves the state as it was. After an interruption
    /// it has taken some first rounds whole, and [`rounds`](Self::rounds) says how many.
    pub fn extend(&mut self, table: &Table, record: Record, control: &Control) -> Result<()> {
        self.admit(table)?;
        record.check(table.shape().0, self.experts())?;
        let before = (table.shape().0 > 1).then(|| self.filter.clone());
        let table = table.following(self.filter.rounds);
        let table = self.names.as_ref().map_or(table, |names| table.named(names));
        let outcome = self.filter.extend(&table, record, control);
        if let Some(before) =
            before.filter(|_| !matches!(outcome, Ok(()) | Err(Error::Interrupted)))
        {
            self.filter = before;
        }
        outcome
    }

    /// Refuses a table of the wrong width, or one that would take the state past a limit.
    pub(super) fn admit(&self, table: &Table) -> Result<()> {
        let (rounds, columns) = table.shape();
        ensure!(
            columns == self.experts(),
            "loglik has {columns} columns, but there are {} experts",
            self.experts()
        );
        let end = self.filter.rounds + rounds as u64;
        if end < self.filter.model.until() && !self.filter.model.schedule.counts_switches() {
            return Ok(());
        }
        check_size(&self.filter.model.dynamics, end)
    }

    /// `P(expert k in the next round | rounds so far)`, over the experts that are `awake`.
    ///
    /// # Panics
    /// If `awake` does not have one entry for each expert.
    pub fn weights(&self, awake: Option<&[bool]>) -> Vec<f64> {
        let mut weights = vec![0.0; self.experts()];
        self.write_weights(awake, &mut weights);
        weights
    }

    /// Writes [`weights`](Self::weights) into a slice with one entry for each expert.
    pub fn write_weights(&self, awake: Option<&[bool]>, weights: &mut [f64]) {
        self.peek(
            awake,
            Record { weights: Some(&mut weights[..self.experts()]), ..Record::default() },
        );
    }

    /// The logs of the [`weights`](Self::weights), which never underflow.
    pub fn log_weights(&self, awake: Option<&[bool]>) -> Vec<f64> {
        let mut logs = vec![0.0; self.experts()];
        self.peek(awake, Record { log_weights: Some(&mut logs), ..Record::default() });
        logs
    }

    fn peek(&self, awake: Option<&[bool]>, mut record: Record) {
        assert!(
            awake.is_none_or(|awake| awake.len() == self.experts()),
            "awake must have one entry for each expert"
        );
        let present: Option<Vec<f64>> =
            awake.map(|awake| awake.iter().map(|&flag| flag.into()).collect());
        Workspace::with(|space| {
            self.filter.peek(present.as_deref(), &mut record, &mut space.tiles)
        });
    }

    /// The candidates for the rate of a switch after the next round. A known rate is the only one.
    pub fn rates(&self) -> Vec<f64> {
        self.filter.model.dynamics.rate.candidates(self.rounds())
    }

    /// What [`rates`](Self::rates) will be after this many more rounds.
    pub fn rates_after(&self, rounds: u64) -> Result<Vec<f64>> {
        let (dynamics, end) = (&self.filter.model.dynamics, self.rounds().saturating_add(rounds));
        check_size(dynamics, end).map(|()| dynamics.rate.candidates(end))
    }

    /// The posterior probability of each of the [`rates`](Self::rates).
    pub fn rate_posterior(&self) -> Vec<f64> {
        let Filter { model, weights, rounds, .. } = &self.filter;
        let masses = (0..model.dynamics.rate.slots(*rounds) as usize)
            .map(|slot| weights.slot_mass(model, slot));
        let masses: Vec<_> = masses.collect();
        let total = masses.iter().copied().sum();
        masses.into_iter().map(|mass| (mass / total).value()).collect()
    }
}

fn one_row<T>(row: &[T]) -> ArrayView2<'_, T> {
    ArrayView2::from_shape((1, row.len()), row).expect("a slice is a row")
}
