//! Freezing and sleeping (Algorithm 4.1): Fixed-Share for experts that learn.

use serde::{Deserialize, Serialize};

use super::chain::Chain;
use super::layout::Layout;
use super::recursion::{Recursion, Reset, Step};
use super::share::{Share, blend, mean, unblend};
use super::{Definition, Dynamics, Ehmm};
use crate::Result;
use crate::numeric::Weight;
use crate::rates::Rate;

/// Starts an expert HMM afresh at each switch, as if the data began there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Freezing {
    /// The expert that learns.
    pub ehmm: Ehmm,
    /// How often switches happen.
    pub rate: Rate,
}

/// At each switch, wakes an expert HMM that has run since the start but seen no data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sleeping {
    /// The expert that learns.
    pub ehmm: Ehmm,
    /// How often switches happen.
    pub rate: Rate,
}

impl Definition for Freezing {
    fn check(&self) -> Result<()> {
        self.rate.check().and_then(|()| self.ehmm.check())
    }

    fn dynamics(&self, experts: usize, _: u64) -> Result<Dynamics> {
        let frozen =
            Frozen { chain: Chain::new(&self.ehmm), share: Share::new(&self.ehmm.start_weights()) };
        self.ehmm.drive(frozen, &self.rate, experts, true)
    }
}

impl Definition for Sleeping {
    fn check(&self) -> Result<()> {
        self.rate.check().and_then(|()| self.ehmm.check())
    }

    fn dynamics(&self, experts: usize, _: u64) -> Result<Dynamics> {
        self.ehmm.drive(Asleep { chain: Chain::new(&self.ehmm) }, &self.rate, experts, false)
    }
}

/// `w ← (1 − α)·w·T + α·initial`.
#[derive(Debug)]
pub struct Frozen {
    chain: Chain,
    share: Share,
}

impl Recursion for Frozen {
    #[inline(always)]
    fn advance<W: Weight, L: Layout>(&self, cells: &mut [W], step: &mut Step<W, L>) -> W {
        let least = self.chain.advance(cells, step);
        self.share.advance(cells, step);
        least * step.stay
    }

    #[inline(always)]
    fn retreat<W: Weight, L: Layout>(
        &self,
        cells: &mut [W],
        switched: &mut [W],
        step: &mut Step<W, L>,
    ) {
        self.share.retreat(cells, switched, step);
        self.chain.backward(cells, step);
    }

    fn reset(&self) -> Reset<'_> {
        self.share.reset()
    }
}

/// `w ← (1 − α)·w·T + α·initial·Tᵗ`, where the memory holds `initial·Tᵗ`.
#[derive(Debug)]
pub struct Asleep {
    chain: Chain,
}

impl Recursion for Asleep {
    const REMEMBERS: bool = true;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn advance<W: Weight, L: Layout>(&self, cells: &mut [W], step: &mut Step<W, L>) -> W {
        let (weights, evolved) = cells.split_at_mut(cells.len() / 2);
        let least = self.chain.advance(weights, step);
        self.chain.forward(evolved, step);
        let pool = step.switching(0, step.total(0));
        blend(
            weights,
            step.stay,
            pool,
            #[inline(always)]
            |cell| evolved[cell],
        );
        least
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn retreat<W: Weight, L: Layout>(
        &self,
        cells: &mut [W],
        switched: &mut [W],
        step: &mut Step<W, L>,
    ) {
        let (values, evolved) = cells.split_at_mut(cells.len() / 2);
        let restart = mean(
            values,
            #[inline(always)]
            |cell| evolved[cell],
        );
        unblend(values, switched, restart, step);
        self.chain.backward(values, step);
    }

    fn reset(&self) -> Reset<'_> {
        Reset::Evolved
    }
}
