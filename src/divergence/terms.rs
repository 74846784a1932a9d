//! The terms `Q·g_α(ℓ)` of the careful formula, each to a few roundings.

use super::outcomes::{NO_LOGS, Outcomes, Stored};
use super::sweep::only;
use super::tilt::Tilt;
use crate::numeric::elementary::polynomial;
use crate::numeric::near_one::{TINY, TINY_TERMS, exp_m1, growth, remainder_series};
use crate::numeric::{Lanes, exp, ln};

/// Enough terms of the series of `g` for arguments up to 1.
const SERIES_LENGTH: usize = 19;
/// Only log input has larger log-ratios, which can revive a probability that underflowed.
const LARGEST_LINEAR_LOG_RATIO: f64 = 3000.0;
/// From this value of `δℓ`, the power `e^(δℓ)` is formed together with its weight.
const STEEP: f64 = 4.0;

/// The ℓ above which the terms of these orders read the logs of the probabilities.
pub fn logs_above(orders: &[Terms]) -> f64 {
    let steep = orders.iter().filter(|terms| 1.0 < terms.order && terms.order.is_finite());
    steep.map(|terms| 0.5 * STEEP / (terms.order - 1.0)).fold(NO_LOGS, f64::min)
}

/// `max(1, α)·g_β(t) = factor · (e^(decay·t) · growth(rate, t) − (e^t − 1))`, for t < 0.
#[derive(Clone, Copy)]
struct Side {
    rate: f64,
    decay: f64,
    factor: f64,
}

impl Side {
    /// `beta_less_1` comes from the order itself, because `beta` may have been rounded.
    fn new(beta: f64, beta_less_1: f64, stretch: f64) -> Self {
        let (rate, decay, divisor) = match beta {
            ..=0.5 => (beta, 0.0, beta_less_1),
            _ => (beta_less_1.abs(), beta.min(1.0), beta),
        };
        Self { rate, decay, factor: stretch / divisor }
    }
}

/// What the terms of one finite order need.
pub struct Terms {
    pub order: f64,
    pub stretch: f64,
    series: [f64; SERIES_LENGTH],
    /// For ℓ < 0, and for ℓ > 0 by way of `Q·g_α(ℓ) = P·g_(1−α)(−ℓ)`: the larger weight leads.
    sides: [Side; 2],
    tilt: Tilt,
}

impl Terms {
    pub fn new(order: f64) -> Self {
        let (stretch, ratio) = (order.max(1.0), order.min(order.abs().recip()));
        let (mut series, mut geometric) = (const { remainder_series::<SERIES_LENGTH>() }, 0.0);
        for coefficient in &mut series {
            geometric = 1.0 + ratio * geometric;
            *coefficient *= geometric;
        }
        let sides =
            [Side::new(order, order - 1.0, stretch), Side::new(1.0 - order, -order, stretch)];
        Self { order, stretch, series, sides, tilt: Tilt::new(order) }
    }

    /// `max(1, α) · Σ Q·g_α(ℓ)` over the shared support. Order ∞ has no terms.
    #[inline(always)]
    pub fn sum<V: Lanes>(&self, isa: V::Isa, block: &[Stored]) -> V {
        let mut sum = V::splat(isa, 0.0);
        for stored in if self.order.is_finite() { block } else { &[] } {
            sum = sum + self.term(&Outcomes::<V>::load(isa, stored));
        }
        sum
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn term<V: Lanes>(&self, outcomes: &Outcomes<V>) -> V {
        let log_ratio = only(outcomes.shared(), outcomes.log_ratio.high);
        let stretched = log_ratio * self.stretch;
        if V::all(stretched.abs().less(stretched.constant(TINY))) {
            let series = self.series.first_chunk::<TINY_TERMS>().expect("it is shorter");
            return stretched * log_ratio * polynomial(stretched, series) * outcomes.q;
        }
        let is_near = stretched.abs().less(stretched.constant(1.0));
        let near = stretched * log_ratio * polynomial(stretched, &self.series) * outcomes.q;
        if V::all(is_near) { near } else { V::select(is_near, near, self.far(outcomes, log_ratio)) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn far<V: Lanes>(&self, outcomes: &Outcomes<V>, log_ratio: V) -> V {
        let (t, below) = (-log_ratio.abs(), log_ratio.less(log_ratio.constant(0.0)));
        let [low, high] = self.sides;
        let rate = V::select(below, t.constant(low.rate), t.constant(high.rate));
        let decay = V::select(below, t * low.decay, t * high.decay);
        let factor = V::select(below, t.constant(low.factor), t.constant(high.factor));
        let fall = exp_m1(t);
        let shape = factor * (exp(decay) * growth(rate, t) - fall);
        let mut term = V::select(below, outcomes.q, outcomes.p) * shape;
        let huge = t.less(t.constant(-LARGEST_LINEAR_LOG_RATIO));
        let faint = huge & outcomes.p.max(outcomes.q).less(t.constant(f64::MIN_POSITIVE));
        if V::any(faint) {
            let log_weight = V::select(below, outcomes.log_q, outcomes.log_p.high);
            term = V::select(faint, exp(log_weight + ln(shape)), term);
        }
        let steep = t.constant(STEEP).less(log_ratio * (self.order - 1.0).max(0.0));
        if V::any(steep) {
            let rise = (self.tilt.weight(outcomes) - outcomes.p) / t.constant(self.order - 1.0);
            term = V::select(steep, outcomes.p.mul_add(fall, rise), term);
        }
        term
    }
}
