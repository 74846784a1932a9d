//! Regressions part of the way through the rows.

use std::ops::Range;

use super::Regressions;
use super::block::{Block, ROUNDS, STEPS};
use super::chain::ChainState;
use super::scores::Task;
use crate::models::{Learner, Order};
use crate::numeric::LANES;
use crate::{Control, Result, memory};

pub struct Regressor<'a> {
    family: &'a Regressions,
    order: &'a Order,
    /// The first round to learn from.
    start: usize,
    round: usize,
    /// The first rounds, whose scores nobody wants.
    pub warm_up: usize,
    pub chains: Vec<ChainState<'a>>,
    /// The block with all terms, and the copy that a chain works on.
    source: Block,
    block: Block,
    /// For each step of the block, a vector of scores for each model and then each chain's intercept.
    staged: Vec<[f64; LANES]>,
}

impl<'a> Regressor<'a> {
    /// Will learn from these `rounds` of `order`.
    pub fn new(family: &'a Regressions, order: &'a Order, rounds: Range<usize>) -> Result<Self> {
        let chains = &family.plan.chains;
        let sums: usize = chains.iter().map(|chain| chain.terms.len().pow(2)).sum();
        memory::require(8 * (sums + 4 * ROUNDS * family.models.len()), || {
            format!("{} regressions that are not nested", chains.len())
        })?;
        let rows = rounds.clone().map(|round| order.row(round));
        let state = |chain| ChainState::new(chain, &family.design, rows.clone());
        Ok(Self {
            family,
            order,
            start: rounds.start,
            round: 0,
            warm_up: 0,
            chains: chains.iter().map(state).collect(),
            source: Block::default(),
            block: Block::default(),
            staged: Vec::new(),
        })
    }

    /// The number of rounds learned.
    pub fn seen(&self) -> usize {
        self.round.saturating_sub(self.start)
    }

    /// Does `task` for the rounds from `first`, or else for the next ones.
    pub fn score(&mut self, task: Task, first: Option<usize>, scores: &mut [f64]) {
        let models = self.family.models.len();
        let first = first.unwrap_or(self.round);
        let skipped = self.start.saturating_sub(first).min(scores.len() / models);
        let (unused, scores) = scores.split_at_mut(skipped * models);
        unused.fill(0.0);
        self.round += skipped * usize::from(task.learns());
        for (index, scores) in scores.chunks_mut(ROUNDS * models).enumerate() {
            self.score_block(task, first + skipped + index * ROUNDS, scores);
        }
    }

    fn score_block(&mut self, task: Task, first: usize, scores: &mut [f64]) {
        let (models, seen) = (self.family.models.len(), self.seen());
        let (rounds, width) = (scores.len() / models, models + self.chains.len());
        self.source.aim(self.order, first, rounds, seen);
        self.source.fill(&self.family.design, &self.family.plan.terms);
        self.staged.resize(self.staged.len().max(self.source.steps * width), [0.0; LANES]);
        let mut unready = 0;
        for (index, state) in self.chains.iter_mut().enumerate() {
            self.block.copy_from(&self.source, &state.chain.places);
            let steps = self.source.steps;
            let stage = |model: Option<usize>, column: &[[f64; LANES]; STEPS]| {
                let cells =
                    self.staged[model.unwrap_or(models + index)..].iter_mut().step_by(width);
                cells.zip(&column[..steps]).for_each(|(cell, scores)| *cell = *scores);
            };
            unready = unready.max(state.score(task, &mut self.block, stage));
        }
        let rows = scores.chunks_exact_mut(models).zip(self.source.positions());
        for (round, (row, (step, lane))) in rows.enumerate() {
            let staged = &self.staged[step * width..][..width];
            row.iter_mut().zip(staged).for_each(|(score, scores)| *score = scores[lane]);
            if first + round < self.warm_up {
                row.fill(0.0);
            } else if round < unready && task != Task::Squares {
                self.stand_in(row, |column| staged[column][lane]);
            }
        }
        self.round += rounds * usize::from(task.learns());
    }

    /// A model that cannot predict yet does so as the largest one inside it that can, or as the intercept.
    fn stand_in(&self, row: &mut [f64], staged: impl Fn(usize) -> f64) {
        let (plan, models) = (&self.family.plan, row.len());
        for (model, score) in row.iter_mut().enumerate().filter(|(_, score)| score.is_nan()) {
            let inner = plan.inside(model).iter().map(|&inner| inner as usize);
            let mut scores = inner.chain([models + plan.chain_of[model]]).map(&staged);
            *score = scores.find(|score| !score.is_nan()).unwrap_or(0.0);
        }
    }

    /// Does `task` for the rounds from `first`, and listens for an interruption.
    pub fn score_all(
        &mut self,
        task: Task,
        first: usize,
        scores: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        for (block, scores) in scores.chunks_mut(ROUNDS * self.family.models.len()).enumerate() {
            self.score(task, Some(first + block * ROUNDS), scores);
            control.report(0)?;
        }
        Ok(())
    }
}

impl Learner for Regressor<'_> {
    fn learn(&mut self, scores: &mut [f64]) -> Result<()> {
        self.score(Task::Learn, None, scores);
        Ok(())
    }

    fn peek(&mut self, scores: &mut [f64], control: &Control) -> Result<()> {
        self.score_all(Task::Peek, self.round, scores, control)
    }
}
