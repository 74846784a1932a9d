//! Sums whose error does not grow with the number of terms.

use serde::{Deserialize, Serialize};

use super::Lanes;

/// A running sum that keeps its rounding errors (Knuth's two-sum), lane by lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CompensatedSum<V = f64> {
    sum: V,
    error: V,
}

impl<V: Lanes> CompensatedSum<V> {
    /// The empty sum.
    #[inline(always)]
    pub fn zero(isa: V::Isa) -> Self {
        let zero = V::splat(isa, 0.0);
        Self { sum: zero, error: zero }
    }

    /// Adds a term, which may be infinite.
    #[inline(always)]
    pub fn add(&mut self, term: V) {
        let sum = self.sum + term;
        let taken = sum - self.sum;
        self.error = self.error + ((self.sum - (sum - taken)) + (term - taken));
        self.sum = sum;
    }

    /// The sum in each lane.
    #[inline(always)]
    pub fn value(self) -> V {
        // The error of an infinite sum is NaN.
        V::select(self.error.equal(self.error), self.sum + self.error, self.sum)
    }

    /// The sum of all lanes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn total(self) -> f64 {
        let mut total = CompensatedSum::<f64>::default();
        for lane in 0..V::COUNT {
            total.add(self.sum.lane(lane));
            total.error += self.error.lane(lane);
        }
        total.value()
    }
}

impl CompensatedSum {
    /// Whether adding terms could have given this.
    pub(crate) fn is_possible(&self) -> bool {
        !self.sum.is_finite() || !self.error.is_infinite()
    }
}

impl FromIterator<f64> for CompensatedSum {
    fn from_iter<I: IntoIterator<Item = f64>>(terms: I) -> Self {
        let mut sum = Self::default();
        terms.into_iter().for_each(|term| sum.add(term));
        sum
    }
}
