//! The forward kernel: one tile of rates through one block of rounds.

use std::marker::PhantomData;

use super::cells::{Shape, store_by_state};
use super::kernel::{Kernel, Room};
use super::likelihoods::Likelihoods;
use super::model::Model;
use super::table::Rows;
use super::weights::Weights;
use super::workspace::Tile;
use crate::Control;
use crate::numeric::{LANES, Lanes, Linear, LinearRange, Weight, WideRange};
use crate::schemes::layout::Layout;
use crate::schemes::recursion::{Recursion, Step};

/// The likelihoods that are made at a time, which stay in the first-level cache.
const CHUNK_VALUES: usize = 512;
/// The vector operations between two looks at the watcher.
pub const POLL_COST: usize = 1 << 18;
/// While the recursion's own lower bound is above 2^this, no weight needs a look.
const SAFE_BITS: f64 = -200.0;
/// A look also rescales a total that is below 2^this.
const RESCALE_BITS: f64 = -64.0;
/// The rounds for which wide mantissas may drift.
pub const TIDY_EVERY: usize = 8;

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

/// Eight rates, or one rate in every lane.
#[derive(Clone, Copy)]
struct Group<W: Weight> {
    stay: W,
    rate: W,
    /// Its weights are its cells times `2^scale`.
    scale: W::Lanes,
    /// `2^scale`, relative to the tile's largest.
    share: W,
}

impl<W: Weight> Group<W> {
    /// `sum` plus this group's `value`, in the tile's units.
    #[inline(always)]
    fn add_to<L: Layout>(&self, sum: W, value: W, first: bool) -> W {
        match (L::RATES && !W::WIDE, first) {
            (true, _) => value.mul_add(self.share, sum),
            (false, true) => value,
            (false, false) => value + sum,
        }
    }
}

impl Kernel for Sweep<'_> {
    type Output = Result<(), Halt>;
    const UNROLLS: bool = true;

    #[inline(always)]
    fn run<R: Recursion, L: Layout, W: Weight>(
        self,
        isa: <W::Lanes as Lanes>::Isa,
        recursion: &R,
    ) -> Self::Output {
        let Self {
            model,
            weights,
            rounds,
            rows,
            keep,
            control,
            tile,
        } = self;
        let Tile {
            groups: members,
            cells: result,
            trace,
            likelihoods,
            history,
            scratch,
        } = tile;
        let (shape, zero) = (Shape::<R, L>::new(model.dynamics.states), W::zero(isa));
        let (count, lanes) = (if L::RATES { members.len() } else { 1 }, W::Lanes::COUNT);
        let blank = Group {
            stay: zero,
            rate: zero,
            scale: zero.parts().0,
            share: zero,
        };
        let (mut cell_room, mut group_room) = (Room::<W, 2>::new(zero), Room::<_, 1>::new(blank));
        let cells = cell_room.take(count * shape.size, L::SMALL);
        let groups = group_room.take(count, !L::RATES);

        for (index, group) in groups.iter_mut().enumerate() {
            let cells = &mut cells[index * shape.size..][..shape.size];
            let loaded = shape.load(
                isa,
                &weights.cells,
                members.start + index,
                weights.mass.exponent,
                cells,
            );
            group.scale = loaded.ok_or(Halt::OutOfRange)?;
            (group.stay, group.rate) =
                model
                    .schedule
                    .at(isa, (members.start + index) * LANES, rounds as f64);
        }
        let mut unit = share_out::<W, L>(groups);
        let recorded = count * (shape.size + 1) * lanes;
        let stride = L::stride(model.dynamics.states);
        trace.make_room::<W>(stride, rows.count, keep);
        if keep == Keep::History {
            history.make_room::<W>((rows.count + 1) * recorded);
        }

        let (steady, counts_switches) =
            (model.schedule.is_steady(), model.schedule.counts_switches());
        let (cost, mut spent) = (count * model.cost(), 0);
        let chunk = match rows.count {
            1 => 1,
            _ => (CHUNK_VALUES / stride.max(model.experts))
                .min(POLL_COST / cost)
                .max(1),
        };
        let (mut end, mut seen) = (0, rounds as f64);
        while end < rows.count {
            let first = end;
            end = rows.count.min(first + chunk);
            spent += (end - first) * cost;
            if spent >= POLL_COST {
                spent = 0;
                control.report(0).map_err(|_| Halt::Interrupted)?;
            }
            let at = if keep == Keep::History { first } else { 0 };
            let fill = if W::WIDE {
                Likelihoods::fill::<WideRange>
            } else {
                Likelihoods::fill::<LinearRange>
            };
            fill(
                likelihoods,
                model,
                rows.slice(first..end),
                at,
                stride,
                &mut trace.shifts[first..end],
            );

            for row in first..end {
                let start = (at + row - first) * stride;
                if keep == Keep::Weights {
                    for cell in 0..shape.width {
                        let mut sum = zero;
                        for (index, group) in groups.iter().enumerate() {
                            let weight = shape.over_bands(&cells[index * shape.size..], cell);
                            sum = group.add_to::<L>(sum, weight, index == 0);
                        }
                        store_by_state::<W, L>(sum, &mut trace.states, row * stride, cell);
                    }
                }
                let charge = match rows.present {
                    Some(_) => Some(absent_charge(&shape, cells, groups, likelihoods, start)?),
                    None => None,
                };
                let (mut mass, mut rated, mut rescaled) = (zero, zero, false);
                for (index, group) in groups.iter_mut().enumerate() {
                    let stored = &mut cells[index * shape.size..][..shape.size];
                    let kept = row * recorded + index * (shape.size + 1) * lanes;
                    if keep == Keep::History {
                        remember(stored, history, kept);
                    }
                    // A copy of fixed length stays in registers from the loss update to the move.
                    let mut copy = [zero; LANES];
                    let unrolled = L::RATES && L::UNROLLED;
                    let cells = if unrolled {
                        copy[..shape.size].copy_from_slice(stored);
                        &mut copy[..shape.size]
                    } else {
                        &mut *stored
                    };
                    let sums = match charge {
                        None => shape.condition(
                            cells,
                            #[inline(always)]
                            |cell| L::shared(isa, &likelihoods.states, start, cell),
                        ),
                        Some(charge) => shape.condition(
                            cells,
                            #[inline(always)]
                            |cell| {
                                let absent: W = L::shared(isa, &likelihoods.absent, start, cell);
                                absent.mul_add(
                                    charge,
                                    L::shared(isa, &likelihoods.states, start, cell),
                                )
                            },
                        ),
                    };
                    let total = L::total(if R::BANDS == 1 {
                        sums[0]
                    } else {
                        sums[0] + sums[1]
                    });
                    if !steady && (W::WIDE || !L::RATES) {
                        (group.stay, group.rate) = model.schedule.at(isa, index * LANES, seen);
                    }
                    mass = group.add_to::<L>(mass, total, index == 0);
                    if L::RATES && keep == Keep::Weights {
                        rated = group.add_to::<L>(rated, total * group.rate, index == 0);
                    }
                    let (stay, rate, opens_round) = (group.stay, group.rate, index == 0);
                    let mut step = Step {
                        stay,
                        rate,
                        sums,
                        rounds: seen,
                        counts_switches,
                        opens_round,
                        scratch,
                        layout: PhantomData::<L>,
                    };
                    let bound = recursion.advance(cells, &mut step).parts().0;

                    if W::WIDE && row % TIDY_EVERY == TIDY_EVERY - 1 {
                        for cell in cells.iter_mut() {
                            *cell = cell.tidy();
                        }
                    } else if !W::WIDE
                        && !W::Lanes::all(bound.at_least(bound.constant(SAFE_BITS.pow2())))
                    {
                        if !shape.is_above_floor(cells, total, &model.dynamics.unreachable) {
                            return Err(Halt::OutOfRange);
                        }
                        if let Some(factor) =
                            rescale(&mut cells[..shape.weighted], total, &mut group.scale)
                        {
                            rescaled = true;
                            if keep == Keep::History {
                                factor.store(history, kept + shape.size * lanes);
                            }
                        }
                    }
                    if unrolled {
                        stored.copy_from_slice(&copy[..shape.size]);
                    }
                }
                trace.totals.set(
                    row + 1,
                    if L::RATES { mass.sum_lanes() } else { mass }
                        .first()
                        .scaled(unit),
                );
                if L::RATES && keep == Keep::Weights {
                    trace.rated.set(row, rated.sum_lanes().first().scaled(unit));
                }
                if rescaled {
                    unit = share_out::<W, L>(groups);
                }
                seen += 1.0;
            }
        }

        for (index, group) in groups.iter().enumerate() {
            let cells = &cells[index * shape.size..][..shape.size];
            shape.store(cells, group.scale, result, index);
            if keep == Keep::History {
                remember(
                    cells,
                    history,
                    rows.count * recorded + index * (shape.size + 1) * lanes,
                );
            }
        }
        Ok(())
    }
}

/// Writes a group's cells, and after them the factor by which this round rescales it: so far 1.
#[inline(always)]
fn remember<W: Weight>(cells: &[W], history: &mut crate::numeric::Planes, start: usize) {
    for (index, cell) in cells.iter().enumerate() {
        cell.store(history, start + index * W::Lanes::COUNT);
    }
    W::from_linear(cells[0].parts().0.constant(1.0))
        .store(history, start + cells.len() * W::Lanes::COUNT);
}

/// Brings a small total back near 1 by a power of two, which loses nothing, and returns that.
#[inline(always)]
fn rescale<W: Weight>(weights: &mut [W], total: W, scale: &mut W::Lanes) -> Option<W> {
    let total = total.to_linear();
    if W::Lanes::all(total.at_least(total.constant(RESCALE_BITS.pow2()))) {
        return None;
    }
    let bits = total.split_exponent().1;
    let factor = W::from_linear((-bits).pow2());
    for weight in weights {
        *weight = *weight * factor;
    }
    *scale = *scale + bits;
    Some(factor)
}

/// Sets each group's share, and returns the largest scale.
#[inline(always)]
fn share_out<W: Weight, L: Layout>(groups: &mut [Group<W>]) -> f64 {
    let mut unit = groups[0].scale;
    if L::RATES && !W::WIDE {
        for group in &*groups {
            unit = unit.max(group.scale);
        }
        unit = unit.max_lanes();
        for group in groups {
            let share = (group.scale - unit).max(unit.constant(-1000.0)).pow2();
            group.share = W::from_linear(Linear(share).flushed().0);
        }
    }
    unit.lane(0)
}

/// The likelihood that absent experts are given: the whole scheme's, from the present ones.
#[inline(always)]
fn absent_charge<R: Recursion, L: Layout, W: Weight>(
    shape: &Shape<R, L>,
    cells: &[W],
    groups: &[Group<W>],
    likelihoods: &Likelihoods,
    start: usize,
) -> Result<W, Halt> {
    let isa = cells[0].isa();
    let mut sums = [W::zero(isa); 2];
    for (sum, values) in sums
        .iter_mut()
        .zip([&likelihoods.states, &likelihoods.present])
    {
        for (index, group) in groups.iter().enumerate() {
            let cells = &cells[index * shape.size..][..shape.size];
            let mut part = shape.over_bands(cells, 0) * L::shared(isa, values, start, 0);
            for cell in 1..shape.width {
                part = shape
                    .over_bands(cells, cell)
                    .mul_add(L::shared(isa, values, start, cell), part);
            }
            *sum = group.add_to::<L>(*sum, part, index == 0);
        }
        *sum = sum.sum_lanes();
    }
    let [scored, present] = sums;
    if W::WIDE {
        return Ok(scored.over(present));
    }
    let is_exact = scored.first().mantissa >= Linear::FLOOR;
    if is_exact {
        Ok(scored / present)
    } else {
        Err(Halt::OutOfRange)
    }
}
