//! One round of Viterbi's algorithm: the best way into each whole state, in logs.
//!
//! Scores lie by rate, then band, then state. A pointer is an index into the round before.

use super::model::Model;
use crate::numeric::{
    Best, Extended, Isa, LANES, Lanes, Matrix, Planes, Sparse, Weight, Wide, X8, compiled,
    dispatch, ln, prefetch,
};
use crate::schemes::layout::{Layout, with_layout};
use crate::schemes::recursion::Reset;

/// The logs of all rates' transitions are kept while they are fewer than this.
const KEPT_LOGS: usize = 1 << 24;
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
    identity: Option<Matrix>,
    /// For each slot, or for the slot in hand: the logs of its moves, and of its switches.
    moves: Vec<f64>,
    restarts: Vec<f64>,
    /// Whether those are kept for every slot, and whether they have been written.
    steady: bool,
    written: bool,
    target: Planes,
    spare: Planes,
    given: Vec<f64>,
}

impl<'a> Trellis<'a> {
    pub fn new(model: &'a Model) -> Self {
        let dynamics = &model.dynamics;
        let identity =
            dynamics.ehmm.is_none().then(|| Matrix::new(Sparse::identity(dynamics.states)));
        let logs = identity
            .as_ref()
            .or(dynamics.ehmm.as_ref().map(|ehmm| ehmm.forward()))
            .map_or(0, Matrix::log_count);
        let (reset, slots) = (dynamics.recursion.reset(), model.schedule.slots);
        let steady = model.schedule.is_steady()
            && !matches!(reset, Reset::Evolved)
            && (slots == 1 || slots * logs <= KEPT_LOGS);
        let (kept, padded) =
            (if steady { slots } else { 1 }, dynamics.states.next_multiple_of(LANES));
        let target = match reset {
            Reset::To(target) => target.wide.clone(),
            Reset::Others => {
                std::iter::repeat_n(Extended::new(1.0 / (dynamics.states - 1) as f64), padded)
                    .collect()
            }
            _ => Planes::zeros(padded),
        };
        let (moves, restarts) = (vec![0.0; kept * logs], vec![0.0; kept * dynamics.bands * padded]);
        let given = vec![0.0; slots * dynamics.bands * model.stride + LANES];
        Self {
            model,
            identity,
            moves,
            restarts,
            steady,
            written: false,
            target,
            spare: Planes::default(),
            given,
        }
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

    #[inline(always)]
    fn rounds<L: Layout, S: Isa>(
        &mut self,
        isa: S,
        front: &mut Front,
        logs: &[f64],
        pointers: &mut [f64],
    ) -> bool {
        let Self { model, identity, moves, restarts, steady, written, target, spare, given } = self;
        let matrix = identity
            .as_ref()
            .or(model.dynamics.ehmm.as_ref().map(|ehmm| ehmm.forward()))
            .expect("there is one");
        let (reset, counted) = (model.dynamics.recursion.reset(), model.schedule.counts_switches());
        let (states, bands, slots, lanes) = (
            model.dynamics.states,
            model.dynamics.bands,
            model.schedule.slots,
            L::Lanes::<S>::COUNT,
        );
        let (width, padded, log_count) =
            (L::width(states), states.next_multiple_of(LANES), matrix.log_count());
        let (stride, size) = (width * lanes, front.scores.len());
        let (mut regular, lowest) = (true, L::Lanes::<S>::splat(isa, f64::NEG_INFINITY));

        if L::SMALL && matches!(reset, Reset::Never) {
            write_logs(isa, model, matrix, target, (0, 0), moves, restarts);
            return chain_in_registers::<L::Lanes<S>>(
                isa,
                moves,
                &mut front.scores,
                logs,
                pointers,
            );
        }
        for (row, (logs, pointers)) in
            logs.chunks_exact(stride).zip(pointers.chunks_exact_mut(size)).enumerate()
        {
            let mut top = lowest;
            for (scores, given) in
                front.scores.chunks_exact(stride).zip(given.chunks_exact_mut(stride))
            {
                for offset in (0..stride).step_by(lanes) {
                    let score = L::Lanes::<S>::load(isa, &scores[offset..])
                        + L::Lanes::<S>::load(isa, &logs[offset..]);
                    score.store(&mut given[offset..]);
                    top = top.max(score);
                }
            }
            let top = top.max_lanes();
            regular &= top.lane(0).abs() <= REGULAR_SCORE;
            let centre = if row % RECENTRE_EVERY == 0 { top } else { top.constant(0.0) };
            if let Reset::Evolved = reset {
                matrix.times(
                    isa,
                    (&front.evolved, 0),
                    spare,
                    #[inline(always)]
                    |block, sum: Wide<X8<S>>| sum.tidy().store(target, block * LANES),
                );
                front.evolved.clone_from(target);
            }
            for slot in 0..slots {
                let kept = if *steady { slot } else { 0 };
                let (moves, restarts) =
                    (&mut moves[kept * log_count..], &mut restarts[kept * bands * padded..]);
                if !(*steady && *written) {
                    write_logs(
                        isa,
                        model,
                        matrix,
                        target,
                        (slot, front.rounds + row as u64),
                        moves,
                        restarts,
                    );
                }
                let (start, source) = (
                    slot * bands * stride,
                    if counted { slot.saturating_sub(1) } else { slot } * bands * stride,
                );
                let (first, second) = match reset {
                    Reset::Never => (Best::none(isa), Best::none(isa)),
                    Reset::Others => two_best::<L::Lanes<S>>(isa, &given[source..][..stride]),
                    _ => (best_except(isa, &given[source..][..stride], lowest), Best::none(isa)),
                };
                for band in 0..bands {
                    for cell in 0..width {
                        let (offset, state) = (
                            start + band * stride + cell * lanes,
                            L::Lanes::<S>::indices(isa) + (cell * lanes) as f64,
                        );
                        let mut best = match band {
                            0 if L::SMALL => {
                                Matrix::best_in_vector(moves, Lanes::load(isa, &given[offset..]))
                            }
                            0 => matrix.best(isa, cell, moves, &given[start..]),
                            _ => Best {
                                score: Lanes::load(isa, &given[offset..]),
                                index: state + stride as f64,
                            },
                        };
                        best.index = best.index + start as f64;
                        if !matches!(reset, Reset::Never) {
                            let is_own = state.equal(first.index);
                            let from = if let Reset::Others = reset {
                                Best::select(is_own, second, first)
                            } else {
                                first
                            };
                            let restart =
                                L::Lanes::<S>::load(isa, &restarts[band * padded + cell * lanes..]);
                            best = best.or(Best {
                                score: from.score + restart,
                                index: from.index + source as f64,
                            });
                        }
                        (best.score - centre).store(&mut front.scores[offset..]);
                        best.index.store(&mut pointers[offset..]);
                    }
                }
            }
            *written = true;
        }
        regular
    }
}

/// Writes the logs of a slot's moves within it, and of the switches into it.
#[inline(never)]
fn write_logs<S: Isa>(
    isa: S,
    model: &Model,
    matrix: &Matrix,
    target: &Planes,
    (slot, rounds): (usize, u64),
    moves: &mut [f64],
    restarts: &mut [f64],
) {
    compiled!(X8<S>, isa, {
        let at = |slot| model.schedule.at::<Extended>((), slot, rounds as f64);
        let (stay, rate) = at(slot);
        let arriving = match model.schedule.counts_switches() {
            true => slot.checked_sub(1).map_or(Extended::ZERO, |below| at(below).1),
            false => rate,
        };
        // A self-switch joins the same two whole states as a stay does, unless switches are counted.
        let sums = !model.schedule.counts_switches()
            && !matches!(model.dynamics.recursion.reset(), Reset::Others);
        let (stay, rate) = (X8::splat(isa, stay.value()), if sums { rate.value() } else { 0.0 });
        matrix.write_logs(
            stay,
            #[inline(always)]
            |block| Wide::<X8<S>>::load(isa, target, block * LANES).to_linear() * rate,
            moves,
        );
        for offset in (0..target.len()).step_by(LANES) {
            (Wide::<X8<S>>::load(isa, target, offset).ln() + ln(arriving.value()))
                .store(&mut restarts[offset..]);
        }
    })
}

/// The rounds of a chain that never switches and fits one vector.
#[inline(always)]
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
#[inline(always)]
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
