//! Rounds that have been predicted and not yet learned.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::auto::Issued;
use crate::error::ensure;
use crate::{Error, Result};

/// When a table's row was forecast, and the time that it is about. Rows are predicted in this order.
pub(super) type Stamp = (i64, i64);

/// A prediction, with what it takes to replay it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Round {
    pub number: u64,
    pub forecasts: Vec<f64>,
    pub issued: Vec<Issued>,
}

impl Round {
    /// Roughly the bytes that one takes.
    pub fn size(experts: usize, outputs: usize) -> usize {
        200 + outputs * (size_of::<Issued>() + experts * size_of::<f64>())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Pending {
    /// Live predictions that have no outcome yet, with their keys, by round.
    waiting: BTreeMap<u64, (Option<String>, Round)>,
    #[serde(skip)]
    rounds_by_key: HashMap<String, u64>,
    /// Forgotten predictions without a key. Their outcomes are skipped, so that later ones pair up.
    skipped: u64,
    pub forgotten: u64,
    /// A table's rows that had no outcome. Only the same row of a later table answers them.
    parked: BTreeMap<Stamp, Round>,
    /// Outcomes that may not be used yet, by when they may and by round.
    held: BTreeMap<(i64, u64), (f64, Round)>,
}

impl Pending {
    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// The number of rounds of all kinds.
    pub fn len(&self) -> usize {
        self.waiting.len() + self.parked.len() + self.held.len()
    }

    pub fn holds_outcomes(&self) -> bool {
        !self.held.is_empty()
    }

    pub fn check_unused(&self, key: &str) -> Result<()> {
        ensure!(
            !self.rounds_by_key.contains_key(key),
            "the prediction with key {key} still waits for its outcome. Use another key, or \
             drop that prediction by giving it the outcome NaN"
        );
        Ok(())
    }

    pub fn wait(&mut self, key: Option<&str>, round: Round, limit: usize) {
        if let Some(key) = key {
            self.rounds_by_key.insert(key.to_owned(), round.number);
        }
        self.waiting.insert(round.number, (key.map(str::to_owned), round));
        if self.waiting.len() > limit
            && let Some((_, (key, _))) = self.waiting.pop_first()
        {
            self.forgotten += 1;
            match key {
                Some(key) => drop(self.rounds_by_key.remove(&key)),
                None => self.skipped += 1,
            }
        }
    }

    /// Takes the prediction with this key, or else the oldest. None if that one was forgotten.
    pub fn answer(&mut self, key: Option<&str>) -> Result<Option<Round>> {
        if key.is_none() && self.skipped > 0 {
            self.skipped -= 1;
            return Ok(None);
        }
        let found = match key {
            Some(key) => self.rounds_by_key.get(key).and_then(|round| self.waiting.remove(round)),
            None => self.waiting.pop_first().map(|(_, found)| found),
        };
        let (key, round) = found.ok_or_else(|| self.nothing_waits(key))?;
        if let Some(key) = key {
            self.rounds_by_key.remove(&key);
        }
        Ok(Some(round))
    }

    fn nothing_waits(&self, key: Option<&str>) -> Error {
        Error::Invalid(match (key, self.forgotten) {
            (None, _) => {
                "no prediction waits for an outcome. Call predict before update".to_owned()
            }
            (Some(key), 0) => format!("no prediction with key {key} waits for an outcome"),
            (Some(key), forgotten) => format!(
                "no prediction with key {key} waits for an outcome. It may be among the \
                 {forgotten} that were forgotten beyond max_pending"
            ),
        })
    }

    pub fn park(&mut self, stamp: Stamp, round: Round, limit: usize) {
        self.parked.insert(stamp, round);
        if self.parked.len() > limit {
            self.parked.pop_first();
            self.forgotten += 1;
        }
    }

    pub fn unpark(&mut self, stamp: Stamp) -> Option<Round> {
        self.parked.remove(&stamp)
    }

    pub fn hold(&mut self, due: i64, y: f64, round: Round) {
        self.held.insert((due, round.number), (y, round));
    }

    /// Takes the next outcome that may be used by `now`.
    #[inline]
    pub fn release(&mut self, now: i64) -> Option<(f64, Round)> {
        self.held.first_entry().filter(|entry| entry.key().0 <= now).map(|entry| entry.remove())
    }

    pub fn rounds_mut(&mut self) -> impl Iterator<Item = &mut Round> {
        let waiting = self.waiting.values_mut().map(|(_, round)| round);
        let held = self.held.values_mut().map(|(_, round)| round);
        waiting.chain(held).chain(self.parked.values_mut())
    }

    pub fn outcomes(&self) -> Vec<f64> {
        self.held.values().map(|(y, _)| *y).collect()
    }

    /// Rebuilds what a checkpoint leaves out. Returns whether the rest is consistent.
    pub fn restore(&mut self, limit: usize) -> bool {
        let keyed =
            self.waiting.iter().filter_map(|(round, (key, _))| Some((key.clone()?, *round)));
        self.rounds_by_key = keyed.clone().collect();
        self.rounds_by_key.len() == keyed.count()
            && self.waiting.len().max(self.parked.len()) <= limit
            && self.waiting.iter().all(|(number, (_, round))| *number == round.number)
            && self.held.iter().all(|((_, number), (_, round))| *number == round.number)
            && self.skipped <= self.forgotten
            && self.forgotten < 1 << 62
    }
}
