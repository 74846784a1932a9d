//! One round of Viterbi's algorithm: the best way into each whole state, in logs.
//!
//! Scores lie by rate, then band, then state. A pointer is an index into the round before.

use super::model::Model;
use super::moves::{Moves, SlotLogs};
use crate::numeric::{Best, Isa, LANES, Lanes, Matrix, Planes, dispatch, prefetch};
use crate::schemes::layout::{Layout, with_layout};
use crate::schemes::recursion::Reset;

/// Beyond a score of this size, rounding would start to decide between paths.
pub const REGULAR_SCORE: f64 = 65_536.0;
/// The scores or pointers that are made at a time, which stay in the first-level cache.
pub const CHUNK_VALUES: usize = 1024;
const RECENTRE_EVERY: usize = 8;

/// The best score of a path into each whole state, before a round's likelihoods.
#[derive(Clone)]
pub struct Front {
    pub scores: Vec<f64>,
    /// Where a sleeping expert restarts.
    pub evolved: Planes,
    pub rounds: u64,
}

pub struct Trellis<'a> {
    model: &'a Model,
    moves: Moves<'a>,
    /// The scores given a round.
    given: Vec<f64>,
}

impl<'a> Trellis<'a> {
    pub fn new(model: &'a Model) -> Self {
        let size = model.schedule.slots * model.dynamics.bands * model.stride;
        Self { model, moves: Moves::new(model), given: vec![0.0; size + LANES] }
    }

    /// Takes rounds with these log-likelihoods of the states, and writes the pointers of the move
    /// after each. Returns whether all scores were regular.
    pub fn advance(&mut self, front: &mut Front, logs: &[f64], pointers: &mut [f64]) -> bool {
        with_layout!(self.model.dynamics.states, L => self.advance_in::<L>(front, logs, pointers))
    }

    #[inline(never)]
    fn advance_in<L: Layout>(
        &mut self,
        front: &mut Front,
        logs: &[f64],
        pointers: &mut [f64],
    ) -> bool {
        dispatch!(isa => self.rounds::<L, _>(isa, front, logs, pointers))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn rounds<L: Layout, S: Isa>(
        &mut self,
        isa: S,
        front: &mut Front,
        logs: &[f64],
        pointers: &mut [f64],
    ) -> bool {
        let Self { model, moves, given } = self;
        let (states, reset) = (model.dynamics.states, model.dynamics.recursion.reset());
        let (stride, scores) = (L::stride(states), &mut front.scores[..]);
        if L::SMALL && matches!(reset, Reset::Never) {
            let moves = moves.of_slot(isa, 0, 0).moves;
            return chain_in_registers::<L::Lanes<S>>(isa, moves, scores, logs, pointers);
        }
        let mut regular = true;
        let rows = logs.chunks_exact(stride).zip(pointers.chunks_exact_mut(scores.len()));
        for (row, (logs, pointers)) in rows.enumerate() {
            let top = condition::<L::Lanes<S>>(isa, scores, logs, given);
            regular &= top.lane(0).abs() <= REGULAR_SCORE;
            let centre = if row % RECENTRE_EVERY == 0 { top } else { top.constant(0.0) };
            if let Reset::Evolved = reset {
                moves.evolve(isa, &mut front.evolved);
            }
            let rounds = front.rounds + row as u64;
            for slot in 0..model.schedule.slots {
                let logs = moves.of_slot(isa, slot, rounds);
                let step = Step { model, reset: &reset, logs, slot, rounds, given, centre };
                step.take::<L>(scores, pointers);
            }
        }
        regular
    }
}

/// Adds a round's log-likelihoods to the scores of every rate and band, and returns the best.
#[cfg_attr(not(debug_assertions), inline(always))]
fn condition<V: Lanes>(isa: V::Isa, scores: &[f64], logs: &[f64], given: &mut [f64]) -> V {
    let (mut top, stride) = (V::splat(isa, f64::NEG_INFINITY), logs.len());
    for (scores, given) in scores.chunks_exact(stride).zip(given.chunks_exact_mut(stride)) {
        for offset in (0..stride).step_by(V::COUNT) {
            let score = V::load(isa, &scores[offset..]) + V::load(isa, &logs[offset..]);
            score.store(&mut given[offset..]);
            top = top.max(score);
        }
    }
    top.max_lanes()
}

/// The move of one round into one slot of rates.
struct Step<'a, V> {
    model: &'a Model,
    reset: &'a Reset<'a>,
    logs: SlotLogs<'a>,
    slot: usize,
    rounds: u64,
    given: &'a [f64],
    /// What is subtracted from every score.
    centre: V,
}

impl<V: Lanes> Step<'_, V> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn take<L: Layout>(self, scores: &mut [f64], pointers: &mut [f64]) {
        let Self { model, reset, logs, slot, rounds, given, centre } = self;
        let (isa, states, bands) = (centre.isa(), model.dynamics.states, model.dynamics.bands);
        let (width, stride) = (L::width(states), L::stride(states));
        let source = if model.schedule.counts_switches() { slot.saturating_sub(1) } else { slot };
        let (start, source) = (slot * bands * stride, source * bands * stride);
        let (first, second) = match reset {
            Reset::Never => (Best::none(isa), Best::none(isa)),
            Reset::Others => two_best::<V>(isa, &given[source..][..stride]),
            _ => (
                best_except(isa, &given[source..][..stride], centre.constant(-1.0)),
                Best::none(isa),
            ),
        };
        let backwards = !L::SMALL && rounds % 2 == 1 && logs.matrix.outgrows_the_cache();
        for band in 0..bands {
            for turn in 0..width {
                let cell = if backwards { width - 1 - turn } else { turn };
                let offset = start + band * stride + cell * V::COUNT;
                let state = V::indices(isa) + (cell * V::COUNT) as f64;
                let mut best = match band {
                    0 if L::SMALL => {
                        Matrix::best_in_vector(logs.moves, V::load(isa, &given[offset..]))
                    }
                    0 => logs.matrix.best(isa, cell, logs.moves, &given[start..]),
                    _ => {
                        Best { score: V::load(isa, &given[offset..]), index: state + stride as f64 }
                    }
                };
                best.index = best.index + start as f64;
                if !matches!(reset, Reset::Never) {
                    let from = match reset {
                        Reset::Others => Best::select(state.equal(first.index), second, first),
                        _ => first,
                    };
                    let place = band * states.next_multiple_of(LANES) + cell * V::COUNT;
                    let score = from.score + V::load(isa, &logs.restarts[place..]);
                    best = best.or(Best { score, index: from.index + source as f64 });
                }
                (best.score - centre).store(&mut scores[offset..]);
                best.index.store(&mut pointers[offset..]);
            }
        }
    }
}

/// The rounds of a chain that never switches and fits one vector.
#[cfg_attr(not(debug_assertions), inline(always))]
fn chain_in_registers<V: Lanes>(
    isa: V::Isa,
    moves: &[f64],
    scores: &mut [f64],
    logs: &[f64],
    pointers: &mut [f64],
) -> bool {
    let (mut score, mut regular) = (V::load(isa, scores), true);
    for (row, (logs, pointers)) in
        logs.chunks_exact(V::COUNT).zip(pointers.chunks_exact_mut(V::COUNT)).enumerate()
    {
        prefetch(logs, CHUNK_VALUES);
        let given = score + V::load(isa, logs);
        let (top, best) = (given.max_lanes(), Matrix::best_in_vector(moves, given));
        regular &= top.lane(0).abs() <= REGULAR_SCORE;
        best.index.store(pointers);
        score = if row % RECENTRE_EVERY == 0 { best.score - top } else { best.score };
    }
    score.store(scores);
    regular
}

/// The best score but for one state, in every lane.
#[cfg_attr(not(debug_assertions), inline(always))]
fn best_except<V: Lanes>(isa: V::Isa, scores: &[f64], excluded: V) -> Best<V> {
    let (mut best, mut index) = (Best::none(isa), V::indices(isa));
    for scores in scores.chunks_exact(V::COUNT) {
        best = best.then(
            V::select(
                index.equal(excluded),
                index.constant(f64::NEG_INFINITY),
                V::load(isa, scores),
            ),
            index,
        );
        index = index + V::COUNT as f64;
    }
    best.across_lanes()
}

#[inline(always)]
fn two_best<V: Lanes>(isa: V::Isa, scores: &[f64]) -> (Best<V>, Best<V>) {
    let first = best_except(isa, scores, V::splat(isa, -1.0));
    (first, best_except(isa, scores, first.index))
}
