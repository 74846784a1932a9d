//! What a segment learns about one column, for every candidate start at once.
//!
//! A learner predicts each value from the earlier ones in its segment. Its likelihoods are all
//! relative to the *vague* density, which knows nothing of any segment. That density scores
//! outliers and the first value of a segment, so both have the relative likelihood 1.

mod arrival;
mod categories;
mod counts;
mod mixture;
mod real;
mod regression;

use ndarray::ArrayView1;
use serde::{Deserialize, Serialize};

use super::Family;
use super::scale::Scale;
use super::slots::Group;
use crate::numeric::{LANES, Lanes};
use categories::Categories;
use counts::Counts;
use real::Real;

/// The prior probability that a value is an outlier. It is above the odds of a change, so that one odd
/// value is never enough for a change.
pub const OUTLIERS: f64 = 0.03;
/// No kind of segment falls further behind than this, which keeps clear of subnormal numbers.
const LEAST_BELIEF: f64 = 1e-30;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Learner {
    Real(Real),
    Counts(Counts),
    Categories(Categories),
}

impl Learner {
    pub fn new(family: Family, groups: usize) -> Self {
        match family {
            Family::Real => Self::Real(Real::new(groups)),
            Family::Counts => Self::Counts(Counts::new(groups)),
            Family::Categories => Self::Categories(Categories::new(groups)),
        }
    }

    /// About the memory that learning these values takes, for so many candidates.
    pub fn bytes(family: Family, values: ArrayView1<f64>, slots: usize) -> usize {
        if family != Family::Categories {
            return slots.div_ceil(LANES) * size_of::<mixture::Mixture>() * 5 / 4;
        }
        let codes = values.fold(0.0, |highest, &code| code.max(highest)) as usize + 1;
        Categories::bytes(codes.min(values.len()), slots)
    }

    /// A value on the axis where this learner's scale is measured, if it needs a scale.
    pub fn axis(&self) -> Option<fn(f64) -> f64> {
        match self {
            Self::Real(_) => Some(std::convert::identity),
            Self::Counts(_) => Some(counts::root),
            Self::Categories(_) => None,
        }
    }

    pub fn set_scale(&mut self, scale: Scale) {
        match self {
            Self::Real(real) => real.set_scale(scale),
            Self::Counts(counts) => counts.set_scale(scale),
            Self::Categories(_) => {}
        }
    }

    /// Writes each candidate's relative likelihood of a value that is present, and then learns it.
    /// Candidates that started after the column's previous value begin afresh.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn observe<V: Lanes>(
        &mut self,
        isa: V::Isa,
        row: f64,
        value: f64,
        starts: &[Group],
        out: &mut [Group],
    ) {
        let (real, position) = match self {
            Self::Real(real) => (real, value),
            Self::Counts(counts) => (&mut counts.roots, counts::root(value)),
            Self::Categories(categories) => {
                return categories.observe::<V>(isa, row, value as u32, starts, out);
            }
        };
        let arrival = real.observe::<V>(isa, row, position, starts, out);
        if let Self::Counts(counts) = self {
            counts.mix_in_rates::<V>(isa, value, &arrival, starts, out);
        }
    }

    /// Whether a learner of this family and size could be in this state after so many rows.
    pub fn is_possible(&self, family: Family, groups: usize, rounds: u64) -> bool {
        match (self, family) {
            (Self::Real(real), Family::Real) => real.is_possible(groups, rounds),
            (Self::Counts(counts), Family::Counts) => counts.is_possible(groups, rounds),
            (Self::Categories(categories), Family::Categories) => {
                categories.is_possible(groups, rounds)
            }
            _ => false,
        }
    }
}
