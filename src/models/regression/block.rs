//! A block of rounds, laid out so that each lane holds a stretch of consecutive ones.

use aligned_vec::{AVec, ConstAlign};

use super::design::{Design, RESPONSE, Term};
use crate::models::Order;
use crate::numeric::LANES;

/// The most vectors in a column.
pub const STEPS: usize = 32;
/// The most rounds in a block.
pub const ROUNDS: usize = STEPS * LANES;

/// One value for each round of a block, as vectors.
pub type Column = [[f64; LANES]];

/// The rows of some rounds. Round `lane · steps + step` is at `[step][lane]` of each column.
pub struct Block {
    /// The first round, counted from the first that the factor has seen.
    pub first: usize,
    pub rounds: usize,
    pub steps: usize,
    rows: Vec<usize>,
    /// The rounds' weights, the terms' columns and the response.
    cells: AVec<[f64; LANES], ConstAlign<64>>,
}

impl Default for Block {
    fn default() -> Self {
        Self { first: 0, rounds: 0, steps: 0, rows: Vec::new(), cells: AVec::new(0) }
    }
}

impl Block {
    /// Points at `rounds` rounds of `order` from `start`. To the factor, they begin at round `first`.
    pub fn aim(&mut self, order: &Order, start: usize, rounds: usize, first: usize) {
        let steps = rounds.div_ceil(LANES);
        (self.first, self.rounds, self.steps) = (first, rounds, steps);
        self.rows.clear();
        // The padding repeats the last row, with no weight.
        let round = |cell: usize| (cell % LANES * steps + cell / LANES).min(rounds - 1);
        self.rows.extend((0..steps * LANES).map(|cell| order.row(start + round(cell))));
    }

    /// Reads the columns of `terms`, and the response.
    pub fn fill(&mut self, design: &Design, terms: &[Term]) {
        self.cells.resize((terms.len() + 2) * self.steps, [0.0; LANES]);
        let (weights, columns) = self.cells.split_at_mut(self.steps);
        for (step, weights) in weights.iter_mut().enumerate() {
            *weights =
                std::array::from_fn(|lane| f64::from(lane * self.steps + step < self.rounds));
        }
        for (column, &term) in
            columns.chunks_exact_mut(self.steps).zip(terms.iter().chain([&RESPONSE]))
        {
            let values = design.column(term);
            column
                .as_flattened_mut()
                .iter_mut()
                .zip(&self.rows)
                .for_each(|(cell, &row)| *cell = values[row]);
        }
    }

    /// Takes the rounds of `source`, with its columns at `places` and its response.
    pub fn copy_from(&mut self, source: &Self, places: &[usize]) {
        let steps = source.steps;
        (self.first, self.rounds, self.steps) = (source.first, source.rounds, steps);
        self.cells.resize((places.len() + 2) * steps, [0.0; LANES]);
        let response = source.cells.len() / steps - 1;
        let columns = [0].into_iter().chain(places.iter().map(|place| place + 1)).chain([response]);
        for (own, column) in self.cells.chunks_exact_mut(steps).zip(columns) {
            own.copy_from_slice(&source.cells[column * steps..][..steps]);
        }
    }

    /// Each round's step and lane, from the first round on.
    pub fn positions(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let steps = self.steps;
        (0..LANES).flat_map(move |lane| (0..steps).map(move |step| (step, lane))).take(self.rounds)
    }

    /// The weights, the column of `pivot`, and the later columns end to end.
    #[inline(always)]
    pub fn split(&mut self, pivot: usize) -> (&mut Column, &mut Column, &mut Column) {
        let (weights, columns) = self.cells.split_at_mut(self.steps);
        let (pivot, later) = columns[pivot * self.steps..].split_at_mut(self.steps);
        (weights, pivot, later)
    }

    /// The weights, and what is left of the response.
    #[inline(always)]
    pub fn residuals(&self) -> (&Column, &Column) {
        (&self.cells[..self.steps], &self.cells[self.cells.len() - self.steps..])
    }
}
