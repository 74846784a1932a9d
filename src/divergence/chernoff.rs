//! Chernoff information: the supremum of `(1 − α)·D_α` over the orders between 0 and 1.

use super::comparison::Comparison;
use super::distribution::Distribution;
use super::divergences;
use super::outcomes::{NO_LOGS, Outcomes, Stored};
use super::root::increasing_root;
use super::sweep::{only, total};
use super::tilt::Tilt;
use crate::numeric::near_one::{exp_m1, exp_remainder};
use crate::numeric::{Lanes, X8, dispatch, exp};
use crate::{Control, Result};

/// Below this variation, the terms of the plain mean of ℓ cancel.
const CLOSE: f64 = 0.25;

/// Chernoff information and where it is attained.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chernoff {
    /// The information, in nats.
    pub value: f64,
    /// The order `α`, which is ½ when every order attains the value.
    pub order: f64,
}

impl Chernoff {
    pub(super) fn between(p: &Distribution, q: &Distribution, control: &Control) -> Result<Self> {
        let order = best_order(p, q, control)?;
        let (p, q, used) = if order == 1.0 { (q, p, 0.0) } else { (p, q, order) };
        let mut divergence = [0.0];
        divergences(p, q, &[used], &mut divergence, control)?;
        let value = (1.0 - used) * divergence[0];
        Ok(Self { value, order })
    }
}

/// The order at which ℓ has mean 0 under the tilted distribution, or else an end.
fn best_order(p: &Distribution, q: &Distribution, control: &Control) -> Result<f64> {
    let (comparison, overlap) = Comparison::new(p, q, control)?;
    if overlap.is_empty() || (overlap.lowest == 0.0 && overlap.highest == 0.0) {
        return Ok(0.5);
    }
    let slope = |order: f64| match overlap.variation() < CLOSE {
        true => Ok(centred_slope(&comparison, order)? + (overlap.outside.1 - overlap.outside.0)),
        false => Ok(Tilt::new(order).sum(&comparison)?.mean_log_ratio()),
    };
    let (first, last) = (slope(0.0)?, slope(1.0)?);
    Ok(match (first >= 0.0, last <= 0.0) {
        (true, true) => 0.5,
        (true, false) => 0.0,
        (false, true) => 1.0,
        (false, false) => increasing_root((0.0, first), (1.0, last), slope)?,
    })
}

/// `Σ (ℓ·P^α Q^(1−α) − (P − Q))` over the shared support, whose terms are of second order in ℓ.
fn centred_slope(comparison: &Comparison, order: f64) -> Result<f64> {
    let in_block = |block: &[Stored], _| {
        dispatch!(isa => {
            let mut sum = X8::splat(isa, 0.0);
            for stored in block {
                sum += centred_term(&Outcomes::<X8<_>>::load(isa, stored), order);
            }
            total(sum)
        })
    };
    comparison.reduce(NO_LOGS, in_block, |a, b| a + b)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn centred_term<V: Lanes>(outcomes: &Outcomes<V>, order: f64) -> V {
    let (Outcomes { p, q, .. }, log_ratio) =
        (*outcomes, only(outcomes.shared(), outcomes.log_ratio.high));
    let is_near = log_ratio.abs().less(p.constant(0.5));
    let near = q * (log_ratio * exp_m1(log_ratio * order) - exp_remainder(log_ratio));
    if V::all(is_near) {
        return near;
    }
    let weight = p.max(q) * exp((log_ratio * order).min(log_ratio * (order - 1.0)));
    V::select(is_near, near, log_ratio * weight - (p - q))
}
