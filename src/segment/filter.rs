//! One step of the forward pass, which the batch and online calls share.

use serde::{Deserialize, Serialize};

use super::learners::{Learner, OUTLIERS};
use super::slots::{Group, floored, reciprocal};
use super::starts::{Merge, Starts};
use crate::numeric::Lanes;

/// Candidates whose likelihood of one row is further behind the best are held at this.
const LEAST_LIKELIHOOD: f64 = 1e-100;
/// How many values of one candidate are learned between two reports of progress.
const WORK_PER_REPORT: usize = 1 << 20;

/// The posterior of the current segment's start, with the learners that began at each candidate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Filter {
    pub rounds: u64,
    pub starts: Starts,
    /// One for each column.
    pub learners: Vec<Learner>,
    #[serde(skip)]
    scratch: Scratch,
}

#[derive(Clone, Debug, Default)]
struct Scratch {
    ended: Vec<Group>,
    of_row: Vec<Group>,
    of_column: Vec<Group>,
}

impl Filter {
    pub fn new(starts: Starts, learners: Vec<Learner>) -> Self {
        let mut filter = Self { rounds: 0, starts, learners, scratch: Scratch::default() };
        filter.make_room();
        filter
    }

    /// Needed once after a checkpoint is read.
    pub fn make_room(&mut self) {
        let groups = || vec![Group::default(); self.starts.groups()];
        self.scratch = Scratch { ended: groups(), of_row: groups(), of_column: groups() };
    }

    /// A number of rows that takes a few milliseconds.
    pub fn rows_per_report(&self) -> usize {
        let slots = self.starts.groups() * crate::numeric::LANES;
        WORK_PER_REPORT.div_ceil(slots * self.learners.len())
    }

    /// Given a change at the latest row, the posterior of the start of the segment before it.
    pub fn ended(&self) -> &[Group] {
        &self.scratch.ended
    }

    /// Learns one row. No segment starts in a row of gaps, which returns nothing.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn step<V: Lanes>(&mut self, isa: V::Isa, values: &[f64]) -> Option<Merge> {
        let row = self.rounds as f64;
        self.rounds += 1;
        if values.iter().all(|value| value.is_nan()) {
            return None;
        }
        let merge = self.starts.branch::<V>(isa, row, &mut self.scratch.ended);
        self.score::<V>(isa, row, values);
        self.starts.condition::<V>(isa, &self.scratch.of_row);
        Some(merge)
    }

    /// Columns are independent within a segment, except that a whole row may be an outlier.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn score<V: Lanes>(&mut self, isa: V::Isa, row: f64, values: &[f64]) {
        let Scratch { of_row, of_column, .. } = &mut self.scratch;
        // The likelihood of a segment that starts here, as that of the others is rescaled.
        let (mut fresh, mut present) = (V::splat(isa, 1.0), 0);
        for (learner, &value) in self.learners.iter_mut().zip(values) {
            if !value.is_nan() {
                let out = if present == 0 { &mut *of_row } else { &mut *of_column };
                learner.observe::<V>(isa, row, value, self.starts.roster.rows(), out);
                if present > 0 {
                    fresh = multiply(of_row, of_column, fresh);
                }
                present += 1;
            }
        }
        if present > 1 {
            for likelihood in of_row {
                likelihood.set(likelihood.get::<V>(isa) * (1.0 - OUTLIERS) + fresh * OUTLIERS);
            }
        }
    }
}

/// Multiplies in one more column, and rescales the products and `fresh` so that none overflows.
#[cfg_attr(not(debug_assertions), inline(always))]
fn multiply<V: Lanes>(products: &mut [Group], factors: &[Group], fresh: V) -> V {
    let (isa, mut best) = (fresh.isa(), fresh);
    for (product, factor) in products.iter_mut().zip(factors) {
        let joint = product.get::<V>(isa) * factor.get::<V>(isa);
        product.set(joint);
        best = best.max(joint);
    }
    let shrink = reciprocal(best.max_lanes());
    for product in products {
        product.set(floored(product.get::<V>(isa) * shrink, LEAST_LIKELIHOOD));
    }
    floored(fresh * shrink, LEAST_LIKELIHOOD)
}
