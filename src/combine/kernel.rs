//! The one loop over rounds that every vectorised rule runs in, live and in batch.

use super::auto::Issued;
use super::blocks::{Cells, Width, fit};
use super::{Outputs, Score};
use crate::numeric::{LANES, Lanes, prefetch};

/// How many numbers ahead of their use forecasts and weights are fetched.
pub(super) const AHEAD: usize = 256;

/// Consecutive rounds of one stream of forecasts.
pub(super) struct Rounds<'a> {
    pub score: Score,
    pub experts: usize,
    /// Round after round. More may follow, which makes the last round quicker to read.
    pub forecasts: &'a [f64],
    /// One for each round. A round whose outcome is NaN is only predicted.
    pub outcomes: &'a [f64],
    /// What was predicted at the time, when a single earlier round is replayed.
    pub issued: Option<&'a Issued>,
    pub outputs: Option<Outputs<'a>>,
}

impl<'a> Rounds<'a> {
    #[inline]
    pub fn row(&self, round: usize) -> &'a [f64] {
        &self.forecasts[round * self.experts..][..self.experts]
    }

    #[inline]
    pub fn of(score: Score, experts: usize, forecasts: &'a [f64], outcomes: &'a [f64]) -> Self {
        Self { score, experts, forecasts, outcomes, issued: None, outputs: None }
    }

    /// The rounds that follow the first `count`.
    #[inline]
    pub fn after(self, count: usize) -> Self {
        let cells = count * self.experts;
        let outputs = self.outputs.map(|outputs| Outputs {
            predictions: &mut outputs.predictions[count..],
            offsets: &mut outputs.offsets[count..],
            weights: &mut outputs.weights[cells..],
        });
        let (forecasts, outcomes) = (&self.forecasts[cells..], &self.outcomes[count..]);
        Self { forecasts, outcomes, outputs, ..self }
    }
}

/// A round's forecasts and weights, padded to whole vectors.
#[derive(Clone, Debug, Default)]
pub(super) struct Scratch {
    row: Vec<Cells>,
    weights: Vec<Cells>,
}

/// A rule's two steps. Absent forecasts are NaN.
pub(super) trait Kernel {
    /// Sets weights that sum to 1 and returns the prediction, or sets zeros and returns NaN.
    /// It may mark more experts as absent, but it changes nothing that was learned.
    fn predict<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        score: Score,
        row: &mut [Cells],
        weights: &mut [Cells],
        issued: Option<&Issued>,
    ) -> V;

    /// Learns the outcome of the round that was just predicted.
    fn learn<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        score: Score,
        row: &[Cells],
        prediction: V,
        y: f64,
        issued: Option<&Issued>,
    );

    /// What the last prediction added to the weighted forecasts.
    #[inline(always)]
    fn offset(&self) -> Option<f64> {
        None
    }
}

/// Runs any rule. Square loss has its own copy of the loop: in a shared one, the compiler computes
/// the other losses' roots and quotients ahead of need.
#[inline(always)]
pub(super) fn run_any<V: Lanes, const SINGLE: bool>(
    width: Width<V, SINGLE>,
    kernel: &mut impl Kernel,
    rounds: Rounds,
    scratch: &mut Scratch,
) {
    match rounds.score {
        Score::Square => run(width, kernel, Rounds { score: Score::Square, ..rounds }, scratch),
        _ => run(width, kernel, rounds, scratch),
    }
}

/// The general loop.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn run<V: Lanes, const SINGLE: bool>(
    width: Width<V, SINGLE>,
    kernel: &mut impl Kernel,
    mut rounds: Rounds,
    scratch: &mut Scratch,
) {
    let Rounds { score, experts, issued, .. } = rounds;
    let mut single = Default::default();
    let [row, weights] = scratch.sized::<SINGLE>(experts, &mut single);
    for (round, &y) in rounds.outcomes.iter().enumerate() {
        let start = round * experts;
        read(width, &rounds.forecasts[start..], experts, row);
        let prediction = kernel.predict(width, score, row, weights, issued);
        if let Some(outputs) = &mut rounds.outputs {
            outputs.predictions[round] = score.within_domain(prediction.lane(0));
            if let Some(offset) = kernel.offset() {
                outputs.offsets[round] = offset;
            }
            write(width, weights, &mut outputs.weights[start..]);
        }
        if !y.is_nan() && !prediction.lane(0).is_nan() {
            kernel.learn(width, score, row, prediction, y, issued);
        }
    }
}

/// Reads a round's forecasts.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn read<V: Lanes, const S: bool>(
    width: Width<V, S>,
    forecasts: &[f64],
    experts: usize,
    row: &mut [Cells],
) {
    let Some((last, whole)) = row.split_last_mut() else {
        return;
    };
    let (head, tail) = forecasts.split_at(whole.len() * LANES);
    for (cells, values) in whole.iter_mut().zip(head.as_chunks::<LANES>().0) {
        prefetch(values, AHEAD);
        cells.set(V::load(width.0, values));
    }
    prefetch(tail, AHEAD);
    last.set(V::load_first(width.0, tail, experts - head.len(), f64::NAN));
}

/// Writes a round's weights. Padding spills into the next round's, which are written later.
#[cfg_attr(not(debug_assertions), inline(always))]
fn write<V: Lanes, const S: bool>(width: Width<V, S>, weights: &[Cells], target: &mut [f64]) {
    let Some((last, whole)) = weights.split_last() else {
        return;
    };
    let (head, tail) = target.split_at_mut(whole.len() * LANES);
    for (cells, values) in whole.iter().zip(head.as_chunks_mut::<LANES>().0) {
        prefetch(values, AHEAD);
        width.load(cells).store(values);
    }
    prefetch(tail, AHEAD);
    if tail.len() >= V::COUNT {
        width.load(last).store(tail);
    } else {
        write_short(*last, tail);
    }
}

#[cold]
#[inline(never)]
fn write_short(weights: Cells, target: &mut [f64]) {
    target.copy_from_slice(&weights.0[..target.len()]);
}

impl Scratch {
    /// A row and its weights. A single block takes the caller's, which can stay in registers.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn sized<'a, const SINGLE: bool>(
        &'a mut self,
        experts: usize,
        [row, weights]: &'a mut [[Cells; 1]; 2],
    ) -> [&'a mut [Cells]; 2] {
        if SINGLE {
            return [row, weights];
        }
        let blocks = experts.div_ceil(LANES);
        fit(&mut self.row, blocks);
        fit(&mut self.weights, blocks);
        [&mut self.row[..blocks], &mut self.weights[..blocks]]
    }
}
