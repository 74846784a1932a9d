//! Undoing rounding. Left tied, rounded values look like spikes and get the most bins on offer.

use super::Order;
use crate::{Control, Result};

/// Lone values are stray, and no sign of the rounding, once this many values are tied...
const LEAST_HEAPS: usize = 5;
/// ...and those hold this share of the rows.
const HEAPED_SHARE: f64 = 0.9;
/// Arithmetic on rounded values may blur their ties by this share of the range...
const MOST_BLUR: f64 = 1e-4;
/// ...which shows in that all other gaps are this many times wider.
const LEAST_CONTRAST: f64 = 100.0;
/// A gap has no unused value in it if it is less than this many times the narrowest one near it.
const UNEVEN: f64 = 1.618;

/// Values with their rows, in order.
type Heap<'a> = &'a [(f64, u32)];

/// Spreads each set of equal values evenly over its rounding interval, inside `range`.
pub fn spread(values: &[f64], range: Option<(f64, f64)>, control: &Control) -> Result<Vec<f64>> {
    let mut spread = values.to_vec();
    spread.sort_unstable_by(f64::total_cmp);
    let tolerance = tolerance(&spread);
    let has_ties = gaps(&spread).any(|gap| gap <= tolerance);
    spread.copy_from_slice(values);
    control.report(0)?;
    if !has_ties {
        return Ok(spread);
    }
    // Adding 0 turns the −0 that rounding leaves into 0, so that both keep their rows' order.
    let mut rows: Vec<(f64, u32)> = values.iter().map(|value| value + 0.0).zip(0..).collect();
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    control.report(0)?;
    let heaps = heaps(rows.chunk_by(|a, b| b.0 - a.0 <= tolerance).collect());
    let centres: Vec<f64> = heaps.iter().map(|heap| heap[0].0).collect();
    let (low, high) = range.unwrap_or((f64::NEG_INFINITY, f64::INFINITY));
    let alone = range.map_or(1.0_f64.max(1e6 * tolerance), |_| high - low);
    let reach = |heap| sides(&centres, heap).unwrap_or([alone; 2]).map(|side| side / 2.0);
    let last = centres.len() - 1;
    let shift = shift(centres[0] - reach(0)[0] - low, high - centres[last] - reach(last)[1]);
    for (index, heap) in heaps.iter().enumerate().filter(|(_, heap)| heap.len() > 1) {
        let (centre, [below, above]) = (centres[index] + shift, reach(index));
        let (from, to) = ((centre - below).max(low), (centre + above).min(high));
        // In any regular order, the places would add a trend that the data does not have.
        let places = Order::shuffled(heap.len(), index as u64);
        for (member, &(_, row)) in heap.iter().enumerate() {
            spread[row as usize] =
                from + (to - from) * ((places.row(member) as f64 + 0.5) / heap.len() as f64);
        }
        control.report(0)?;
    }
    Ok(spread)
}

fn gaps(sorted: &[f64]) -> impl Iterator<Item = f64> {
    sorted.windows(2).map(|pair| pair[1] - pair[0])
}

/// The widest gap between values that count as equal, such as 20.3 − 10.1 and 15.2 − 5.
fn tolerance(sorted: &[f64]) -> f64 {
    let (Some(low), Some(high)) = (sorted.first(), sorted.last()) else {
        return 0.0;
    };
    let rounding = 4.0 * f64::EPSILON * low.abs().max(high.abs());
    let (mut blur, mut step, mut heaps, mut in_heap) = (rounding, f64::INFINITY, 0, false);
    for gap in gaps(sorted) {
        let close = gap <= MOST_BLUR * (high - low);
        (blur, step) = if close { (blur.max(gap), step) } else { (blur, step.min(gap)) };
        (heaps, in_heap) = (heaps + usize::from(close && !in_heap), close);
    }
    if heaps >= LEAST_HEAPS && step > LEAST_CONTRAST * blur { blur } else { rounding }
}

/// The sets of equal values that show the rounding.
fn heaps(mut sets: Vec<Heap>) -> Vec<Heap> {
    let rows: usize = sets.iter().map(|set| set.len()).sum();
    let lone = sets.iter().filter(|set| set.len() == 1).count();
    if sets.len() - lone >= LEAST_HEAPS && (rows - lone) as f64 >= HEAPED_SHARE * rows as f64 {
        sets.retain(|set| set.len() > 1);
    }
    sets
}

/// The step of the rounding below a value, and above it.
///
/// It is the smaller gap beside the value, and at most twice the gaps beyond those, in case it stands
/// far out. A side keeps its own gap if that is hardly wider, as for inches in whole centimetres, or
/// belongs to a coarser grid, as where significant digits pass a power of ten.
fn sides(centres: &[f64], index: usize) -> Option<[f64; 2]> {
    let gap = |offset: isize| {
        let from = index.checked_add_signed(offset)?;
        Some(centres.get(from + 1)? - centres[from])
    };
    let beyond = [gap(-2), gap(1)].map(|gap| gap.map(|gap| 2.0 * gap));
    let least = [gap(-1), gap(0)].into_iter().chain(beyond).flatten().reduce(f64::min)?;
    let side = |offset: isize| {
        let own = gap(offset)?;
        let equals = |other| gap(other).is_some_and(|gap| (gap - own).abs() < own / LEAST_CONTRAST);
        let repeats = |way: isize| equals(offset + way) && equals(offset + 2 * way);
        (own < UNEVEN * least || repeats(-1) || repeats(1)).then_some(own)
    };
    Some([-1, 0].map(|offset| side(offset).unwrap_or(least)))
}

/// Values that were rounded down or up stick out of one end of the range, and leave room at the other.
fn shift(room_below: f64, room_above: f64) -> f64 {
    (-room_below).min(room_above).max(0.0) - (-room_above).min(room_below).max(0.0)
}
