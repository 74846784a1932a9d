//! The QR factorisation of nested regressions, updated by Givens rotations without square roots.
//!
//! A round arrives with weight `w = 1`. Pivot j takes its entry `e` and, with `d` the pivot and
//! `s[k] / d` the unit triangle's row from before the round (Gentleman, 1973), does
//!
//! `d += w·e²`, `s[k] += w·e·x[k]`, `x[k] −= e·s[k]/d`, `w *= d / (d + w·e²)`.
//!
//! What is then left of y is the prediction error of the first j + 1 terms, and 1/w is 1 plus the
//! round's leverage. Both `d` and `s` are running sums, so a pivot takes a whole block of rounds at once.

use super::block::{Block, Column, STEPS};
use crate::numeric::{LANES, Lanes, X8, dispatch};

/// Whether a block's rounds are added to the factor, or only measured against it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Learn,
    Peek,
}

/// When a pivot that is still zero takes its first round.
#[derive(Clone, Debug)]
pub enum Opening {
    /// When more than this is left of its entry.
    Above(f64),
    /// At these rounds, which for polynomials are known exactly.
    At(Vec<usize>),
}

#[derive(Clone, Debug)]
pub struct Factor {
    terms: usize,
    /// For each term, a row of `terms + 1` sums: its `d` on the diagonal, then `s`, the response's last.
    sums: Vec<f64>,
    /// The number of rounds after which each pivot was no longer zero.
    opened: Vec<usize>,
    opening: Opening,
}

/// For each round, `w·e` and `e/d`.
struct Rotation {
    gains: [[f64; LANES]; STEPS],
    pulls: [[f64; LANES]; STEPS],
}

impl Factor {
    pub fn new(terms: usize, opening: Opening) -> Self {
        Self {
            terms,
            sums: vec![0.0; terms * (terms + 1)],
            opened: vec![usize::MAX; terms],
            opening,
        }
    }

    /// The pivot `d`, and then `s` for each later term and the response.
    pub fn row(&self, pivot: usize) -> &[f64] {
        &self.sums[pivot * (self.terms + 1)..][pivot..=self.terms]
    }

    /// The number of rounds that determined the coefficients of the first `terms`.
    pub fn determined_after(&self, terms: usize) -> usize {
        self.opened[..terms].iter().copied().max().unwrap_or(0)
    }

    /// Takes these pivots' terms out of the block's later columns.
    pub fn eliminate(&mut self, pivots: std::ops::Range<usize>, block: &mut Block, mode: Mode) {
        // A zero pivot looks at its column only once the earlier pivots are done with it.
        let is_zero = |&pivot: &usize| self.opened[pivot] == usize::MAX;
        let first_zero = pivots.clone().find(is_zero).unwrap_or(pivots.end);
        self.rotate(pivots.start..first_zero, block, mode);
        for pivot in first_zero..pivots.end {
            if self.opened[pivot] < usize::MAX || (mode == Mode::Learn && self.open(pivot, block)) {
                self.rotate(pivot..pivot + 1, block, mode);
            }
        }
    }

    /// Clears the rounding errors in a zero pivot's column, up to its first true entry, if there is one.
    fn open(&mut self, pivot: usize, block: &mut Block) -> bool {
        let (first, positions) = (block.first, block.positions());
        let (weights, column, _) = block.split(pivot);
        for (round, (step, lane)) in positions.enumerate() {
            let entry = &mut column[step][lane];
            let square = weights[step][lane] * *entry * *entry;
            let opens = match &self.opening {
                Opening::Above(tolerance) => square > tolerance * tolerance,
                Opening::At(rounds) => {
                    square > 1e-200 && rounds.get(pivot).is_some_and(|&at| first + round >= at)
                }
            };
            if opens {
                self.opened[pivot] = first + round + 1;
                return true;
            }
            *entry = 0.0;
        }
        false
    }

    fn rotate(&mut self, pivots: std::ops::Range<usize>, block: &mut Block, mode: Mode) {
        dispatch!(isa => self.rotate_in::<X8<_>>(isa, pivots.clone(), block, mode));
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn rotate_in<V: Lanes>(
        &mut self,
        isa: V::Isa,
        pivots: std::ops::Range<usize>,
        block: &mut Block,
        mode: Mode,
    ) {
        let steps = block.steps;
        let mut rotation = Rotation { gains: [[0.0; LANES]; STEPS], pulls: [[0.0; LANES]; STEPS] };
        for pivot in pivots {
            let (weights, column, later) = block.split(pivot);
            let row = &mut self.sums[pivot * (self.terms + 1)..][pivot..=self.terms];
            rotation.aim::<V>(isa, &mut row[0], weights, column, mode);
            // Four columns at a time keep four sums in flight.
            let (fours, rest) = row[1..].as_chunks_mut::<4>();
            let (in_fours, in_rest) = later.split_at_mut(fours.len() * 4 * steps);
            for (sums, columns) in fours.iter_mut().zip(in_fours.chunks_exact_mut(4 * steps)) {
                rotation.apply::<V, 4>(isa, sums, columns, steps);
            }
            for (sum, column) in rest.iter_mut().zip(in_rest.chunks_exact_mut(steps)) {
                rotation.apply::<V, 1>(isa, std::array::from_mut(sum), column, steps);
            }
        }
    }
}

impl Rotation {
    /// Works out the rotations of one pivot, and updates it and the weights.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn aim<V: Lanes>(
        &mut self,
        isa: V::Isa,
        pivot: &mut f64,
        weights: &mut Column,
        column: &Column,
        mode: Mode,
    ) {
        let (zero, learned) = (V::splat(isa, 0.0), V::splat(isa, f64::from(mode == Mode::Learn)));
        let mut before = lane_starts(pivot, squares::<V>(isa, weights, column) * learned);
        for (step, (weight, entry)) in weights.iter_mut().zip(column).enumerate() {
            let (old, entry) = (V::load(isa, weight), V::load(isa, entry));
            let gain = old * entry;
            let after = gain.mul_add(entry, before);
            (gain * learned).store(&mut self.gains[step]);
            V::select(before.equal(zero), zero, entry / before).store(&mut self.pulls[step]);
            V::select(after.equal(zero), old, old * (before / after)).store(weight);
            before = (gain * learned).mul_add(entry, before);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn apply<V: Lanes, const N: usize>(
        &self,
        isa: V::Isa,
        sums: &mut [f64; N],
        columns: &mut Column,
        steps: usize,
    ) {
        let mut columns = columns.chunks_exact_mut(steps);
        let mut columns: [&mut Column; N] = std::array::from_fn(
            #[inline(always)]
            |_| &mut columns.next().expect("there are N columns")[..steps],
        );
        let (gains, pulls) = (&self.gains[..steps], &self.pulls[..steps]);
        let mut running = [V::splat(isa, 0.0); N];
        for step in 0..steps {
            for k in 0..N {
                running[k] =
                    V::load(isa, &gains[step]).mul_add(V::load(isa, &columns[k][step]), running[k]);
            }
        }
        for k in 0..N {
            running[k] = lane_starts(&mut sums[k], running[k]);
        }
        for step in 0..steps {
            let (gain, pull) = (V::load(isa, &gains[step]), V::load(isa, &pulls[step]));
            for (column, running) in columns.iter_mut().zip(&mut running) {
                let entry = V::load(isa, &column[step]);
                (-pull).mul_add(*running, entry).store(&mut column[step]);
                *running = gain.mul_add(entry, *running);
            }
        }
    }
}

/// Each lane's sum of `weight · entry²`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn squares<V: Lanes>(isa: V::Isa, weights: &Column, column: &Column) -> V {
    let mut sum = V::splat(isa, 0.0);
    for (weight, entry) in weights.iter().zip(column) {
        let entry = V::load(isa, entry);
        sum = (V::load(isa, weight) * entry).mul_add(entry, sum);
    }
    sum
}

/// A running sum at the start of each lane's stretch, given what each stretch adds. Advances `sum` past all.
#[inline(always)]
pub fn lane_starts<V: Lanes>(sum: &mut f64, additions: V) -> V {
    let starts = additions.sum_lower_lanes() + *sum;
    *sum = (starts + additions).lane(V::COUNT - 1);
    starts
}
