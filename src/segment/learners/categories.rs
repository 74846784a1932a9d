//! A segment of categories: a Dirichlet prior around the frequencies in the whole column so far.

use serde::{Deserialize, Serialize};

use super::OUTLIERS;
use crate::numeric::Lanes;
use crate::segment::MAX_CATEGORIES;
use crate::segment::slots::{Group, are_sizes};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Categories {
    all: Tally,
    by_code: Vec<Tally>,
    /// The number of categories that have occurred.
    distinct: u32,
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
        Self { all: Tally::new(groups), by_code: Vec::new(), distinct: 0 }
    }

    #[inline(always)]
    pub fn observe<V: Lanes>(&mut self, isa: V::Isa, row: f64, code: usize, starts: &[Group], out: &mut [Group]) {
        if code >= self.by_code.len() {
            self.by_code.resize(code + 1, Tally::new(starts.len()));
        }
        let (all, own) = (&mut self.all, &mut self.by_code[code]);
        let concentration = (0.5 * f64::from(self.distinct)).max(1.0);
        let surprise = (all.total as f64 + concentration) / (own.total as f64).max(1.0);
        for (group, (start, out)) in starts.iter().zip(out).enumerate() {
            let start: V = start.get(isa);
            let likelihood = (own.count(group, start) * surprise + concentration) / (all.count(group, start) + concentration);
            out.set(likelihood * (1.0 - OUTLIERS) + OUTLIERS);
        }
        self.distinct += u32::from(own.total == 0);
        for tally in [all, own] {
            (tally.total, tally.latest_row) = (tally.total + 1, row);
        }
    }

    pub fn is_possible(&self, groups: usize) -> bool {
        let possible = |tally: &Tally| {
            tally.since_start.len() == groups && are_sizes(&tally.since_start) && tally.latest_row.is_finite() && tally.total < 1 << 53
        };
        (self.distinct as usize..=MAX_CATEGORIES).contains(&self.by_code.len()) && self.by_code.iter().chain([&self.all]).all(possible)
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
        let before = V::select(stale, start.constant(0.0), self.since_start[group].get(start.isa()));
        self.since_start[group].set(before + 1.0);
        before
    }
}
