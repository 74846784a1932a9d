//! A family's scores with the warm-up taken out.

use crate::models::{Family, Learner, Order, table};
use crate::{Control, Result};

pub struct Rounds<'a> {
    learner: Box<dyn Learner + 'a>,
    models: usize,
    scores: Vec<f64>,
    /// The number of first rounds that score 0.
    pub warm_up: usize,
    /// The number of rounds learned.
    pub seen: usize,
}

impl<'a> Rounds<'a> {
    pub fn new(family: &'a dyn Family, order: &'a Order) -> Result<Self> {
        let warm_up = family.warm_up(order).min(family.rows());
        Ok(Self {
            learner: family.learner(order)?,
            models: family.models(),
            scores: Vec::new(),
            warm_up,
            seen: 0,
        })
    }

    /// Scores each of the next `rounds`, and then learns from it.
    pub fn learn(&mut self, rounds: usize) -> Result<&[f64]> {
        self.scores.resize(rounds * self.models, 0.0);
        self.learner.learn(&mut self.scores)?;
        self.scores[..self.warm_up.saturating_sub(self.seen).min(rounds) * self.models].fill(0.0);
        self.seen += rounds;
        Ok(&self.scores)
    }

    /// The scores of the next `rounds` if the models were frozen now, or zeros during the warm-up.
    pub fn peek(&mut self, rounds: usize, control: &Control) -> Result<Vec<f64>> {
        let mut scores = table(rounds, self.models)?;
        if self.seen >= self.warm_up && rounds > 0 {
            self.learner.peek(&mut scores, control)?;
        }
        Ok(scores)
    }
}
