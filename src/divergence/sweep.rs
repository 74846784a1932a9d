//! Passes over the outcomes: a vector at a time, and on threads when there are many.

use std::ops::Range;

use crate::numeric::{LANES, Lanes};
use crate::{Control, Result};

/// The outcomes in one task. It is fixed, so that sums do not depend on the number of threads.
pub const SPAN: usize = 1 << 16;
/// The outcomes whose intermediate values stay in the first-level cache.
pub const BLOCK: usize = 256;
/// The orders that share one pass, which bounds the time between checks for interruption.
pub const ORDERS_PER_PASS: usize = 128;

/// Evaluates `part` on each span of `0..len`, and merges the results pairwise.
#[inline]
pub fn reduce<T: Send>(
    len: usize,
    control: &Control,
    part: impl Fn(Range<usize>) -> T + Sync,
    merge: impl Fn(T, T) -> T,
) -> Result<T> {
    if len <= SPAN {
        return Ok(part(0..len));
    }
    let mut parts: Vec<Option<T>> = pieces(0..len, SPAN).map(|_| None).collect();
    control.for_each(pieces(0..len, SPAN).zip(&mut parts), |(span, slot)| {
        *slot = Some(part(span));
        control.report(0)
    })?;
    Ok(merged(&mut parts, &merge))
}

fn merged<T>(parts: &mut [Option<T>], merge: &impl Fn(T, T) -> T) -> T {
    if let [only] = parts {
        return only.take().expect("every span has been visited");
    }
    let (left, right) = parts.split_at_mut(parts.len() / 2);
    merge(merged(left, merge), merged(right, merge))
}

/// Consecutive ranges of at most `size` that cover `range`.
#[inline(always)]
pub fn pieces(range: Range<usize>, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(size).map(move |at| at..end.min(at + size))
}

/// The vector that starts at `start`, with `padding` past the end of `values`.
#[inline(always)]
pub fn vector_at<V: Lanes>(isa: V::Isa, values: &[f64], start: usize, padding: f64) -> V {
    match values.get(start..start + LANES) {
        Some(whole) => V::load(isa, whole),
        None => V::load_first(isa, &values[start..], values.len() - start, padding),
    }
}

/// The sum of all lanes.
#[inline(always)]
pub fn total<V: Lanes>(vector: V) -> f64 {
    vector.sum_lanes().lane(0)
}

/// The greatest lane.
#[inline(always)]
pub fn greatest<V: Lanes>(vector: V) -> f64 {
    vector.max_lanes().lane(0)
}

/// `value` where the mask holds, and 0 elsewhere.
#[inline(always)]
pub fn only<V: Lanes>(mask: V::Mask, value: V) -> V {
    V::select(mask, value, value.constant(0.0))
}
