//! Fixed-Share without self-switches.

use super::layout::Layout;
use super::prior;
use super::recursion::{Recursion, Reset, Step};
use crate::numeric::{Constants, Extended, LANES, Lanes, Weight};

/// Gives a fraction α of each weight to the other experts, evenly.
#[derive(Debug)]
pub struct Others {
    /// `1/(K − 1)` for each expert.
    portion: Constants,
}

impl Others {
    pub fn new(experts: usize) -> Self {
        let portion = vec![Extended::new(1.0 / (experts - 1) as f64); experts];
        Self { portion: prior::padded(&portion, experts, Extended::ZERO) }
    }

    /// Calls `visit` on each cell with the mean of the other experts' values.
    ///
    /// That is built from sums before and after the cell: total − own would turn the others'
    /// 1e-20 into an exact 0.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn with_others<W: Weight, L: Layout>(
        &self,
        cells: &mut [W],
        step: &mut Step<W, L>,
        mut visit: impl FnMut(usize, &mut W, W, &mut Step<W, L>),
    ) {
        let (zero, portion) = (W::zero(step.stay.isa()), step.shared(&self.portion, cells.len()));
        if L::SMALL {
            let others = cells[0].sum_other_lanes() * portion(0);
            return visit(0, &mut cells[0], others, step);
        }
        step.scratch.copy.make_room::<W>(cells.len() * LANES);
        let mut after = zero;
        for (cell, value) in cells.iter().enumerate().rev() {
            after.store(&mut step.scratch.copy, cell * LANES);
            after = after + *value;
        }
        let mut before = if L::RATES { zero } else { after.sum_other_lanes() };
        for (cell, value) in cells.iter_mut().enumerate() {
            let others = before + W::load(zero.isa(), &step.scratch.copy, cell * LANES);
            before = before + *value;
            visit(cell, value, others * portion(cell), step);
        }
    }
}

impl Recursion for Others {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn advance<W: Weight, L: Layout>(&self, cells: &mut [W], step: &mut Step<W, L>) -> W {
        self.with_others(
            cells,
            step,
            #[inline(always)]
            |cell, weight, others, step| {
                *weight = step.stay.mul_add(*weight, step.switching(cell, others));
            },
        );
        let least_move =
            step.stay.to_linear().min((step.rate * step.constant(&self.portion)).to_linear());
        step.total(0) * W::from_linear(least_move)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn retreat<W: Weight, L: Layout>(
        &self,
        cells: &mut [W],
        switched: &mut [W],
        step: &mut Step<W, L>,
    ) {
        self.with_others(
            cells,
            step,
            #[inline(always)]
            |cell, value, others, step| {
                (*value, switched[cell]) =
                    (step.stay * *value, step.value_of_switching(cell, others));
            },
        );
    }

    fn reset(&self) -> Reset<'_> {
        Reset::Others
    }
}
