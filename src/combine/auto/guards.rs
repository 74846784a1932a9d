//! What past outcomes say is plausible: guards against wild forecasts, wild outcomes and
//! impossible predictions.

use serde::{Deserialize, Serialize};

use super::LARGEST_ERROR;
use crate::combine::LARGEST_VALUE;
use crate::combine::blocks::{Cells, Width, bounded, greatest, least, total};
use crate::numeric::Lanes;

/// Guards start after this many outcomes.
const WARM_UP: u64 = 3;
/// A forecast this many ranges outside the outcomes' range is far off. A range of few outcomes
/// says little, so `EARLY_RANGES / outcomes` is added.
const RANGES: f64 = 10.0;
const EARLY_RANGES: f64 = 300.0;
/// An expert may know of an outage or a sale. So until a far-off forecast has proved wrong, one
/// counts if it is within this many times the largest outcome, and within this many ranges.
const CREDIBLE_SIZES: f64 = 30.0;
const CREDIBLE_RANGES: f64 = 1000.0;
/// An outcome is pulled in to this many typical errors from the forecasts.
const ERRORS: f64 = 6.0;
/// After this many outcomes that were never negative, a negative forecast is no evidence.
const SIGN_EVIDENCE: u64 = 10;
/// Nothing guards the first rounds. So each time that the outcomes double, up to this many, the
/// start counts as false if some forecast missed by `FALSE_START` times more than any has since.
const LAST_REVIEW: u64 = 48;
const FALSE_START: f64 = 50.0;

/// The number of forecasts that count in a round, and their extremes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub count: f64,
    pub low: f64,
    pub high: f64,
    /// The extremes of all forecasts, if some are far off.
    far: Option<[f64; 2]>,
}

impl Span {
    /// The largest error of these forecasts.
    #[inline(always)]
    pub fn miss(&self, y: f64) -> f64 {
        Lanes::max(self.high - y, y - self.low)
    }

    /// The range of these forecasts and their blend, with `reach` more on each side.
    #[inline(always)]
    pub fn around(&self, blend: f64, reach: f64) -> (f64, f64) {
        (Lanes::min(self.low, blend) - reach, Lanes::max(self.high, blend) + reach)
    }
}

/// The range of some outcomes, and the largest error of any forecast of them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Extent {
    low: f64,
    high: f64,
    miss: f64,
}

impl Default for Extent {
    fn default() -> Self {
        Self { low: LARGEST_VALUE, high: -LARGEST_VALUE, miss: 0.0 }
    }
}

impl Extent {
    #[inline(always)]
    fn include(&mut self, y: f64, miss: f64) {
        (self.low, self.high) = (Lanes::min(self.low, y), Lanes::max(self.high, y));
        self.miss = Lanes::max(self.miss, miss);
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Guards {
    pub outcomes: u64,
    /// Of all outcomes, and of those since the last review. A lone wild one has no part in them.
    all: Extent,
    recent: Extent,
    pub all_were_right: bool,
    far_was_wrong: bool,
    pub last_was_wild: bool,
    seen_negative: bool,
    seen_one: bool,
    seen_non_binary: bool,
}

impl Guards {
    /// Marks incredible forecasts as absent if that is `wanted`, unless all are.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn screen<V: Lanes, const S: bool>(
        &self,
        width: Width<V, S>,
        row: &mut [Cells],
        wanted: bool,
    ) -> Span {
        let all = within(width, row, f64::MIN, f64::MAX);
        if !self.is_far(&all) || !wanted || self.outcomes < WARM_UP || self.reach() <= 0.0 {
            return all;
        }
        let ([low, high], far) = (self.credible(), Some([all.low, all.high]));
        let near = within(width, row, low, high);
        if near.count == 0.0 {
            return Span { far, ..all };
        }
        for cells in row {
            let x = width.load(cells);
            cells.set(V::select(is_between(x, low, high), x, width.splat(f64::NAN)));
        }
        Span { far, ..near }
    }

    #[inline(always)]
    fn reach(&self) -> f64 {
        (RANGES + EARLY_RANGES / self.outcomes as f64) * (self.all.high - self.all.low)
    }

    #[inline(always)]
    fn is_far(&self, span: &Span) -> bool {
        span.low < self.all.low - self.reach() || span.high > self.all.high + self.reach()
    }

    fn credible(&self) -> [f64; 2] {
        let Extent { low, high, .. } = self.all;
        let credit = (CREDIBLE_SIZES * high.max(-low)).min(CREDIBLE_RANGES * (high - low));
        let reach = if self.far_was_wrong { self.reach() } else { self.reach().max(credit) };
        [low - reach, high + reach]
    }

    /// Believes an outcome that a far-off forecast foresaw, so that the next such forecast counts.
    /// Returns whether one was given credit and was wrong, which spoils the round for learning.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn judge(&mut self, y: f64, span: &Span) -> bool {
        let Some(extremes) = span.far else {
            return false;
        };
        let surprise = Lanes::max(y - self.all.high, self.all.low - y);
        if extremes.iter().any(|x| (x - y).abs() < 0.5 * surprise) {
            self.all.include(y, 0.0);
            self.recent.include(y, 0.0);
            return false;
        }
        let spoiled = !self.far_was_wrong && self.is_far(span);
        self.far_was_wrong = true;
        spoiled
    }

    /// Notes an outcome, and returns what to learn from in its place. An `error` of 0 is unknown.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn tame(&mut self, y: f64, span: &Span, blend: f64, error: f64) -> f64 {
        let reach = ERRORS * error;
        let (low, high) = span.around(blend, reach);
        let wild = (y < low || y > high) && self.outcomes >= WARM_UP && reach > 0.0;
        // Percentage loss divides by what is learned, so that must not be 0.
        let z = if wild && Lanes::min(low.abs(), high.abs()) > 1.0 / LARGEST_VALUE {
            y.max(low).min(high)
        } else {
            y
        };
        // Two wild outcomes in a row are a new level.
        let believed = if self.last_was_wild { y } else { z };
        let miss = span.miss(z);
        self.all.include(believed, miss);
        self.recent.include(believed, miss);
        self.outcomes += 1;
        self.last_was_wild = wild;
        self.seen_negative |= y < 0.0;
        self.seen_one |= y == 1.0;
        self.seen_non_binary |= y != 0.0 && y != 1.0;
        z
    }

    /// Whether `y` is the first change after a long constant start, which is a false start too.
    #[inline(always)]
    pub fn first_change(&self, y: f64) -> bool {
        self.all.low == self.all.high && y != self.all.low && self.outcomes > LAST_REVIEW
    }

    /// Whether the start has just proved false. Its outcomes then leave the range.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn review(&mut self) -> bool {
        let outcomes = self.outcomes;
        if outcomes > LAST_REVIEW
            || !outcomes.is_multiple_of(WARM_UP)
            || !(outcomes / WARM_UP).is_power_of_two()
        {
            return false;
        }
        let recent = std::mem::take(&mut self.recent);
        // Misses that are mere rounding, as in a run of zeros, say nothing of the usual size.
        let usual = recent.miss > 1e-14 * (recent.high.abs() + recent.low.abs());
        let false_start = usual && self.all.miss > FALSE_START * recent.miss;
        if false_start {
            self.all = recent;
        }
        false_start
    }

    /// The range that a prediction should keep to: counts stay at or above 0, and chances below 1.
    /// Experts that were all right last time, and still agree, are not corrected.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn possible(&self, span: Span, error: f64) -> [f64; 2] {
        let signless = !self.seen_negative && (span.low >= 0.0 || self.outcomes >= SIGN_EVIDENCE);
        let binary = self.seen_one && !self.seen_non_binary && span.high <= 1.0;
        let floor = if signless { 0.0 } else { -LARGEST_VALUE };
        if self.all_were_right && span.high - span.low <= 1e-6 * error {
            return [span.low.max(floor), span.high.max(floor)];
        }
        [floor, if binary { 1.0 } else { LARGEST_VALUE }]
    }

    pub fn is_possible(&self) -> bool {
        [self.all, self.recent]
            .iter()
            .all(|extent| bounded(&[extent.high, extent.low, extent.miss], LARGEST_ERROR))
            && self.outcomes < 1 << 62
    }
}

#[inline(always)]
fn is_between<V: Lanes>(x: V, low: f64, high: f64) -> V::Mask {
    x.at_least(x.constant(low)) & x.constant(high).at_least(x)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn within<V: Lanes, const S: bool>(width: Width<V, S>, row: &[Cells], from: f64, to: f64) -> Span {
    let (mut count, mut low, mut high) =
        (width.splat(0.0), width.splat(f64::MAX), width.splat(f64::MIN));
    for cells in row {
        let x = width.load(cells);
        let inside = is_between(x, from, to);
        count = V::select(inside, count + 1.0, count);
        low = V::select(inside, low.min(x), low);
        high = V::select(inside, high.max(x), high);
    }
    Span { count: total(count), low: least(low), high: greatest(high), far: None }
}
