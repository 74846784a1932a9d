//! One round of the forward pass: condition on it, move, and see that no weight was lost.

use std::marker::PhantomData;

use super::cells::{Shape, store_by_state};
use super::groups::{Group, share_out};
use super::likelihoods::Likelihoods;
use super::model::Model;
use super::sweep::{Halt, Keep};
use crate::numeric::{Extended, LANES, Lanes, Linear, Planes, Weight};
use crate::schemes::layout::Layout;
use crate::schemes::recursion::{Recursion, Scratch, Step};

/// While the recursion's own lower bound is above 2^this, no weight needs a look.
pub const SAFE_BITS: f64 = -200.0;
/// The rounds for which wide mantissas may drift.
pub const TIDY_EVERY: usize = 8;

/// A tile's weights before a round.
pub struct Round<'a, R, L, W: Weight> {
    pub recursion: &'a R,
    pub model: &'a Model,
    pub shape: Shape<R, L>,
    pub cells: &'a mut [W],
    pub groups: &'a mut [Group<W>],
    /// The largest scale of any group.
    pub unit: f64,
    /// The number of rounds before this one.
    pub seen: f64,
    pub keep: Keep,
    pub masked: bool,
}

impl<R: Recursion, L: Layout, W: Weight> Round<'_, R, L, W> {
    /// Takes the block's round `row`, whose likelihoods lie at `start`. Returns the mass given
    /// that round, and the mass times its mean rate.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn take(
        &mut self,
        row: usize,
        likelihoods: &Likelihoods,
        start: usize,
        history: &mut Planes,
        scratch: &mut Scratch,
    ) -> Result<(Extended, Extended), Halt> {
        let (shape, model, count, unit) = (self.shape, self.model, self.groups.len(), self.unit);
        let (isa, zero) = (self.cells[0].isa(), W::zero(self.cells[0].isa()));
        let charge = if self.masked { self.absent_charge(likelihoods, start)? } else { zero };
        let likelihood = L::shared::<W>(isa, &likelihoods.states, start, shape.width);
        let (mut mass, mut rated, mut rescaled) = (zero, zero, false);
        for index in 0..count {
            let (group, stored) = (&mut self.groups[index], shape.group(self.cells, index));
            if self.keep == Keep::History {
                remember(stored, history, shape.history_place::<W>(count, row, index));
            }
            // A copy of fixed length stays in registers from the loss update to the move.
            let mut copy = [zero; LANES];
            let cells = if L::RATES && L::UNROLLED {
                copy[..shape.size].copy_from_slice(stored);
                &mut copy[..shape.size]
            } else {
                &mut *stored
            };
            let sums = if self.masked {
                let absent = L::shared::<W>(isa, &likelihoods.absent, start, shape.width);
                shape.condition(
                    cells,
                    #[inline(always)]
                    |cell, weight| weight * absent(cell).mul_add(charge, likelihood(cell)),
                )
            } else {
                shape.condition(
                    cells,
                    #[inline(always)]
                    |cell, weight| weight * likelihood(cell),
                )
            };
            let total = L::total(if R::BANDS == 1 { sums[0] } else { sums[0] + sums[1] });
            if R::SWITCHES && (W::WIDE || !L::RATES) && !model.schedule.is_steady() {
                (group.stay, group.rate) = model.schedule.changing(isa, index * LANES, self.seen);
            }
            mass = group.add_to::<L>(mass, total, index == 0);
            if L::RATES && self.keep == Keep::Weights {
                rated = group.add_to::<L>(rated, total * group.rate, index == 0);
            }
            let (stay, rate, counts_switches) =
                (group.stay, group.rate, model.schedule.counts_switches());
            let mut step = Step {
                stay,
                rate,
                sums,
                rounds: self.seen,
                counts_switches,
                opens_round: index == 0,
                scratch,
                layout: PhantomData::<L>,
            };
            let bound = self.recursion.advance(cells, &mut step).mantissa();

            if W::WIDE {
                tidy_now_and_then(cells, row);
            } else if !W::Lanes::all(bound.at_least(bound.constant(SAFE_BITS.pow2()))) {
                if !shape.is_above_floor(cells, total, &model.dynamics.unreachable) {
                    return Err(Halt::OutOfRange);
                }
                if let Some(factor) = group.rescale(&mut cells[..shape.weighted], total) {
                    rescaled = true;
                    if self.keep == Keep::History {
                        factor.store(
                            history,
                            shape.history_place::<W>(count, row, index + 1) - W::Lanes::COUNT,
                        );
                    }
                }
            }
            if L::RATES && L::UNROLLED {
                stored.copy_from_slice(&copy[..shape.size]);
            }
        }
        if rescaled {
            self.unit = share_out::<W, L>(self.groups);
        }
        self.seen += 1.0;
        if L::RATES {
            (mass, rated) = (mass.sum_lanes(), rated.sum_lanes());
        }
        Ok((mass.first().scaled(unit), rated.first().scaled(unit)))
    }

    /// Writes the weight of each state, summed over rates and bands.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn write_states(&mut self, states: &mut Planes, start: usize) {
        for cell in 0..self.shape.width {
            let mut sum = W::zero(self.cells[0].isa());
            for index in 0..self.groups.len() {
                let weight = self.shape.over_bands(self.shape.group(self.cells, index), cell);
                sum = self.groups[index].add_to::<L>(sum, weight, index == 0);
            }
            store_by_state::<W, L>(sum, states, start, cell);
        }
    }

    /// The likelihood that absent experts are given: the whole scheme's, from the present ones.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn absent_charge(&mut self, likelihoods: &Likelihoods, start: usize) -> Result<W, Halt> {
        let (scored, present) =
            (self.mean(&likelihoods.states, start), self.mean(&likelihoods.present, start));
        if W::WIDE {
            return Ok(scored.over(present));
        }
        if scored.first().mantissa >= Linear::FLOOR {
            Ok(scored / present)
        } else {
            Err(Halt::OutOfRange)
        }
    }

    /// The sum over all weights of each times its state's value, in every lane.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn mean(&mut self, values: &Planes, start: usize) -> W {
        let (shape, isa) = (self.shape, self.cells[0].isa());
        let (value, mut sum) = (L::shared::<W>(isa, values, start, shape.width), W::zero(isa));
        for index in 0..self.groups.len() {
            let cells = shape.group(self.cells, index);
            let mut part = shape.over_bands(cells, 0) * value(0);
            for cell in 1..shape.width {
                part = shape.over_bands(cells, cell).mul_add(value(cell), part);
            }
            sum = self.groups[index].add_to::<L>(sum, part, index == 0);
        }
        sum.sum_lanes()
    }
}

#[inline(always)]
fn tidy_now_and_then<W: Weight>(cells: &mut [W], row: usize) {
    if row % TIDY_EVERY == TIDY_EVERY - 1 {
        for cell in cells {
            *cell = cell.tidy();
        }
    }
}

/// Writes a group's cells, and after them the factor by which this round rescales it: so far 1.
#[inline(always)]
pub fn remember<W: Weight>(cells: &[W], history: &mut Planes, start: usize) {
    for (index, cell) in cells.iter().enumerate() {
        cell.store(history, start + index * W::Lanes::COUNT);
    }
    W::from_linear(cells[0].mantissa().constant(1.0))
        .store(history, start + cells.len() * W::Lanes::COUNT);
}
