//! The transition of an expert HMM.

use super::Ehmm;
use super::layout::Layout;
use super::recursion::{Recursion, Reset, Scratch, Step};
use crate::numeric::{Constants, Extended, LANES, Matrix, Weight, compiled};

/// `w ← w·T`.
#[derive(Debug)]
pub struct Chain {
    ehmm: Ehmm,
    /// The least entry of `T`, which is 0 unless it is dense.
    pub least: Constants,
}

impl Chain {
    pub fn new(ehmm: &Ehmm) -> Self {
        let least = [Extended::new(ehmm.forward().least_entry())].into_iter().collect();
        Self { ehmm: ehmm.clone(), least }
    }

    #[inline(always)]
    pub fn forward<W: Weight, L: Layout>(&self, cells: &mut [W], step: &mut Step<W, L>) {
        apply::<W, L>(self.ehmm.forward(), cells, step.scratch);
    }

    #[inline(always)]
    pub fn backward<W: Weight, L: Layout>(&self, cells: &mut [W], step: &mut Step<W, L>) {
        apply::<W, L>(self.ehmm.backward(), cells, step.scratch);
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn apply<W: Weight, L: Layout>(matrix: &Matrix, cells: &mut [W], scratch: &mut Scratch) {
    if L::SMALL {
        cells[0] = matrix.times_vector(cells[0]);
    } else if L::RATES {
        apply_in_memory::<W, true>(matrix, cells, scratch);
    } else {
        apply_in_memory::<W, false>(matrix, cells, scratch);
    }
}

/// One copy of this serves every recursion.
#[inline(never)]
fn apply_in_memory<W: Weight, const RATES: bool>(
    matrix: &Matrix,
    cells: &mut [W],
    scratch: &mut Scratch,
) {
    let isa = cells[0].isa();
    compiled!(W::Lanes, isa, {
        scratch.copy.make_room::<W>(cells.len() * LANES);
        for (cell, weight) in cells.iter().enumerate() {
            weight.store(&mut scratch.copy, cell * LANES);
        }
        if RATES {
            matrix.times_each_lane(&scratch.copy, cells);
        } else {
            scratch.backwards = matrix.outgrows_the_cache() && !scratch.backwards;
            matrix.times(
                isa,
                (&scratch.copy, 0),
                &mut scratch.spare,
                scratch.backwards,
                #[inline(always)]
                |cell, sum| cells[cell] = sum,
            );
        }
    });
}

impl Recursion for Chain {
    const LEARNS_RATES: bool = false;
    const SWITCHES: bool = false;

    #[inline(always)]
    fn advance<W: Weight, L: Layout>(&self, cells: &mut [W], step: &mut Step<W, L>) -> W {
        self.forward(cells, step);
        step.total(0) * step.constant(&self.least)
    }

    #[inline(always)]
    fn retreat<W: Weight, L: Layout>(&self, cells: &mut [W], _: &mut [W], step: &mut Step<W, L>) {
        self.backward(cells, step);
    }

    fn reset(&self) -> Reset<'_> {
        Reset::Never
    }
}
