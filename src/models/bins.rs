//! The counts in histograms' bins, part of the way through the rows.

use super::ratios::log_ratios;
use super::{Family, Histograms, Learner, Order, block_rows};
use crate::{Control, Result, memory};

/// With more bins than this, the logs past the table are worked out one by one.
const TABULATED_BINS: usize = 1 << 12;

/// The logs of whole numbers. Laplace's estimator needs no others, so each is worked out once.
#[derive(Debug)]
pub struct Logs(Vec<f64>);

impl Logs {
    pub fn new(rows: usize, bins: usize) -> Self {
        let numbers = 0..=rows + bins.min(TABULATED_BINS);
        let mut logs: Vec<f64> = numbers.map(|number| number.max(1) as f64).collect();
        logs.chunks_mut(512).for_each(|logs| log_ratios(logs, &[1.0; 512][..logs.len()]));
        Self(logs)
    }

    #[inline(always)]
    fn of(&self, number: usize) -> f64 {
        self.0.get(number).copied().unwrap_or_else(|| untabulated(number))
    }
}

#[cold]
fn untabulated(number: usize) -> f64 {
    (number as f64).ln()
}

/// The bin of a place in the range, which is in units of 2⁻⁶⁴ of it.
#[inline(always)]
pub fn bin(place: u64, bins: usize) -> usize {
    ((u128::from(place) * bins as u128) >> 64) as usize
}

/// One histogram's stretch of the counts.
struct Stretch {
    first: usize,
    bins: usize,
    log_width: f64,
}

pub struct Counter<'a> {
    family: &'a Histograms,
    order: &'a Order,
    round: usize,
    stretches: Vec<Stretch>,
    /// The count in each bin of each histogram. Pages of zeros cost nothing until they are used.
    counts: Vec<u32>,
}

impl<'a> Counter<'a> {
    pub fn new(family: &'a Histograms, order: &'a Order) -> Result<Self> {
        let ((low, high), mut total) = (family.range(), 0);
        let log_range = (high - low).ln();
        let stretch = |&bins: &usize| {
            total += bins;
            Stretch { first: total - bins, bins, log_width: log_range - family.logs.of(bins) }
        };
        let stretches = family.bins.iter().map(stretch).collect();
        memory::require(4 * total, || format!("counting in {total} bins"))?;
        Ok(Self { family, order, round: 0, stretches, counts: vec![0; total] })
    }

    /// Scores the rounds from `first`. Each adds `STEP` to the counts: 1, or 0 while they are frozen.
    fn score<const STEP: u32>(&mut self, first: usize, scores: &mut [f64]) {
        let (logs, counts, mut seen) = (&self.family.logs, &mut self.counts[..], self.round);
        let rows = scores.chunks_exact_mut(self.stretches.len());
        // Reading these first lets their cache misses overlap.
        let place = |round| self.family.places[self.order.row(round)];
        let places: Vec<u64> = (first..first + rows.len()).map(place).collect();
        for (row, place) in rows.zip(places) {
            for (score, own) in row.iter_mut().zip(&self.stretches) {
                let count = &mut counts[own.first + bin(place, own.bins)];
                *score = logs.of(*count as usize + 1) - logs.of(seen + own.bins) - own.log_width;
                *count += STEP;
            }
            seen += STEP as usize;
        }
        self.round = seen;
    }
}

impl Learner for Counter<'_> {
    fn learn(&mut self, scores: &mut [f64]) -> Result<()> {
        self.score::<1>(self.round, scores);
        Ok(())
    }

    fn peek(&mut self, scores: &mut [f64], control: &Control) -> Result<()> {
        let rounds = block_rows(self.family.models());
        for (block, scores) in scores.chunks_mut(rounds * self.family.models()).enumerate() {
            self.score::<0>(self.round + block * rounds, scores);
            control.report(0)?;
        }
        Ok(())
    }
}
