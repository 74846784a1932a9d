//! A scheme's run over blocks of scores, of which only what the criterion needs is kept.

use ndarray::ArrayView2;

use super::{Choice, Trace, accumulate};
use crate::inference::{Record, State, Table};
use crate::models::{shaped, table};
use crate::numeric::CompensatedSum;
use crate::schemes::Scheme;
use crate::{Control, Result};

/// The scheme's first columns are the models. Any others are frozen copies of them.
pub struct Tally {
    state: State,
    models: usize,
    columns: usize,
    totals: Vec<CompensatedSum>,
    /// The posterior is the mean of the criterion after each round from this one on.
    averaged_from: usize,
    criterion_sum: Vec<f64>,
    weights: Vec<f64>,
    /// Both are empty unless the rounds are kept.
    path: Vec<f64>,
    log_predictive: Vec<f64>,
}

impl Tally {
    /// `kept` is the number of rounds to come, if they are to be kept, and otherwise 0.
    pub fn new(
        scheme: Scheme,
        models: usize,
        columns: usize,
        averaged_from: usize,
        kept: usize,
    ) -> Result<Self> {
        Ok(Self {
            state: scheme.start(columns)?,
            totals: vec![CompensatedSum::default(); models],
            criterion_sum: vec![0.0; models],
            weights: Vec::new(),
            path: table(kept, models)?,
            log_predictive: vec![0.0; kept],
            models,
            columns,
            averaged_from,
        })
    }

    /// Runs the next rounds. Returns the weights that predicted each, if they are kept or averaged.
    pub fn extend(&mut self, scores: &[f64], control: &Control) -> Result<&[f64]> {
        let (first, rounds) = (self.state.rounds() as usize, scores.len() / self.columns);
        let wanted = !self.path.is_empty() || first + rounds > self.averaged_from + 1;
        let mut weights = std::mem::take(&mut self.weights);
        weights.resize(if wanted { scores.len() } else { 0 }, 0.0);
        let view =
            ArrayView2::from_shape((rounds, self.columns), scores).expect("the rows are whole");
        let log_predictive = self.log_predictive.get_mut(first..first + rounds);
        let record = Record {
            log_predictive,
            weights: wanted.then_some(&mut weights),
            ..Default::default()
        };
        self.state.extend(&Table::new(view), record, control)?;
        self.add_to_totals(scores);
        // The weights that predict a round are the criterion after the one before.
        for (round, weights) in
            (first..).zip(weights.chunks_exact(self.columns)).filter(|&(round, _)| round > 0)
        {
            self.note(round - 1, weights);
        }
        self.weights = weights;
        Ok(&self.weights)
    }

    fn add_to_totals(&mut self, scores: &[f64]) {
        // Sums of several rows side by side are long enough for vectors, however few the columns.
        let width = self.columns * (64 / self.columns).max(1);
        let mut sums = vec![0.0; width];
        for cells in scores.chunks(width) {
            sums.iter_mut().zip(cells).for_each(|(sum, cell)| *sum += cell);
        }
        for row in sums.chunks_exact(self.columns) {
            self.totals.iter_mut().zip(row).for_each(|(total, &sum)| total.add(sum));
        }
    }

    /// Takes in the weights after `round`, renormalised over the models.
    #[inline]
    fn note(&mut self, round: usize, weights: &[f64]) {
        let own = &weights[..self.models];
        let share = if self.columns == self.models { 1.0 } else { own.iter().sum::<f64>().recip() };
        if round >= self.averaged_from {
            accumulate(&mut self.criterion_sum, share, own);
        }
        if let Some(row) = self.path.get_mut(round * self.models..(round + 1) * self.models) {
            row.iter_mut().zip(own).for_each(|(cell, weight)| *cell = share * weight);
        }
    }

    /// The choice without its mixture, the trace, and the weights of all columns for the next round.
    pub fn finish(mut self) -> Result<(Choice, Trace, Vec<f64>)> {
        let next = self.state.weights(None);
        self.note((self.state.rounds() as usize).saturating_sub(1), &next);
        let mass: f64 = self.criterion_sum.iter().sum();
        let choice = Choice {
            posterior: self.criterion_sum.iter().map(|sum| sum / mass).collect(),
            log_likelihood: self.state.log_likelihood(),
            model_log_likelihoods: self.totals.iter().map(|total| total.value()).collect(),
            ..Choice::default()
        };
        Ok((
            choice,
            Trace { path: shaped(self.path, self.models), log_predictive: self.log_predictive },
            next,
        ))
    }
}
