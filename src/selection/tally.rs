//! A scheme's run over blocks of scores, of which only what the criterion needs is kept.

use ndarray::ArrayView2;

use super::{Choice, Trace, accumulate};
use crate::inference::{Record, State, Table};
use crate::models::{shaped, table};
use crate::numeric::{CompensatedSum, dispatch};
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
    pub fn new(state: State, models: usize, averaged_from: usize, kept: usize) -> Result<Self> {
        Ok(Self {
            columns: state.experts(),
            state,
            totals: vec![CompensatedSum::default(); models],
            criterion_sum: vec![0.0; models],
            weights: Vec::new(),
            path: table(kept, models)?,
            log_predictive: vec![0.0; kept],
            models,
            averaged_from,
        })
    }

    /// Runs the next rounds. Returns the weights that predicted each, if they are kept or averaged.
    pub fn extend(&mut self, scores: &[f64], control: &Control) -> Result<&[f64]> {
        let (first, rounds) = (self.state.rounds() as usize, scores.len() / self.columns);
        let unwanted =
            if self.path.is_empty() { (self.averaged_from + 1).saturating_sub(first) } else { 0 };
        if (1..rounds).contains(&unwanted) {
            let (early, late) = scores.split_at(unwanted * self.columns);
            self.extend(early, control)?;
            return self.extend(late, control);
        }
        let wanted = unwanted == 0;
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
        let sums = column_sums(scores, self.columns);
        self.totals.iter_mut().zip(sums).for_each(|(total, sum)| total.add(sum));
        if wanted && self.path.is_empty() && self.columns == self.models {
            accumulate(&mut self.criterion_sum, 1.0, &column_sums(&weights, self.columns));
        } else {
            // The weights that predict a round are the criterion after the one before.
            let rows = (first..).zip(weights.chunks_exact(self.columns));
            rows.filter(|&(round, _)| round > 0).for_each(|(round, row)| self.note(round - 1, row));
        }
        self.weights = weights;
        Ok(&self.weights)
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

fn column_sums(cells: &[f64], columns: usize) -> Vec<f64> {
    // Sums of several rows side by side are long enough for vectors, however few the columns.
    let mut sums = vec![0.0; columns * if columns < 64 { 8 } else { 1 }];
    dispatch!(_isa => for cells in cells.chunks(sums.len()) {
        for (sum, cell) in sums.iter_mut().zip(cells) {
            *sum += cell;
        }
    });
    let (first, others) = sums.split_at_mut(columns);
    for row in others.chunks_exact(columns) {
        first.iter_mut().zip(row).for_each(|(sum, cell)| *sum += cell);
    }
    sums.truncate(columns);
    sums
}
