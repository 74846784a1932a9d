//! The inner loops of the plain formula `Σ P·e^(δℓ)`. Several orders share each ℓ.

use std::f64::consts::{LN_2, SQRT_2};

use super::distribution::{Distribution, Scale};
use super::quick::{LARGEST_EXPONENT, NEAR_ONE, Sums};
use super::sweep::{only, pieces};
use crate::numeric::near_one::{exp_m1, ln_of_ratio};
use crate::numeric::pair::Pair;
use crate::numeric::{CompensatedSum, LANES, Lanes, exp_parts};

/// The vectors whose terms are added plainly before their sum joins a compensated one.
const RUN: usize = 16;

/// One order's [`Sums`] in the making.
#[derive(Clone, Copy)]
pub struct Tally<V> {
    terms: CompensatedSum<V>,
    exponents: V,
}

impl<V: Lanes> Tally<V> {
    #[inline(always)]
    pub fn new(isa: V::Isa) -> Self {
        Self { terms: CompensatedSum::zero(isa), exponents: V::splat(isa, 0.0) }
    }

    /// A tally for each order, which for one order needs no allocation.
    #[inline(always)]
    pub fn for_orders<'a>(
        orders: &[f64],
        one: &'a mut [Self; 1],
        many: &'a mut Vec<Self>,
    ) -> &'a mut [Self] {
        if orders.len() == 1 {
            return one;
        }
        many.resize(orders.len(), one[0]);
        many
    }

    #[inline(always)]
    pub fn sums(self, (lowest, highest): (V, V)) -> Sums<V> {
        let (terms, exponents) = (self.terms.value(), self.exponents);
        Sums { terms, exponents, lowest, highest }
    }

    /// Adds outcomes, given as P and ℓ.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add(&mut self, order: f64, outcomes: &[(V, V)]) {
        let zero = self.exponents.constant(0.0);
        let (step, floor, mut sum) = (order - 1.0, zero - LARGEST_EXPONENT, zero);
        if order == 1.0 {
            for &(p, log_ratio) in outcomes {
                sum = p.mul_add(log_ratio, sum);
            }
        } else if step.abs() <= NEAR_ONE {
            for &(p, log_ratio) in outcomes {
                let exponent = (log_ratio * step).max(floor);
                let term = p * exp_m1(exponent) * step.recip();
                sum = sum + term;
                self.exponents = term.abs().mul_add(exponent.max(zero) + 1.0, self.exponents);
            }
        } else if order.is_finite() {
            for &(p, log_ratio) in outcomes {
                // An exponent that is too large gives nonsense, which `Sums::value` rejects.
                let exponent = (log_ratio * step).max(floor);
                let (mantissa, power) = exp_parts(exponent);
                let term = p * power.pow2() * mantissa;
                sum = sum + term;
                self.exponents = term.mul_add(exponent.abs(), self.exponents);
            }
        }
        self.terms.add(sum);
    }
}

/// Adds all outcomes to each order's tally, and returns the extremes of ℓ.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn tally<V: Lanes>(
    p: &Distribution<V>,
    q: Option<&Distribution<V>>,
    orders: &[f64],
    tallies: &mut [Tally<V>],
) -> (V, V) {
    if let (Scale::Linear, &[order @ (0.5 | 2.0)]) = (p.scale, orders) {
        return without_logs(p, q, order, &mut tallies[0]);
    }
    let zero = p.sum.constant(0.0);
    let (mut lowest, mut highest) = (zero + f64::INFINITY, zero - f64::INFINITY);
    let mut outcomes = [(zero, zero); RUN];
    for run in pieces(0..p.len(), RUN * LANES) {
        let outcomes = &mut outcomes[..run.len().div_ceil(LANES)];
        for (vector, outcome) in outcomes.iter_mut().enumerate() {
            let (value, log_ratio) = match p.scale {
                Scale::Linear => from_weights(p, q, run.start + vector * LANES),
                Scale::Log => from_logs(p, q, run.start + vector * LANES),
            };
            let possible = p.supports(value);
            lowest = V::select(possible, lowest.min(log_ratio), lowest);
            highest = V::select(possible, highest.max(log_ratio), highest);
            *outcome = (p.probability(value), only(possible, log_ratio));
        }
        for (tally, &order) in tallies.iter_mut().zip(orders) {
            tally.add(order, outcomes);
        }
    }
    (lowest, highest)
}

/// The orders ½ and 2. Of the extremes of ℓ, only an infinite one matters to them.
#[cfg_attr(not(debug_assertions), inline(always))]
fn without_logs<V: Lanes>(
    p: &Distribution<V>,
    q: Option<&Distribution<V>>,
    order: f64,
    tally: &mut Tally<V>,
) -> (V, V) {
    let zero = p.sum.constant(0.0);
    for start in (0..p.len()).step_by(LANES) {
        let own = p.at(start) * p.reciprocal;
        let other = match q {
            Some(q) => q.at(start).abs() * q.reciprocal,
            None => zero + 1.0,
        };
        tally.terms.add(match order {
            0.5 => (own * other).sqrt(),
            _ => only(zero.less(own), own * (own / other)),
        });
    }
    let sum = tally.terms.value();
    (zero, only(sum.equal(zero + f64::INFINITY), sum))
}

/// P's weight and ℓ, from tame weights.
#[cfg_attr(not(debug_assertions), inline(always))]
fn from_weights<V: Lanes>(
    p: &Distribution<V>,
    q: Option<&Distribution<V>>,
    start: usize,
) -> (V, V) {
    let value = p.at(start);
    // The factor √2 centres the mantissa, and the logarithm takes it out again.
    let raised = match q {
        Some(q) => value * (p.reciprocal * q.sum * SQRT_2) / q.at(start).abs(),
        None => value * (p.reciprocal * SQRT_2),
    };
    let (mantissa, exponent) = raised.split_exponent();
    let log =
        exponent.mul_add(value.constant(LN_2), ln_of_ratio(mantissa - SQRT_2, mantissa + SQRT_2));
    (value, V::select(raised.less(value.constant(f64::INFINITY)), log, raised))
}

/// P's log weight and ℓ.
#[cfg_attr(not(debug_assertions), inline(always))]
fn from_logs<V: Lanes>(p: &Distribution<V>, q: Option<&Distribution<V>>, start: usize) -> (V, V) {
    let value = p.at(start);
    let own = Pair::sum(value, -p.shift);
    let Some(q) = q else {
        return (value, own.high - p.log_sum);
    };
    let other = Pair::sum(q.at(start), -q.shift);
    (value, (own.high - other.high) + (own.low - other.low) - (p.log_sum - q.log_sum))
}
