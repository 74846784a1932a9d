//! What past outcomes say is plausible: guards against wild forecasts, wild outcomes and
//! impossible predictions.

use serde::{Deserialize, Serialize};

use super::scale::Scale;
use crate::combine::blocks::{Cells, Width, greatest, least, total};
use crate::combine::{LARGEST_VALUE, Score};
use crate::numeric::Lanes;

/// Guards start after this many outcomes.
const WARM_UP: u64 = 3;
/// A forecast this many ranges outside the outcomes' range counts as absent.
const RANGES: f64 = 100.0;
/// An outcome is pulled in to this many typical errors from the forecasts.
const ERRORS: f64 = 6.0;
/// After this many outcomes that were never negative, a negative forecast is no evidence.
const SIGN_EVIDENCE: u64 = 10;

/// The number of forecasts that count in a round, and their extremes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub count: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Guards {
    outcomes: u64,
    /// The range of outcomes, in which a lone wild one has no part.
    low: f64,
    high: f64,
    last_was_wild: bool,
    seen_negative: bool,
    seen_one: bool,
    seen_non_binary: bool,
}

impl Guards {
    /// Marks far-off forecasts as absent if that is `wanted`, unless all are far off.
    #[inline(always)]
    pub fn screen<V: Lanes, const S: bool>(
        &self,
        width: Width<V, S>,
        row: &mut [Cells],
        wanted: bool,
    ) -> Span {
        let all = within(width, row, f64::MIN, f64::MAX);
        let reach = RANGES * (self.high - self.low);
        let (low, high) = (self.low - reach, self.high + reach);
        if (all.low >= low && all.high <= high)
            || !wanted
            || self.outcomes < WARM_UP
            || reach == 0.0
        {
            return all;
        }
        let near = within(width, row, low, high);
        if near.count == 0.0 {
            return all;
        }
        for cells in row {
            let x = width.load(cells);
            cells.set(V::select(
                is_between(x, low, high),
                x,
                width.splat(f64::NAN),
            ));
        }
        near
    }

    /// Notes an outcome, and returns what to learn from in its place.
    #[inline(always)]
    pub fn tame(&mut self, score: Score, y: f64, span: &Span, blend: f64, scale: &Scale) -> f64 {
        let reach = ERRORS * scale.error();
        let (low, high) = (span.low.min(blend) - reach, span.high.max(blend) + reach);
        let guarded = self.outcomes >= WARM_UP && reach > 0.0 && !score.of_probabilities();
        let wild = (y < low || y > high) && guarded;
        let z = if wild { y.max(low).min(high) } else { y };
        // Two wild outcomes in a row are a new level.
        let believed = if self.last_was_wild { y } else { z };
        if self.outcomes == 0 {
            (self.low, self.high) = (y, y);
        }
        (self.low, self.high) = (
            Lanes::min(self.low, believed),
            Lanes::max(self.high, believed),
        );
        self.outcomes += 1;
        self.last_was_wild = wild;
        self.seen_negative |= y < 0.0;
        self.seen_one |= y == 1.0;
        self.seen_non_binary |= y != 0.0 && y != 1.0;
        // Percentage loss divides by the outcome.
        if z.abs() < 1.0 / LARGEST_VALUE { y } else { z }
    }

    /// The range that a prediction should keep to: counts stay at or above 0, and chances below 1.
    #[inline(always)]
    pub fn possible(&self, span: Span) -> [f64; 2] {
        let signless = !self.seen_negative && (span.low >= 0.0 || self.outcomes >= SIGN_EVIDENCE);
        let binary = self.seen_one && !self.seen_non_binary && span.high <= 1.0;
        [
            if signless { 0.0 } else { -LARGEST_VALUE },
            if binary { 1.0 } else { LARGEST_VALUE },
        ]
    }

    pub fn is_possible(&self) -> bool {
        self.low <= self.high && (self.high - self.low).is_finite() && self.outcomes < 1 << 62
    }
}

#[inline(always)]
fn is_between<V: Lanes>(x: V, low: f64, high: f64) -> V::Mask {
    x.at_least(x.constant(low)) & x.constant(high).at_least(x)
}

#[inline(always)]
fn within<V: Lanes, const S: bool>(width: Width<V, S>, row: &[Cells], from: f64, to: f64) -> Span {
    let (mut count, mut low, mut high) = (
        width.splat(0.0),
        width.splat(f64::MAX),
        width.splat(f64::MIN),
    );
    for cells in row {
        let x = width.load(cells);
        let inside = is_between(x, from, to);
        count = V::select(inside, count + 1.0, count);
        low = V::select(inside, low.min(x), low);
        high = V::select(inside, high.max(x), high);
    }
    Span {
        count: total(count),
        low: least(low),
        high: greatest(high),
    }
}
