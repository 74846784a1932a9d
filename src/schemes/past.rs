//! Mixing past posteriors (Bousquet and Warmuth's uniform scheme; section 4.6.1).

use serde::{Deserialize, Serialize};

use super::chain::Chain;
use super::layout::Layout;
use super::recursion::{Recursion, Reset, Step};
use super::{Definition, Dynamics, Ehmm, prior};
use crate::Result;
use crate::error::ensure;
use crate::numeric::{Constants, Lanes, Weight};
use crate::rates::Rate;

/// Switches to the mean of the prior and all past posteriors. Choose it when a few of many
/// experts keep coming back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PastPosteriors {
    /// How often switches happen.
    pub rate: Rate,
    /// A weight for each plain expert, in any units. `None` is uniform.
    pub prior: Option<Vec<f64>>,
    /// An expert that learns, in place of plain experts.
    pub ehmm: Option<Ehmm>,
    /// Whether stored posteriors go on evolving. Otherwise they resume where they were left.
    pub sleeping: bool,
}

impl Definition for PastPosteriors {
    fn check(&self) -> Result<()> {
        self.rate.check()?;
        ensure!(
            self.prior.is_none() || self.ehmm.is_none(),
            "give prior or ehmm, and not both: an EHMM starts from its own initial distribution"
        );
        prior::check(self.prior.as_deref(), "prior")?;
        self.ehmm.iter().try_for_each(Definition::check)
    }

    fn dynamics(&self, experts: usize, _: u64) -> Result<Dynamics> {
        let Some(ehmm) = &self.ehmm else {
            let prior = prior::over_experts(self.prior.as_deref(), experts)?;
            let past = Past { chain: None, sleeping: false, least: prior::least(&prior) };
            return Ok(Dynamics::new(past, &self.rate, prior));
        };
        let chain = Chain::new(ehmm);
        let past = Past { least: chain.least.clone(), chain: Some(chain), sleeping: self.sleeping };
        ehmm.drive(past, &self.rate, experts, !self.sleeping)
    }
}

/// `w ← (1 − α)·w·T + α·mean`, where the memory holds the mean.
#[derive(Debug)]
pub struct Past {
    chain: Option<Chain>,
    sleeping: bool,
    /// No reachable state has less than this in some one of the distributions that are averaged.
    least: Constants,
}

impl Recursion for Past {
    const REMEMBERS: bool = true;
    const IS_MARKOV: bool = false;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn advance<W: Weight, L: Layout>(&self, cells: &mut [W], step: &mut Step<W, L>) -> W {
        let (weights, means) = cells.split_at_mut(cells.len() / 2);
        if let Some(chain) = &self.chain {
            chain.forward(weights, step);
            if self.sleeping {
                chain.forward(means, step);
            }
        }
        let total = step.total(0);
        let newest = W::Lanes::splat(total.isa(), 1.0 / (step.rounds + 2.0));
        let (older, newest) = (W::from_linear(-newest + 1.0), W::from_linear(newest));
        let (per_mass, staying) = (newest.over(total), step.stay * total);
        let arriving = step.switching(0, total);
        for (cell, (weight, mean)) in weights.iter_mut().zip(means).enumerate() {
            *mean = per_mass.mul_add(*weight, older * *mean);
            let inflow = step.switching(1 + cell, total * *mean);
            *weight = step.stay.mul_add(*weight, inflow);
            if step.merges_rates() {
                *mean = staying.mul_add(*mean, inflow).over(staying + arriving);
            }
        }
        arriving * newest * step.constant(&self.least)
    }

    fn retreat<W: Weight, L: Layout>(&self, _: &mut [W], _: &mut [W], _: &mut Step<W, L>) {
        unreachable!("hindsight refuses a scheme whose reset depends on the data");
    }

    fn reset(&self) -> Reset<'_> {
        Reset::Past
    }
}
