//! Logs of ratios of counts.

use crate::numeric::{LANES, Lanes, X8, dispatch, ln_parts};

/// Replaces each numerator by `ln(numerator / denominator)`. The ratios must be normal floats.
pub fn log_ratios(numerators: &mut [f64], denominators: &[f64]) {
    dispatch!(isa => kernel::<X8<_>>(isa, numerators, denominators));
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn kernel<V: Lanes>(isa: V::Isa, numerators: &mut [f64], denominators: &[f64]) {
    let (whole, rest) = numerators.as_chunks_mut::<LANES>();
    let (below, below_rest) = denominators.as_chunks::<LANES>();
    for (above, below) in whole.iter_mut().zip(below) {
        let ratio = V::load(isa, above) / V::load(isa, below);
        ln_parts(ratio, ratio.constant(0.0)).store(above);
    }
    for (above, below) in rest.iter_mut().zip(below_rest) {
        *above = ln_parts(*above / below, 0.0);
    }
}
