//! The matrix-vector product over logs, with the best term in place of the sum.

use super::Matrix;
use super::blocks::Sources;
use crate::numeric::{LANES, Lanes, ln};

/// Scores this close are a tie. Equal paths differ by rounding when their terms come in another order.
const TIE: f64 = 1e-11;

/// A long search first looks at the best of this many terms at a time.
const RUN: usize = 8;

/// In each lane the best score so far, and the lowest index that reached it.
#[derive(Clone, Copy)]
pub struct Best<V> {
    pub score: V,
    pub index: V,
}

impl<V: Lanes> Best<V> {
    #[inline(always)]
    pub fn none(isa: V::Isa) -> Self {
        Self { score: V::splat(isa, f64::NEG_INFINITY), index: V::splat(isa, 0.0) }
    }

    /// Takes a candidate whose index is above all earlier ones.
    #[inline(always)]
    pub fn then(self, score: V, index: V) -> Self {
        let better = (self.score + TIE).less(score);
        Self { score: self.score.max(score), index: V::select(better, index, self.index) }
    }

    /// Takes a candidate with any index.
    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        let tied_and_lower =
            (other.score + TIE).at_least(self.score) & other.index.less(self.index);
        let merged = self.then(other.score, other.index);
        Self { index: V::select(tied_and_lower, other.index, merged.index), ..merged }
    }

    #[inline(always)]
    pub fn select(mask: V::Mask, yes: Self, no: Self) -> Self {
        Self {
            score: V::select(mask, yes.score, no.score),
            index: V::select(mask, yes.index, no.index),
        }
    }

    /// The best of all lanes, in every lane.
    #[inline(always)]
    pub fn across_lanes(self) -> Self {
        let score = self.score.max_lanes();
        let tied = (self.score + TIE).at_least(score);
        let index = -V::select(tied, -self.index, score.constant(f64::NEG_INFINITY)).max_lanes();
        Self { score, index }
    }
}

impl Matrix {
    /// Writes `ln(scale · entry + extra(block))` for every entry, as [`best`](Self::best) reads them.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn write_logs<V: Lanes>(&self, scale: V, extra: impl Fn(usize) -> V, logs: &mut [f64]) {
        if self.fits_a_vector() {
            // Plain experts have one entry in each lane, so all their inputs share one logarithm.
            let shared = if self.is_identity { Some(ln(scale + extra(0))) } else { None };
            for offset in (0..LANES * LANES).step_by(LANES) {
                let entry = V::load(scale.isa(), &self.corner.linear.mantissas[offset..]);
                let log =
                    if let Some(log) = shared { log } else { ln(entry.mul_add(scale, extra(0))) };
                V::select(entry.constant(0.0).less(entry), log, entry.constant(f64::NEG_INFINITY))
                    .store(&mut logs[offset..]);
            }
            return;
        }
        let blocks = self.blocks();
        for (block, (start, sources)) in blocks.blocks.iter().enumerate() {
            let extra = extra(block);
            for offset in (*start..start + sources.terms() * LANES).step_by(LANES) {
                let entry = V::load(scale.isa(), &blocks.coefficients.linear.mantissas[offset..]);
                ln(entry.mul_add(scale, extra)).store(&mut logs[offset..]);
            }
        }
    }

    /// The length of the table that [`write_logs`](Self::write_logs) fills.
    pub fn log_count(&self) -> usize {
        if self.fits_a_vector() { LANES * LANES } else { self.blocks().coefficients.linear.len() }
    }

    fn fits_a_vector(&self) -> bool {
        self.by_output.shape().0 <= LANES
    }

    /// [`best`](Self::best) for a square matrix whose inputs fit one vector.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn best_in_vector<V: Lanes>(logs: &[f64], scores: V) -> Best<V> {
        let mut terms = [scores; LANES];
        for input in 0..V::COUNT {
            terms[input] = V::load(scores.isa(), &logs[input * LANES..]) + scores.lane(input);
        }
        // Comparing in pairs keeps the chain from one round to the next short.
        let (mut tops, mut count) = (terms, V::COUNT);
        while count > 1 {
            count /= 2;
            for input in 0..count {
                tops[input] = tops[input].max(tops[input + count]);
            }
        }
        let mut index = scores.constant((V::COUNT - 1) as f64);
        for input in (0..V::COUNT - 1).rev() {
            index = V::select(
                terms[input].at_least(tops[0] - TIE),
                scores.constant(input as f64),
                index,
            );
        }
        Best { score: tops[0], index }
    }

    /// For one block of eight outputs, the best input score plus log entry, and that input.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn best<V: Lanes>(
        &self,
        isa: V::Isa,
        block: usize,
        logs: &[f64],
        scores: &[f64],
    ) -> Best<V> {
        let (start, sources) = &self.blocks().blocks[block];
        let (terms, _) = logs[*start..][..sources.terms() * LANES].as_chunks::<LANES>();
        let mut best = Best::none(isa);
        match sources {
            Sources::Each(range) if range.len() >= 12 * RUN => {
                best = best_of_many(isa, terms, &scores[range.clone()]);
                best.index = best.index + range.start as f64;
            }
            Sources::Each(range) => {
                let mut index = V::splat(isa, range.start as f64);
                for (term, &score) in terms.iter().zip(&scores[range.clone()]) {
                    best = best.then(V::load(isa, term) + score, index);
                    index = index + 1.0;
                }
            }
            Sources::Windows(starts) => {
                for (term, &start) in terms.iter().zip(starts) {
                    let score = V::load(isa, term) + V::load(isa, &scores[start..]);
                    best = best.then(score, V::indices(isa) + start as f64);
                }
            }
            Sources::Scattered(inputs) => {
                for (term, inputs) in terms.iter().zip(inputs) {
                    let score = V::load(isa, term)
                        + V::load(isa, &inputs.map(|input| scores[input as usize]));
                    best = best.then(score, V::load(isa, &inputs.map(f64::from)));
                }
            }
        }
        best
    }
}

/// Finds each lane's best run of terms with two operations for a term, and then searches those runs.
#[cfg_attr(not(debug_assertions), inline(always))]
fn best_of_many<V: Lanes>(isa: V::Isa, terms: &[[f64; LANES]], scores: &[f64]) -> Best<V> {
    let (mut runs, whole) = (Best::<V>::none(isa), scores.len() / RUN * RUN);
    for (run, (terms, scores)) in
        terms.as_chunks::<RUN>().0.iter().zip(scores.as_chunks::<RUN>().0).enumerate()
    {
        let mut top = V::load(isa, &terms[0]) + scores[0];
        for term in 1..RUN {
            top = top.max(V::load(isa, &terms[term]) + scores[term]);
        }
        runs = runs.then(top, V::splat(isa, (run * RUN) as i32 as f64));
    }
    let (mut best, mut pending) = (runs, runs.index);
    loop {
        let first = pending.max_lanes();
        if first.lane(0) < 0.0 {
            break;
        }
        let (is_due, start) = (pending.equal(first), first.lane(0) as usize);
        for input in (start..start + RUN).rev() {
            let is_tied = (V::load(isa, &terms[input]) + scores[input]).at_least(runs.score - TIE);
            best.index = V::select(is_due & is_tied, first + (input - start) as f64, best.index);
        }
        pending = V::select(is_due, first.constant(-1.0), pending);
    }
    for input in whole..scores.len() {
        best = best.then(V::load(isa, &terms[input]) + scores[input], V::splat(isa, input as f64));
    }
    best
}
