//! Regressions part of the way through the rows.

use super::Regressions;
use super::block::{Block, ROUNDS, STEPS};
use super::design::Term;
use super::factor::{Factor, Mode, Opening};
use super::noise::SERIES_FROM;
use super::plan::Chain;
use super::scores::{Scoring, Task};
use crate::Result;
use crate::models::{Learner, Order};
use crate::numeric::LANES;

/// What a chain has learned.
pub struct ChainState {
    pub factor: Factor,
    /// Each stop's residual sum of squares.
    pub squares: Vec<f64>,
}

impl ChainState {
    /// The number of rounds from which the first `terms` can predict.
    pub fn ready_after(&self, chain: &Chain, terms: usize) -> usize {
        self.factor.determined_after(terms).max(terms + chain.noise.spare_rows())
    }
}

pub struct Regressor<'a> {
    family: &'a Regressions,
    order: &'a Order,
    /// The first round to learn from.
    start: usize,
    round: usize,
    pub chains: Vec<ChainState>,
    block: Block,
    /// For each chain, the intercept's scores in the block.
    intercepts: Vec<f64>,
}

impl<'a> Regressor<'a> {
    /// Will learn from these `rounds` of `order`.
    pub fn new(family: &'a Regressions, order: &'a Order, rounds: std::ops::Range<usize>) -> Self {
        let state = |chain: &Chain| {
            let opening = match chain.is_polynomial() {
                true => Opening::At(new_values(
                    family,
                    rounds.clone().map(|round| order.row(round)),
                    chain.terms.len(),
                )),
                false => Opening::Above(family.design.tolerance),
            };
            ChainState {
                factor: Factor::new(chain.terms.len(), opening),
                squares: vec![0.0; chain.stops.len()],
            }
        };
        let chains: Vec<_> = family.plan.chains.iter().map(state).collect();
        let intercepts = vec![0.0; chains.len() * ROUNDS];
        Self {
            family,
            order,
            start: rounds.start,
            round: 0,
            chains,
            block: Block::default(),
            intercepts,
        }
    }

    /// The number of rounds learned.
    pub fn seen(&self) -> usize {
        self.round.saturating_sub(self.start)
    }

    /// Does `task` for the next rounds, or for `LeaveOut` the rounds from `first`.
    pub fn score(&mut self, task: Task, first: Option<usize>, scores: &mut [f64]) {
        let models = self.family.models.len();
        let first = first.unwrap_or(self.round);
        let skipped = self.start.saturating_sub(first).min(scores.len() / models);
        let (unused, scores) = scores.split_at_mut(skipped * models);
        unused.fill(0.0);
        self.round += skipped * usize::from(task.learns());
        for (index, scores) in scores.chunks_mut(ROUNDS * models).enumerate() {
            self.block.aim(
                self.order,
                first + skipped + index * ROUNDS,
                scores.len() / models,
                self.seen(),
            );
            let mut ready = task != Task::LeaveOut;
            for chain in 0..self.chains.len() {
                ready &= self.score_chain(chain, task, scores);
            }
            if !ready && task != Task::Squares {
                self.stand_in(scores);
            }
            self.round += self.block.rounds * usize::from(task.learns());
        }
    }

    /// Leaves NaN where a model cannot predict yet, and returns whether all of them could.
    fn score_chain(&mut self, index: usize, task: Task, scores: &mut [f64]) -> bool {
        let (chain, state, block) =
            (&self.family.plan.chains[index], &mut self.chains[index], &mut self.block);
        let (models, mode) =
            (self.family.models.len(), if task.learns() { Mode::Learn } else { Mode::Peek });
        let known = block.first.saturating_sub(usize::from(task == Task::LeaveOut));
        let mut column = [[0.0; LANES]; STEPS];
        let (mut done, mut early) = (0, false);
        block.fill(&self.family.design, &chain.terms);
        // The intercept is only needed as a stand-in, but its sum of squares must keep up.
        for (place, stop) in chain.stops.iter().enumerate() {
            state.factor.eliminate(done..stop.terms, block, mode);
            done = stop.terms;
            let freedom = known as f64 - stop.terms as f64;
            Scoring { task, noise: chain.noise, total: &mut state.squares[place], freedom }
                .write(block, &mut column);
            let ready = state.ready_after(chain, stop.terms);
            let needed = if task == Task::LeaveOut && ready <= block.first {
                stop.terms + chain.noise.spare_rows()
            } else {
                ready
            };
            early |= known < needed;
            if known < needed.max(stop.terms + SERIES_FROM) {
                for round in 0..block.rounds {
                    let known = known + round * usize::from(task.learns());
                    let correction = if task == Task::Squares {
                        0.0
                    } else {
                        chain.noise.correction(known.saturating_sub(stop.terms))
                    };
                    column[round % block.steps][round / block.steps] +=
                        if known < needed { f64::NAN } else { correction };
                }
            }
            if place == 0 {
                block.scatter(&column, &mut self.intercepts[index * ROUNDS..][..block.rounds], 1);
            }
            stop.models
                .iter()
                .for_each(|&model| block.scatter(&column, &mut scores[model..], models));
        }
        !early
    }

    /// A model that cannot predict yet does so as the largest one inside it that can, or as the intercept.
    fn stand_in(&self, scores: &mut [f64]) {
        let plan = &self.family.plan;
        for (round, row) in scores.chunks_exact_mut(self.family.models.len()).enumerate() {
            if !row.iter().any(|score| score.is_nan()) {
                continue;
            }
            let own = row.to_vec();
            for (model, score) in row.iter_mut().enumerate().filter(|(_, score)| score.is_nan()) {
                let inner = plan.inside(model).iter().map(|&inner| own[inner as usize]);
                let intercept = self.intercepts[plan.chain_of[model] * ROUNDS + round];
                *score = inner.chain([intercept]).find(|score| !score.is_nan()).unwrap_or(0.0);
            }
        }
    }
}

/// The first `count` rounds that bring a new value of x, each of which determines one more degree.
fn new_values(family: &Regressions, rows: impl Iterator<Item = usize>, count: usize) -> Vec<usize> {
    let (x, mut seen) = (family.design.column(Term::Column(0)), Vec::<f64>::new());
    let mut is_new = |row: usize| {
        let new = seen.iter().all(|value| (value - x[row]).abs() > family.design.tolerance);
        seen.extend(new.then_some(x[row]));
        new
    };
    rows.enumerate().filter(|&(_, row)| is_new(row)).map(|(round, _)| round).take(count).collect()
}

impl Learner for Regressor<'_> {
    fn learn(&mut self, scores: &mut [f64]) -> Result<()> {
        self.score(Task::Learn, None, scores);
        Ok(())
    }

    fn peek(&mut self, scores: &mut [f64]) -> Result<()> {
        self.score(Task::Peek, None, scores);
        Ok(())
    }
}
