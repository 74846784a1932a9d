//! Equal-width histograms with Laplace's estimator.

use super::bins::{Counter, Logs, bin};
use super::{Family, Learner, Order, check_numbers, check_size, ties};
use crate::error::ensure;
use crate::{Control, Result, memory};

/// The most bins in one family, summed over its histograms.
pub const MAX_BINS: usize = 100_000_000;

/// Histograms of the same values over the same range. Each predicts the density
/// `(n(bin) + 1) / (n + bins) / (the bin's width)`.
#[derive(Debug)]
pub struct Histograms {
    pub(super) bins: Vec<usize>,
    range: (f64, f64),
    /// Where each value lies in the range, in units of 2⁻⁶⁴ of it.
    pub(super) places: Vec<u64>,
    pub(super) logs: Logs,
}

impl Histograms {
    /// One histogram for each number of `bins`, over `range` or else the range of the values.
    /// Tied values are first spread evenly over their rounding interval.
    pub fn new(
        values: &[f64],
        bins: &[usize],
        range: Option<(f64, f64)>,
        control: &Control,
    ) -> Result<Self> {
        check_size(values.len(), bins.len())?;
        check_numbers(values, "y")?;
        ensure!(!bins.contains(&0), "a histogram needs at least one bin");
        let total = bins.iter().fold(0_usize, |total, &bins| total.saturating_add(bins));
        ensure!(TooLarge: total <= MAX_BINS, "the histograms have {total} bins in all, and the limit is {MAX_BINS}");
        range.map_or(Ok(()), |range| check_range(values, range))?;
        let rows = values.len();
        memory::require(4 * total + 48 * rows, || format!("{total} bins for {rows} values"))?;
        let spread = ties::spread(values, range, control)?;
        let range = range.unwrap_or_else(|| span(&spread));
        let logs = Logs::new(rows, total);
        Ok(Self { bins: bins.to_vec(), range, places: places(&spread, range), logs })
    }

    /// The lowest and highest edge.
    pub fn range(&self) -> (f64, f64) {
        self.range
    }

    /// Each histogram's counts after the first `rounds` of `order`.
    pub fn counts(&self, order: &Order, rounds: usize) -> impl Iterator<Item = Vec<u32>> {
        let rounds = 0..rounds.min(self.rows());
        let places: Vec<u64> = rounds.map(|round| self.places[order.row(round)]).collect();
        self.bins.iter().map(move |&bins| {
            let mut counts = vec![0; bins];
            places.iter().for_each(|&place| counts[bin(place, bins)] += 1);
            counts
        })
    }
}

fn check_range(values: &[f64], (low, high): (f64, f64)) -> Result<()> {
    ensure!(
        low < high && (high - low).is_finite(),
        "range must go from low to high, but it is ({low}, {high})"
    );
    for (row, value) in values.iter().enumerate() {
        ensure!(
            (low..=high).contains(value),
            "y is {value} at row {row}, outside the range ({low}, {high})"
        );
    }
    Ok(())
}

fn span(values: &[f64]) -> (f64, f64) {
    let first = values.first().copied().unwrap_or(0.5);
    let (low, high) =
        values.iter().fold((first, first), |(low, high), &value| (value.min(low), value.max(high)));
    let margin = if low < high { 0.0 } else { 0.5_f64.max(1e-9 * low.abs()) };
    (low - margin, high + margin)
}

fn places(values: &[f64], (low, high): (f64, f64)) -> Vec<u64> {
    // A value on an edge belongs to the upper bin, however a change of units has rounded it.
    let rounding = 2.0 * f64::EPSILON * low.abs().max(high.abs()) / (high - low);
    let nudge = rounding.clamp(1e-9, 1e-4);
    let place = |value: &f64| (((value - low) / (high - low) + nudge) * u64::MAX as f64) as u64;
    values.iter().map(place).collect()
}

impl Family for Histograms {
    fn models(&self) -> usize {
        self.bins.len()
    }

    fn rows(&self) -> usize {
        self.places.len()
    }

    fn learner<'a>(&'a self, order: &'a Order) -> Result<Box<dyn Learner + 'a>> {
        Ok(Box::new(Counter::new(self, order)?))
    }
}
