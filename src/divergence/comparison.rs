//! Passes over the outcomes of two distributions, and the choice of their pivot.

use std::ops::Range;

use super::distribution::Distribution;
use super::outcomes::{NO_LOGS, Pivot, Stored};
use super::overlap::Overlap;
use super::sweep::{BLOCK, pieces, reduce};
use crate::numeric::{LANES, X8, dispatch};
use crate::{Control, Result};

/// Closer than this, the rounding errors of the sums could drown the differences.
const NEARLY_PROPORTIONAL: f64 = 1e-12;
/// A relative error that is not worth another pass.
pub const NEGLIGIBLE: f64 = 1e-13;

#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    p: &'a Distribution<'a>,
    q: &'a Distribution<'a>,
    control: &'a Control<'a>,
    pivot: Pivot,
}

impl<'a> Comparison<'a> {
    /// A comparison with accurate log-ratios, and the overlap, whose variation is still rough.
    pub fn new(
        p: &'a Distribution,
        q: &'a Distribution,
        control: &'a Control,
    ) -> Result<(Self, Overlap)> {
        let rough = Self::rough(p, q, control);
        rough.calibrated(rough.overlap()?)
    }

    /// A comparison whose log-ratios all have the same error, of a few roundings.
    pub fn rough(p: &'a Distribution, q: &'a Distribution, control: &'a Control) -> Self {
        Self { p, q, control, pivot: Pivot::at_sums(p, q) }
    }

    /// Removes the error of a rough comparison, given its overlap.
    ///
    /// With a pivot among nearly proportional weights, those that are proportional get ℓ = 0
    /// exactly, so that a difference in a far tail is not lost.
    pub fn calibrated(mut self, mut overlap: Overlap) -> Result<(Self, Overlap)> {
        self.pivot.error = overlap.pivot_error();
        if overlap.variation() < NEARLY_PROPORTIONAL && self.pivot.error != 0.0 {
            self.pivot = Pivot::at_outcome(self.p, self.q, self.most_even_outcome()?);
            overlap = self.overlap()?;
            self.pivot.error = overlap.pivot_error();
        }
        overlap.lowest -= self.pivot.error;
        overlap.highest -= self.pivot.error;
        Ok((self, overlap))
    }

    /// The outcome whose ℓ is nearest to 0, and of those the likeliest.
    fn most_even_outcome(&self) -> Result<usize> {
        let better = |a: (f64, f64, usize), b| if b < a { b } else { a };
        let in_block = |block: &[Stored], start: usize| {
            let mut best = (f64::INFINITY, 0.0, 0);
            for (vector, stored) in block.iter().enumerate() {
                for lane in 0..LANES {
                    let size = stored.log_ratio.high[lane].abs();
                    best = better(best, (size, -stored.q[lane], start + vector * LANES + lane));
                }
            }
            best
        };
        Ok(self.reduce(NO_LOGS, in_block, better)?.2)
    }

    /// `Σ|P − Q|`, from a rough comparison. The pivot's error moves it by at most as much.
    pub fn variation(self) -> Result<f64> {
        let overlap = self.overlap()?;
        if overlap.pivot_error().abs() <= NEGLIGIBLE * overlap.variation() {
            return Ok(overlap.variation());
        }
        Ok(self.calibrated(overlap)?.0.overlap()?.variation())
    }

    fn overlap(&self) -> Result<Overlap> {
        self.reduce(NO_LOGS, |block, _| overlap_of(block), Overlap::merge)
    }

    /// Merges what `part` makes of each block of outcomes and its first index.
    pub fn reduce<T: Send>(
        &self,
        logs_above: f64,
        part: impl Fn(&[Stored], usize) -> T + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> Result<T> {
        let in_span = |span: Range<usize>| {
            let mut stored = Vec::new();
            let parts = pieces(span, BLOCK).map(|block| {
                self.fill(block.clone(), logs_above, &mut stored);
                part(&stored, block.start)
            });
            parts.reduce(&merge).expect("a distribution has outcomes")
        };
        reduce(self.p.len(), self.control, in_span, &merge)
    }

    /// Replaces `stored` by the outcomes in `block`.
    pub fn fill(&self, block: Range<usize>, logs_above: f64, stored: &mut Vec<Stored>) {
        dispatch!(isa => {
            let (p, q) = (self.p.spread(isa, block.clone()), self.q.spread(isa, block.clone()));
            self.pivot.spread::<X8<_>>(isa).fill(&p, &q, logs_above, stored);
        })
    }
}

pub fn overlap_of(block: &[Stored]) -> Overlap {
    dispatch!(isa => Overlap::<X8<_>>::of(isa, block).over_lanes())
}
