//! The exponential and the logarithm, lane by lane, to two units in the last place.

use std::f64::consts::{LOG2_E, SQRT_2};

use super::Lanes;

/// Adding and then subtracting this rounds a number below 2^51 to an integer.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
/// The leading 32 bits of ln 2, whose product with a float's exponent is exact.
pub(super) const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
pub(super) const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
pub(crate) const TWO_TO_64: f64 = 18_446_744_073_709_551_616.0;

/// A Chebyshev fit of e^r for |r| ≤ ln(2)/2, lowest power first.
const EXP_SERIES: [f64; 12] = [
    1.0,
    1.0,
    0.500_000_000_000_000_1,
    0.166_666_666_666_666_69,
    0.041_666_666_666_624_13,
    0.008_333_333_333_330_062,
    0.001_388_888_891_721_371_7,
    0.000_198_412_698_630_536_18,
    2.480_152_129_595_437_6e-5,
    2.755_726_845_999_706_4e-6,
    2.762_008_844_540_974_6e-7,
    2.510_038_549_551_032e-8,
];

/// A Chebyshev fit of (2 atanh(s)/s − 2)/s², in powers of s², for |s| ≤ 3 − 2√2.
pub(super) const LN_SERIES: [f64; 7] = [
    0.666_666_666_666_667,
    0.399_999_999_998_994_44,
    0.285_714_286_260_032_7,
    0.222_222_111_302_598_78,
    0.181_828_894_556_749_47,
    0.153_317_106_182_107_73,
    0.146_165_854_248_886_23,
];

#[inline(always)]
pub(crate) fn polynomial<V: Lanes, const N: usize>(x: V, coefficients: &[f64; N]) -> V {
    let mut value = x.constant(coefficients[N - 1]);
    for power in (0..N - 1).rev() {
        value = value.mul_add(x, x.constant(coefficients[power]));
    }
    value
}

/// `e^x` as a mantissa near 1 and a power of two, for |x| ≤ 1.5·10¹⁵. Nothing underflows.
#[inline(always)]
pub fn exp_parts<V: Lanes>(x: V) -> (V, V) {
    let exponent = x.mul_add(x.constant(LOG2_E), x.constant(ROUNDER)) - ROUNDER;
    let reduced = exponent.mul_add(x.constant(-LN_2_HIGH), x);
    let reduced = exponent.mul_add(x.constant(-LN_2_LOW), reduced);
    (polynomial(reduced, &EXP_SERIES), exponent)
}

/// `e^x` for every float, subnormal results and NaN included.
#[inline(always)]
pub fn exp<V: Lanes>(x: V) -> V {
    let (low, high) = (x.constant(-750.0), x.constant(710.0));
    let clamped = V::select(x.less(low), low, V::select(high.less(x), high, x));
    let (mantissa, exponent) = exp_parts(clamped);
    let half = exponent.mul_add(x.constant(0.5), x.constant(ROUNDER)) - ROUNDER;
    mantissa * half.pow2() * (exponent - half).pow2()
}

/// `ln(mantissa · 2^exponent)`, for a mantissa that is positive, finite and not subnormal.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn ln_parts<V: Lanes>(mantissa: V, exponent: V) -> V {
    let (fraction, power) = mantissa.split_exponent();
    let large = fraction.at_least(fraction.constant(SQRT_2));
    let excess = V::select(large, fraction * 0.5, fraction) - 1.0;
    let power = V::select(large, power + 1.0, power) + exponent;
    let s = excess / (excess + 2.0);
    let tail = s * s * polynomial(s * s, &LN_SERIES);
    let half_square = excess * excess * 0.5;
    let small = s.mul_add(half_square + tail, power * LN_2_LOW);
    power.mul_add(power.constant(LN_2_HIGH), excess - (half_square - small))
}

/// `ln x` for every float: −∞ at 0, and NaN below it.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn ln<V: Lanes>(x: V) -> V {
    let zero = x.constant(0.0);
    let subnormal = x.less(x.constant(f64::MIN_POSITIVE));
    let scaled = V::select(subnormal, x * TWO_TO_64, x);
    let value = ln_parts(scaled, V::select(subnormal, x.constant(-64.0), zero));
    let value = V::select(x.less(x.constant(f64::INFINITY)), value, x);
    let value = V::select(x.equal(zero), x.constant(f64::NEG_INFINITY), value);
    V::select(x.less(zero), x.constant(f64::NAN), value)
}
