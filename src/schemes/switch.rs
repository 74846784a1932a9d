//! The switch distribution (Algorithm 2.1).

use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::recursion::{Recursion, Reset, Step};
use super::share::{blend, mean, unblend};
use super::{Definition, Dynamics, prior};
use crate::Result;
use crate::error::ensure;
use crate::numeric::{Constants, Extended, Weight};
use crate::rates::Rate;

/// Switches a few times and then settles. Choose it to select among models that learn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Switch {
    /// A weight for each expert, in any units. `None` is uniform.
    pub prior: Option<Vec<f64>>,
    /// The probability θ that another switch follows.
    pub theta: f64,
    /// The experts 𝒦 that may be followed by a switch. `None` is all of them.
    pub transient: Option<Vec<usize>>,
    /// The experts ℒ that may be the last. `None` is all of them.
    pub r#final: Option<Vec<usize>>,
    /// The round, from 0, at which each expert joins. `None` has all there from the start.
    pub first_round: Option<Vec<u64>>,
    /// How often a transient expert is left: constant or decreasing.
    pub rate: Rate,
}

impl Default for Switch {
    fn default() -> Self {
        Self {
            prior: None,
            theta: 0.5,
            transient: None,
            r#final: None,
            first_round: None,
            rate: Rate::Decreasing,
        }
    }
}

impl Switch {
    /// `θκ` and then `(1 − θ)λ`, over the experts that have joined by `round`.
    fn target(&self, prior: &[Extended], round: u64) -> Result<Vec<Extended>> {
        let joined =
            |expert: usize| self.first_round.as_ref().is_none_or(|first| first[expert] <= round);
        let mut target = Vec::new();
        for (name, set, mass) in
            [("transient", &self.transient, self.theta), ("final", &self.r#final, 1.0 - self.theta)]
        {
            let member = membership(name, set.as_deref(), prior.len())?;
            let eligible = |expert| {
                if member[expert] && joined(expert) { prior[expert] } else { Extended::ZERO }
            };
            let band = prior::normalised((0..prior.len()).map(eligible));
            ensure!(
                mass == 0.0 || prior::support(&band).any(|positive| positive),
                "{name} needs an expert that has a positive prior and joins at round 0"
            );
            target.extend(band.into_iter().map(|weight| weight * Extended::new(mass)));
        }
        Ok(target)
    }
}

fn membership(name: &str, set: Option<&[usize]>, experts: usize) -> Result<Vec<bool>> {
    let mut member = vec![set.is_none(); experts];
    for &expert in set.unwrap_or_default() {
        ensure!(expert < experts, "{name} names column {expert}, but there are {experts} experts");
        member[expert] = true;
    }
    Ok(member)
}

impl Definition for Switch {
    fn check(&self) -> Result<()> {
        ensure!(
            (0.0..=1.0).contains(&self.theta),
            "theta must be in [0, 1], but it is {}",
            self.theta
        );
        ensure!(
            !self.rate.is_learned(),
            "the switch distribution's rate must be a number or Decreasing()"
        );
        self.rate.check()?;
        prior::check(self.prior.as_deref(), "prior")
    }

    fn dynamics(&self, experts: usize, rounds: u64) -> Result<Dynamics> {
        let first_round = self.first_round.as_deref().unwrap_or_default();
        ensure!(
            self.first_round.is_none() || first_round.len() == experts,
            "first_round has {} entries, but there are {experts} experts",
            first_round.len()
        );
        let prior = prior::over_experts(self.prior.as_deref(), experts)?;
        // A move leads into the next round, so it already reaches the experts that join then.
        let target = self.target(&prior, rounds + 1)?;
        let next_join = first_round.iter().filter(|&&first| first > rounds + 1).min();
        let dynamics = Dynamics::new(Bands::new(&target), &self.rate, self.target(&prior, 0)?);
        Ok(Dynamics {
            until: next_join.map_or(u64::MAX, |first| first - 1),
            ..dynamics.reaching(prior::support(&target))
        })
    }
}

/// A transient band that switches into both bands, and a final band that never switches.
#[derive(Debug)]
pub struct Bands {
    target: Constants,
    least: Constants,
}

impl Bands {
    fn new(target: &[Extended]) -> Self {
        Self {
            target: prior::padded(target, target.len() / 2, Extended::ZERO),
            least: prior::least(target),
        }
    }
}

impl Recursion for Bands {
    const BANDS: usize = 2;
    const LEARNS_RATES: bool = false;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn advance<W: Weight, L: Layout>(&self, cells: &mut [W], step: &mut Step<W, L>) -> W {
        let (width, target) = (cells.len() / 2, step.shared(&self.target, cells.len()));
        let (transient, last) = cells.split_at_mut(width);
        let pool = step.switching(0, step.total(0));
        blend(transient, step.stay, pool, target);
        for (cell, weight) in last.iter_mut().enumerate() {
            *weight = pool.mul_add(target(width + cell), *weight);
        }
        pool * step.constant(&self.least)
    }

    #[inline(always)]
    fn retreat<W: Weight, L: Layout>(
        &self,
        cells: &mut [W],
        switched: &mut [W],
        step: &mut Step<W, L>,
    ) {
        let width = cells.len() / 2;
        let restart = mean(cells, step.shared(&self.target, cells.len()));
        unblend(&mut cells[..width], switched, restart, step);
        switched[width..].fill(W::zero(restart.isa()));
    }

    fn reset(&self) -> Reset<'_> {
        Reset::To(&self.target)
    }
}
