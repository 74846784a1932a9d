//! What a chain of nested regressions has learned, and its scores for a block of rounds.

use super::block::{Block, Column, STEPS};
use super::design::{Design, Term};
use super::factor::{Factor, Mode, Opening};
use super::noise::SERIES_FROM;
use super::plan::Chain;
use super::scores::{Scoring, Task};
use crate::numeric::LANES;

pub struct ChainState<'a> {
    pub chain: &'a Chain,
    pub factor: Factor,
    /// Each stop's residual sum of squares.
    pub squares: Vec<f64>,
}

impl<'a> ChainState<'a> {
    /// Will learn from these `rows`.
    pub fn new(chain: &'a Chain, design: &Design, rows: impl Iterator<Item = usize>) -> Self {
        let opening = match chain.is_polynomial() {
            true => Opening::At(new_values(design, rows, chain.terms.len())),
            false => Opening::Above(design.tolerance),
        };
        let factor = Factor::new(chain.terms.len(), opening);
        Self { chain, factor, squares: vec![0.0; chain.stops.len()] }
    }

    /// The number of rounds from which the first `terms` can predict.
    pub fn ready_after(&self, terms: usize) -> usize {
        self.factor.determined_after(terms).max(terms + self.chain.noise.spare_rows())
    }

    /// Gives `take` each model's scores, and as `None` the intercept's if it may have to stand in.
    /// They are NaN where a model cannot predict. Returns how many first rounds may have those.
    pub fn score(
        &mut self,
        task: Task,
        block: &mut Block,
        mut take: impl FnMut(Option<usize>, &[[f64; LANES]; STEPS]),
    ) -> usize {
        let (chain, leaves_out) = (self.chain, task == Task::LeaveOut);
        let mode = if task.learns() { Mode::Learn } else { Mode::Peek };
        let known = block.first.saturating_sub(usize::from(leaves_out));
        let is_ready = !leaves_out && self.ready_after(chain.terms.len()) <= known;
        let (mut column, mut done) = ([[0.0; LANES]; STEPS], 0);
        for (place, stop) in chain.stops.iter().enumerate() {
            self.factor.eliminate(done..stop.terms, block, mode);
            done = stop.terms;
            // An intercept that is no candidate is of no more use once all models can predict.
            if is_ready && stop.models.is_empty() && task != Task::Squares {
                continue;
            }
            let freedom = known as f64 - stop.terms as f64;
            Scoring { task, noise: chain.noise, total: &mut self.squares[place], freedom }
                .write(block, &mut column);
            self.mend_early_rounds(task, stop.terms, known, block, &mut column);
            if place == 0 && !is_ready {
                take(None, &column);
            }
            stop.models.iter().for_each(|&model| take(Some(model), &column));
        }
        match task {
            _ if is_ready => 0,
            Task::Learn => self.ready_after(chain.terms.len()).saturating_sub(known),
            _ => block.rounds,
        }
    }

    /// Marks the rounds that `terms` cannot predict, and corrects those with few degrees of freedom.
    fn mend_early_rounds(
        &self,
        task: Task,
        terms: usize,
        known: usize,
        block: &Block,
        column: &mut Column,
    ) {
        let (noise, ready) = (self.chain.noise, self.ready_after(terms));
        let is_whole = task == Task::LeaveOut && ready <= block.first;
        let needed = if is_whole { terms + noise.spare_rows() } else { ready };
        for (round, (step, lane)) in block.positions().enumerate() {
            let known = known + round * usize::from(task.learns());
            if known >= needed.max(terms + SERIES_FROM) {
                break;
            }
            column[step][lane] += match task {
                _ if known < needed => f64::NAN,
                Task::Squares => 0.0,
                _ => noise.correction(known - terms),
            };
        }
    }
}

/// The first `count` rounds that bring a new value of x, each of which determines one more degree.
fn new_values(design: &Design, rows: impl Iterator<Item = usize>, count: usize) -> Vec<usize> {
    let (x, mut seen) = (design.column(Term::Column(0)), Vec::<f64>::new());
    let mut is_new = |row: usize| {
        let new = seen.iter().all(|value| (value - x[row]).abs() > design.tolerance);
        seen.extend(new.then_some(x[row]));
        new
    };
    rows.enumerate().filter(|&(_, row)| is_new(row)).map(|(round, _)| round).take(count).collect()
}
