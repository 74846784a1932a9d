//! A segment of categories: a Dirichlet prior around the frequencies in the whole column so far.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::OUTLIERS;
use crate::numeric::Lanes;
use crate::segment::slots::{Group, are_within};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Categories {
    all: Tally,
    by_code: BTreeMap<u32, Tally>,
}

/// How often something has occurred: in the whole column, and since each candidate start.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Tally {
    total: u64,
    /// The counts of candidates that started after this row are stale, and stand for 0. So a
    /// restart takes no time, however many categories there are.
    latest_row: f64,
    since_start: Vec<Group>,
}

impl Categories {
    pub fn new(groups: usize) -> Self {
        Self { all: Tally::new(groups), by_code: BTreeMap::new() }
    }

    /// Each tally also has its share of the tree and the allocator's padding.
    pub fn bytes(codes: usize, slots: usize) -> usize {
        (codes + 1) * (4 * size_of::<Tally>() + slots * size_of::<f64>())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn observe<V: Lanes>(
        &mut self,
        isa: V::Isa,
        row: f64,
        code: u32,
        starts: &[Group],
        out: &mut [Group],
    ) {
        let concentration = (0.5 * self.by_code.len() as f64).max(1.0);
        let (all, own) =
            (&mut self.all, self.by_code.entry(code).or_insert_with(|| Tally::new(starts.len())));
        let surprise = all.total as f64 / (own.total as f64).max(1.0);
        // No segment can expect a category that has never occurred, so that is no evidence.
        let vague = if own.total == 0 { 1.0 } else { OUTLIERS };
        for (group, (start, out)) in starts.iter().zip(out).enumerate() {
            let start: V = start.get(isa);
            let likelihood = (own.count(group, start) * surprise + concentration)
                / (all.count(group, start) + concentration);
            out.set(likelihood * (1.0 - vague) + vague);
        }
        for tally in [all, own] {
            (tally.total, tally.latest_row) = (tally.total + 1, row);
        }
    }

    pub fn is_possible(&self, groups: usize, rounds: u64) -> bool {
        let possible = |tally: &Tally| {
            tally.since_start.len() == groups
                && tally.total <= rounds
                && are_within(&tally.since_start, 0.0, tally.total as f64)
                && (-1.0..rounds as f64).contains(&tally.latest_row)
        };
        let total: u128 = self.by_code.values().map(|tally| u128::from(tally.total)).sum();
        total == u128::from(self.all.total)
            && self.by_code.values().chain([&self.all]).all(possible)
    }
}

impl Tally {
    fn new(groups: usize) -> Self {
        Self { total: 0, latest_row: -1.0, since_start: vec![Group::default(); groups] }
    }

    /// Counts one more for a group of candidates, and returns their counts before it.
    #[inline(always)]
    fn count<V: Lanes>(&mut self, group: usize, start: V) -> V {
        let stale = start.constant(self.latest_row).less(start);
        let before =
            V::select(stale, start.constant(0.0), self.since_start[group].get(start.isa()));
        self.since_start[group].set(before + 1.0);
        before
    }
}
