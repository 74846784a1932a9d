//! Several families as one.

use super::{Family, Learner, Order, check_size, copy_columns, table};
use crate::error::ensure;
use crate::{Control, Result};

/// The models of several families side by side. They share the longest warm-up.
pub struct Stack<'a>(Vec<&'a dyn Family>);

impl<'a> Stack<'a> {
    /// Joins families of the same rows.
    pub fn new(families: Vec<&'a dyn Family>) -> Result<Self> {
        let stack = Self(families);
        check_size(0, stack.models())?;
        ensure!(
            stack.0.iter().all(|family| family.rows() == stack.rows()),
            "the families must have the same number of rows"
        );
        Ok(stack)
    }
}

impl Family for Stack<'_> {
    fn models(&self) -> usize {
        self.0.iter().map(|family| family.models()).sum()
    }

    fn rows(&self) -> usize {
        self.0[0].rows()
    }

    fn warm_up(&self, order: &Order) -> usize {
        self.0.iter().fold(0, |longest, family| longest.max(family.warm_up(order)))
    }

    fn learner<'a>(&'a self, order: &'a Order) -> Result<Box<dyn Learner + 'a>> {
        if let [only] = self.0[..] {
            return only.learner(order);
        }
        let part = |family: &&'a dyn Family| Ok((family.models(), family.learner(order)?));
        let parts = self.0.iter().map(part).collect::<Result<_>>()?;
        Ok(Box::new(Learners { parts, models: self.models() }))
    }
}

struct Learners<'a> {
    parts: Vec<(usize, Box<dyn Learner + 'a>)>,
    models: usize,
}

impl Learners<'_> {
    fn each(
        &mut self,
        scores: &mut [f64],
        score: impl Fn(&mut dyn Learner, &mut [f64]) -> Result<()>,
    ) -> Result<()> {
        let mut first = 0;
        for (models, learner) in &mut self.parts {
            let mut part_scores = table(scores.len() / self.models, *models)?;
            score(learner.as_mut(), &mut part_scores)?;
            copy_columns(&part_scores, *models, scores, self.models, first);
            first += *models;
        }
        Ok(())
    }
}

impl Learner for Learners<'_> {
    fn learn(&mut self, scores: &mut [f64]) -> Result<()> {
        self.each(scores, |learner, scores| learner.learn(scores))
    }

    fn peek(&mut self, scores: &mut [f64], control: &Control) -> Result<()> {
        self.each(scores, |learner, scores| learner.peek(scores, control))
    }
}
