//! How far convex functions lie above their tangents, with no cancellation for small steps.

use crate::numeric::Lanes;
use crate::numeric::near_one::exp_remainder;
use crate::numeric::pair::Pair;
use crate::numeric::stirling::{STIRLING, STIRLING_FROM};

/// A positive parameter of P and of Q, with `gap = p − q` known to full relative accuracy.
#[derive(Clone, Copy)]
pub struct Ends {
    pub p: f64,
    pub q: f64,
    pub gap: f64,
}

impl Ends {
    pub fn new(p: f64, q: f64) -> Self {
        Self { p, q, gap: p - q }
    }

    /// The reciprocals of two scales, exactly, in a unit that keeps them near 1.
    pub fn rates(p_scale: f64, q_scale: f64) -> Self {
        let unit = Self::unit(p_scale, q_scale);
        Self::new(q_scale / unit, p_scale / unit)
    }

    /// A power of two near the geometric mean.
    pub fn unit(a: f64, b: f64) -> f64 {
        (a.sqrt() * b.sqrt()).max(f64::MIN_POSITIVE).split_exponent().1.pow2()
    }

    /// `α·p + (1 − α)·q`.
    pub fn at(self, order: f64) -> f64 {
        match order {
            ..=1.0 => order * self.p + (1.0 - order) * self.q,
            _ => (order - 1.0).mul_add(self.gap, self.p),
        }
    }

    /// `ln(p/q)`.
    pub fn log_ratio(self) -> f64 {
        match self.p / self.q {
            0.5..2.0 => (self.gap / self.q).ln_1p(),
            ratio if ratio.is_normal() => ratio.ln(),
            _ => self.p.ln() - self.q.ln(),
        }
    }

    /// `r − 1 − ln r`, for `r = p/q`.
    pub fn log_gap(self) -> f64 {
        match self.log_ratio() {
            log if log.abs() <= 0.5 => exp_remainder(log),
            log => self.gap / self.q - log,
        }
    }

    /// `q·(r − 1 − ln r)`, which does not overflow with r.
    pub fn weighted_log_gap(self) -> f64 {
        match self.log_ratio() {
            log if log.abs() <= 0.5 => self.q * exp_remainder(log),
            log => self.gap - self.q * log,
        }
    }

    fn reversed(self) -> Self {
        Self { p: self.q, q: self.p, gap: -self.gap }
    }

    fn shifted(self, shift: f64) -> Self {
        Self { p: self.p + shift, q: self.q + shift, ..self }
    }

    /// How far `ln Γ(x) − x ln x` at q lies above its tangent at p.
    pub fn stirling_gap(self) -> f64 {
        let steps = (STIRLING_FROM - self.p.min(self.q)).ceil().max(0.0);
        let large = self.shifted(steps);
        let lifted: f64 =
            (0..steps as usize).map(|step| self.shifted(step as f64).reversed().log_gap()).sum();
        let linear = match self.p / self.q {
            ..2.0 => large.weighted_log_gap() - self.weighted_log_gap(),
            _ => self.q * self.log_ratio() - large.q * large.log_ratio(),
        };
        lifted + linear + 0.5 * large.reversed().log_gap() + large.series_gap()
    }

    /// The same gap for Stirling's series, from the divided differences of its powers.
    fn series_gap(self) -> f64 {
        let (mut power, mut difference, mut sum) = (1.0, 0.0, 0.0);
        for degree in 1..2 * STIRLING.len() {
            power /= self.p;
            difference = difference / self.q + degree as f64 * power;
            sum += if degree % 2 == 1 { STIRLING[degree / 2] * difference } else { 0.0 };
        }
        sum * (self.gap / self.p) * (self.gap / self.q)
    }
}

/// `e^x − 1 − x`.
pub fn exp_gap(x: f64) -> f64 {
    if x.abs() <= 0.5 { exp_remainder(x) } else { x.exp_m1() - x }
}

/// `a·b − c·d`, to full relative accuracy.
pub fn determinant(a: f64, b: Pair, c: f64, d: Pair) -> f64 {
    (Pair::exactly(a) * b - Pair::exactly(c) * d).high
}
