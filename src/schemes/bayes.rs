//! Bayesian model averaging.

use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::recursion::{Recursion, Reset, Step};
use super::{Definition, Dynamics, prior};
use crate::Result;
use crate::numeric::{Extended, Weight};
use crate::rates::Rate;

/// Never switches. Choose it when one expert is best throughout.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bayes {
    /// A weight for each expert, in any units. `None` is uniform.
    pub prior: Option<Vec<f64>>,
}

impl Definition for Bayes {
    fn check(&self) -> Result<()> {
        prior::check(self.prior.as_deref(), "prior")
    }

    fn dynamics(&self, experts: usize, _: u64) -> Result<Dynamics> {
        Ok(Still::dynamics(prior::over_experts(self.prior.as_deref(), experts)?))
    }
}

/// Leaves the weights as they are.
#[derive(Debug)]
pub struct Still;

impl Still {
    pub fn dynamics(prior: Vec<Extended>) -> Dynamics {
        Dynamics::new(Self, &Rate::Constant(0.0), prior)
    }
}

impl Recursion for Still {
    const LEARNS_RATES: bool = false;
    const SWITCHES: bool = false;

    #[inline(always)]
    fn advance<W: Weight, L: Layout>(&self, _: &mut [W], step: &mut Step<W, L>) -> W {
        W::zero(step.stay.isa())
    }

    #[inline(always)]
    fn retreat<W: Weight, L: Layout>(&self, _: &mut [W], _: &mut [W], _: &mut Step<W, L>) {}

    fn reset(&self) -> Reset<'_> {
        Reset::Never
    }
}
