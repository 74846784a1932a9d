//! A segment of counts: Poisson, geometric, or measurements on the square-root scale.
//!
//! The first two suit rare events. The last brings trends, memory and any amount of extra spread.

use serde::{Deserialize, Serialize};

use super::arrival::Arrival;
use super::real::Real;
use super::{LEAST_BELIEF, OUTLIERS};
use crate::numeric::{Lanes, exp, ln};
use crate::segment::column::MAX_COUNT;
use crate::segment::scale::Scale;
use crate::segment::slots::{Group, are_beliefs, are_within, clamped, floored, reciprocal};

/// Poisson, geometric, square roots.
const PRIOR: [f64; 3] = [0.4, 0.2, 0.4];
/// The deviation of the root of a Poisson count.
const POISSON_NOISE: f64 = 0.5;
const LEAST_LOG: f64 = -200.0;

/// Anscombe's transform, which gives Poisson counts the same spread at every rate.
pub fn root(count: f64) -> f64 {
    (count + 0.375).sqrt()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counts {
    pub roots: Real,
    rates: Vec<Rates>,
}

/// The statistics of one group of candidates.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Rates {
    /// The number of counts and their sum, without the outliers.
    weight: Group,
    total: Group,
    belief: [Group; 3],
}

impl Counts {
    pub fn new(groups: usize) -> Self {
        let mut counts =
            Self { roots: Real::in_own_units(groups), rates: vec![Rates::default(); groups] };
        counts.set_scale(Scale { noise: 0.0, stride: 0.0, ..Scale::UNKNOWN });
        counts
    }

    /// A density that is no narrower than Poisson noise can stand in for the probability of a count.
    pub fn set_scale(&mut self, scale: Scale) {
        let (noise, stride) = (scale.noise.max(POISSON_NOISE), scale.stride.max(POISSON_NOISE));
        self.roots.set_scale(Scale { noise, stride, floor: POISSON_NOISE, resting: 0.0, ..scale });
    }

    /// Turns the likelihoods of the count's root into those of the whole mixture.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn mix_in_rates<V: Lanes>(
        &mut self,
        isa: V::Isa,
        count: f64,
        arrival: &Arrival,
        starts: &[Group],
        out: &mut [Group],
    ) {
        let (above, below) = (root(count + 0.5), root((count - 0.5).max(-0.375)));
        let surprise = arrival.surprise * (above + below) / (count + 0.875).min(1.0);
        let peak = log_poisson_peak(count);
        for ((rates, start), out) in self.rates.iter_mut().zip(starts).zip(out) {
            let fresh = arrival.is_first_since::<V>(start.get(isa));
            let [poisson, geometric] = rates.probabilities(V::splat(isa, count), peak);
            let inlier = surprise * (1.0 - OUTLIERS);
            let likelihoods =
                [poisson * inlier + OUTLIERS, geometric * inlier + OUTLIERS, out.get(isa)];
            out.restart_or(fresh, 1.0, rates.learn(count, likelihoods, fresh));
        }
    }

    pub fn is_possible(&self, groups: usize, rounds: u64) -> bool {
        let possible = |rates: &Rates| {
            are_within([&rates.weight], 1.0, rounds as f64)
                && are_within([&rates.total], 0.0, MAX_COUNT * rounds as f64)
                && are_beliefs(&rates.belief)
        };
        self.roots.is_possible(groups, rounds)
            && self.rates.len() == groups
            && (!self.roots.has_learned() || self.rates.iter().all(possible))
    }
}

/// The log probability of a count under the Poisson distribution with that mean.
fn log_poisson_peak(count: f64) -> f64 {
    if count < 16.0 {
        let factorial = (2..=count as u64).product::<u64>() as f64;
        return (count.powi(count as i32) / factorial).ln() - count;
    }
    -0.5 * (std::f64::consts::TAU * count).ln() - 1.0 / (12.0 * count)
}

impl Rates {
    /// The Poisson and geometric probabilities of a count, at the mean under Jeffreys' prior.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn probabilities<V: Lanes>(&self, count: V, peak: f64) -> [V; 2] {
        let isa = count.isa();
        let mean = (self.total.get::<V>(isa) + 0.5) / self.weight.get::<V>(isa);
        let poisson = count * ln(mean / floored(count, 1.0)) + (count - mean) + peak;
        let stop = reciprocal(mean + 1.0);
        let geometric = count * ln(mean * stop);
        [exp(clamped(poisson, LEAST_LOG, peak)), exp(clamped(geometric, LEAST_LOG, 0.0)) * stop]
    }

    /// Returns the mixture's likelihood.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn learn<V: Lanes>(&mut self, count: f64, mut joint: [V; 3], fresh: V::Mask) -> V {
        let isa = joint[0].isa();
        let simple = self.belief[0].get::<V>(isa) + self.belief[1].get::<V>(isa);
        for (joint, belief) in joint.iter_mut().zip(&self.belief) {
            *joint = *joint * belief.get::<V>(isa);
        }
        let inlier = floored(-(simple * OUTLIERS / (joint[0] + joint[1])) + 1.0, 0.0);
        self.weight.restart_or(fresh, 1.0, self.weight.get::<V>(isa) + inlier);
        self.total.restart_or(fresh, count, self.total.get::<V>(isa) + inlier * count);
        let likelihood = joint[0] + joint[1] + joint[2];
        let share = reciprocal(likelihood);
        for (kind, belief) in self.belief.iter_mut().enumerate() {
            belief.restart_or(fresh, PRIOR[kind], floored(joint[kind] * share, LEAST_BELIEF));
        }
        likelihood
    }
}
