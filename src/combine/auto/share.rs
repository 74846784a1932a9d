//! Fixed-Share over the experts, which finds and follows a single best one.

use serde::{Deserialize, Serialize};

use super::switch::fade;
use crate::combine::Score;
use crate::combine::blocks::{Blocks, Cells, Width, fit, greatest, least, total};
use crate::combine::rules::regret::Mean;
use crate::numeric::Lanes;

const SWITCHING_RATE: f64 = 0.002;
/// How quickly the weights follow the experts' losses.
const RATE: f64 = 2.0;
/// Keeps the weight of any group of present experts above 0. Sharing undoes it within a round.
const LEAST_WEIGHT: f64 = 1e-100;

/// Present experts keep their total weight, so a newcomer's 1 is an average weight.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Share {
    weights: Blocks<1>,
    #[serde(skip)]
    last: Last,
}

#[derive(Clone, Debug, Default)]
struct Last {
    /// The present experts' total weight, their losses, and the least of these.
    mass: f64,
    losses: Vec<Cells>,
    best: f64,
}

impl Share {
    pub fn new(experts: usize) -> Self {
        Self { weights: Blocks::new(experts, [1.0]), last: Last::default() }
    }

    pub fn free_buffers(&mut self) {
        self.last = Last::default();
    }

    /// Adds this member's weights, times `trust`, and returns its prediction.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn contribute<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        row: &[Cells],
        trust: f64,
        weights: &mut [Cells],
    ) -> f64 {
        let mut mean = Mean::new(width);
        for (x, [own]) in width.beside(row, &mut self.weights.0) {
            mean.add(width.load(x), width.load(own));
        }
        let (mass, prediction) = mean.finish();
        let factor = width.splat(trust) / mass;
        for ((x, [own]), weight) in width.beside(row, &mut self.weights.0).zip(weights) {
            weight.set(
                width.load(weight) + width.if_present(width.load(x), width.load(own) * factor),
            );
        }
        self.last.mass = mass.lane(0);
        prediction.lane(0)
    }

    /// Scores the experts, and returns the worst loss.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn score<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        score: Score,
        row: &[Cells],
        z: f64,
    ) -> f64 {
        let (mut best, mut worst) = (width.splat(f64::MAX), width.splat(0.0));
        fit(&mut self.last.losses, row.len());
        for (x, losses) in width.beside(row, &mut self.last.losses) {
            let x = width.load(x);
            let loss = score.finite_losses(x, z);
            best = V::select(x.equal(x), best.min(loss), best);
            worst = worst.max(width.if_present(x, loss));
            losses.set(loss);
        }
        self.last.best = least(best);
        greatest(worst)
    }

    /// Shares, and then charges the losses that were just scored.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn learn<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        row: &[Cells],
        count: f64,
        rate: f64,
    ) {
        let Last { mass, ref losses, best } = self.last;
        let mut sum = width.splat(0.0);
        for ((x, [own]), loss) in width.beside(row, &mut self.weights.0).zip(losses) {
            let (x, weight) = (width.load(x), width.load(own));
            let shared = weight * (1.0 - SWITCHING_RATE) + SWITCHING_RATE * mass / count;
            let moved = shared * fade((width.load(loss) - best) * (RATE * rate));
            sum = sum + width.if_present(x, moved);
            own.set(V::select(x.equal(x), moved, weight));
        }
        let factor = mass / total(sum);
        for (x, [own]) in width.beside(row, &mut self.weights.0) {
            let (x, weight) = (width.load(x), width.load(own));
            own.set(V::select(
                x.equal(x),
                (weight * factor).max(width.splat(LEAST_WEIGHT)),
                weight,
            ));
        }
    }

    /// Experts that stay get a mean weight of 1 again, whatever those that leave had.
    pub fn rearranged(&self, sources: &[Option<usize>]) -> Self {
        let staying: Vec<f64> =
            sources.iter().flatten().map(|&source| self.weights.get(source)[0]).collect();
        let mean = staying.iter().sum::<f64>() / staying.len() as f64;
        let mut share = Self::new(sources.len());
        for (expert, source) in sources.iter().enumerate() {
            if let Some(source) = *source {
                share.weights.set(
                    expert,
                    self.weights.get(source).map(|weight| (weight / mean).max(LEAST_WEIGHT)),
                );
            }
        }
        share
    }

    pub fn is_possible(&self, experts: usize) -> bool {
        self.weights.holds(experts, |[weight]| (LEAST_WEIGHT..1e100).contains(&weight))
    }
}
