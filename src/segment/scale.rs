//! How much a column moves from one value to the next, which is all that the priors know of it.
//!
//! The spread of the whole column would not do: a long staircase of clear steps is small beside it.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// Quantiles come from at most this many moves.
const SAMPLE: usize = 2048;
/// The online scale looks back this many moves, and is renewed each time that a quarter have passed.
const MEMORY: usize = 256;
/// A few values may be quiet by chance, so their noise is overstated: twofold at this many.
const WARM_UP: f64 = 16.0;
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
    /// The deviation that rounding alone explains.
    pub rounding: f64,
    /// The share of the moves that are zero.
    pub resting: f64,
}

impl Scale {
    /// For a column that has not moved.
    pub const UNKNOWN: Self =
        Self { noise: 1.0, stride: 1.0, resolution: 1.0, rounding: 0.0, resting: 0.0 };

    /// The scale of these values, gaps aside, unless they are all the same.
    pub fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let mut moves = Moves::of(values);
        let moving = moves.sizes.len() as f64 / moves.count;
        let resolution = moves.sizes.iter().copied().reduce(f64::min)?;
        thin(&mut moves.sizes, SAMPLE);
        let cap = (2.0 * quantile(&mut moves.sizes, 0.75)).min(f64::MAX);
        let squares: f64 = moves.sizes.iter().map(|size| (size.min(cap) / cap).powi(2)).sum();
        Some(Self {
            noise: cap * (0.5 * moving * squares / moves.sizes.len() as f64).sqrt(),
            stride: quantile(&mut moves.sizes, 0.5),
            resolution,
            // Rounded noise flickers back and forth, and a noise-free staircase does not.
            rounding: resolution * (moves.reversals / moves.count).min(0.25).sqrt(),
            resting: 1.0 - moving,
        })
    }

    pub fn in_units(self, unit: f64) -> Self {
        let convert = |size: f64| (size / unit).clamp(1.0 / SPAN, SPAN);
        Self {
            noise: convert(self.noise),
            stride: convert(self.stride),
            resolution: convert(self.resolution),
            rounding: convert(self.rounding),
            resting: self.resting,
        }
    }

    pub fn is_possible(&self) -> bool {
        let sizes = [self.noise, self.stride, self.resolution];
        sizes.iter().all(|size| (1.0 / SPAN..=SPAN).contains(size))
            && (0.0..=SPAN).contains(&self.rounding)
            && (0.0..1.0).contains(&self.resting)
    }
}

struct Moves {
    /// Of the moves that are not zero.
    sizes: Vec<f64>,
    count: f64,
    reversals: f64,
}

impl Moves {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut sizes = Vec::with_capacity(values.size_hint().0);
        let mut present = values.filter(|value| !value.is_nan());
        let (mut last, mut direction) = (present.next().unwrap_or(0.0), 0);
        let (mut count, mut reversals) = (0u64, 0u64);
        for value in present {
            let heading = i8::from(value > last) - i8::from(value < last);
            if heading != 0 {
                sizes.push((value - last).abs().min(f64::MAX));
            }
            count += 1;
            reversals += u64::from(heading * direction < 0);
            (last, direction) = (value, heading);
        }
        Self { sizes, count: count as f64, reversals: reversals as f64 }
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

/// The order statistic at or just below a share of the way through some values, which it reorders.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    let rank = (share * (values.len() - 1) as f64) as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// A column's latest values, from which the online detector takes its scale.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recent {
    values: VecDeque<f64>,
    /// How many more values may pass before the scale is renewed.
    patience: usize,
    /// Whether the values had moved when the scale was last renewed.
    moving: bool,
}

impl Recent {
    /// Takes a value that is present, and now and then returns a new scale.
    pub fn push(&mut self, value: f64) -> Option<Scale> {
        let woke = !self.moving && self.values.back().is_some_and(|&last| last != value);
        if self.values.len() > MEMORY {
            self.values.pop_front();
        }
        self.values.push_back(value);
        if self.patience > 0 && !woke {
            self.patience -= 1;
            return None;
        }
        let scale = Scale::of(self.values.iter().copied());
        (self.patience, self.moving) = (self.values.len() / 4, scale.is_some());
        let caution = 1.0 + WARM_UP / self.values.len() as f64;
        scale.map(|scale| Scale { noise: (scale.noise * caution).min(f64::MAX), ..scale })
    }

    pub fn is_possible(&self) -> bool {
        self.values.len() <= MEMORY + 1
            && self.patience <= MEMORY
            && self.values.iter().all(|value| value.is_finite())
    }
}
