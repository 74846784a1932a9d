//! The forward kernel: one tile of rates through one block of rounds.

use std::ops::Range;

use super::cells::Shape;
use super::groups::{Group, share_out};
use super::kernel::{Kernel, Room};
use super::likelihoods::Likelihoods;
use super::model::Model;
use super::round::{Round, remember};
use super::table::Rows;
use super::weights::Weights;
use super::workspace::Tile;
use crate::Control;
use crate::numeric::{LANES, Lanes, Linear, LinearRange, Weight, WideRange};
use crate::schemes::layout::Layout;
use crate::schemes::recursion::Recursion;

/// The likelihoods that are made at a time, which stay in the first-level cache.
const CHUNK_VALUES: usize = 512;
/// How many rounds ahead the likelihoods are, where each round makes one row of them.
const AHEAD: usize = 8;
/// The vector operations between two looks at the watcher.
pub const POLL_COST: usize = 1 << 18;

/// What a sweep keeps, beside each round's total.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Totals,
    /// Each round's weights of the states, and its mean rate.
    Weights,
    /// All that the backward pass needs.
    History,
}

/// Why a sweep stopped early. It has then changed nothing.
pub enum Halt {
    OutOfRange,
    Interrupted,
}

pub struct Sweep<'a> {
    pub model: &'a Model,
    pub weights: &'a Weights,
    pub rounds: u64,
    pub rows: Rows<'a>,
    pub keep: Keep,
    pub control: &'a Control<'a>,
    pub tile: &'a mut Tile,
}

impl Kernel for Sweep<'_> {
    type Output = Result<(), Halt>;
    const UNROLLS: bool = true;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run<R: Recursion, L: Layout, W: Weight>(
        mut self,
        isa: <W::Lanes as Lanes>::Isa,
        recursion: &R,
    ) -> Self::Output {
        let Self { model, weights, rounds, rows, keep, .. } = self;
        let (shape, zero) = (Shape::<R, L>::new(model.dynamics.states), W::zero(isa));
        let (first_group, count) =
            (self.tile.groups.start, if L::RATES { self.tile.groups.len() } else { 1 });
        let (mut cell_room, mut group_room) =
            (Room::<W, 2>::new(zero), Room::<_, 1>::new(Group::blank(zero)));
        let cells = cell_room.take(count * shape.size, L::SMALL);
        let groups = group_room.take(count, !L::RATES);
        for (index, group) in groups.iter_mut().enumerate() {
            let loaded = shape.load(
                isa,
                &weights.cells,
                first_group + index,
                weights.mass.exponent,
                shape.group(cells, index),
            );
            group.scale = loaded.ok_or(Halt::OutOfRange)?;
            (group.stay, group.rate) =
                model.schedule.at(isa, (first_group + index) * LANES, rounds as f64);
        }
        let stride = L::stride(model.dynamics.states);
        self.tile.trace.make_room::<W>(stride, rows.count, keep);
        if keep == Keep::History {
            self.tile.history.make_room::<W>(shape.history_place::<W>(count, rows.count + 1, 0));
        }

        let unit = share_out::<W, L>(groups);
        let masked = rows.present.is_some();
        let mut round = Round {
            recursion,
            model,
            shape,
            cells,
            groups,
            unit,
            seen: rounds as f64,
            keep,
            masked,
        };
        // One full register mostly waits for the round before, so its exponentials are free meanwhile.
        let interleaves = L::SMALL
            && !W::WIDE
            && W::Lanes::COUNT == LANES
            && W::Lanes::IN_ONE_REGISTER
            && !masked
            && model.production().is_none();
        let may_defer = L::RATES && !W::WIDE && !masked && keep == Keep::Totals;
        let portion = recursion.even_portion().filter(|_| may_defer);
        let (mut done, mut unwatched) = (0, 0);
        while done < rows.count {
            let (chunk, at) = match interleaves {
                true => (self.make_first_rows(), 0),
                false => self.next_chunk(done, stride, W::WIDE, &mut unwatched)?,
            };
            done = chunk.end;
            let Tile { trace, likelihoods, history, scratch, .. } = &mut *self.tile;
            let mantissas = &mut trace.totals.mantissas[chunk.start + 1..][..chunk.len()];
            let exponents = &mut trace.totals.exponents[chunk.start + 1..][..chunk.len()];
            for offset in 0..chunk.len() {
                let row = chunk.start + offset;
                if let Some(portion) = portion {
                    let portion = W::broadcast(isa, W::view(portion), 0);
                    let total =
                        round.take_deferring(portion, row == 0, likelihoods, offset * stride)?;
                    (mantissas[offset], exponents[offset]) = (total.mantissa, total.exponent);
                    continue;
                }
                if interleaves && row + AHEAD < rows.count {
                    trace.shifts[row + AHEAD] = likelihoods.fill_one::<W>(isa, rows, row + AHEAD);
                }
                if keep == Keep::Weights {
                    round.write_states(&mut trace.states, row * stride);
                }
                let (total, rated) =
                    round.take(row, likelihoods, (at + offset) * stride, history, scratch)?;
                (mantissas[offset], exponents[offset]) = (total.mantissa, total.exponent);
                if L::RATES && keep == Keep::Weights {
                    trace.rated.set(row, rated);
                }
            }
        }

        if portion.is_some() {
            round.settle();
        }
        for index in 0..count {
            let cells = shape.group(round.cells, index);
            shape.store(cells, round.groups[index].scale, &mut self.tile.cells, index);
            if keep == Keep::History {
                remember(
                    cells,
                    &mut self.tile.history,
                    shape.history_place::<W>(count, rows.count, index),
                );
            }
        }
        Ok(())
    }
}

impl Sweep<'_> {
    /// Makes the likelihoods of the first few rounds, and room for those of all, which it returns.
    #[inline(never)]
    fn make_first_rows(&mut self) -> Range<usize> {
        let (first, Tile { likelihoods, trace, .. }) =
            (self.rows.slice(0..self.rows.count.min(AHEAD)), &mut *self.tile);
        likelihoods.states.make_room::<Linear<f64>>((self.rows.count + 1) * LANES);
        likelihoods.fill::<LinearRange>(self.model, first, 0, LANES, &mut trace.shifts);
        0..self.rows.count
    }

    /// Makes the likelihoods of the rounds from `first` on. Returns them, and their first row.
    #[inline(never)]
    fn next_chunk(
        &mut self,
        first: usize,
        stride: usize,
        wide: bool,
        unwatched: &mut usize,
    ) -> Result<(Range<usize>, usize), Halt> {
        let (model, left) = (self.model, self.rows.count - first);
        let (cost, row) = (self.tile.groups.len() * model.cost, stride.max(model.experts));
        let count =
            if left == 1 { 1 } else { (CHUNK_VALUES / row).min(POLL_COST / cost).clamp(1, left) };
        *unwatched += count * cost;
        if *unwatched >= POLL_COST {
            *unwatched = 0;
            self.control.report(0).map_err(|_| Halt::Interrupted)?;
        }
        let (chunk, at) =
            (first..first + count, if self.keep == Keep::History { first } else { 0 });
        let fill =
            if wide { Likelihoods::fill::<WideRange> } else { Likelihoods::fill::<LinearRange> };
        let shifts = &mut self.tile.trace.shifts[chunk.clone()];
        fill(&mut self.tile.likelihoods, model, self.rows.slice(chunk.clone()), at, stride, shifts);
        Ok((chunk, at))
    }
}
