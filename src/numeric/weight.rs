//! Non-negative numbers in two ranges behind one interface.
//!
//! [`Linear`] is a plain float, and fast. [`Wide`] carries its own exponent, so it never
//! underflows. A recursion written against [`Weight`] runs in either.

use std::ops::{Add, Div, Mul};

use super::{Constants, LANES, Lanes, Planes, exp_parts, ln_parts};

/// The exponent that stands for zero. It is finite, so that differences of exponents are too.
const ZERO_EXPONENT: f64 = -1e300;
/// Exponents below this come from zero: no run can lose so many bits.
const LEAST_EXPONENT: f64 = -1e200;
/// The largest logarithm whose exponent can be rounded to an integer.
const LARGEST_LOG: f64 = 1.5e15;

/// A vector of non-negative numbers.
pub trait Weight: Copy + Add<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    type Lanes: Lanes;
    /// Whether the numbers carry their own exponent.
    const WIDE: bool;

    /// `mantissa · 2^exponent`. The linear range has no exponent, and ignores it.
    fn from_parts(mantissa: Self::Lanes, exponent: Self::Lanes) -> Self;
    fn parts(self) -> (Self::Lanes, Self::Lanes);
    fn mantissa(self) -> Self::Lanes;
    fn from_linear(value: Self::Lanes) -> Self;
    fn to_linear(self) -> Self::Lanes;
    fn exp(log: Self::Lanes) -> Self;
    fn mul_add(self, factor: Self, term: Self) -> Self;
    /// The sum of all lanes, in every lane.
    fn sum_lanes(self) -> Self;
    /// In each lane the sum of all other lanes.
    fn sum_other_lanes(self) -> Self;
    /// The same number with its mantissa back in range.
    fn tidy(self) -> Self;
    fn is_zero(self) -> <Self::Lanes as Lanes>::Mask;

    #[inline(always)]
    fn zero(isa: Isa<Self>) -> Self {
        let mantissa = if Self::WIDE { 1.0 } else { 0.0 };
        Self::from_parts(Lanes::splat(isa, mantissa), Lanes::splat(isa, ZERO_EXPONENT))
    }

    #[inline(always)]
    fn isa(self) -> Isa<Self> {
        self.mantissa().isa()
    }

    #[inline(always)]
    fn select(mask: <Self::Lanes as Lanes>::Mask, yes: Self, no: Self) -> Self {
        compiled!(Self::Lanes, yes.isa(), {
            let (yes, no) = (yes.parts(), no.parts());
            Self::from_parts(Lanes::select(mask, yes.0, no.0), Lanes::select(mask, yes.1, no.1))
        })
    }

    /// `self / divisor`, with 0 where the divisor is 0.
    #[inline(always)]
    fn over(self, divisor: Self) -> Self {
        compiled!(
            Self::Lanes,
            self.isa(),
            Self::select(divisor.is_zero(), Self::zero(self.isa()), self / divisor)
        )
    }

    /// See [`Lanes::shift_up`].
    #[inline(always)]
    fn shift_up(self, below: Self) -> Self {
        compiled!(Self::Lanes, self.isa(), {
            let (own, below) = (self.parts(), below.parts());
            Self::from_parts(own.0.shift_up(below.0), own.1.shift_up(below.1))
        })
    }

    /// See [`Lanes::shift_down`].
    #[inline(always)]
    fn shift_down(self, above: Self) -> Self {
        compiled!(Self::Lanes, self.isa(), {
            let (own, above) = (self.parts(), above.parts());
            Self::from_parts(own.0.shift_down(above.0), own.1.shift_down(above.1))
        })
    }

    /// The number in one lane, in every lane.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn spread(self, lane: usize) -> Self {
        compiled!(Self::Lanes, self.isa(), {
            let (mantissa, exponent) = self.parts();
            Self::from_parts(
                mantissa.constant(mantissa.lane(lane)),
                exponent.constant(exponent.lane(lane)),
            )
        })
    }

    /// The same numbers with their own exponents.
    #[inline(always)]
    fn widened(self) -> Wide<Self::Lanes> {
        let (mantissa, exponent) = self.parts();
        if Self::WIDE { Wide { mantissa, exponent } } else { Wide::from_linear(mantissa) }
    }

    /// The number in the first lane.
    #[inline(always)]
    fn first(self) -> Extended {
        let (mantissa, exponent) = self.parts();
        Extended::from_parts(mantissa.lane(0), exponent.lane(0))
    }

    /// The numbers at `offset` plus each of `indices`.
    #[inline(always)]
    fn gather(isa: Isa<Self>, planes: &Planes, offset: usize, indices: &[u32; LANES]) -> Self {
        let from = |plane: &[f64]| indices.map(|index| plane[offset + index as usize]);
        let mantissa = Lanes::load(isa, &from(&planes.mantissas));
        let exponent =
            if Self::WIDE { Lanes::load(isa, &from(&planes.exponents)) } else { mantissa };
        Self::from_parts(mantissa, exponent)
    }

    /// The vector that starts at `offset`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load(isa: Isa<Self>, planes: &Planes, offset: usize) -> Self {
        compiled!(Self::Lanes, isa, {
            let mantissa = Lanes::load(isa, &planes.mantissas[offset..offset + Self::Lanes::COUNT]);
            if !Self::WIDE {
                return Self::from_parts(mantissa, mantissa);
            }
            let exponent = Lanes::load(isa, &planes.exponents[offset..offset + Self::Lanes::COUNT]);
            Self::from_parts(mantissa, exponent)
        })
    }

    /// The number at `index`, in every lane.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn broadcast(isa: Isa<Self>, planes: &Planes, index: usize) -> Self {
        compiled!(Self::Lanes, isa, {
            let exponent = if Self::WIDE { planes.exponents[index] } else { 0.0 };
            Self::from_parts(
                Lanes::splat(isa, planes.mantissas[index]),
                Lanes::splat(isa, exponent),
            )
        })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn store(self, planes: &mut Planes, offset: usize) {
        compiled!(Self::Lanes, self.isa(), {
            let (mantissa, exponent) = self.parts();
            mantissa.store(&mut planes.mantissas[offset..offset + Self::Lanes::COUNT]);
            if Self::WIDE {
                exponent.store(&mut planes.exponents[offset..offset + Self::Lanes::COUNT]);
            }
        })
    }

    /// The copy of some constants that is in this range.
    #[inline(always)]
    fn view(constants: &Constants) -> &Planes {
        if Self::WIDE { &constants.wide } else { &constants.linear }
    }
}

type Isa<W> = <<W as Weight>::Lanes as Lanes>::Isa;

/// Names a range without naming an instruction set.
pub trait Range {
    const WIDE: bool = <Self::Weight<f64> as Weight>::WIDE;
    type Weight<V: Lanes>: Weight<Lanes = V>;
}

pub struct LinearRange;
pub struct WideRange;

impl Range for LinearRange {
    type Weight<V: Lanes> = Linear<V>;
}

impl Range for WideRange {
    type Weight<V: Lanes> = Wide<V>;
}

/// Plain floats.
#[derive(Clone, Copy)]
pub struct Linear<V>(pub V);

impl Linear<f64> {
    /// A weight above this, 2^−400, has lost under 2^−80 of itself to flushed likelihoods.
    pub const FLOOR: f64 = f64::from_bits((1023 - 400) << 52);
    /// Likelihoods below e^this, about 2^−480, are flushed to 0, so that no product is subnormal.
    const LOG_FLUSH: f64 = -333.0;
}

impl<V: Lanes> Linear<V> {
    /// With 0 for what is too small to matter beside [`FLOOR`](Linear::FLOOR).
    #[inline(always)]
    pub fn flushed(self) -> Self {
        let tiny = self.0.less(self.0.constant(Lanes::pow2(-480.0)));
        Self::select(tiny, Self::zero(self.isa()), self)
    }
}

macro_rules! operator {
    ($number:ident: $operator:ident::$method:ident($left:ident, $right:ident) $body:block) => {
        impl<V: Lanes> $operator for $number<V> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $right: Self) -> Self {
                let $left = self;
                compiled!(V, self.isa(), $body)
            }
        }
    };
}

operator!(Linear: Add::add(a, b) { Self(a.0 + b.0) });
operator!(Linear: Mul::mul(a, b) { Self(a.0 * b.0) });
operator!(Linear: Div::div(a, b) { Self(a.0 / b.0) });

impl<V: Lanes> Weight for Linear<V> {
    type Lanes = V;
    const WIDE: bool = false;

    inlined! {
        fn from_parts(mantissa: V, _: V) -> Self { Self(mantissa) }
        fn parts(self) -> (V, V) { (self.0, self.0.constant(0.0)) }
        fn mantissa(self) -> V { self.0 }
        fn from_linear(value: V) -> Self { Self(value) }
        fn to_linear(self) -> V { self.0 }
        fn mul_add(self, factor: Self, term: Self) -> Self { compiled!(V, self.isa(), { Self(self.0.mul_add(factor.0, term.0)) }) }
        fn sum_lanes(self) -> Self { compiled!(V, self.isa(), { Self(self.0.sum_lanes()) }) }
        fn sum_other_lanes(self) -> Self { Self(self.0.sum_other_lanes()) }
        fn tidy(self) -> Self { self }
        fn is_zero(self) -> V::Mask { self.0.equal(self.0.constant(0.0)) }
    }

    /// For logs at or below 0. NaN stays NaN.
    #[inline(always)]
    fn exp(log: V) -> Self {
        let (mantissa, exponent) = exp_parts(log);
        let flushed = log.less(log.constant(Linear::LOG_FLUSH));
        Self(V::select(flushed, log.constant(0.0), mantissa * exponent.pow2()))
    }
}

/// `mantissa · 2^exponent`, where the exponent is a whole number of any size.
///
/// The mantissa is always positive. Arithmetic lets it drift, and [`Weight::tidy`] brings it back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wide<V> {
    pub mantissa: V,
    pub exponent: V,
}

/// One number of any size.
pub type Extended = Wide<f64>;

/// `2^exponent` for exponents up to 1023, and 0 where that would be subnormal.
#[inline(always)]
fn flushed_pow2<V: Lanes>(exponent: V) -> V {
    exponent.max(exponent.constant(-1023.0)).pow2()
}

impl<V: Lanes> Wide<V> {
    /// The natural logarithm.
    #[inline(always)]
    pub fn ln(self) -> V {
        let log = ln_parts(self.mantissa, self.exponent);
        V::select(self.is_zero(), log.constant(f64::NEG_INFINITY), log)
    }

    /// This number times `2^bits`.
    #[inline(always)]
    pub fn scaled(self, bits: V) -> Self {
        compiled!(V, self.isa(), Self::from_parts(self.mantissa, self.exponent + bits))
    }

    /// This number in units of `2^exponent`, which must not be far below it.
    #[inline(always)]
    pub fn in_units(self, exponent: V) -> V {
        compiled!(V, self.isa(), { self.mantissa * flushed_pow2(self.exponent - exponent) })
    }
}

impl Extended {
    /// Any finite float that is not negative.
    pub fn new(value: f64) -> Self {
        if value > 1.0 { Self::from_parts(value, 0.0).tidy() } else { Self::from_linear(value) }
    }

    /// The nearest float, subnormal ones too.
    pub fn value(self) -> f64 {
        self.scaled(64.0).to_linear() * Lanes::pow2(-64.0)
    }

    pub const ONE: Self = Self { mantissa: 1.0, exponent: 0.0 };
    pub const ZERO: Self = Self { mantissa: 1.0, exponent: ZERO_EXPONENT };
}

operator!(Wide: Add::add(a, b) {
    let exponent = a.exponent.max(b.exponent);
    let mantissa = a.mantissa.mul_add(flushed_pow2(a.exponent - exponent), b.in_units(exponent));
    Self { mantissa, exponent }
});
operator!(Wide: Mul::mul(a, b) { Self::from_parts(a.mantissa * b.mantissa, a.exponent + b.exponent) });
operator!(Wide: Div::div(a, b) {
    Self::from_parts(a.mantissa / b.mantissa, a.exponent - b.exponent).tidy()
});

impl<V: Lanes> Weight for Wide<V> {
    type Lanes = V;
    const WIDE: bool = true;

    inlined! {
        fn from_parts(mantissa: V, exponent: V) -> Self { Self { mantissa, exponent } }
        fn parts(self) -> (V, V) { (self.mantissa, self.exponent) }
        fn mantissa(self) -> V { self.mantissa }
        fn to_linear(self) -> V { self.tidy().in_units(self.exponent.constant(0.0)) }
        fn mul_add(self, factor: Self, term: Self) -> Self { self * factor + term }
        fn is_zero(self) -> V::Mask { self.exponent.less(self.exponent.constant(LEAST_EXPONENT)) }
    }

    /// For numbers up to 2^900, subnormal ones too.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn from_linear(value: V) -> Self {
        compiled!(V, value.isa(), {
            let (mantissa, exponent) = (value * 64.0.pow2()).split_exponent();
            let zero = value.equal(value.constant(0.0));
            let exponent = V::select(zero, value.constant(ZERO_EXPONENT), exponent - 64.0);
            Self { mantissa, exponent }
        })
    }

    /// Logs below −1.5·10¹⁵ give 0, and NaN or +∞ gives a mantissa of NaN.
    #[inline(always)]
    fn exp(log: V) -> Self {
        let (mantissa, exponent) = exp_parts(log.min(log.constant(LARGEST_LOG)));
        let checked = Self::from_parts(log.mul_add(log.constant(0.0), mantissa), exponent);
        Self::select(log.less(log.constant(-LARGEST_LOG)), Self::zero(log.isa()), checked)
    }

    #[inline(always)]
    fn sum_lanes(self) -> Self {
        compiled!(V, self.isa(), {
            let exponent = self.exponent.max_lanes();
            Self::from_parts(self.in_units(exponent).sum_lanes(), exponent)
        })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn sum_other_lanes(self) -> Self {
        compiled!(V, self.isa(), {
            let (mut others, mut rotated) = (Self::zero(self.isa()), self);
            for _ in 1..V::COUNT {
                rotated = rotated.shift_up(rotated);
                others = others + rotated;
            }
            others
        })
    }

    #[inline(always)]
    fn tidy(self) -> Self {
        compiled!(V, self.isa(), {
            let (mantissa, carry) = self.mantissa.split_exponent();
            let exponent = (self.exponent + carry).max(carry.constant(ZERO_EXPONENT));
            Self { mantissa, exponent }
        })
    }
}

impl std::iter::Sum for Extended {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add).tidy()
    }
}
