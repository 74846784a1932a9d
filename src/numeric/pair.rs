//! Numbers of about 32 digits, each the unevaluated sum of two floats.

use std::ops::{Add, Mul, Neg, Sub};

use super::Lanes;
use super::elementary::{LN_2_HIGH, LN_2_LOW};

/// `high + low`, where `high` is the nearest float. An infinite pair has `low` 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pair<V = f64> {
    pub high: V,
    pub low: V,
}

impl<V: Lanes> Pair<V> {
    #[inline(always)]
    fn new(high: V, low: V) -> Self {
        let finite = low.abs().less(low.constant(f64::INFINITY));
        let low = V::select(finite, low, low.constant(0.0));
        Self { high, low }
    }

    /// A float as it is.
    #[inline(always)]
    pub fn exactly(high: V) -> Self {
        let low = high.constant(0.0);
        Self { high, low }
    }

    /// `value` in every lane.
    #[inline(always)]
    pub fn splat(isa: V::Isa, value: Pair) -> Self {
        let (high, low) = (V::splat(isa, value.high), V::splat(isa, value.low));
        Self { high, low }
    }

    /// The exact sum.
    #[inline(always)]
    pub fn sum(a: V, b: V) -> Self {
        let high = a + b;
        let taken = high - a;
        Self::new(high, (a - (high - taken)) + (b - taken))
    }

    /// The exact product.
    #[inline(always)]
    pub fn product(a: V, b: V) -> Self {
        let high = a * b;
        Self::new(high, a.fused_mul_add(b, -high))
    }

    /// `ln(e^log · 2^exponent)`, with no error from the size of the exponent.
    #[inline(always)]
    pub fn with_exponent(log: V, exponent: V) -> Self {
        Self::sum(exponent * LN_2_HIGH, log + exponent * LN_2_LOW)
    }

    /// The sum with a float.
    #[inline(always)]
    pub fn plus(self, term: V) -> Self {
        let sum = Self::sum(self.high, term);
        Self::sum(sum.high, sum.low + self.low)
    }

    /// The product with a power of two.
    #[inline(always)]
    pub fn scaled(self, factor: f64) -> Self {
        let (high, low) = (self.high * factor, self.low * factor);
        Self { high, low }
    }
}

impl<V: Lanes> Add for Pair<V> {
    type Output = Self;

    inlined! {
        fn add(self, other: Self) -> Self {
            let (high, low) = (Self::sum(self.high, other.high), Self::sum(self.low, other.low));
            Self::sum(high.high, high.low + low.high).plus(low.low)
        }
    }
}

impl<V: Lanes> Neg for Pair<V> {
    type Output = Self;

    inlined! {
        fn neg(self) -> Self { self.scaled(-1.0) }
    }
}

impl<V: Lanes> Sub for Pair<V> {
    type Output = Self;

    inlined! {
        fn sub(self, other: Self) -> Self { self + -other }
    }
}

impl<V: Lanes> Mul for Pair<V> {
    type Output = Self;

    inlined! {
        fn mul(self, other: Self) -> Self {
            let product = Self::product(self.high, other.high);
            let cross = self.high * other.low + self.low * other.high;
            let product = Self::new(product.high, product.low + cross);
            Self::sum(product.high, product.low)
        }
    }
}
