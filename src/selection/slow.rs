//! The slow switch distribution, in which a frozen copy of every model joins in every round.
//!
//! It equals [`Switch`](crate::schemes::Switch) with `first_round`. That rebuilds its priors whenever
//! an expert joins, which here would be nearly all of the work.

use super::rounds::Rounds;
use super::strategies::Job;
use super::{Choice, Trace, accumulate};
use crate::models::{shaped, table};
use crate::numeric::{CompensatedSum, Extended, LANES, Lanes, Planes, Weight, Wide, X8, dispatch};
use crate::rates::decreasing;
use crate::{Result, memory};

/// The probability θ that another switch follows.
const THETA: f64 = 0.5;

impl Job<'_> {
    pub fn slow_switch(self) -> Result<(Choice, Trace)> {
        let (rows, models) = (self.family.rows(), self.family.models());
        memory::require(4 * rows * rows * models, || {
            format!("a copy of {models} models for each of {rows} rows")
        })?;
        let mut rounds = Rounds::new(self.family, self.order)?;
        let mut switch = SlowSwitch::new(self.start.weights(None));
        let (warm_up, mut totals) = (rounds.warm_up, vec![0.0; models]);
        let (mut path, mut log_predictive) = (table(rows, models)?, Vec::new());
        let (mut futures, mut frozen) = (Vec::new(), Vec::new());
        for (round, criterion) in path.chunks_exact_mut(models).enumerate() {
            futures.push(rounds.peek(rows - round, self.control)?);
            frozen.clear();
            for seen in (0..=round).map(|joined| joined.max(warm_up).min(round)) {
                frozen.extend_from_slice(&futures[seen][(round - seen) * models..][..models]);
            }
            let live = rounds.learn(1)?;
            accumulate(&mut totals, 1.0, live);
            log_predictive.push(switch.take(round, live, &frozen));
            criterion.copy_from_slice(&switch.criterion());
            self.control.report(1)?;
        }
        let mut choice = Choice {
            posterior: switch.criterion(),
            log_likelihood: log_predictive.iter().copied().collect::<CompensatedSum>().value(),
            model_log_likelihoods: totals,
            mixture: [(rows, switch.live.values())].into(),
        };
        for (joined, weights) in switch.frozen.values().chunks(models).enumerate() {
            accumulate(choice.mixture.entry(joined.max(warm_up)).or_default(), 1.0, weights);
        }
        Ok((choice, Trace { path: shaped(path, models), log_predictive }))
    }
}

/// It switches between the frozen copies, and settles on a live model.
struct SlowSwitch {
    live: Band,
    frozen: Band,
}

impl SlowSwitch {
    fn new(prior: Vec<f64>) -> Self {
        let [live, frozen] = [1.0 - THETA, THETA].map(|mass| {
            let mut band = Band::default();
            band.admit(&prior);
            band.blend(Extended::ZERO, Extended::new(mass));
            band
        });
        Self { live, frozen }
    }

    /// Takes a round's scores, and returns its log predictive.
    fn take(&mut self, round: usize, live: &[f64], frozen: &[f64]) -> f64 {
        let shift =
            live.iter().chain(frozen).fold(f64::MIN, |best, &score| Lanes::max(best, score));
        let mut masses = [self.live.condition(live, shift), self.frozen.condition(frozen, shift)];
        let log_predictive = (masses[0] + masses[1]).tidy().ln() + shift;
        if log_predictive == f64::NEG_INFINITY {
            masses = [&mut self.live, &mut self.frozen].map(|band| band.condition(&[], 0.0));
        }
        let (scale, rate) = (Extended::ONE / (masses[0] + masses[1]), decreasing(round as f64));
        let pool = masses[1] * scale * Extended::new(rate);
        self.frozen.admit(&self.live.prior);
        self.live.blend(scale, pool * Extended::new(1.0 - THETA));
        let share = Extended::new(THETA / (round + 2) as f64);
        self.frozen.blend(scale * Extended::new(1.0 - rate), pool * share);
        log_predictive
    }

    fn criterion(&self) -> Vec<f64> {
        let weights = self.live.values();
        let mass: f64 = weights.iter().sum();
        weights.iter().map(|weight| weight / mass).collect()
    }
}

#[derive(Default)]
struct Band {
    prior: Vec<f64>,
    weights: Planes,
    /// The weights times the last round's likelihoods.
    joint: Planes,
}

impl Band {
    /// Adds strategies, as yet without weight.
    fn admit(&mut self, prior: &[f64]) {
        self.prior.extend_from_slice(prior);
        let len = self.prior.len().next_multiple_of(LANES);
        for planes in [&mut self.weights, &mut self.joint] {
            planes.mantissas.resize(len, Extended::ZERO.mantissa);
            planes.exponents.resize(len, Extended::ZERO.exponent);
        }
    }

    fn values(&self) -> Vec<f64> {
        (0..self.prior.len()).map(|index| self.weights.get(index).value()).collect()
    }

    /// Multiplies by `exp(score − shift)`, or by 1 without scores, and returns the sum.
    fn condition(&mut self, scores: &[f64], shift: f64) -> Extended {
        dispatch!(isa => {
            let mut sum = Wide::<X8<_>>::zero(isa);
            for start in (0..self.prior.len()).step_by(LANES) {
                let rest = scores.get(start..).unwrap_or_default();
                let likelihood = Wide::exp(X8::load_first(isa, rest, rest.len(), shift) - shift);
                let joint = Wide::load(isa, &self.weights, start) * likelihood;
                joint.store(&mut self.joint, start);
                sum = sum + joint;
            }
            sum.sum_lanes().first()
        })
    }

    /// `weight ← stay · joint + inflow · prior`.
    fn blend(&mut self, stay: Extended, inflow: Extended) {
        dispatch!(isa => {
            let stay = Wide::from_parts(X8::splat(isa, stay.mantissa), X8::splat(isa, stay.exponent));
            let inflow = Wide::from_parts(X8::splat(isa, inflow.mantissa), X8::splat(isa, inflow.exponent));
            for start in (0..self.prior.len()).step_by(LANES) {
                let rest = &self.prior[start..];
                let prior = Wide::from_linear(X8::load_first(isa, rest, rest.len(), 0.0));
                let weight = Wide::load(isa, &self.joint, start).mul_add(stay, inflow * prior);
                weight.tidy().store(&mut self.weights, start);
            }
        });
    }
}
