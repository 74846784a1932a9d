//! Undoing rounding. Left tied, rounded values look like spikes and get the most bins on offer.

use super::Order;

/// Lone values are stray, and no sign of the rounding, once this many values are tied...
const LEAST_HEAPS: usize = 5;
/// ...and those hold this share of the rows.
const HEAPED_SHARE: f64 = 0.9;

/// Spreads each set of equal values evenly over its rounding interval, inside `range`.
pub fn spread(values: &[f64], range: Option<(f64, f64)>) -> Vec<f64> {
    let mut spread = values.to_vec();
    let tolerance =
        4.0 * f64::EPSILON * values.iter().fold(0.0, |peak, value| value.abs().max(peak));
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    if sorted.windows(2).all(|pair| pair[1] - pair[0] > tolerance) {
        return spread;
    }
    let mut rows: Vec<usize> = (0..values.len()).collect();
    rows.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let heaps = heaps(rows.chunk_by(|&a, &b| values[b] - values[a] <= tolerance).collect());
    let centres: Vec<f64> = heaps.iter().map(|heap| values[heap[0]]).collect();
    let (low, high) = range.unwrap_or((f64::NEG_INFINITY, f64::INFINITY));
    let alone = range.map_or(1.0_f64.max(1e6 * tolerance), |_| high - low);
    let width = |heap| width(&centres, heap).unwrap_or(alone);
    let last = centres.len() - 1;
    let shift = shift(centres[0] - width(0) / 2.0 - low, high - centres[last] - width(last) / 2.0);
    for (index, heap) in heaps.iter().enumerate().filter(|(_, heap)| heap.len() > 1) {
        let (centre, reach) = (centres[index] + shift, width(index) / 2.0);
        let (from, to) = ((centre - reach).max(low), (centre + reach).min(high));
        // In any regular order, the places would add a trend that the data does not have.
        let places = Order::shuffled(heap.len(), index as u64);
        for (member, &row) in heap.iter().enumerate() {
            spread[row] =
                from + (to - from) * ((places.row(member) as f64 + 0.5) / heap.len() as f64);
        }
    }
    spread
}

/// The sets of equal values that show the rounding.
fn heaps(mut sets: Vec<&[usize]>) -> Vec<&[usize]> {
    let rows: usize = sets.iter().map(|set| set.len()).sum();
    let lone = sets.iter().filter(|set| set.len() == 1).count();
    if sets.len() - lone >= LEAST_HEAPS && (rows - lone) as f64 >= HEAPED_SHARE * rows as f64 {
        sets.retain(|set| set.len() > 1);
    }
    sets
}

/// The smaller gap beside a value, and at most twice the gaps beyond those, in case it stands far out.
fn width(centres: &[f64], index: usize) -> Option<f64> {
    let gap = |offset: isize| {
        let from = index.checked_add_signed(offset)?;
        Some(centres.get(from + 1)? - centres[from])
    };
    let beyond = [gap(-2), gap(1)].map(|gap| gap.map(|gap| 2.0 * gap));
    [gap(-1), gap(0)].into_iter().chain(beyond).flatten().reduce(f64::min)
}

/// Values that were rounded down or up stick out of one end of the range, and leave room at the other.
fn shift(room_below: f64, room_above: f64) -> f64 {
    (-room_below).min(room_above).max(0.0) - (-room_above).min(room_below).max(0.0)
}
