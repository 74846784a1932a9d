//! Switching between up to eight predictors, one in each lane.

use serde::{Deserialize, Serialize};

use super::scale::Steps;
use crate::combine::Score;
use crate::combine::blocks::{Cells, Width};
use crate::numeric::Lanes;

/// The switching rate is `EARLY / t + LASTING`: chapter 2's decreasing rate, with a floor.
const EARLY: f64 = 0.25;
const LASTING: f64 = 0.0003;

/// `(1 + x/4)⁻⁴`: like `e⁻ˣ`, but with Student's tails, so one bad round does not settle a contest.
#[inline(always)]
pub fn fade<V: Lanes>(x: V) -> V {
    let base = x.mul_add(x.constant(0.25), x.constant(1.0));
    let square = base * base;
    x.constant(1.0) / (square * square)
}

/// How much a difference in loss says, relative to square loss. Most of a probability's loss is
/// noise that all predictors share.
#[inline(always)]
fn sharpness(score: Score) -> f64 {
    match score {
        Score::Square => 1.0,
        Score::Log | Score::Hellinger => 10.0,
        _ => 2.0,
    }
}

/// Weights that sum to 1. Until the first outcome there are none, and the prior holds.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Switch(Option<Cells>);

impl Switch {
    #[inline(always)]
    pub fn weights(&self, prior: &Cells) -> Cells {
        self.0.unwrap_or(*prior)
    }

    /// Switches first and charges second, so that a wild predictor is never left with weight.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn learn<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        prior: &Cells,
        losses: V,
        rate: f64,
        steps: &Steps,
    ) {
        let (mut weights, prior) = (self.weights(prior), width.load(prior));
        let switching = EARLY / (steps.outcomes as f64 + steps.horizon) + LASTING;
        let mixed = width.load(&weights) * (1.0 - switching) + prior * switching;
        let losses = V::select(prior.equal(width.splat(0.0)), width.splat(f64::MAX), losses);
        let rate = rate * sharpness(steps.score) * steps.rate;
        let moved = mixed * fade((losses + (-losses).max_lanes()) * rate);
        weights.set(moved / moved.sum_lanes());
        self.0 = Some(weights);
    }

    /// Shares one lane's weight among the others.
    pub fn leave_out(&mut self, lane: usize, prior: &Cells) {
        // A trace of the prior decides when the others have no weight at all.
        let own = self.weights(prior).0;
        let mut weights = std::array::from_fn(|lane| own[lane] + 1e-300 * prior.0[lane]);
        weights[lane] = 0.0;
        let sum: f64 = weights.iter().sum();
        self.0 = Some(Cells(weights.map(|weight| weight / sum)));
    }

    pub fn is_possible(&self) -> bool {
        self.0.is_none_or(|Cells(weights)| {
            weights.iter().all(|weight| *weight >= 0.0)
                && (weights.iter().sum::<f64>() - 1.0).abs() < 1e-9
        })
    }
}
