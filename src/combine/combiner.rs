//! Forecast combination, one round at a time.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::pending::{Pending, Round, Stamp};
use super::roster::positions;
use super::settings::Place;
use super::streams::Streams;
use super::{Outputs, Settings};
use crate::error::ensure;
use crate::{Result, memory};

/// Combines forecasts as they come, and learns from outcomes whenever they arrive.
///
/// Each round takes constant time and memory. A refused call changes nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Combiner {
    pub(super) settings: Arc<Settings>,
    pub(super) names: Option<Arc<[String]>>,
    pub(super) streams: Streams,
    pub(super) pending: Pending,
    pub(super) rounds: u64,
    /// The kind of times that tables have had, and the last row that has been counted.
    pub(super) last_row: Option<(String, Stamp)>,
    #[serde(skip)]
    pub(super) spare: Spare,
}

/// Buffers that are used again, so that a steady round does not allocate.
#[derive(Clone, Debug, Default)]
pub(super) struct Spare {
    pub rounds: Vec<Round>,
    outputs: Vec<f64>,
}

/// More spare rounds than this would only be left over from a burst.
const MOST_SPARE: usize = 256;

impl Combiner {
    /// A combiner of so many experts, which has seen nothing.
    pub fn new(experts: usize, settings: Settings) -> Result<Self> {
        settings.check(experts)?;
        Ok(Self {
            streams: Streams::new(experts, &settings)?,
            settings: Arc::new(settings),
            names: None,
            pending: Pending::default(),
            rounds: 0,
            last_row: None,
            spare: Spare::default(),
        })
    }

    /// A combiner of experts that can join and leave by name.
    pub fn named(names: Vec<String>, settings: Settings) -> Result<Self> {
        positions(&names)?;
        Ok(Self { names: Some(names.as_slice().into()), ..Self::new(names.len(), settings)? })
    }

    /// What was fixed at the start.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The number of experts.
    pub fn experts(&self) -> usize {
        self.streams.experts
    }

    /// The experts' names, if they have any.
    pub fn names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }

    /// The number of predictions that have been recorded.
    pub fn rounds(&self) -> u64 {
        self.rounds
    }

    /// The number of predictions that wait for [`update`](Self::update).
    pub fn pending(&self) -> usize {
        self.pending.waiting()
    }

    /// The number of predictions that were forgotten because too many were waiting.
    pub fn forgotten(&self) -> u64 {
        self.pending.forgotten
    }

    /// The next round's weights if all experts are present: one row for each quantile.
    pub fn weights(&self) -> Result<Vec<f64>> {
        let ahead = self.caught_up()?;
        ahead.as_ref().unwrap_or(self).streams.weights(&self.settings.loss)
    }

    /// Predicts each quantile or class from its row of `forecasts`, and waits for the outcome.
    pub fn predict(&mut self, forecasts: &[f64], key: Option<&str>) -> Result<&[f64]> {
        self.check_round(forecasts)?;
        key.map_or(Ok(()), |key| self.pending.check_unused(key))?;
        self.require_room()?;
        self.release(self.now())?;
        let round = self.issue_live(forecasts)?;
        self.rounds += 1;
        self.pending.wait(key, round, self.settings.max_pending);
        self.release(self.now())?;
        Ok(&self.spare.outputs[..self.settings.loss.outputs()])
    }

    /// What [`predict`](Self::predict) would say. Nothing is recorded.
    pub fn what_if(&mut self, forecasts: &[f64]) -> Result<Vec<f64>> {
        self.check_round(forecasts)?;
        let mut ahead = self.caught_up()?;
        let combiner = ahead.as_mut().unwrap_or(self);
        let round = combiner.issue_live(forecasts)?;
        combiner.recycle(round);
        Ok(combiner.spare.outputs[..combiner.settings.loss.outputs()].to_vec())
    }

    /// Gives the outcome of the prediction with this key, or else of the oldest that waits.
    /// NaN drops that prediction. Under `block` or `delay`, the outcome is kept until it is due.
    pub fn update(&mut self, y: f64, key: Option<&str>) -> Result<()> {
        self.settings.check_outcomes(&[y], &|_| String::new())?;
        let Some(round) = self.pending.answer(key)?.filter(|_| !y.is_nan()) else {
            return Ok(());
        };
        match self.settings.due(round.number) {
            due if due <= self.now() => return self.learn(y, round),
            due => self.pending.hold(due, y, round),
        }
        Ok(())
    }

    /// The clock by which held outcomes fall due. Those of a table with cutoffs are all past by now.
    pub(super) fn now(&self) -> i64 {
        if self.settings.immediate() { i64::MAX } else { self.rounds as i64 }
    }

    /// A copy that has learned what a table with cutoffs left held, if there is any of that.
    fn caught_up(&self) -> Result<Option<Self>> {
        if !(self.settings.immediate() && self.pending.holds_outcomes()) {
            return Ok(None);
        }
        let mut ahead = self.clone();
        ahead.release(i64::MAX)?;
        Ok(Some(ahead))
    }

    fn check_round(&self, forecasts: &[f64]) -> Result<()> {
        let expected = self.experts() * self.settings.loss.outputs();
        ensure!(
            forecasts.len() == expected,
            "there must be {expected} forecasts, but there are {}",
            forecasts.len()
        );
        self.check_forecasts(forecasts, &|_| String::new())
    }

    pub(super) fn check_forecasts(&self, forecasts: &[f64], place: Place) -> Result<()> {
        let name = |expert: usize| {
            self.names().map_or_else(|| expert.to_string(), |names| names[expert].clone())
        };
        self.settings.check_forecasts(forecasts, self.experts(), place, &name)
    }

    fn issue_live(&mut self, forecasts: &[f64]) -> Result<Round> {
        let (mut buffer, outputs) =
            (std::mem::take(&mut self.spare.outputs), self.settings.loss.outputs());
        // The extra room lets the last weights be written as a whole vector.
        buffer.resize(2 * outputs + forecasts.len() + crate::numeric::LANES, 0.0);
        let (predictions, rest) = buffer.split_at_mut(outputs);
        let (offsets, weights) = rest.split_at_mut(outputs);
        let round = self.issue(forecasts, Outputs { predictions, offsets, weights });
        self.spare.outputs = buffer;
        round
    }

    /// Predicts the next round from the start of `forecasts`, without counting it.
    pub(super) fn issue(&mut self, forecasts: &[f64], outputs: Outputs) -> Result<Round> {
        let (loss, mut round) = (&self.settings.loss, self.spare.rounds.pop().unwrap_or_default());
        round.number = self.rounds;
        round.forecasts.clear();
        round.forecasts.extend_from_slice(&forecasts[..self.streams.experts * loss.outputs()]);
        round.issued.clear();
        self.streams.predict(loss, forecasts, outputs, &mut round.issued)?;
        Ok(round)
    }

    /// Learns the held outcomes that are due by `now`.
    #[inline]
    pub(super) fn release(&mut self, now: i64) -> Result<()> {
        self.release_up_to(now, usize::MAX).map(drop)
    }

    /// Learns at most so many of them, and returns their number.
    #[inline]
    pub(super) fn release_up_to(&mut self, now: i64, most: usize) -> Result<usize> {
        for learned in 0..most {
            let Some((y, round)) = self.pending.release(now) else {
                return Ok(learned);
            };
            self.learn(y, round)?;
        }
        Ok(most)
    }

    /// Roughly the bytes that so many pending rounds take.
    pub(super) fn size_of_rounds(&self, rounds: usize) -> usize {
        Round::size(self.experts(), self.settings.loss.outputs()).saturating_mul(rounds)
    }

    /// Each time that the pending rounds double, asks for room to double again.
    fn require_room(&self) -> Result<()> {
        let count = self.pending.len();
        let needed = if count.is_power_of_two() { self.size_of_rounds(count) } else { 0 };
        memory::require(needed, || format!("keeping another {count} predictions pending"))
    }

    fn learn(&mut self, y: f64, round: Round) -> Result<()> {
        self.streams.learn(&self.settings.loss, &round.forecasts, y, &round.issued)?;
        self.recycle(round);
        Ok(())
    }

    pub(super) fn recycle(&mut self, round: Round) {
        if self.spare.rounds.len() < MOST_SPARE {
            self.spare.rounds.push(round);
        }
    }
}
