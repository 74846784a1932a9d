//! From a block's prediction errors to one model's scores.

use super::block::{Block, Column};
use super::factor::{lane_starts, squares};
use super::noise::Noise;
use crate::numeric::{Lanes, X8, dispatch};

/// What to work out for each round.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// The log density given the rounds before it, learning from each.
    Learn,
    /// The log density given the rounds that the factor has seen.
    Peek,
    /// The log density given all other rounds that the factor has seen.
    LeaveOut,
    /// The residual sum of squares of the rounds before it, in standard units, learning from each.
    Squares,
}

impl Task {
    pub fn learns(self) -> bool {
        matches!(self, Self::Learn | Self::Squares)
    }
}

/// A row whose leverage is within this of 1 decides a coefficient alone, and cannot be left out.
const ALONE: f64 = 1e-9;

/// One model in one block. `total` is its residual sum of squares, with `freedom` degrees of freedom.
pub struct Scoring<'a> {
    pub task: Task,
    pub noise: Noise,
    pub total: &'a mut f64,
    pub freedom: f64,
}

impl Scoring<'_> {
    pub fn write(&mut self, block: &Block, out: &mut Column) {
        dispatch!(isa => self.write_in::<X8<_>>(isa, block, out));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_in<V: Lanes>(&mut self, isa: V::Isa, block: &Block, out: &mut Column) {
        let (weights, errors) = block.residuals();
        let learned = f64::from(self.task.learns());
        let mut total = V::splat(isa, *self.total);
        if self.task.learns() {
            total = lane_starts(self.total, squares::<V>(isa, weights, errors));
        }
        let lanes = V::from_fn(
            isa,
            #[inline(always)]
            |lane| lane as f64,
        );
        let mut freedom = lanes * (block.steps as f64 * learned) + self.freedom;
        for ((weight, error), out) in weights.iter().zip(errors).zip(out) {
            let (weight, error) = (V::load(isa, weight), V::load(isa, error));
            self.score(error, weight, total, freedom).store(out);
            total = (weight * error * learned).mul_add(error, total);
            freedom = freedom + learned;
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn score<V: Lanes>(&self, mut error: V, mut weight: V, mut total: V, freedom: V) -> V {
        if self.task == Task::Squares {
            return total;
        }
        if self.task == Task::LeaveOut {
            // The weight is 1/(1 + h) for a row of leverage h, and would have been 1 − h without it.
            let without = weight.constant(2.0) - weight.constant(1.0) / weight;
            weight =
                V::select(without.less(weight.constant(ALONE)), weight.constant(f64::NAN), without);
            total = total - error * error / weight;
            error = error / weight;
        }
        self.noise.log_density(error, weight, total, freedom)
    }
}
