//! Changes as they happen, in bounded memory.

use std::collections::HashSet;
use std::path::Path;

use ndarray::{ArrayView1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::column::{self, Column};
use super::filter::Filter;
use super::learners::Learner;
use super::recent::Recent;
use super::starts::Starts;
use crate::checkpoint::{self, impossible};
use crate::error::ensure;
use crate::numeric::{Isa, Lanes, X8, dispatch};
use crate::{Control, Result, memory};

const CHECKPOINT: checkpoint::Kind = checkpoint::Kind { name: "detector", version: 1 };
/// The number of candidates for the current segment's start.
const STARTS: usize = 16;

/// What a [`Detector`] believes after a row.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Verdict {
    /// The probability of a change within the window of latest rows.
    pub probability: f64,
    /// The likeliest first row of the current segment, which is 0 while there has been no change.
    pub start: u64,
}

/// Watches a stream for changes. It never looks ahead, and takes its scale from the latest rows.
///
/// ```
/// use switchrs::segment::{Column, Detector, Family};
///
/// let mut detector = Detector::new(vec![Column::new("load", Family::Real)], 20)?;
/// for row in 0..105 {
///     detector.update(&[f64::from(row * row % 7) + if row < 100 { 0.0 } else { 30.0 }])?;
/// }
/// assert!(detector.verdict().probability > 0.99);
/// assert_eq!(detector.verdict().start, 100);
/// # Ok::<(), switchrs::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Detector(Contents);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Contents {
    columns: Vec<Column>,
    window: u64,
    filter: Filter,
    recent: Vec<Recent>,
    /// For each column, the names of its categories by code.
    labels: Vec<Vec<String>>,
}

impl Detector {
    /// For rows with these columns. A change is recent if it is within the last `window` rows.
    pub fn new(columns: Vec<Column>, window: u64) -> Result<Self> {
        column::check_count(columns.len())?;
        ensure!(window > 0, "window must be at least 1");
        let starts = Starts::new(STARTS);
        let learners =
            columns.iter().map(|column| Learner::new(column.family, starts.groups())).collect();
        let (recent, labels) =
            (vec![Recent::default(); columns.len()], vec![Vec::new(); columns.len()]);
        Ok(Self(Contents {
            filter: Filter::new(starts, learners),
            columns,
            window,
            recent,
            labels,
        }))
    }

    /// The columns of each row.
    pub fn columns(&self) -> &[Column] {
        &self.0.columns
    }

    /// The number of latest rows in which a change counts as recent.
    pub fn window(&self) -> u64 {
        self.0.window
    }

    /// The number of rows seen, gaps included.
    pub fn rounds(&self) -> u64 {
        self.0.filter.rounds
    }

    /// For each column, names for its category codes. They mean nothing here, but checkpoints keep them.
    pub fn labels(&self) -> &[Vec<String>] {
        &self.0.labels
    }

    /// See [`labels`](Self::labels).
    pub fn labels_mut(&mut self) -> &mut [Vec<String>] {
        &mut self.0.labels
    }

    /// The verdict after the latest row.
    pub fn verdict(&self) -> Verdict {
        dispatch!(isa => self.0.verdict::<X8<_>>(isa))
    }

    /// Learns one row, where NaN is a gap. A refused row changes nothing.
    pub fn update(&mut self, row: &[f64]) -> Result<Verdict> {
        column::check(&self.0.columns, ArrayView1::from(row).insert_axis(Axis(0)), self.rounds())?;
        let mut verdict = [Verdict::default()];
        self.learn(row, &mut verdict);
        Ok(verdict[0])
    }

    /// Learns rows × columns, and returns the verdict after each row.
    ///
    /// Refused rows change nothing. After an interruption, [`rounds`](Self::rounds) says how far it got.
    pub fn extend(&mut self, values: ArrayView2<f64>, control: &Control) -> Result<Vec<Verdict>> {
        let rows = values.nrows();
        memory::require(rows.saturating_mul(2 * size_of::<Verdict>()), || {
            format!("the verdicts on {rows} rows")
        })?;
        column::check(&self.0.columns, values, self.rounds())?;
        let mut verdicts = vec![Verdict::default(); rows];
        let size = self.0.filter.rows_per_report();
        for (block, verdicts) in
            values.axis_chunks_iter(Axis(0), size).zip(verdicts.chunks_mut(size))
        {
            self.learn(
                block.as_standard_layout().as_slice().expect("the layout is standard"),
                verdicts,
            );
            control.report(block.nrows() as u64)?;
        }
        Ok(verdicts)
    }

    fn learn(&mut self, cells: &[f64], verdicts: &mut [Verdict]) {
        dispatch!(isa => self.0.learn(isa, cells, verdicts));
    }

    /// A checkpoint, from which [`from_bytes`](Self::from_bytes) goes on exactly.
    pub fn to_bytes(&self) -> Vec<u8> {
        CHECKPOINT.encode(&self.0)
    }

    /// Reads a checkpoint, and refuses one that is damaged or impossible.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut contents: Contents = CHECKPOINT.decode(bytes)?;
        contents.check()?;
        contents.filter.starts.roster.relink();
        contents.filter.make_room();
        Ok(Self(contents))
    }

    /// Writes a checkpoint, so that the file holds either its old contents or all of the new ones.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        checkpoint::save(path.as_ref(), &self.to_bytes())
    }

    /// Reads a checkpoint from a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        checkpoint::load(path.as_ref(), Self::from_bytes)
    }
}

impl Contents {
    #[inline(always)]
    fn learn<S: Isa>(&mut self, isa: S, cells: &[f64], verdicts: &mut [Verdict]) {
        for (row, verdict) in cells.chunks_exact(self.columns.len()).zip(verdicts) {
            self.rescale(row);
            self.filter.step::<X8<S>>(isa, row);
            *verdict = self.verdict::<X8<S>>(isa);
        }
    }

    fn rescale(&mut self, row: &[f64]) {
        for ((learner, recent), &value) in
            self.filter.learners.iter_mut().zip(&mut self.recent).zip(row)
        {
            if !value.is_nan()
                && let Some(scale) = learner.axis().and_then(|axis| recent.push(axis(value)))
            {
                learner.set_scale(scale);
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn verdict<V: Lanes>(&self, isa: V::Isa) -> Verdict {
        let starts = &self.filter.starts;
        let earliest =
            (self.filter.rounds.saturating_sub(self.window) as f64).max(starts.opening() + 1.0);
        let likeliest = starts.likeliest::<V>(isa);
        let start = if likeliest > starts.opening() { likeliest as u64 } else { 0 };
        Verdict { probability: starts.probability_from(V::splat(isa, earliest)), start }
    }

    fn check(&self) -> Result<()> {
        let Filter { rounds, starts, learners, .. } = &self.filter;
        let require = |holds: bool, cause| holds.then_some(()).ok_or_else(|| impossible(cause));
        let widths = [learners.len(), self.recent.len(), self.labels.len()];
        require(
            widths == [self.columns.len(); 3] && column::check_count(self.columns.len()).is_ok(),
            "its columns do not match",
        )?;
        require(self.window > 0 && *rounds < 1 << 53, "its window or its rounds are out of range")?;
        require(starts.is_possible(*rounds), "its starts are not a distribution over its rows")?;
        let possible = |(learner, column): (&Learner, &Column)| {
            learner.is_possible(column.family, starts.groups(), *rounds)
        };
        require(
            learners.iter().zip(&self.columns).all(possible),
            "a learner's statistics are out of range",
        )?;
        let distinct = |labels: &Vec<String>| HashSet::<_>::from_iter(labels).len() == labels.len();
        require(self.labels.iter().all(distinct), "two categories have the same label")?;
        require(self.recent.iter().all(Recent::is_possible), "its latest values are out of range")
    }
}
