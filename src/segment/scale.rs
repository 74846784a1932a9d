//! How much a column moves from one value to the next, which is all that the priors know of it.
//!
//! The spread of the whole column would not do: a long staircase of clear steps is small beside it.

use serde::{Deserialize, Serialize};

/// Quantiles come from at most this many moves.
const SAMPLE: usize = 2048;
/// The tails of the moves are measured by this quantile over their median. That is 2.9 for normal
/// moves, 4.2 for Student's t with 3 degrees of freedom, and 12.7 for Cauchy's.
const TAIL: f64 = 0.95;
/// Tails start to count as moderate at the first of these ratios, do so fully from the second to
/// the third, and stop at the fourth.
const MODERATE: [f64; 4] = [3.2, 3.7, 4.5, 8.0];
/// In fewer moves than the first, the tail may be the changes themselves. From the second it counts.
const FEW: [f64; 2] = [60.0, 300.0];
/// A column in which one move in this many is undone at once flickers all the time.
const FLICKERING: f64 = 4.0;
/// Sizes stay within this factor of the unit, so that products of their squares stay finite.
pub const SPAN: f64 = 1e45;

/// The sizes of a column's moves, in the column's own units unless [`Scale::in_units`] was applied.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    /// The deviation of white noise that would move as much, with large moves cut down.
    pub noise: f64,
    /// The median of the moves that are not zero.
    pub stride: f64,
    /// The smallest move that is not zero.
    pub resolution: f64,
    /// The least noise that a segment may claim, where values recur exactly. Without it, every run
    /// of ties in rounded or mostly zero data would be a segment.
    pub floor: f64,
    /// The share of the moves that are zero, as far as they are pauses and not returns to a base.
    pub resting: f64,
    /// From 0 to 1, how far the moves' tails are heavier than normal but lighter than Cauchy's.
    pub moderate: f64,
}

impl Scale {
    /// For a column that has not moved.
    pub const UNKNOWN: Self =
        Self { noise: 1.0, stride: 1.0, resolution: 1.0, floor: 0.0, resting: 0.0, moderate: 0.0 };

    /// The scale of these values, gaps aside, unless they are all the same.
    pub fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let Moves { mut sizes, mut undone, count } = Moves::of(values);
        let resolution = sizes.iter().copied().reduce(f64::min)?;
        let (moving, flickers) = (sizes.len() as f64, FLICKERING * undone.len() as f64);
        thin(&mut sizes, SAMPLE);
        thin(&mut undone, SAMPLE);
        let [stride, large, rare] = quantiles(&mut sizes, [0.5, 0.75, TAIL]);
        let [flicker] = if undone.is_empty() { [0.0] } else { quantiles(&mut undone, [0.5]) };
        let cap = (2.0 * large).min(f64::MAX);
        let squares: f64 = sizes.iter().map(|size| (size.min(cap) / cap).powi(2)).sum();
        Some(Self {
            noise: cap * (0.5 * moving / count * squares / sizes.len() as f64).sqrt(),
            stride,
            resolution,
            floor: flicker * (flickers / count).min(1.0).sqrt(),
            resting: (1.0 - moving / count) * (1.0 - flickers / moving).max(0.0),
            moderate: moderation(rare / stride, moving),
        })
    }

    pub fn in_units(self, unit: f64) -> Self {
        let convert = |size: f64| (size / unit).clamp(1.0 / SPAN, SPAN);
        Self {
            noise: convert(self.noise),
            stride: convert(self.stride),
            resolution: convert(self.resolution),
            floor: convert(self.floor),
            ..self
        }
    }

    pub fn is_possible(&self) -> bool {
        let sizes = [self.noise, self.stride, self.resolution];
        sizes.iter().all(|size| (1.0 / SPAN..=SPAN).contains(size))
            && (0.0..=SPAN).contains(&self.floor)
            && (0.0..=1.0).contains(&self.moderate)
            && (0.0..1.0).contains(&self.resting)
    }
}

/// Light tails get 0, so that a rare jump in an otherwise normal walk is still a change.
fn moderation(ratio: f64, moves: f64) -> f64 {
    let [rises, risen, falls, fallen] = MODERATE;
    let shape = ((ratio - rises) / (risen - rises)).min((fallen - ratio) / (fallen - falls));
    shape.min((moves - FEW[0]) / (FEW[1] - FEW[0])).clamp(0.0, 1.0)
}

struct Moves {
    /// Of the moves that are not zero.
    sizes: Vec<f64>,
    /// The sizes of those that the next move takes back exactly.
    undone: Vec<f64>,
    count: f64,
}

impl Moves {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let (mut sizes, mut undone) = (Vec::with_capacity(values.size_hint().0), Vec::new());
        let mut present = values.filter(|value| !value.is_nan());
        let (mut earlier, mut last, mut count) = (f64::NAN, present.next().unwrap_or(0.0), 0u64);
        present.for_each(|value| {
            if value != last {
                let size = (value - last).abs().min(f64::MAX);
                sizes.push(size);
                if value == earlier {
                    undone.push(size);
                }
            }
            (earlier, last, count) = (last, value, count + 1);
        });
        Self { sizes, undone, count: count as f64 }
    }
}

/// Keeps `most` items in their order, spread evenly but in step with no season.
pub fn thin<T: Copy>(items: &mut Vec<T>, most: usize) {
    if items.len() > most {
        *items = spread(items.len(), most).map(|index| items[index]).collect();
    }
}

/// At most `most` increasing indices below `len`: one from each of as many equal stretches.
pub fn spread(len: usize, most: usize) -> impl Iterator<Item = usize> {
    let count = len.min(most);
    (0..count).map(move |stretch| {
        let (from, to) = (stretch * len / count, (stretch + 1) * len / count);
        let golden_fraction = (stretch as u64 * 40_503) & 0xffff;
        from + ((golden_fraction * (to - from) as u64) >> 16) as usize
    })
}

/// The order statistics at or just below some rising shares of the way through `values`.
pub fn quantiles<const N: usize>(values: &mut [f64], shares: [f64; N]) -> [f64; N] {
    let (last, mut settled) = (values.len() - 1, 0);
    shares.map(|share| {
        let rank = (share * last as f64) as usize;
        values[settled..].select_nth_unstable_by(rank - settled, f64::total_cmp);
        settled = rank;
        values[rank]
    })
}
