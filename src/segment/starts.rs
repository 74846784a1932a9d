//! The candidates for the start of the current segment, and their posterior weights.
//!
//! Every row adds a candidate. To keep their number fixed, the least important one first hands its
//! weight to a neighbour. Old candidates can stay for ever, so segments have no greatest length.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

use super::learners::OUTLIERS;
use super::slots::{Group, Highest, each, floored, reciprocal, swapped};
use crate::Result;
use crate::error::ensure;
use crate::numeric::{LANES, Lanes};
use crate::rates::after_switches;

/// The number of candidate starts that are kept by default.
pub const DEFAULT_STARTS: usize = 16;
/// The most candidate starts.
pub const MAX_STARTS: usize = 32_768;

/// The hazard is the switching method's rate, as if this many quiet rows had come first.
const HEAD_START: f64 = 10.0;
/// It is scaled down, because a false change costs a reader more than a faint one is worth, and
/// most where changes are rare: by this factor plus this multiple of the rate.
const CAUTION: [f64; 2] = [0.08, 4.0];
/// A segment has half the hazard at this share of the usual length, or at this age if that is less.
const YOUTH: f64 = 0.3;
const LONGEST_YOUTH: f64 = 40.0;
/// Keeps products of weights and likelihoods clear of the slow subnormal numbers.
const LEAST_WEIGHT: f64 = 1e-150;

/// One candidate's weight going to another.
#[derive(Clone, Copy)]
pub struct Merge {
    /// The slot that the donor leaves.
    pub slot: usize,
    /// The row of the candidate that gets its weight.
    pub heir: f64,
    /// The donor's part of the joint weight.
    pub share: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Starts {
    /// Each candidate's first row. Slot `k` holds `-1 - k` until it is first used.
    rows: Vec<Group>,
    weights: Vec<Group>,
    /// The expected number of changes up to each candidate's, given that it is one.
    changes: Vec<Group>,
    /// The number of rows with data so far, up to 2.
    opened: u8,
    /// The second row with data. A start there is no change: it sets aside a leading outlier.
    opening: f64,
    #[serde(skip)]
    neighbours: Vec<Neighbours>,
    /// The row of the youngest candidate.
    #[serde(skip)]
    latest: f64,
}

/// The rows of the next older and younger candidates, or infinities. An unused slot has its own.
#[derive(Clone, Copy, Debug, Default)]
struct Neighbours {
    before: Group,
    after: Group,
}

impl Starts {
    /// Room for `count` candidates, rounded up to whole groups.
    pub fn new(count: usize) -> Self {
        let unused =
            |group| Group(std::array::from_fn(|lane| -1.0 - (group * LANES + lane) as f64));
        let rows: Vec<_> = (0..count.div_ceil(LANES)).map(unused).collect();
        let neighbours = rows.iter().map(|&own| Neighbours { before: own, after: own }).collect();
        let weights = vec![Group::default(); rows.len()];
        Self {
            rows,
            changes: weights.clone(),
            weights,
            opened: 0,
            opening: 0.0,
            neighbours,
            latest: f64::NEG_INFINITY,
        }
    }

    /// Rebuilds what a checkpoint leaves out.
    pub fn relink(&mut self) {
        let mut used: Vec<f64> = each(&self.rows).filter(|&row| row >= 0.0).collect();
        used.extend([f64::NEG_INFINITY, f64::INFINITY]);
        used.sort_by(f64::total_cmp);
        let beside = |rows: &Group, side: usize| {
            Group(rows.0.map(|row| match row < 0.0 {
                true => row,
                false => used[used.partition_point(|&other| other < row) - 1 + side],
            }))
        };
        self.neighbours = self
            .rows
            .iter()
            .map(|rows| Neighbours { before: beside(rows, 0), after: beside(rows, 2) })
            .collect();
        self.latest = used[used.len() - 2];
    }

    pub fn check_count(count: usize) -> Result<()> {
        ensure!(
            (1..=MAX_STARTS).contains(&count),
            "starts must be from 1 to {MAX_STARTS}, but it is {count}"
        );
        Ok(())
    }

    pub fn rows(&self) -> &[Group] {
        &self.rows
    }

    pub fn weights(&self) -> &[Group] {
        &self.weights
    }

    /// Starts after this row are changes.
    pub fn opening(&self) -> f64 {
        self.opening
    }

    /// Lets a segment start at `row`. Writes to `ended` where the one before it would have started.
    #[inline(always)]
    pub fn branch<V: Lanes>(&mut self, isa: V::Isa, row: f64, ended: &mut [Group]) -> Merge {
        let now = V::splat(isa, row);
        let donor = self.cheapest_to_merge(now);
        let (born, earlier) = match self.opened {
            0 => (now.constant(1.0), now.constant(0.0)),
            _ => self.end_segments(now, ended),
        };
        let changes = earlier + f64::from(self.opened / 2);
        if self.opened < 2 {
            (self.opened, self.opening) = (self.opened + 1, row);
        }
        self.replace(donor, now, born, changes)
    }

    /// Takes from each weight the part that ends now. Returns its total, and its mean number of changes.
    #[inline(always)]
    fn end_segments<V: Lanes>(&mut self, now: V, ended: &mut [Group]) -> (V, V) {
        let (isa, mut total, mut earlier) = (now.isa(), now.constant(0.0), now.constant(0.0));
        for (((row, changes), weight), ended) in
            self.rows.iter().zip(&self.changes).zip(&mut self.weights).zip(&mut *ended)
        {
            let (changes, whole): (V, V) = (changes.get(isa), weight.get(isa));
            let ending = whole * hazard(changes, now - row.get::<V>(isa), now.lane(0));
            weight.set(whole - ending);
            ended.set(ending);
            (total, earlier) = (total + ending, ending.mul_add(changes, earlier));
        }
        let total = total.sum_lanes();
        let share = reciprocal(total);
        scale(ended, share);
        (total, earlier.sum_lanes() * share)
    }

    /// The cost is the weight that moves, times the share of its rows by which it moves.
    #[inline(always)]
    fn cheapest_to_merge<V: Lanes>(&self, now: V) -> usize {
        let (isa, mut cheapest) = (now.isa(), Highest::<V>::new(now.isa()));
        for ((row, weight), near) in self.rows.iter().zip(&self.weights).zip(&self.neighbours) {
            let row: V = row.get(isa);
            let gap = (row - near.before.get::<V>(isa)).min(near.after.get::<V>(isa) - row);
            cheapest.offer(gap / (row - now) * weight.get::<V>(isa));
        }
        cheapest.slot()
    }

    /// Gives a slot's weight to its nearer neighbour, and the slot to a candidate that starts now.
    #[inline(always)]
    fn replace<V: Lanes>(&mut self, slot: usize, now: V, born: V, changes: V) -> Merge {
        let (group, lane) = (slot / LANES, slot % LANES);
        let (donor, given) = (self.rows[group].0[lane], self.weights[group].0[lane]);
        let (before, after) =
            (self.neighbours[group].before.0[lane], self.neighbours[group].after.0[lane]);
        let heir = select_unpredictable(donor - before < after - donor, before, after);
        let share =
            given / (given + self.weight_at(now.constant(heir)).lane(0)).max(f64::MIN_POSITIVE);
        let youngest = select_unpredictable(donor == self.latest, before, self.latest);
        let (isa, leaving, none) = (now.isa(), now.constant(donor), now.constant(f64::INFINITY));
        for (((row, weight), near), count) in self
            .rows
            .iter_mut()
            .zip(&mut self.weights)
            .zip(&mut self.neighbours)
            .zip(&mut self.changes)
        {
            let (old, own): (V, V) = (row.get(isa), weight.get(isa));
            let reused = old.equal(leaving);
            weight.set(V::select(
                reused,
                born,
                V::select(old.equal(now.constant(heir)), own + given, own),
            ));
            row.set(V::select(reused, now, old));
            count.set(V::select(reused, changes, count.get(isa)));
            near.before.restart_or(
                reused,
                youngest,
                swapped(near.before.get(isa), leaving, now.constant(before)),
            );
            let next = swapped(near.after.get(isa), leaving, now.constant(after));
            near.after.restart_or(reused, f64::INFINITY, swapped(next, none, now));
        }
        self.latest = now.lane(0);
        Merge { slot, heir, share }
    }

    #[inline(always)]
    fn weight_at<V: Lanes>(&self, start: V) -> V {
        let mut found = start.constant(0.0);
        for (row, weight) in self.rows.iter().zip(&self.weights) {
            found = V::select(start.equal(row.get(start.isa())), weight.get(start.isa()), found);
        }
        found.sum_lanes()
    }

    /// The total weight of the candidates at or after a row.
    #[inline(always)]
    pub fn weight_from<V: Lanes>(&self, earliest: V) -> f64 {
        let (isa, mut total) = (earliest.isa(), earliest.constant(0.0));
        for (row, weight) in self.rows.iter().zip(&self.weights) {
            total =
                V::select(row.get::<V>(isa).less(earliest), total, total + weight.get::<V>(isa));
        }
        total.sum_lanes().lane(0)
    }

    /// The row of the weightiest candidate.
    #[inline(always)]
    pub fn likeliest<V: Lanes>(&self, isa: V::Isa) -> f64 {
        let mut weightiest = Highest::<V>::new(isa);
        for weight in &self.weights {
            weightiest.offer(weight.get(isa));
        }
        let slot = weightiest.slot();
        self.rows[slot / LANES].0[slot % LANES]
    }

    /// Bayes' rule, given each candidate's likelihood.
    #[inline(always)]
    pub fn condition<V: Lanes>(&mut self, isa: V::Isa, likelihoods: &[Group]) {
        let zero = V::splat(isa, 0.0);
        let mut total = zero;
        for ((row, weight), likelihood) in self.rows.iter().zip(&mut self.weights).zip(likelihoods)
        {
            let joint = floored(weight.get::<V>(isa), LEAST_WEIGHT) * likelihood.get::<V>(isa);
            let joint = V::select(row.get::<V>(isa).less(zero), zero, joint);
            weight.set(joint);
            total = total + joint;
        }
        scale(&mut self.weights, reciprocal(total.sum_lanes()));
    }

    /// Whether these could be the candidates after so many rows.
    pub fn is_possible(&self, rounds: u64) -> bool {
        let mut rows: Vec<f64> = each(&self.rows).collect();
        rows.sort_by(f64::total_cmp);
        let range = -(rows.len() as f64)..rounds as f64;
        let total: f64 = each(&self.rows)
            .zip(each(&self.weights))
            .map(|(row, weight)| if row < 0.0 { 0.0 } else { weight })
            .sum();
        (1..=MAX_STARTS).contains(&rows.len())
            && [self.weights.len(), self.changes.len()] == [self.rows.len(); 2]
            && self.opened <= 2
            && each(&self.changes).all(|changes| (0.0..=rounds as f64).contains(&changes))
            && rows.is_sorted_by(|a, b| a < b)
            && rows.iter().all(|row| range.contains(row) && row.fract() == 0.0)
            && each(&self.weights).all(|weight| (0.0..=1.0 + 1e-9).contains(&weight))
            && (total - f64::from(self.opened.min(1))).abs() < 1e-9
            && (0.0..=rounds as f64).contains(&self.opening)
    }
}

/// The probability that a segment of this age ends at `row`, after so many changes.
#[inline(always)]
pub fn hazard<V: Lanes>(changes: V, age: V, row: f64) -> V {
    let rate = after_switches(changes, row + HEAD_START);
    let (lived, youth) = (age * rate, (rate * LONGEST_YOUTH).min(rate.constant(YOUTH)));
    (rate * (rate * CAUTION[1] + CAUTION[0]) * lived / (lived + youth))
        .min(rate.constant(0.9 * OUTLIERS))
}

#[inline(always)]
fn scale<V: Lanes>(groups: &mut [Group], factor: V) {
    for group in groups {
        group.set(group.get::<V>(factor.isa()) * factor);
    }
}
