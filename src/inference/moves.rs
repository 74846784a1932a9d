//! The logs of a scheme's transitions, as Viterbi's algorithm reads them.

use std::iter::repeat_n;

use super::model::Model;
use crate::numeric::{
    Extended, Isa, LANES, Lanes, Matrix, Planes, Sparse, Weight, Wide, X8, compiled, ln,
};
use crate::schemes::recursion::Reset;

/// The logs of all rates' transitions are kept while they are fewer than this.
const KEPT_LOGS: usize = 1 << 24;

pub struct Moves<'a> {
    model: &'a Model,
    /// Stands in for the chain of a scheme that has none.
    identity: Option<Matrix>,
    /// For each slot, or for the slot in hand: the logs of its moves, and of its switches.
    moves: Vec<f64>,
    restarts: Vec<f64>,
    /// Their lengths for one slot.
    lengths: (usize, usize),
    /// Whether they are kept for every slot, and how many slots have been written.
    steady: bool,
    written: usize,
    /// Where a switch leads.
    target: Planes,
    spare: Planes,
}

/// The logs of a slot's moves within it, and of the switches into it.
pub struct SlotLogs<'a> {
    pub matrix: &'a Matrix,
    pub moves: &'a [f64],
    pub restarts: &'a [f64],
}

impl<'a> Moves<'a> {
    pub fn new(model: &'a Model) -> Self {
        let (dynamics, slots) = (&model.dynamics, model.schedule.slots);
        let identity =
            dynamics.ehmm.is_none().then(|| Matrix::new(Sparse::identity(dynamics.states)));
        let (reset, padded) = (dynamics.recursion.reset(), dynamics.states.next_multiple_of(LANES));
        let lengths = (matrix(model, &identity).log_count(), dynamics.bands * padded);
        let steady = model.schedule.is_steady()
            && !matches!(reset, Reset::Evolved)
            && (slots == 1 || slots * lengths.0 <= KEPT_LOGS);
        let target = match reset {
            Reset::To(target) => target.wide.clone(),
            Reset::Others => {
                repeat_n(Extended::new(1.0 / (dynamics.states - 1) as f64), padded).collect()
            }
            _ => Planes::zeros(padded),
        };
        let kept = if steady { slots } else { 1 };
        let (moves, restarts) = (vec![0.0; kept * lengths.0], vec![0.0; kept * lengths.1]);
        Self {
            model,
            identity,
            moves,
            restarts,
            lengths,
            steady,
            written: 0,
            target,
            spare: Planes::default(),
        }
    }

    /// Moves a sleeping expert's weights on by a round, and makes them the target of switches.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn evolve<S: Isa>(&mut self, isa: S, evolved: &mut Planes) {
        matrix(self.model, &self.identity).times(
            isa,
            (evolved, 0),
            &mut self.spare,
            false,
            #[inline(always)]
            |block, sum: Wide<X8<S>>| sum.tidy().store(&mut self.target, block * LANES),
        );
        evolved.clone_from(&self.target);
    }

    /// The logs for the move after `rounds` rounds. Slots must first be asked for in order.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of_slot<S: Isa>(&mut self, isa: S, slot: usize, rounds: u64) -> SlotLogs<'_> {
        let kept = if self.steady { slot } else { 0 };
        if !self.steady || slot == self.written {
            self.write(isa, slot, kept, rounds);
            self.written = slot + 1;
        }
        SlotLogs {
            matrix: matrix(self.model, &self.identity),
            moves: &self.moves[kept * self.lengths.0..],
            restarts: &self.restarts[kept * self.lengths.1..],
        }
    }

    #[inline(never)]
    fn write<S: Isa>(&mut self, isa: S, slot: usize, kept: usize, rounds: u64) {
        let (schedule, target) = (&self.model.schedule, &self.target);
        let at = |slot| schedule.at::<Extended>((), slot, rounds as f64);
        let (stay, rate) = at(slot);
        let arriving = match schedule.counts_switches() {
            true => slot.checked_sub(1).map_or(Extended::ZERO, |below| at(below).1),
            false => rate,
        };
        // A self-switch joins the same two whole states as a stay does, unless switches are counted.
        let sums = !schedule.counts_switches()
            && !matches!(self.model.dynamics.recursion.reset(), Reset::Others);
        let (matrix, rate) =
            (matrix(self.model, &self.identity), if sums { rate.value() } else { 0.0 });
        let moves = &mut self.moves[kept * self.lengths.0..];
        let restarts = &mut self.restarts[kept * self.lengths.1..];
        compiled!(X8<S>, isa, {
            matrix.write_logs(
                X8::splat(isa, stay.value()),
                #[inline(always)]
                |block| Wide::<X8<S>>::load(isa, target, block * LANES).to_linear() * rate,
                moves,
            );
            for offset in (0..target.len()).step_by(LANES) {
                let log = Wide::<X8<S>>::load(isa, target, offset).ln() + ln(arriving.value());
                log.store(&mut restarts[offset..]);
            }
        })
    }
}

#[inline(always)]
fn matrix<'a>(model: &'a Model, identity: &'a Option<Matrix>) -> &'a Matrix {
    let chain = model.dynamics.ehmm.as_ref().map(|ehmm| ehmm.forward());
    identity.as_ref().or(chain).expect("there is one of the two")
}
