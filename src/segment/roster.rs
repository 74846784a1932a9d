//! Which row each slot's candidate starts at, and which candidate gives way to a new one.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

use super::slots::{Group, Highest, each, swapped};
use crate::numeric::{LANES, Lanes};

/// Candidates never change slots, so links keep their order.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Roster {
    /// Each candidate's first row. Slot `k` holds `-1 - k` until it is first used.
    rows: Vec<Group>,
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

impl Roster {
    pub fn new(groups: usize) -> Self {
        let unused =
            |group| Group(std::array::from_fn(|lane| -1.0 - (group * LANES + lane) as f64));
        let rows: Vec<_> = (0..groups).map(unused).collect();
        let neighbours = rows.iter().map(|&own| Neighbours { before: own, after: own }).collect();
        Self { rows, neighbours, latest: f64::NEG_INFINITY }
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

    pub fn rows(&self) -> &[Group] {
        &self.rows
    }

    pub fn row(&self, slot: usize) -> f64 {
        self.rows[slot / LANES].0[slot % LANES]
    }

    /// The cost is the weight that moves, times the share of its rows by which it moves.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn cheapest_to_merge<V: Lanes>(&self, weights: &[Group], now: V) -> usize {
        let (isa, mut cheapest) = (now.isa(), Highest::<V>::new(now.isa()));
        for ((row, weight), near) in self.rows.iter().zip(weights).zip(&self.neighbours) {
            let row: V = row.get(isa);
            let gap = (row - near.before.get::<V>(isa)).min(near.after.get::<V>(isa) - row);
            cheapest.offer(gap / (row - now) * weight.get::<V>(isa));
        }
        cheapest.slot()
    }

    /// Gives a slot to a candidate that starts now. Returns the row of the old one's nearer neighbour.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn replace<V: Lanes>(&mut self, slot: usize, now: V) -> f64 {
        let (donor, near) = (self.row(slot), &self.neighbours[slot / LANES]);
        let (before, after) = (near.before.0[slot % LANES], near.after.0[slot % LANES]);
        let youngest = select_unpredictable(donor == self.latest, before, self.latest);
        let (isa, leaving, none) = (now.isa(), now.constant(donor), now.constant(f64::INFINITY));
        for (row, near) in self.rows.iter_mut().zip(&mut self.neighbours) {
            let reused = leaving.equal(row.get(isa));
            let older = swapped(near.before.get(isa), leaving, now.constant(before));
            let younger = swapped(near.after.get(isa), leaving, now.constant(after));
            row.set(V::select(reused, now, row.get(isa)));
            near.before.restart_or(reused, youngest, older);
            near.after.restart_or(reused, f64::INFINITY, swapped(younger, none, now));
        }
        self.latest = now.lane(0);
        select_unpredictable(donor - before < after - donor, before, after)
    }

    /// Whether these are distinct rows out of so many, or marks of unused slots.
    pub fn is_possible(&self, rounds: u64) -> bool {
        let mut rows: Vec<f64> = each(&self.rows).collect();
        rows.sort_by(f64::total_cmp);
        let range = -(rows.len() as f64)..rounds as f64;
        rows.is_sorted_by(|a, b| a < b)
            && rows.iter().all(|row| range.contains(row) && row.fract() == 0.0)
    }
}
