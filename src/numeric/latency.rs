//! The exponential for loops in which each step waits for the one before.

use std::f64::consts::{LN_2, LOG2_E};

use super::Lanes;

/// Adding and then subtracting this rounds a number below 2^51 to an integer.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// The Taylor series of 2^r, lowest power first. For |r| ≤ ½ the rest is below 10⁻¹⁷.
const SERIES: [f64; 14] = {
    let (mut series, mut power) = ([1.0; 14], 1);
    while power < series.len() {
        series[power] = series[power - 1] * LN_2 / power as f64;
        power += 1;
    }
    series
};

/// `factor · e^x` for x up to 709, and 0 below −709, to about |x| + 3 units in the last place.
///
/// It does more operations than [`exp`](super::exp), but in a tree (Estrin's scheme), so the result
/// comes in less than half the time.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn scaled_exp<V: Lanes>(factor: V, x: V) -> V {
    let (x, log2_e) = (x.max(x.constant(-709.0)), x.constant(LOG2_E));
    let whole = x.mul_add(log2_e, x.constant(ROUNDER)) - ROUNDER;
    let r = x.mul_add(log2_e, -whole);
    let r2 = r * r;
    let r4 = r2 * r2;
    let low = pair(r, 6).mul_add(r2, pair(r, 4)).mul_add(r4, pair(r, 2).mul_add(r2, pair(r, 0)));
    let high = pair(r, 12).mul_add(r4, pair(r, 10).mul_add(r2, pair(r, 8)));
    high.mul_add(r4 * r4, low) * (factor * whole.pow2())
}

#[inline(always)]
fn pair<V: Lanes>(r: V, power: usize) -> V {
    r.mul_add(r.constant(SERIES[power + 1]), r.constant(SERIES[power]))
}

#[cfg(test)]
mod tests {
    use super::scaled_exp;

    #[test]
    fn it_is_as_accurate_as_its_argument() {
        for x in (-70_000..70_000).map(|step| f64::from(step) / 100.003) {
            let error = scaled_exp(3.0, x) / (3.0 * x.exp()) - 1.0;
            assert!(error.abs() <= (x.abs() + 3.0) * f64::EPSILON, "{x}");
        }
        assert_eq!(scaled_exp(1.0, -1e300), 0.0);
    }
}
