//! What the kernels do to the cells of one group, apart from the scheme's own move.

use std::marker::PhantomData;

use crate::numeric::{Constants, LANES, Lanes, Linear, Planes, Weight, Wide};
use crate::schemes::layout::Layout;
use crate::schemes::recursion::Recursion;

type Isa<W> = <<W as Weight>::Lanes as Lanes>::Isa;

/// How a group's cells divide into bands. For small layouts it is known at compile time.
pub struct Shape<R, L> {
    /// The cells in a band.
    pub width: usize,
    /// The cells that hold weights. The memory follows them.
    pub weighted: usize,
    pub size: usize,
    kind: PhantomData<(R, L)>,
}

impl<R, L> Copy for Shape<R, L> {}

impl<R, L> Clone for Shape<R, L> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<R: Recursion, L: Layout> Shape<R, L> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(states: usize) -> Self {
        let width = L::width(states);
        let weighted = width * R::BANDS;
        Self {
            width,
            weighted,
            size: weighted + width * usize::from(R::REMEMBERS),
            kind: PhantomData,
        }
    }

    /// One group's cells.
    #[inline(always)]
    pub fn group<W>(self, cells: &mut [W], group: usize) -> &mut [W] {
        &mut cells[group * self.size..][..self.size]
    }

    /// Where a history of `groups` groups holds one of them: its cells, and then a scale factor.
    #[inline(always)]
    pub fn history_place<W: Weight>(self, groups: usize, row: usize, group: usize) -> usize {
        (row * groups + group) * (self.size + 1) * W::Lanes::COUNT
    }

    /// Reads a group. Its weights are `cells · 2^(scale + unit)`, and this returns `scale`, or
    /// nothing if the range cannot hold them.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn load<W: Weight>(
        &self,
        isa: Isa<W>,
        stored: &Planes,
        group: usize,
        unit: f64,
        cells: &mut [W],
    ) -> Option<W::Lanes> {
        let start = group * self.size * LANES;
        let zero = W::Lanes::splat(isa, 0.0);
        if W::WIDE {
            for (index, cell) in cells.iter_mut().enumerate() {
                let (mantissa, exponent) = W::load(isa, stored, start + index * LANES).parts();
                *cell = W::from_parts(
                    mantissa,
                    if index < self.weighted { exponent - unit } else { exponent },
                );
            }
            return Some(zero);
        }
        let mut top = Wide::<W::Lanes>::zero(isa);
        for index in 0..self.weighted {
            top.exponent =
                top.exponent.max(Wide::load(isa, stored, start + index * LANES).exponent);
        }
        top.exponent = if L::RATES { top.exponent } else { top.exponent.max_lanes() };
        let mut fits = !top.is_zero();
        for (index, cell) in cells.iter_mut().enumerate() {
            let number = Wide::load(isa, stored, start + index * LANES);
            let value = number.in_units(if index < self.weighted { top.exponent } else { zero });
            fits = fits & (number.is_zero() | value.at_least(zero.constant(Linear::FLOOR)));
            *cell = W::from_linear(value);
        }
        W::Lanes::all(fits).then_some(top.exponent - unit)
    }

    /// The inverse of [`load`](Self::load), for a unit of 0.
    #[inline(always)]
    pub fn store<W: Weight>(
        &self,
        cells: &[W],
        scale: W::Lanes,
        stored: &mut Planes,
        group: usize,
    ) {
        for (index, cell) in cells.iter().enumerate() {
            let number =
                if index < self.weighted { cell.widened().scaled(scale) } else { cell.widened() };
            number.tidy().store(stored, (group * self.size + index) * LANES);
        }
    }

    /// Replaces each weight by `given(cell, weight)`, and returns the sum of each band's cells.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn condition<W: Weight>(&self, cells: &mut [W], given: impl Fn(usize, W) -> W) -> [W; 2] {
        let mut sums = [cells[0]; 2];
        for band in 0..R::BANDS {
            let cells = &mut cells[band * self.width..][..self.width];
            // Adding four cells among themselves first shortens the chain of additions.
            let (whole, mut sum) = (if W::WIDE { 0 } else { self.width / 4 * 4 }, cells[0]);
            for (index, four) in cells[..whole].as_chunks_mut::<4>().0.iter_mut().enumerate() {
                let (d, c) = (given(4 * index + 3, four[3]), given(4 * index + 2, four[2]));
                let (b, a) = (given(4 * index + 1, four[1]), given(4 * index, four[0]));
                *four = [a, b, c, d];
                let part = (a + b) + (c + d);
                sum = if index == 0 { part } else { sum + part };
            }
            for index in whole..self.width {
                cells[index] = given(index, cells[index]);
                sum = if index == 0 { cells[0] } else { sum + cells[index] };
            }
            sums[band] = sum;
        }
        sums
    }

    /// A cell's weights, summed over the bands.
    #[inline(always)]
    pub fn over_bands<W: Weight>(&self, cells: &[W], index: usize) -> W {
        if R::BANDS == 1 { cells[index] } else { cells[index] + cells[self.width + index] }
    }

    /// Whether every reachable weight is above the floor, so that nothing that matters was lost.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_above_floor<W: Weight>(
        &self,
        cells: &[W],
        total: W,
        unreachable: &Constants,
    ) -> bool {
        let floor = W::Lanes::splat(total.isa(), Linear::FLOOR);
        let excused = L::shared::<W>(total.isa(), W::view(unreachable), 0, self.weighted);
        let mut above = total.to_linear().at_least(floor);
        for (index, &cell) in cells.iter().enumerate() {
            let (weight, state) = if index < self.weighted {
                (cell, index)
            } else {
                (cell * total, index - self.weighted)
            };

            above = above & (weight + excused(state)).to_linear().at_least(floor);
        }
        W::Lanes::all(above)
    }
}

/// Writes one cell of a row that holds a value for each state, summed over rates.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn store_by_state<W: Weight, L: Layout>(cell: W, row: &mut Planes, start: usize, index: usize) {
    if !L::RATES {
        return cell.store(row, start + index * LANES);
    }
    let sum = cell.sum_lanes().first();
    row.mantissas[start + index] = sum.mantissa;
    if W::WIDE {
        row.exponents[start + index] = sum.exponent;
    }
}
