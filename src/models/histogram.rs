//! Equal-width histograms with Laplace's estimator.

use super::ratios::log_ratios;
use super::{Family, Learner, Order, check_numbers, check_size, ties};
use crate::Result;
use crate::error::ensure;

/// The most bins in one family, summed over its histograms.
pub const MAX_BINS: usize = 100_000_000;

/// Histograms of the same values over the same range. Each predicts the density
/// `(n(bin) + 1) / (n + bins) / (the bin's width)`.
#[derive(Debug)]
pub struct Histograms {
    bins: Vec<usize>,
    range: (f64, f64),
    /// Where each value lies in the range, in units of 2⁻⁶⁴ of it.
    places: Vec<u64>,
}

impl Histograms {
    /// One histogram for each number of `bins`, over `range` or else the range of the values.
    /// Tied values are first spread evenly over their rounding interval.
    pub fn new(values: &[f64], bins: &[usize], range: Option<(f64, f64)>) -> Result<Self> {
        check_size(values.len(), bins.len())?;
        check_numbers(values, "y")?;
        ensure!(!bins.contains(&0), "a histogram needs at least one bin");
        let total = bins.iter().fold(0_usize, |total, &bins| total.saturating_add(bins));
        ensure!(TooLarge: total <= MAX_BINS, "the histograms have {total} bins in all, and the limit is {MAX_BINS}");
        range.map_or(Ok(()), |range| check_range(values, range))?;
        let spread = ties::spread(values, range);
        let range = range.unwrap_or_else(|| span(&spread));
        Ok(Self { bins: bins.to_vec(), range, places: places(&spread, range) })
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

#[inline(always)]
fn bin(place: u64, bins: usize) -> usize {
    ((u128::from(place) * bins as u128) >> 64) as usize
}

impl Family for Histograms {
    fn models(&self) -> usize {
        self.bins.len()
    }

    fn rows(&self) -> usize {
        self.places.len()
    }

    fn learner<'a>(&'a self, order: &'a Order) -> Result<Box<dyn Learner + 'a>> {
        let sizes: Vec<f64> = self.bins.iter().map(|&bins| bins as f64).collect();
        let masses = self.bins.iter().map(|&bins| vec![bins as f64; bins]).collect();
        Ok(Box::new(Counter {
            family: self,
            order,
            round: 0,
            sizes,
            masses,
            places: Vec::new(),
            denominators: Vec::new(),
        }))
    }
}

struct Counter<'a> {
    family: &'a Histograms,
    order: &'a Order,
    round: usize,
    sizes: Vec<f64>,
    /// `(count + 1) · bins` for each bin of each histogram.
    masses: Vec<Vec<f64>>,
    places: Vec<u64>,
    denominators: Vec<f64>,
}

impl Counter<'_> {
    /// `step` is what each round adds to the counts: 1, or 0 while they are frozen.
    fn score(&mut self, scores: &mut [f64], step: usize) {
        let models = self.sizes.len();
        // A few rounds at a time, so that the columns are written inside the first cache.
        let rounds = (2048 / models).max(16);
        for (block, scores) in scores.chunks_mut(rounds * models).enumerate() {
            let first = self.round + block * rounds;
            self.places.clear();
            self.places.extend(
                (first..first + scores.len() / models)
                    .map(|round| self.family.places[self.order.row(round)]),
            );
            self.write_numerators(scores, step);
            self.write_denominators(self.round + block * rounds * step, step);
            log_ratios(
                scores,
                &self.denominators,
                -(self.family.range.1 - self.family.range.0).ln(),
            );
        }
        self.round += scores.len() / models * step;
    }

    fn write_numerators(&mut self, scores: &mut [f64], step: usize) {
        for (column, masses) in self.masses.iter_mut().enumerate() {
            let (bins, gain) = (masses.len(), (masses.len() * step) as f64);
            for (row, &place) in scores.chunks_exact_mut(self.sizes.len()).zip(&self.places) {
                let mass = &mut masses[bin(place, bins)];
                row[column] = *mass;
                *mass += gain;
            }
        }
    }

    fn write_denominators(&mut self, seen: usize, step: usize) {
        self.denominators.clear();
        for round in 0..self.places.len() {
            let seen = (seen + round * step) as f64;
            self.denominators.extend(self.sizes.iter().map(|bins| seen + bins));
        }
    }
}

impl Learner for Counter<'_> {
    fn learn(&mut self, scores: &mut [f64]) -> Result<()> {
        self.score(scores, 1);
        Ok(())
    }

    fn peek(&mut self, scores: &mut [f64]) -> Result<()> {
        self.score(scores, 0);
        Ok(())
    }
}
