//! The plain formula `ln(Σ P·e^(δℓ))/δ`, with `δ = α − 1` and `ℓ = ln(P/Q)`, and its error bound.
//!
//! The logarithm has an absolute error of a few roundings, so the formula is good only when it is
//! not small. A value that may be off by more than `TOLERANCE` is left as NaN. Without a `q`,
//! `Q` is 1 and the result is minus the entropy.

use std::ops::Range;

use super::distribution::Distribution;
use super::sweep::{ORDERS_PER_PASS, greatest, reduce, total};
use super::tally::{Tally, tally};
use crate::numeric::near_one::inverse_growth;
use crate::numeric::{Lanes, X8, dispatch, ln_parts};
use crate::{Control, Result};

/// The relative error allowed by the first-order bound, a quarter of what is promised.
const TOLERANCE: f64 = 2.5e-13;
const ROUNDING: f64 = f64::EPSILON / 2.0;
/// Below this exponent and above this sum, probabilities that underflow cannot matter.
pub const LARGEST_EXPONENT: f64 = 400.0;
const LEAST_SUM: f64 = 1e-100;
/// Up to this |δ|, the terms are `P·(e^(δℓ) − 1)/δ`, which are as accurate as those of order 1.
pub const NEAR_ONE: f64 = 0.125;
/// The outcomes that a guess looks at.
const SAMPLE: usize = 8;

/// A cheap guess that long distributions are too close for an attempt.
pub fn is_hopeless(p: &Distribution, q: &Distribution) -> bool {
    let is_even = |index: usize| {
        let (p, q) = (p.probability(p.values[index]), q.probability(q.values[index]));
        (p - q).abs() < 0.05 * q
    };
    p.len() >= 64 * SAMPLE && (0..SAMPLE).all(|step| is_even(p.len() / SAMPLE * step))
}

/// Writes a value for each order, or NaN.
pub fn attempt(
    p: &Distribution,
    q: Option<&Distribution>,
    orders: &[f64],
    values: &mut [f64],
    control: &Control,
) -> Result<()> {
    if !(p.tame && q.is_none_or(|q| q.tame)) {
        values.fill(f64::NAN);
        return Ok(());
    }
    if let [order] = *orders {
        let part = |span| {
            let mut sums = [Sums::default()];
            write_sums(p, q, orders, span, &mut sums);
            sums[0]
        };
        values[0] = reduce(p.len(), control, part, Sums::merge)?.value(order);
        return Ok(());
    }
    for (orders, values) in orders.chunks(ORDERS_PER_PASS).zip(values.chunks_mut(ORDERS_PER_PASS)) {
        let part = |span| {
            let mut sums = vec![Sums::default(); orders.len()];
            write_sums(p, q, orders, span, &mut sums);
            sums
        };
        let merge = |a: Vec<Sums>, b| a.into_iter().zip(b).map(|(a, b)| a.merge(b)).collect();
        let sums = reduce(p.len(), control, part, merge)?;
        for ((value, sums), &order) in values.iter_mut().zip(sums).zip(orders) {
            *value = sums.value(order);
        }
        control.report(0)?;
    }
    Ok(())
}

fn write_sums(
    p: &Distribution,
    q: Option<&Distribution>,
    orders: &[f64],
    span: Range<usize>,
    sums: &mut [Sums],
) {
    dispatch!(isa => {
        let (mut one, mut many) = ([Tally::<X8<_>>::new(isa)], Vec::new());
        let tallies = Tally::for_orders(orders, &mut one, &mut many);
        let other = q.unwrap_or(p).spread(isa, span.clone());
        let extremes = tally(&p.spread(isa, span.clone()), q.and(Some(&other)), orders, tallies);
        let (lowest, highest) = (-greatest(-extremes.0), greatest(extremes.1));
        for (sums, tally) in sums.iter_mut().zip(tallies) {
            let Sums { terms, exponents, .. } = tally.sums(extremes);
            *sums = Sums { terms: total(terms), exponents: total(exponents), lowest, highest };
        }
    })
}

/// `ln(sum)/δ`, or `sum` itself at order 1, unless `roundings` in it may be too many: then NaN.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn trusted<V: Lanes>(order: f64, sum: V, roundings: V) -> V {
    let (value, factor, in_range) = match order {
        1.0 => (sum, 1.0, sum.equal(sum)),
        _ => (
            ln_parts(sum, sum.constant(0.0)),
            (order - 1.0).recip(),
            sum.constant(LEAST_SUM).less(sum) & sum.less(sum.constant(f64::INFINITY)),
        ),
    };
    let accurate = (roundings * (ROUNDING / TOLERANCE)).less(value.abs());
    V::select(accurate & in_range, value * factor, sum.constant(f64::NAN))
}

/// The terms' sum, that of their sizes weighted by their exponents, and the extremes of ℓ.
#[derive(Clone, Copy, Default)]
pub struct Sums<V = f64> {
    pub terms: V,
    pub exponents: V,
    pub lowest: V,
    pub highest: V,
}

impl<V: Lanes> Sums<V> {
    /// The divergence or NaN.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn value(self, order: f64) -> V {
        let Self { terms, highest, .. } = self;
        let value = match order {
            1.0 => trusted(1.0, terms, terms.abs() * 8.0 + 16.0),
            f64::INFINITY => trusted(1.0, highest, highest.abs() * 2.0 + 12.0),
            _ => {
                let step = order - 1.0;
                let reach = if step < 0.0 { self.lowest } else { highest } * step;
                let in_range = reach.less(terms.constant(LARGEST_EXPONENT));
                V::select(in_range, self.of_powers(order), terms * f64::NAN)
            }
        };
        let escapes = highest.equal(terms.constant(f64::INFINITY));
        if order < 1.0 { value } else { V::select(escapes, highest, value) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn of_powers(self, order: f64) -> V {
        let (Self { terms, exponents, .. }, step) = (self, order - 1.0);
        if step.abs() > NEAR_ONE {
            return trusted(order, terms, exponents / terms * 4.0 + (10.0 + 8.0 * step.abs()));
        }
        let grown = trusted(1.0, terms, exponents * 10.0 + 8.0);
        V::select(
            (grown * step).at_least(terms.constant(-0.5)),
            inverse_growth(step, grown),
            terms * f64::NAN,
        )
    }
}

impl Sums {
    fn merge(self, other: Self) -> Self {
        Self {
            terms: self.terms + other.terms,
            exponents: self.exponents + other.exponents,
            lowest: self.lowest.min(other.lowest),
            highest: self.highest.max(other.highest),
        }
    }
}
