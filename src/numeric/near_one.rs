//! Exponentials and logarithms that keep their relative accuracy where `e^x` is near 1.

use super::elementary::{LN_SERIES, polynomial};
use super::{Lanes, exp, ln_parts};

/// Below this argument, this many terms of such a series are enough.
pub const TINY: f64 = 1e-3;
pub const TINY_TERMS: usize = 5;

/// `1/(k + 2)!`, the coefficients of `(e^x − 1 − x)/x²`.
pub const fn remainder_series<const N: usize>() -> [f64; N] {
    let mut series = [0.5; N];
    let mut power = 1;
    while power < N {
        series[power] = series[power - 1] / (power + 2) as f64;
        power += 1;
    }
    series
}

/// `e^x − 1 − x`, for |x| ≤ ½.
#[inline(always)]
pub fn exp_remainder<V: Lanes>(x: V) -> V {
    x * x * polynomial(x, &const { remainder_series::<14>() })
}

/// `e^x − 1` for every float.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn exp_m1<V: Lanes>(x: V) -> V {
    if V::all(x.abs().less(x.constant(TINY))) {
        return (x * x).mul_add(polynomial(x, &const { remainder_series::<TINY_TERMS>() }), x);
    }
    let small = x.abs().less(x.constant(0.5));
    let series = x + exp_remainder(x);
    if V::all(small) {
        return series;
    }
    V::select(small, series, exp(x) - 1.0)
}

/// `(e^(rate·x) − 1)/rate`, which is `x` at rate 0.
#[inline(always)]
pub fn growth<V: Lanes>(rate: V, x: V) -> V {
    let exponent = rate * x;
    let flat = exponent.abs().less(x.constant(1e-100));
    V::select(flat, x, exp_m1(exponent) / rate)
}

/// `ln(1 + x)` for finite x ≥ −½.
#[inline(always)]
pub fn ln_1p<V: Lanes>(x: V) -> V {
    let rounded = x + 1.0;
    ln_parts(rounded, x.constant(0.0)) + (x - (rounded - 1.0)) / rounded
}

/// `ln(a/b)` from `a − b` and `a + b`, for a ratio between 1/√2 and √2.
#[inline(always)]
pub fn ln_of_ratio<V: Lanes>(difference: V, sum: V) -> V {
    let s = difference / sum;
    s * (s * s).mul_add(polynomial(s * s, &LN_SERIES), s.constant(2.0))
}

/// `ln(1 + rate·x)/rate`, the inverse of [`growth`], for finite rate·x ≥ −½.
#[inline(always)]
pub fn inverse_growth<V: Lanes>(rate: f64, x: V) -> V {
    if rate == 0.0 {
        return x;
    }
    let excess = x * rate;
    V::select(excess.abs().less(x.constant(1e-100)), x, ln_1p(excess) / x.constant(rate))
}
