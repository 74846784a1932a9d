//! The log-ratios `ℓ = ln(P/Q)` of two distributions, with a small *relative* error.
//!
//! Rounded probabilities would lose a small ℓ. So ratios are formed exactly from the inputs,
//! against a pivot that is nearly the ratio of the two sums. The pivot's error is the same in
//! every ℓ, and `ΣP = ΣQ` reveals it.

use std::f64::consts::SQRT_2;

use super::distribution::{Distribution, Scale, split};
use crate::numeric::near_one::ln_of_ratio;
use crate::numeric::pair::Pair;
use crate::numeric::{LANES, Lanes};

/// Values of `logs_above`, for passes that read the logs of all probabilities and of none.
pub const ALL_LOGS: f64 = f64::NEG_INFINITY;
pub const NO_LOGS: f64 = f64::INFINITY;

/// A vector of outcomes. ℓ is −∞ where P is 0, and otherwise ∞ where Q is 0.
#[derive(Clone, Copy, Default)]
pub struct Outcomes<V> {
    pub p: V,
    pub q: V,
    pub log_ratio: Pair<V>,
    /// The logs are set where ℓ is finite and, unless the input is logs, above `logs_above`.
    pub log_p: Pair<V>,
    pub log_q: V,
}

/// [`Outcomes`] in memory.
pub type Stored = Outcomes<[f64; LANES]>;

impl<V: Lanes> Outcomes<V> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn load(isa: V::Isa, stored: &Stored) -> Self {
        let Outcomes { p, q, log_ratio, log_p, log_q } = stored;
        Self {
            p: V::load(isa, p),
            q: V::load(isa, q),
            log_ratio: Pair {
                high: V::load(isa, &log_ratio.high),
                low: V::load(isa, &log_ratio.low),
            },
            log_p: Pair { high: V::load(isa, &log_p.high), low: V::load(isa, &log_p.low) },
            log_q: V::load(isa, log_q),
        }
    }

    /// Where both distributions are positive.
    #[inline(always)]
    pub fn shared(&self) -> V::Mask {
        self.log_ratio.high.abs().less(self.p.constant(f64::INFINITY))
    }
}

/// The ratio of a weight of `p` to one of `q` that counts as equally probable.
#[derive(Clone, Copy)]
pub struct Pivot<V = f64> {
    /// The two weights' mantissas, or the two logs.
    ends: (V, V),
    /// What the ratio has besides: an exponent, or a small log.
    rest: V,
    /// The error in the log of the ratio, once it is known.
    pub error: V,
}

impl Pivot {
    pub fn at_outcome(p: &Distribution, q: &Distribution, index: usize) -> Self {
        let ends = (p.values[index], q.values[index]);
        match p.scale {
            Scale::Linear => Self::between(split(ends.0), split(ends.1)),
            Scale::Log => Self::between((ends.0, 0.0), (ends.1, 0.0)),
        }
    }

    #[inline(always)]
    pub fn spread<V: Lanes>(self, isa: V::Isa) -> Pivot<V> {
        Pivot {
            ends: (V::splat(isa, self.ends.0), V::splat(isa, self.ends.1)),
            rest: V::splat(isa, self.rest),
            error: V::splat(isa, self.error),
        }
    }
}

impl<V: Lanes> Pivot<V> {
    #[inline(always)]
    pub fn at_sums(p: &Distribution<V>, q: &Distribution<V>) -> Self {
        match p.scale {
            Scale::Linear => Self::between(p.split_sum(), q.split_sum()),
            Scale::Log => Self::between((p.shift, p.log_sum), (q.shift, q.log_sum)),
        }
    }

    #[inline(always)]
    fn between(p: (V, V), q: (V, V)) -> Self {
        Self { ends: (p.0, q.0), rest: p.1 - q.1, error: p.0.constant(0.0) }
    }

    /// Replaces `stored` by all the outcomes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn fill(
        self,
        p: &Distribution<V>,
        q: &Distribution<V>,
        logs_above: f64,
        stored: &mut Vec<Stored>,
    ) {
        stored.resize(p.len().div_ceil(LANES), Stored::default());
        let infinity = self.rest.constant(f64::INFINITY);
        for (vector, stored) in stored.iter_mut().enumerate() {
            let (own, other) = (p.at(vector * LANES), q.at(vector * LANES));
            let log_ratio = match p.scale {
                Scale::Log => self.of_logs(own, other),
                Scale::Linear => self.of_weights(own, other, p.tame && q.tame),
            };
            let high = V::select(q.supports(other), log_ratio.high, infinity);
            let high = V::select(p.supports(own), high, -infinity);
            high.store(&mut stored.log_ratio.high);
            log_ratio.low.store(&mut stored.log_ratio.low);
            p.probability(own).store(&mut stored.p);
            q.probability(other).store(&mut stored.q);
            if p.scale == Scale::Log || V::any(high.constant(logs_above).less(high)) {
                let log_p = p.log_probability(own);
                log_p.high.store(&mut stored.log_p.high);
                log_p.low.store(&mut stored.log_p.low);
                q.log_probability(other).high.store(&mut stored.log_q);
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn of_weights(self, p: V, q: V, tame: bool) -> Pair<V> {
        let zero = p.constant(0.0);
        let (p, q) = if tame { ((p, zero), (q, zero)) } else { (split(p), split(q)) };
        let (own, other) = self.ends;
        let above = p.0 * other;
        let power = (above * SQRT_2 / (q.0 * own)).split_exponent().1;
        let scaled = q.0 * power.pow2();
        let below = scaled * own;
        // Kahan's determinant: the difference of the two exact products.
        let gap = p.0.fused_mul_add(other, -below) - scaled.fused_mul_add(own, -below);
        let log = ln_of_ratio(gap, above + below) - self.error;
        Pair::with_exponent(log, power + (p.1 - q.1 - self.rest))
    }

    #[inline(always)]
    fn of_logs(self, p: V, q: V) -> Pair<V> {
        let difference = Pair::sum(p, -q) - Pair::sum(self.ends.0, -self.ends.1);
        difference.plus(-self.rest).plus(-self.error)
    }
}
