//! Location-scale families: the divergence of the scales, plus a part for the shift.

use super::gaps::{Ends, exp_gap};
use super::lines::{Gamma, Line, NEARLY_INFINITE};
use crate::numeric::near_one::growth;

pub fn normal(p: &[f64], q: &[f64], order: f64) -> f64 {
    let rates = Ends::rates(p[1], q[1]);
    let precisions =
        Ends { p: rates.p * rates.p, q: rates.q * rates.q, gap: rates.gap * (rates.p + rates.q) };
    scaled_normal((p[0] - q[0]) / Ends::unit(p[1], q[1]), precisions, order)
}

/// `precisions` holds Q's variance for P and P's for Q, in the unit of `shift` squared.
pub fn scaled_normal(shift: f64, precisions: Ends, order: f64) -> f64 {
    let of_scales = Gamma::of_shape(0.5, precisions).divergence(order);
    if shift == 0.0 || of_scales == f64::INFINITY {
        return of_scales;
    }
    let variance = match order {
        ..=1.0 => precisions.at(order) / order,
        f64::INFINITY => precisions.gap.abs(),
        _ => precisions.p / order + (order - 1.0) / order * precisions.gap,
    };
    of_scales + 0.5 * shift * (shift / variance.max(0.0))
}

/// The shift multiplies the integral by `e^(−least)·(1 + least·mean)`. Here `least` is the lesser
/// of the two exponents `α·d/b_p` and `(1 − α)·d/b_q`, and `mean` averages `e^(−x)` over their gap.
pub fn laplace(p: &[f64], q: &[f64], order: f64) -> f64 {
    let of_scales = Gamma::of_shape(1.0, Ends::rates(p[1], q[1])).divergence(order);
    let distance = (p[0] - q[0]).abs();
    if distance == 0.0 || of_scales == f64::INFINITY {
        return of_scales;
    }
    let order = order.min(NEARLY_INFINITE);
    let (own, other) = (order * (distance / p[1]), (1.0 - order) * (distance / q[1]));
    let (least, gap) = (own.min(other), (own - other).abs());
    let lead = if own < other { own / (1.0 - order) } else { distance / q[1] };
    let mean = growth(-gap, 1.0);
    let shortfall = if gap < 1.0 { per_unit(exp_gap(-gap), gap) } else { 1.0 - mean };
    let excess = least * mean;
    let curvature = per_unit(Ends { p: 1.0 + excess, q: 1.0, gap: excess }.log_gap(), excess);
    of_scales + lead * (shortfall + mean * curvature)
}

/// A quantity of second order, divided by its argument.
fn per_unit(gap: f64, argument: f64) -> f64 {
    if argument == 0.0 { 0.0 } else { gap / argument }
}
