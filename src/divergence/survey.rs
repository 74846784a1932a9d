//! The first pass over a distribution, which finds its sum and whatever is wrong with it.

use super::sweep::{greatest, pieces, reduce, total, vector_at};
use crate::numeric::pair::Pair;
use crate::numeric::{CompensatedSum, LANES, Lanes, X8, dispatch, exp};
use crate::{Control, Result};

/// The values that are added plainly before their sum joins a compensated one.
const RUN: usize = 8 * LANES;

/// The sum of `factor` times the values, and the least value that is not zero.
pub fn weights(values: &[f64], factor: f64, control: &Control) -> Result<(f64, f64)> {
    let part = |span| {
        let values: &[f64] = &values[span];
        dispatch!(isa => {
            let (sum, least) = sum_and_least::<X8<_>>(isa, values, factor);
            (total(sum), -greatest(-least))
        })
    };
    reduce(values.len(), control, part, |a, b| (a.0 + b.0, a.1.min(b.1)))
}

/// The sum of the exponentials relative to the largest log, and that log.
pub fn logs(values: &[f64], control: &Control) -> Result<(f64, f64)> {
    let shift = reduce(values.len(), control, |span| largest(&values[span]), f64::max)?;
    let part = |span| {
        let values: &[f64] = &values[span];
        dispatch!(isa => total(sum_of_exponentials(values, X8::splat(isa, shift))))
    };
    Ok((reduce(values.len(), control, part, |a, b| a + b)?, shift))
}

/// The largest value, or anything if one is NaN.
pub fn largest(values: &[f64]) -> f64 {
    dispatch!(isa => greatest(largest_by_lane::<X8<_>>(isa, values)))
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub fn sum_and_least<V: Lanes>(isa: V::Isa, values: &[f64], factor: f64) -> (V, V) {
    let (zero, infinity) = (V::splat(isa, 0.0), V::splat(isa, f64::INFINITY));
    let (mut sum, mut least) = (CompensatedSum::zero(isa), infinity);
    for run in pieces(0..values.len(), RUN) {
        let mut partial = zero;
        for start in run.step_by(LANES) {
            let value: V = vector_at(isa, values, start, 0.0);
            partial = value.mul_add(zero.constant(factor), partial);
            least = least.min(V::select(value.equal(zero), infinity, value));
        }
        sum.add(partial);
    }
    (sum.value(), least)
}

#[inline(always)]
pub fn largest_by_lane<V: Lanes>(isa: V::Isa, values: &[f64]) -> V {
    let mut top = V::splat(isa, f64::NEG_INFINITY);
    for start in (0..values.len()).step_by(LANES) {
        top = top.max(vector_at(isa, values, start, f64::NEG_INFINITY));
    }
    top
}

#[inline(always)]
pub fn sum_of_exponentials<V: Lanes>(logs: &[f64], shift: V) -> V {
    let mut sum = CompensatedSum::zero(shift.isa());
    for start in (0..logs.len()).step_by(LANES) {
        sum.add(shifted_exp(vector_at(shift.isa(), logs, start, f64::NEG_INFINITY), shift));
    }
    sum.value()
}

/// `e^(value − shift)`, with no error from the subtraction.
#[inline(always)]
pub fn shifted_exp<V: Lanes>(value: V, shift: V) -> V {
    let difference = Pair::sum(value, -shift);
    exp(difference.high) * (difference.low + 1.0).abs()
}
