//! The backward kernel: one tile of rates, back through one block of rounds.
//!
//! A state's *value* is its posterior given all rounds, over its forward weight. Values use the
//! forward pass's own scale factors, so they fit whichever range the forward weights did.

use std::marker::PhantomData;

use super::cells::{Shape, store_by_state};
use super::kernel::{Kernel, Room};
use super::model::Model;
use super::round::TIDY_EVERY;
use super::sweep::{Halt, POLL_COST};
use super::workspace::Tile;
use crate::Control;
use crate::numeric::{LANES, Lanes, Linear, Planes, Weight};
use crate::schemes::layout::Layout;
use crate::schemes::recursion::{Recursion, Step};

/// Only a state without weight can have a value above 2^this, and it must not overflow.
const LARGEST_VALUE_BITS: f64 = 500.0;

/// Leaves in the tile's cells the posterior of the block's first round, and in its trace each
/// round's posterior by state and its probability of a switch, as plain floats.
pub struct Retreat<'a> {
    pub model: &'a Model,
    /// The posterior of the round after the block, as plain floats.
    pub posterior: &'a Planes,
    /// The rounds before the block, and in it.
    pub rounds: u64,
    pub count: usize,
    pub wants_switches: bool,
    pub control: &'a Control<'a>,
    pub tile: &'a mut Tile,
}

impl Kernel for Retreat<'_> {
    type Output = Result<(), Halt>;
    const UNROLLS: bool = false;

    #[inline(always)]
    fn run<R: Recursion, L: Layout, W: Weight>(
        self,
        isa: <W::Lanes as Lanes>::Isa,
        recursion: &R,
    ) -> Self::Output {
        if const { R::IS_MARKOV } {
            self.go_back::<R, L, W>(isa, recursion)
        } else {
            unreachable!("hindsight refuses a scheme whose reset depends on the data")
        }
    }
}

impl Retreat<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn go_back<R: Recursion, L: Layout, W: Weight>(
        self,
        isa: <W::Lanes as Lanes>::Isa,
        recursion: &R,
    ) -> Result<(), Halt> {
        let Self { model, posterior, rounds, count: rows, wants_switches, control, tile } = self;
        let Tile { groups: members, cells: result, trace, likelihoods, history, scratch } = tile;
        let (shape, zero) = (Shape::<R, L>::new(model.dynamics.states), W::zero(isa));
        let (count, lanes) = (if L::RATES { members.len() } else { 1 }, W::Lanes::COUNT);
        let nothing = W::Lanes::splat(isa, 0.0);
        let (mut value_room, mut switch_room) = (Room::<W, 2>::new(zero), Room::<W, 2>::new(zero));
        let mut sum_room = Room::<_, 1>::new(nothing);
        let values = value_room.take(count * shape.size, L::SMALL);
        let switched = switch_room.take(shape.weighted, L::SMALL);
        let by_state = sum_room.take(shape.width, L::SMALL);
        let place = |row: usize, group: usize| shape.history_place::<W>(count, row, group);
        let stride = L::stride(model.dynamics.states);
        trace.stride = stride;
        trace.states.make_room::<Linear<f64>>(rows * stride + LANES);
        trace.switches.resize(rows, 0.0);

        for index in 0..count {
            for cell in 0..shape.weighted {
                let given = Linear::<W::Lanes>::load(
                    isa,
                    posterior,
                    ((members.start + index) * shape.size + cell) * LANES,
                );
                let weight = W::load(isa, history, place(rows, index) + cell * lanes);
                values[index * shape.size + cell] = W::from_linear(given.flushed().0).over(weight);
            }
        }

        let (cost, mut spent, counts_switches) =
            (count * model.cost, 0, model.schedule.counts_switches());
        let mut seen = (rounds + rows as u64) as f64;
        for row in (0..rows).rev() {
            seen -= 1.0;
            spent += cost;
            if !L::SMALL && spent >= POLL_COST {
                spent = 0;
                control.report(0).map_err(|_| Halt::Interrupted)?;
            }
            let likelihoods = L::shared::<W>(isa, &likelihoods.states, row * stride, shape.width);
            let mut switches = nothing;
            for index in (0..count).rev() {
                let values = &mut values[index * shape.size..][..shape.size];
                let (now, next) = (place(row, index), place(row + 1, index));
                let factor = W::load(isa, history, now + shape.size * lanes);
                if !W::WIDE && !W::Lanes::all(factor.to_linear().equal(nothing.constant(1.0))) {
                    for value in &mut values[..shape.weighted] {
                        *value = W::from_linear(
                            (*value * factor)
                                .to_linear()
                                .min(nothing.constant(LARGEST_VALUE_BITS.pow2())),
                        );
                    }
                }
                for cell in shape.weighted..shape.size {
                    values[cell] = W::load(isa, history, next + cell * lanes);
                }
                let (stay, rate) = model.schedule.at(isa, (members.start + index) * LANES, seen);
                let opens_round = index == count - 1;
                let mut step = Step {
                    stay,
                    rate,
                    sums: [zero; 2],
                    rounds: seen,
                    counts_switches,
                    opens_round,
                    scratch,
                    layout: PhantomData::<L>,
                };
                recursion.retreat(values, switched, &mut step);

                for band in 0..R::BANDS {
                    for (state, sum) in by_state.iter_mut().enumerate() {
                        let cell = band * shape.width + state;
                        let likelihood = likelihoods(state);
                        let weight = W::load(isa, history, now + cell * lanes);
                        let value =
                            if R::SWITCHES { values[cell] + switched[cell] } else { values[cell] }
                                * likelihood;
                        values[cell] =
                            if W::WIDE && row % TIDY_EVERY == 0 { value.tidy() } else { value };
                        let share = (weight * value).to_linear();
                        *sum = if opens_round && band == 0 { share } else { *sum + share };
                        if R::SWITCHES && wants_switches {
                            switches =
                                switches + (weight * likelihood * switched[cell]).to_linear();
                        }
                    }
                }
            }
            for (state, &sum) in by_state.iter().enumerate() {
                store_by_state::<_, L>(Linear(sum), &mut trace.states, row * stride, state);
            }
            if wants_switches {
                trace.switches[row] = switches.sum_lanes().lane(0);
            }
        }

        for index in 0..count {
            for cell in 0..shape.weighted {
                let share = W::load(isa, history, place(0, index) + cell * lanes)
                    * values[index * shape.size + cell];
                Linear(share.to_linear()).store(result, (index * shape.size + cell) * LANES);
            }
        }
        Ok(())
    }
}
