//! Fixed-Share, and the blend with a reset distribution that every tracking scheme uses.

use serde::{Deserialize, Serialize};

use super::bayes::Still;
use super::layout::Layout;
use super::others::Others;
use super::recursion::{Recursion, Reset, Step};
use super::{Definition, Dynamics, prior};
use crate::Result;
use crate::numeric::{Constants, Extended, Weight};
use crate::rates::Rate;

/// Switches at a known or learned rate. Choose it when the best expert keeps changing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FixedShare {
    /// How often switches happen.
    pub rate: Rate,
    /// A weight for each expert, in any units. `None` is uniform.
    pub prior: Option<Vec<f64>>,
    /// Whether a switch draws from the prior, and so may return to the same expert. Otherwise
    /// it goes to each other expert alike, and the prior sets only the start.
    pub self_switch: bool,
}

impl Default for FixedShare {
    fn default() -> Self {
        Self { rate: Rate::default(), prior: None, self_switch: true }
    }
}

impl Definition for FixedShare {
    fn check(&self) -> Result<()> {
        self.rate.check()?;
        prior::check(self.prior.as_deref(), "prior")
    }

    fn dynamics(&self, experts: usize, _: u64) -> Result<Dynamics> {
        let prior = prior::over_experts(self.prior.as_deref(), experts)?;
        Ok(match (self.self_switch, experts) {
            (true, _) => Dynamics::new(Share::new(&prior), &self.rate, prior),
            (false, 1) => Still::dynamics(prior),
            (false, _) => {
                Dynamics::new(Others::new(experts), &self.rate, prior).reaching(vec![true; experts])
            }
        })
    }
}

/// Moves a fraction α of all weight back to the prior: `w ← (1 − α)·w + α·prior`.
#[derive(Debug)]
pub struct Share {
    prior: Constants,
    least: Constants,
    is_uniform: bool,
}

impl Share {
    pub fn new(prior: &[Extended]) -> Self {
        Self {
            prior: prior::padded(prior, prior.len(), Extended::ZERO),
            least: prior::least(prior),
            is_uniform: prior.iter().all(|weight| *weight == prior[0]),
        }
    }
}

impl Recursion for Share {
    const UNROLLS: bool = true;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn advance<W: Weight, L: Layout>(&self, cells: &mut [W], step: &mut Step<W, L>) -> W {
        let pool = step.switching(0, step.total(0));
        let least = pool * step.constant(&self.least);
        if L::RATES && !W::WIDE && self.is_uniform {
            // Every expert then gains the same, which saves a third of the multiplications.
            for weight in cells {
                *weight = step.stay.mul_add(*weight, least);
            }
        } else {
            blend(cells, step.stay, pool, step.shared(&self.prior, cells.len()));
        }
        least
    }

    #[inline(always)]
    fn retreat<W: Weight, L: Layout>(
        &self,
        cells: &mut [W],
        switched: &mut [W],
        step: &mut Step<W, L>,
    ) {
        let restart = mean(cells, step.shared(&self.prior, cells.len()));
        unblend(cells, switched, restart, step);
    }

    fn reset(&self) -> Reset<'_> {
        Reset::To(&self.prior)
    }

    #[inline(always)]
    fn even_portion(&self) -> Option<&Constants> {
        self.is_uniform.then_some(&self.least)
    }
}

/// `w ← stay·w + pool·target`.
#[inline(always)]
pub fn blend<W: Weight>(weights: &mut [W], stay: W, pool: W, target: impl Fn(usize) -> W) {
    for (cell, weight) in weights.iter_mut().enumerate() {
        *weight = pool.mul_add(target(cell), stay * *weight);
    }
}

/// The cells of `values·target`, summed.
#[inline(always)]
pub fn mean<W: Weight>(values: &[W], target: impl Fn(usize) -> W) -> W {
    let mut sum = values[0] * target(0);
    for (cell, value) in values.iter().enumerate().skip(1) {
        sum = value.mul_add(target(cell), sum);
    }
    sum
}

/// The transpose of [`blend`], where `restart` is the [`mean`] of the values under the target.
#[inline(always)]
pub fn unblend<W: Weight, L: Layout>(
    values: &mut [W],
    switched: &mut [W],
    restart: W,
    step: &mut Step<W, L>,
) {
    let restart = step.value_of_switching(0, L::total(restart));
    for (value, switched) in values.iter_mut().zip(switched) {
        (*value, *switched) = (step.stay * *value, restart);
    }
}
