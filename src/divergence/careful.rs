//! The divergence as a sum of terms that are never negative, so that nothing cancels.
//!
//! With `δ = α − 1` and `g_β(t) = (e^(βt) − 1 − β(e^t − 1))/(β(β − 1)) ≥ 0`,
//!
//! ```text
//! (e^(δD) − 1)/δ = α Σ Q·g_α(ℓ) + Q(P = 0) + α·P(Q = 0)/(1 − α).
//! ```

use super::comparison::{Comparison, NEGLIGIBLE, overlap_of};
use super::distribution::Distribution;
use super::outcomes::Stored;
use super::overlap::Overlap;
use super::sweep::{ORDERS_PER_PASS, total};
use super::terms::{Terms, logs_above};
use super::tilt::Tilt;
use crate::numeric::near_one::inverse_growth;
use crate::numeric::{Lanes, X8, dispatch};
use crate::{Control, Result};

/// A correction may be this many times the size of what it leaves.
const MOST_CANCELLATION: f64 = 20.0;

/// Replaces each NaN in `values` by the divergence of that order.
pub fn complete(
    p: &Distribution,
    q: &Distribution,
    orders: &[f64],
    values: &mut [f64],
    control: &Control,
) -> Result<()> {
    if p.values == q.values {
        values.fill(0.0);
        return Ok(());
    }
    let pending = orders.iter().zip(values).filter(|(_, value)| value.is_nan());
    let (orders, mut values): (Vec<f64>, Vec<_>) = pending.unzip();
    for (orders, values) in orders.chunks(ORDERS_PER_PASS).zip(values.chunks_mut(ORDERS_PER_PASS)) {
        let orders: Vec<_> = orders.iter().copied().map(Terms::new).collect();
        let (comparison, overlap, sums) = accurate_sums(Comparison::rough(p, q, control), &orders)?;
        for ((terms, sum), value) in orders.iter().zip(sums).zip(values) {
            **value = from_sum(terms.order, sum, &overlap);
            if value.is_nan() {
                **value = Tilt::new(terms.order).divergence(&comparison)?;
            }
        }
        control.report(0)?;
    }
    Ok(())
}

/// One pass nearly always suffices, because the pivot's error can be taken out afterwards.
fn accurate_sums<'a>(
    rough: Comparison<'a>,
    orders: &[Terms],
) -> Result<(Comparison<'a>, Overlap, Vec<f64>)> {
    let (overlap, mut sums) = measure(&rough, orders)?;
    for (sum, terms) in sums.iter_mut().zip(orders) {
        *sum = corrected(terms, *sum, &overlap);
    }
    if sums.iter().all(|sum| !sum.is_nan()) {
        return Ok((rough, overlap, sums));
    }
    let comparison = rough.calibrated(overlap)?.0;
    let (overlap, mut sums) = measure(&comparison, orders)?;
    for (sum, _) in sums.iter_mut().zip(orders).filter(|(_, terms)| terms.order.is_infinite()) {
        *sum = overlap.highest;
    }
    Ok((comparison, overlap, sums))
}

/// The overlap, and each order's sum of terms.
fn measure(comparison: &Comparison, orders: &[Terms]) -> Result<(Overlap, Vec<f64>)> {
    let in_block = |block: &[Stored], _| {
        let sum = |terms: &Terms| dispatch!(isa => total(terms.sum::<X8<_>>(isa, block)));
        (overlap_of(block), orders.iter().map(sum).collect::<Vec<_>>())
    };
    comparison.reduce(logs_above(orders), in_block, |(overlap, mut sums), other| {
        sums.iter_mut().zip(other.1).for_each(|(sum, more)| *sum += more);
        (overlap.merge(other.0), sums)
    })
}

/// The sum of terms, or at order ∞ the largest ℓ, without the pivot's error. NaN if that cancels.
///
/// An error μ in every ℓ multiplies `Σ Q·g_α(ℓ)` by `e^(αμ)`, and adds `g_α(μ) ≈ μ²/2`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn corrected<V: Lanes>(terms: &Terms, sum: V, overlap: &Overlap<V>) -> V {
    let error = overlap.pivot_error();
    let (sum, bias, stretch) = match terms.order {
        0.0 => return sum.constant(0.0),
        f64::INFINITY => (overlap.highest, error, 0.0),
        _ => (sum, error * error * (0.5 * terms.stretch), terms.stretch),
    };
    let unharmed = (error.abs() * stretch).less(sum.constant(NEGLIGIBLE));
    let keeps_digits = ((sum - bias).abs() * MOST_CANCELLATION).at_least(bias.abs());
    V::select(unharmed & keeps_digits, sum - bias, sum.constant(f64::NAN))
}

/// The divergence, or NaN if `Σ P^α Q^(1−α)` is too far from 1 for this formula.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn from_sum<V: Lanes>(order: f64, sum: V, overlap: &Overlap<V>) -> V {
    let (step, (p_outside, q_outside)) = (order - 1.0, overlap.outside);
    let value = match order {
        f64::INFINITY => sum,
        1.0 => sum + q_outside,
        _ => {
            let grown = q_outside
                + if order < 1.0 { (sum - p_outside * step.recip()) * order } else { sum };
            let excess = grown * step;
            let in_range = excess.at_least(sum.constant(-0.5)) & excess.less(sum.constant(1e290));
            V::select(in_range, inverse_growth(step, grown), sum.constant(f64::NAN))
        }
    };
    let infinite =
        if order < 1.0 { overlap.is_empty() } else { overlap.is_empty() | overlap.escapes() };
    V::select(infinite, sum.constant(f64::INFINITY), value.abs())
}
