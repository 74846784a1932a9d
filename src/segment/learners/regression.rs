//! Four regressions that share their sums: a level or a trend, in noise with or without memory.

use serde::{Deserialize, Serialize};

use crate::numeric::Lanes;
use crate::segment::scale::SPAN;
use crate::segment::slots::{Group, are_within, clamped, floored, reciprocal};

/// Level, trend, level with memory, trend with memory.
pub const KINDS: usize = 4;
/// Values further from a segment's first one, in units, count as this far.
pub const FARTHEST: f64 = 1e5 * SPAN;
/// No prediction goes further, even along a trend across the longest gap.
pub const ROOM: f64 = 1e17 * FARTHEST;

/// The prior precision of a slope, in units of the noise.
const SLOPE_PRECISION: f64 = 2.0;
/// The prior mean and precision of the coefficient of the previous value.
const MEMORY_MEAN: f64 = 0.9;
const MEMORY_PRECISION: f64 = 4.0;
/// A level with full memory is a random walk with drift. A trend with full memory would be a
/// parabola, and swallow the bends between lines.
const MOST_MEMORY: [f64; 2] = [1.0, 0.7];

/// Weighted means, and centred sums of products, of the row `t`, the value `y` and its lag `x`.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Moments {
    weight: Group,
    t: Group,
    x: Group,
    y: Group,
    tt: Group,
    tx: Group,
    ty: Group,
    xx: Group,
    xy: Group,
}

/// A new point, less the means.
#[derive(Clone, Copy)]
pub struct Deviation<V> {
    t: V,
    x: V,
    y: V,
}

/// How far off a prediction was, and its variance in units of the noise.
#[derive(Clone, Copy)]
pub struct Miss<V> {
    pub error: V,
    pub spread: V,
}

impl Moments {
    /// Each kind's miss at the point `(t, y)`, given its noise variance. The value `lag` came
    /// `skipped + 1` rows earlier.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn predict<V: Lanes>(
        &self,
        [t, lag, y]: [V; 3],
        skipped: f64,
        noise: &[V; KINDS],
    ) -> (Deviation<V>, [Miss<V>; KINDS]) {
        let isa = t.isa();
        let [tt, tx, ty, xx, xy]: [V; 5] = [
            self.tt.get(isa),
            self.tx.get(isa),
            self.ty.get(isa),
            self.xx.get(isa),
            self.xy.get(isa),
        ];
        let doubt = reciprocal(tt + SLOPE_PRECISION);
        let (slope, lag_slope) = (ty * doubt, tx * doubt);
        let x = slope.mul_add(t.constant(skipped), lag) - self.x.get::<V>(isa);
        let new = Deviation { t: t - self.t.get::<V>(isa), x, y: y - self.y.get::<V>(isa) };
        let lag_spread = doubt * (skipped * skipped) + skipped;

        let level = Miss { error: new.y, spread: reciprocal(self.weight.get::<V>(isa)) + 1.0 };
        let trend = Miss {
            error: new.y - slope * new.t,
            spread: (new.t * new.t).mul_add(doubt, level.spread),
        };
        let detrended =
            [x - lag_slope * new.t, floored(xx - lag_slope * tx, 0.0), xy - lag_slope * ty];
        let level_with_memory =
            level.with_memory([x, xx, xy], lag_spread, noise[2], MOST_MEMORY[0]);
        let trend_with_memory = trend.with_memory(detrended, lag_spread, noise[3], MOST_MEMORY[1]);
        (new, [level, trend, level_with_memory, trend_with_memory])
    }

    /// Welford's update with a weight. Fresh lanes get the one point `(row, 0, 0)` instead.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn learn<V: Lanes>(&mut self, new: Deviation<V>, weight: V, fresh: V::Mask, row: f64) {
        let before: V = self.weight.get(weight.isa());
        let gain = weight / (before + weight);
        let (t, x) = (new.t * gain * before, new.x * gain * before);
        self.weight.restart_or(fresh, 1.0, before + weight);
        add(&mut self.t, fresh, row, gain, new.t);
        add(&mut self.x, fresh, 0.0, gain, new.x);
        add(&mut self.y, fresh, 0.0, gain, new.y);
        add(&mut self.tt, fresh, 0.0, t, new.t);
        add(&mut self.tx, fresh, 0.0, t, new.x);
        add(&mut self.ty, fresh, 0.0, t, new.y);
        add(&mut self.xx, fresh, 0.0, x, new.x);
        add(&mut self.xy, fresh, 0.0, x, new.y);
    }

    /// Whether these could be the sums over some values in so many rows.
    pub fn is_possible(&self, rounds: f64) -> bool {
        // Cauchy and Schwarz's inequality, given that the other sum of squares is within `ROOM²`.
        let fits = |product: &Group, squares: &Group| {
            let mut pairs = product.0.iter().zip(squares.0);
            pairs.all(|(product, squares)| product.abs() <= (squares + 1e-200).sqrt() * ROOM)
        };
        are_within([&self.weight], 1.0, 2.0 * rounds)
            && are_within([&self.t], 0.0, rounds)
            && are_within([&self.x, &self.y], -ROOM, ROOM)
            && are_within([&self.tt], 0.0, rounds.powi(3))
            && are_within([&self.xx], 0.0, ROOM * ROOM)
            && fits(&self.tx, &self.tt)
            && fits(&self.ty, &self.tt)
            && fits(&self.xy, &self.xx)
    }
}

impl<V: Lanes> Miss<V> {
    /// The miss once the lag `x` is a regressor too.
    #[inline(always)]
    fn with_memory(self, [x, xx, xy]: [V; 3], lag_spread: V, noise: V, most: f64) -> Self {
        let precision = noise * MEMORY_PRECISION;
        let doubt = reciprocal(xx + precision);
        let memory = clamped(precision.mul_add(x.constant(MEMORY_MEAN), xy) * doubt, 0.0, most);
        let spread = (memory * memory).mul_add(lag_spread, (x * x).mul_add(doubt, self.spread));
        Self { error: self.error - memory * x, spread }
    }
}

#[inline(always)]
fn add<V: Lanes>(sum: &mut Group, fresh: V::Mask, initial: f64, a: V, b: V) {
    sum.restart_or(fresh, initial, a.mul_add(b, sum.get(a.isa())));
}
