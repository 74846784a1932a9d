//! The candidates for the start of the current segment, and their posterior weights.
//!
//! Every row adds a candidate. To keep their number fixed, the least important one first hands its
//! weight to a neighbour. Old candidates can stay for ever, so segments have no greatest length.

use serde::{Deserialize, Serialize};

use super::prior::fate;
use super::roster::Roster;
use super::slots::{Group, Highest, are_within, each, floored, reciprocal};
use crate::numeric::{LANES, Lanes};

/// The most candidate starts.
pub const MAX_STARTS: usize = 32_768;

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
    pub roster: Roster,
    /// In proportion to the posterior. The next row normalises them, beside its other sums.
    weights: Vec<Group>,
    /// The expected number of changes up to each candidate's, given that it is one.
    changes: Vec<Group>,
    /// The number of rows with data so far, up to 2.
    opened: u8,
    /// The second row with data. A start there is no change: it sets aside a leading outlier.
    opening: f64,
}

impl Starts {
    /// Room for `count` candidates, rounded up to whole groups.
    pub fn new(count: usize) -> Self {
        let weights = vec![Group::default(); count.div_ceil(LANES)];
        let (roster, changes) = (Roster::new(weights.len()), weights.clone());
        Self { roster, weights, changes, opened: 0, opening: 0.0 }
    }

    pub fn groups(&self) -> usize {
        self.weights.len()
    }

    /// Each slot's probability.
    pub fn posterior(&self) -> impl Iterator<Item = f64> {
        let total = each(&self.weights).sum::<f64>().max(f64::MIN_POSITIVE);
        each(&self.weights).map(move |weight| weight / total)
    }

    /// Starts after this row are changes.
    pub fn opening(&self) -> f64 {
        self.opening
    }

    /// Lets a segment start at `row`. Writes to `ended` where the one before it would have started.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn branch<V: Lanes>(&mut self, isa: V::Isa, row: f64, ended: &mut [Group]) -> Merge {
        let now = V::splat(isa, row);
        let donor = self.roster.cheapest_to_merge(&self.weights, now);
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
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end_segments<V: Lanes>(&mut self, now: V, ended: &mut [Group]) -> (V, V) {
        let (isa, zero) = (now.isa(), now.constant(0.0));
        let (mut total, mut born, mut earlier) = (zero, zero, zero);
        for (((row, changes), weight), ended) in
            self.roster.rows().iter().zip(&self.changes).zip(&mut self.weights).zip(&mut *ended)
        {
            let (changes, whole): (V, V) = (changes.get(isa), weight.get(isa));
            let fate = fate(changes, now - row.get::<V>(isa), now.lane(0));
            let ending = whole * fate.ends;
            weight.set(whole * fate.lasts);
            ended.set(ending);
            (total, born, earlier) =
                (total + whole, born + ending, ending.mul_add(changes, earlier));
        }
        let born = born.sum_lanes();
        let (per_total, per_born) = (reciprocal(total.sum_lanes()), reciprocal(born));
        for (weight, ended) in self.weights.iter_mut().zip(ended) {
            weight.set(weight.get::<V>(isa) * per_total);
            ended.set(ended.get::<V>(isa) * per_born);
        }
        (born * per_total, earlier.sum_lanes() * per_born)
    }

    /// Gives a slot's weight to its nearer neighbour, and the slot to a candidate that starts now.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn replace<V: Lanes>(&mut self, slot: usize, now: V, born: V, changes: V) -> Merge {
        let (isa, given) = (now.isa(), self.weights[slot / LANES].0[slot % LANES]);
        let (heir, mut held) = (self.roster.replace(slot, now), now.constant(0.0));
        for ((row, weight), count) in
            self.roster.rows().iter().zip(&mut self.weights).zip(&mut self.changes)
        {
            let (row, own): (V, V) = (row.get(isa), weight.get(isa));
            let (reused, inherits) = (row.equal(now), row.equal(now.constant(heir)));
            held = V::select(inherits, own, held);
            weight.set(V::select(reused, born, V::select(inherits, own + given, own)));
            count.set(V::select(reused, changes, count.get(isa)));
        }
        let joint = given + held.sum_lanes().lane(0);
        Merge { slot, heir, share: given / joint.max(f64::MIN_POSITIVE) }
    }

    /// Bayes' rule, given each candidate's likelihood.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn condition<V: Lanes>(&mut self, isa: V::Isa, likelihoods: &[Group]) {
        let zero = V::splat(isa, 0.0);
        for ((row, weight), likelihood) in
            self.roster.rows().iter().zip(&mut self.weights).zip(likelihoods)
        {
            let joint = floored(weight.get::<V>(isa), LEAST_WEIGHT) * likelihood.get::<V>(isa);
            weight.set(V::select(row.get::<V>(isa).less(zero), zero, joint));
        }
    }

    /// The probability of a start at or after a row.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn probability_from<V: Lanes>(&self, earliest: V) -> f64 {
        let isa = earliest.isa();
        let (mut late, mut total) = (earliest.constant(0.0), earliest.constant(0.0));
        for (row, weight) in self.roster.rows().iter().zip(&self.weights) {
            let weight: V = weight.get(isa);
            late = V::select(row.get::<V>(isa).less(earliest), late, late + weight);
            total = total + weight;
        }
        late.sum_lanes().lane(0) / total.sum_lanes().lane(0).max(f64::MIN_POSITIVE)
    }

    /// The row of the weightiest candidate.
    #[inline(always)]
    pub fn likeliest<V: Lanes>(&self, isa: V::Isa) -> f64 {
        let mut weightiest = Highest::<V>::new(isa);
        for weight in &self.weights {
            weightiest.offer(weight.get(isa));
        }
        self.roster.row(weightiest.slot())
    }

    /// Whether these could be the candidates after so many rows.
    pub fn is_possible(&self, rounds: u64) -> bool {
        let rows = || each(self.roster.rows());
        let used = rows().filter(|&row| row >= 0.0).count();
        (1..=MAX_STARTS / LANES).contains(&self.groups())
            && [self.roster.rows().len(), self.changes.len()] == [self.groups(); 2]
            && self.roster.is_possible(rounds)
            && usize::from(self.opened) == used.min(2)
            && are_within(&self.changes, 0.0, rounds as f64)
            && are_within(&self.weights, 0.0, 1.0 / LEAST_WEIGHT)
            && rows().zip(each(&self.weights)).all(|(row, weight)| (row < 0.0) == (weight == 0.0))
            && (used == 0 || each(&self.weights).sum::<f64>() > LEAST_WEIGHT)
            && (0.0..rounds.max(1) as f64).contains(&self.opening)
    }
}
