//! One interface over vectors of 1, 2, 4 and 8 floats, so that each formula is written once.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use fearless_simd::{Select, Simd, SimdBase, SimdFloat, SimdMask};
use fearless_simd::{f64x2, f64x4, f64x8, mask64x2, mask64x4, mask64x8};

/// The width of the widest vector. It is the same at every SIMD level, and so are data layouts.
pub const LANES: usize = 8;

/// Adding this to a small integer leaves the integer's biased exponent in the lowest bits.
const EXPONENT_MAGIC: f64 = (1u64 << 52) as f64 + 1023.0;
const TWO_TO_52_BITS: u64 = 0x4330_0000_0000_0000;
const FRACTION_BITS: u64 = (1 << 52) - 1;
const ONE_BITS: u64 = 0x3ff0_0000_0000_0000;

/// A vector of floats. Arithmetic is lane by lane, and a plain `f64` is the vector of one lane.
pub trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    /// Proof that the instruction set is available.
    type Isa: Copy;
    /// One truth value for each lane.
    type Mask: Copy
        + BitAnd<Output = Self::Mask>
        + BitOr<Output = Self::Mask>
        + Not<Output = Self::Mask>;
    /// The number of lanes.
    const COUNT: usize;
    /// Whether one register holds all lanes.
    const IN_ONE_REGISTER: bool;

    /// This vector's instruction set.
    fn isa(self) -> Self::Isa;
    /// Evaluates a small formula as a function that has the instruction set. The compiler then
    /// simplifies it once before inlining it, and not once for every use, which builds far faster.
    fn compiled<T>(isa: Self::Isa, formula: impl FnOnce() -> T) -> T;
    /// `value` in every lane.
    fn splat(isa: Self::Isa, value: f64) -> Self;
    /// Lane `i` is `lane(i)`.
    fn from_fn(isa: Self::Isa, lane: impl FnMut(usize) -> f64) -> Self;
    /// The first `COUNT` values.
    fn load(isa: Self::Isa, values: &[f64]) -> Self;
    /// Overwrites the first `COUNT` values.
    fn store(self, values: &mut [f64]);
    /// The value in one lane.
    fn lane(self, index: usize) -> f64;

    /// `self · factor + term`, fused where that is fast.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    /// `self · factor + term` with one rounding at every level, for error-free products.
    fn fused_mul_add(self, factor: Self, term: Self) -> Self;
    /// The greater value, or either one if one is NaN.
    fn max(self, other: Self) -> Self;
    /// The lesser value, or either one if one is NaN.
    fn min(self, other: Self) -> Self;
    /// The absolute value.
    fn abs(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;

    /// Where `self < other`.
    fn less(self, other: Self) -> Self::Mask;
    /// Where `self ≥ other`, which NaN never is.
    fn at_least(self, other: Self) -> Self::Mask;
    /// Where `self = other`.
    fn equal(self, other: Self) -> Self::Mask;
    /// `yes` where the mask holds, and `no` elsewhere.
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    /// Whether the mask holds in every lane.
    fn all(mask: Self::Mask) -> bool;

    /// The sum of all lanes, in every lane.
    fn sum_lanes(self) -> Self;
    /// The greatest lane, in every lane.
    fn max_lanes(self) -> Self;
    /// In each lane the sum of all other lanes, without subtraction.
    fn sum_other_lanes(self) -> Self;
    /// In each lane the sum of all lower lanes, without subtraction.
    fn sum_lower_lanes(self) -> Self;
    /// Exchanges lanes 0 and 1, 2 and 3, and so on.
    fn swap_pairs(self) -> Self;
    /// Moves every value up one lane, and takes lane 0 from the top of `below`.
    fn shift_up(self, below: Self) -> Self;
    /// Moves every value down one lane, and takes the top lane from the bottom of `above`.
    fn shift_down(self, above: Self) -> Self;

    /// `2^self` for integers from −1022 to 1023, and 0 for −1023.
    fn pow2(self) -> Self;
    /// The mantissa in [1, 2) and the exponent of a positive normal number. Zero gives (1, −1023).
    fn split_exponent(self) -> (Self, Self);

    /// `value` in every lane of a vector like this one.
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.isa(), value)
    }

    /// 0, 1, 2 and so on.
    #[inline(always)]
    fn indices(isa: Self::Isa) -> Self {
        Self::load(isa, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])
    }

    /// Whether the mask holds in some lane.
    #[inline(always)]
    fn any(mask: Self::Mask) -> bool {
        !Self::all(!mask)
    }

    /// The first `count` values, with `padding` in the other lanes. It is fastest when `values`
    /// goes on for a whole vector.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load_first(isa: Self::Isa, values: &[f64], count: usize, padding: f64) -> Self {
        let loaded = if values.len() >= Self::COUNT {
            Self::load(isa, values)
        } else {
            Self::load(isa, &padded(values))
        };
        let index = Self::indices(isa);
        let wanted = index.less(index.constant(count as f64));
        Self::select(wanted, loaded, index.constant(padding))
    }

    /// Overwrites the first `COUNT` values, or all of them if there are fewer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn store_up_to(self, values: &mut [f64]) {
        if values.len() >= Self::COUNT {
            self.store(values);
        } else {
            let mut lanes = [0.0; LANES];
            self.store(&mut lanes);
            values.copy_from_slice(&lanes[..values.len()]);
        }
    }
}

#[cold]
fn padded(values: &[f64]) -> [f64; LANES] {
    std::array::from_fn(|lane| values.get(lane).copied().unwrap_or(0.0))
}

macro_rules! vector {
    ($vector:ident, $mask:ident, $count:literal, strides: $($stride:literal)*) => {
        impl<S: Simd> Lanes for $vector<S> {
            type Isa = S;
            type Mask = $mask<S>;
            const COUNT: usize = $count;
            const IN_ONE_REGISTER: bool = $count <= S::f64s::LEN;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn compiled<T>(isa: S, formula: impl FnOnce() -> T) -> T {
                isa.vectorize(formula)
            }

            inlined! {
                fn isa(self) -> S { self.simd }
                fn splat(isa: S, value: f64) -> Self { SimdBase::splat(isa, value) }
                fn from_fn(isa: S, lane: impl FnMut(usize) -> f64) -> Self { SimdBase::from_fn(isa, lane) }
                fn load(isa: S, values: &[f64]) -> Self { Self::from_slice(isa, &values[..$count]) }
                fn store(self, values: &mut [f64]) { self.store_slice(&mut values[..$count]) }
                fn lane(self, index: usize) -> f64 { self.to_array()[index] }
                fn mul_add(self, factor: Self, term: Self) -> Self { SimdFloat::mul_add(self, factor, term) }
                fn fused_mul_add(self, factor: Self, term: Self) -> Self { self.mul_add_precise(factor, term) }
                fn max(self, other: Self) -> Self { SimdBase::max(self, other) }
                fn min(self, other: Self) -> Self { SimdBase::min(self, other) }
                fn abs(self) -> Self { SimdBase::abs(self) }
                fn sqrt(self) -> Self { SimdFloat::sqrt(self) }
                fn less(self, other: Self) -> Self::Mask { self.simd_lt(other) }
                fn at_least(self, other: Self) -> Self::Mask { self.simd_ge(other) }
                fn equal(self, other: Self) -> Self::Mask { self.simd_eq(other) }
                fn select(mask: Self::Mask, yes: Self, no: Self) -> Self { mask.select(yes, no) }
                fn all(mask: Self::Mask) -> bool { mask.all_true() }
                fn swap_pairs(self) -> Self { self.slide_within_blocks::<1>(self) }
                fn shift_up(self, below: Self) -> Self { below.slide::<{ $count - 1 }>(self) }
                fn shift_down(self, above: Self) -> Self { self.slide::<1>(above) }
                fn pow2(self) -> Self { Self::from_bits((self + EXPONENT_MAGIC).to_bits() << 52) }

                fn split_exponent(self) -> (Self, Self) { let bits = self.to_bits();
                    let exponent = Self::from_bits((bits >> 52) | TWO_TO_52_BITS) - EXPONENT_MAGIC;
                    (Self::from_bits((bits & FRACTION_BITS) | ONE_BITS), exponent) }

                // Rotations are quickest within one register, and halving across several.
                fn sum_lanes(self) -> Self {
                    if !Self::IN_ONE_REGISTER {
                        return self.constant(self.reduce_sum());
                    }
                    let sum = self + self.swap_pairs();
                    $(let sum = sum + sum.rotate_elements_left::<$stride>();)*
                    sum
                }

                fn max_lanes(self) -> Self { if !Self::IN_ONE_REGISTER {
                        return self.constant(self.reduce_max());
                    }
                    let max = Lanes::max(self, self.swap_pairs());
                    $(let max = Lanes::max(max, max.rotate_elements_left::<$stride>());)*
                    max }

                fn sum_lower_lanes(self) -> Self {
                    let zero = self.constant(0.0);
                    let sum = self.shift_up(zero);
                    let sum = sum + sum.shift_up(zero);
                    $(let sum = sum + zero.slide::<{ $count - $stride }>(sum);)*
                    sum
                }

                fn sum_other_lanes(self) -> Self {
                    let others = self.swap_pairs();
                    $(let others = others + (self + others).rotate_elements_left::<$stride>();)*
                    others
                }
            }
        }
    };
}

vector!(f64x2, mask64x2, 2, strides:);
vector!(f64x4, mask64x4, 4, strides: 2);
vector!(f64x8, mask64x8, 8, strides: 2 4);

impl Lanes for f64 {
    type Isa = ();
    type Mask = bool;
    const COUNT: usize = 1;
    const IN_ONE_REGISTER: bool = true;

    #[inline(always)]
    fn compiled<T>((): (), formula: impl FnOnce() -> T) -> T {
        formula()
    }

    inlined! {
        fn isa(self) {}
        fn splat((): (), value: f64) -> Self { value }
        fn from_fn((): (), mut lane: impl FnMut(usize) -> f64) -> Self { lane(0) }
        fn load((): (), values: &[f64]) -> Self { values[0] }
        fn store(self, values: &mut [f64]) { values[0] = self }
        fn lane(self, _: usize) -> f64 { self }
        fn mul_add(self, factor: Self, term: Self) -> Self { self * factor + term }
        fn fused_mul_add(self, factor: Self, term: Self) -> Self { f64::mul_add(self, factor, term) }
        fn max(self, other: Self) -> Self { if self > other { self } else { other } }
        fn min(self, other: Self) -> Self { if self < other { self } else { other } }
        fn abs(self) -> Self { f64::abs(self) }
        fn sqrt(self) -> Self { f64::sqrt(self) }
        fn less(self, other: Self) -> bool { self < other }
        fn at_least(self, other: Self) -> bool { self >= other }
        fn equal(self, other: Self) -> bool { self == other }
        fn select(mask: bool, yes: Self, no: Self) -> Self { if mask { yes } else { no } }
        fn all(mask: bool) -> bool { mask }
        fn sum_lanes(self) -> Self { self }
        fn max_lanes(self) -> Self { self }
        fn sum_other_lanes(self) -> Self { 0.0 }
        fn sum_lower_lanes(self) -> Self { 0.0 }
        fn swap_pairs(self) -> Self { self }
        fn shift_up(self, below: Self) -> Self { below }
        fn shift_down(self, above: Self) -> Self { above }
        fn pow2(self) -> Self { Self::from_bits((self + EXPONENT_MAGIC).to_bits() << 52) }

        fn split_exponent(self) -> (Self, Self) {
            let bits = self.to_bits();
            (Self::from_bits((bits & FRACTION_BITS) | ONE_BITS), (bits >> 52) as f64 - 1023.0)
        }
    }
}
