//! How often segments end: the switching method's learned rate, with a surcharge for each change.

use super::learners::OUTLIERS;
use crate::numeric::Lanes;
use crate::rates::after_switches;

/// The rate is learned as if this many quiet rows had come first.
const HEAD_START: f64 = 12.0;
/// A false change costs a reader more than a faint one is worth, most of all where changes are
/// rare. So the odds of each are scaled by this factor plus this multiple of the rate squared.
const CAUTION: [f64; 2] = [0.35, 220.0];
/// The factor is halved after this many changes, or false ones would grow in step with true ones.
const CROWD: f64 = 5.0;
/// A segment has half the odds at this share of the usual length, or at this age if that is less.
const YOUTH: f64 = 0.35;
const LONGEST_YOUTH: f64 = 40.0;

/// The prior weights of what may happen to a segment at one row. They do not add up to 1: were
/// the surcharge handed to `lasts`, early changes would be cheaper than late ones.
pub struct Fate<V> {
    pub ends: V,
    pub lasts: V,
}

/// The fate at `row` of a segment of this age, which came after so many changes.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn fate<V: Lanes>(changes: V, age: V, row: f64) -> Fate<V> {
    let rate = after_switches(changes, row + HEAD_START);
    let (lived, youth) = (age * rate, (rate * LONGEST_YOUTH).min(rate.constant(YOUTH)));
    let crowd = changes * (1.0 / CROWD) + 1.0;
    // The caution and the maturity are two fractions, which share one division.
    let above = (rate * rate * crowd * CAUTION[1] + CAUTION[0]) * (lived * lived);
    let odds = rate * above / (crowd * (lived * lived + youth * youth));
    let lasts = rate.constant(1.0) - rate;
    Fate { ends: odds.min(rate.constant(0.9 * OUTLIERS)) * lasts, lasts }
}
