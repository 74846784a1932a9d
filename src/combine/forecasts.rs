//! Forecasts as callers hold them, read a few rounds at a time.

use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2, ArrayView3, Axis};

use crate::Result;
use crate::error::ensure;

/// The forecasts of many rounds, in any memory layout. NaN marks an absent expert.
#[derive(Clone, Debug)]
pub struct Forecasts<'a> {
    /// For each quantile or class, the column of each expert.
    columns: Vec<ArrayView1<'a, f64>>,
    /// All of them round after round, if that is how they lie in memory.
    packed: Option<&'a [f64]>,
    /// The row of each round, if it is not the round's own number.
    order: Option<&'a [usize]>,
}

impl<'a> From<ArrayView3<'a, f64>> for Forecasts<'a> {
    /// From an array of rounds × quantiles or classes × experts.
    fn from(array: ArrayView3<'a, f64>) -> Self {
        let (_, outputs, experts) = array.dim();
        let column = |cell| {
            array.index_axis_move(Axis(1), cell / experts).index_axis_move(Axis(1), cell % experts)
        };
        Self {
            columns: (0..outputs * experts).map(column).collect(),
            packed: array.to_slice(),
            order: None,
        }
    }
}

impl<'a> From<ArrayView2<'a, f64>> for Forecasts<'a> {
    /// From an array of rounds × experts.
    fn from(array: ArrayView2<'a, f64>) -> Self {
        array.insert_axis(Axis(1)).into()
    }
}

impl<'a> Forecasts<'a> {
    /// From the experts' columns for the first quantile or class, then those for the second, and so on.
    pub fn from_columns(columns: Vec<ArrayView1<'a, f64>>) -> Self {
        Self { columns, packed: None, order: None }
    }

    /// Reads round t from row `order[t]`.
    pub fn in_order(self, order: &'a [usize]) -> Self {
        Self { order: Some(order), ..self }
    }

    pub(super) fn check(&self, rounds: usize, size: usize) -> Result<()> {
        ensure!(
            self.columns.len() == size,
            "each round must have {size} forecasts, but it has {}",
            self.columns.len()
        );
        for column in &self.columns {
            ensure!(
                column.len() == rounds,
                "y has {rounds} rounds, but forecasts has {}",
                column.len()
            );
        }
        let fits = |order: &[usize]| order.len() == rounds && order.iter().all(|&row| row < rounds);
        ensure!(self.order.is_none_or(fits), "the order must name one row for each round");
        Ok(())
    }

    pub(super) fn row(&self, round: usize) -> usize {
        self.order.map_or(round, |order| order[round])
    }

    /// These rounds, one after the other.
    pub(super) fn read<'b>(&'b self, rounds: Range<usize>, buffer: &'b mut Vec<f64>) -> &'b [f64] {
        let size = self.columns.len();
        if let (Some(packed), None) = (self.packed, self.order) {
            return &packed[rounds.start * size..rounds.end * size];
        }
        buffer.resize(rounds.len() * size, 0.0);
        for (cell, column) in self.columns.iter().enumerate() {
            let rows = buffer.chunks_exact_mut(size);
            match (self.order, column.to_slice()) {
                (Some(order), _) => rows
                    .zip(&order[rounds.clone()])
                    .for_each(|(row, &from)| row[cell] = column[from]),
                (None, Some(values)) => {
                    rows.zip(&values[rounds.clone()]).for_each(|(row, x)| row[cell] = *x)
                }
                (None, None) => {
                    rows.zip(rounds.clone()).for_each(|(row, from)| row[cell] = column[from])
                }
            }
        }
        buffer
    }
}
