//! How two distributions overlap: what the careful formula needs besides its sum of terms.

use super::outcomes::{Outcomes, Stored};
use super::sweep::{greatest, only, total};
use crate::numeric::Lanes;
use crate::numeric::near_one::{exp_m1, ln_1p};

#[derive(Clone, Copy)]
pub struct Overlap<V = f64> {
    /// The sums of `P − Q` where it is positive, and of `Q − P` where that is.
    excess: (V, V),
    /// `P(Q = 0)` and `Q(P = 0)`.
    pub outside: (V, V),
    /// The extremes of ℓ on the shared support.
    pub lowest: V,
    pub highest: V,
    /// The largest ℓ of all.
    top: V,
}

impl<V: Lanes> Overlap<V> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn of(isa: V::Isa, block: &[Stored]) -> Self {
        let (zero, infinity) = (V::splat(isa, 0.0), V::splat(isa, f64::INFINITY));
        let (mut excess, mut outside) = ((zero, zero), (zero, zero));
        let (mut lowest, mut highest, mut top) = (infinity, -infinity, zero);
        for stored in block {
            let outcomes = Outcomes::<V>::load(isa, stored);
            let (Outcomes { p, q, .. }, log_ratio) = (outcomes, outcomes.log_ratio.high);
            let (above, shared) = (zero.less(log_ratio), outcomes.shared());
            let share = V::select(shared, -exp_m1(only(shared, -log_ratio.abs())), zero + 1.0);
            excess = (excess.0 + only(above, p * share), excess.1 + only(!above, q * share));
            outside = (outside.0 + only(!shared, p), outside.1 + only(!shared, q));
            lowest = V::select(shared, lowest.min(log_ratio), lowest);
            highest = V::select(shared, highest.max(log_ratio), highest);
            top = top.max(log_ratio);
        }
        Self { excess, outside, lowest, highest, top }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn over_lanes(self) -> Overlap {
        Overlap {
            excess: (total(self.excess.0), total(self.excess.1)),
            outside: (total(self.outside.0), total(self.outside.1)),
            lowest: -greatest(-self.lowest),
            highest: greatest(self.highest),
            top: greatest(self.top),
        }
    }

    /// By how much every ℓ is too large. It matters only if the distributions are close.
    #[inline(always)]
    pub fn pivot_error(&self) -> V {
        let (above, below) = self.excess;
        only(above.less(above.constant(0.5)), ln_1p((above - below) / (-above + 1.0)))
    }

    #[inline(always)]
    pub fn is_empty(&self) -> V::Mask {
        self.highest.less(self.lowest)
    }

    /// Whether Q is 0 somewhere that P is not.
    #[inline(always)]
    pub fn escapes(&self) -> V::Mask {
        self.top.equal(self.top.constant(f64::INFINITY))
    }
}

impl Overlap {
    pub fn merge(self, other: Self) -> Self {
        let add = |a: (f64, f64), b: (f64, f64)| (a.0 + b.0, a.1 + b.1);
        Self {
            excess: add(self.excess, other.excess),
            outside: add(self.outside, other.outside),
            lowest: self.lowest.min(other.lowest),
            highest: self.highest.max(other.highest),
            top: self.top.max(other.top),
        }
    }

    /// `Σ|P − Q|`.
    pub fn variation(&self) -> f64 {
        (self.excess.0 + self.excess.1).min(2.0)
    }
}
