//! Vector arithmetic, compensated sums and extended range: the only code that knows SIMD.
//!
//! A kernel is an `#[inline(always)]` function that is generic over [`Lanes`], entered through
//! `dispatch!` once per block of work. Everything that it calls with vectors, closures too, must
//! be `#[inline(always)]`: a call that stays a call is compiled without the instruction set.
//! All but the shortest functions ask for that only outside debug builds, where a kernel that is
//! inlined whole takes minutes to compile and overflows the stack.

/// Defines methods that must be inlined, one to a line.
macro_rules! inlined {
    ($(fn $name:ident $arguments:tt $(-> $output:ty)? $body:block)*) => {
        $(#[cfg_attr(not(debug_assertions), inline(always))] fn $name $arguments $(-> $output)? $body)*
    };
}

/// See [`Lanes::compiled`].
macro_rules! compiled {
    ($lanes:ty, $isa:expr, $formula:expr) => {
        <$lanes as $crate::numeric::Lanes>::compiled(
            $isa,
            #[inline(always)]
            move || $formula,
        )
    };
}

pub(crate) use compiled;

pub(crate) mod elementary;
mod lanes;
mod latency;
pub(crate) mod level;
mod matrix;
pub(crate) mod near_one;
pub(crate) mod pair;
mod planes;
mod prefetch;
pub(crate) mod stirling;
mod sum;
mod weight;

pub use elementary::{exp, exp_parts, ln, ln_parts};
pub use fearless_simd::{Simd as Isa, f64x2 as X2, f64x4 as X4, f64x8 as X8};
pub use lanes::{LANES, Lanes};
pub(crate) use latency::scaled_exp;
pub use level::SimdLevel;
pub(crate) use level::dispatch;
pub use matrix::Sparse;
pub(crate) use matrix::{Best, Matrix};
pub(crate) use planes::{Constants, Planes};
pub(crate) use prefetch::prefetch;
pub use sum::CompensatedSum;
pub(crate) use weight::{Extended, Linear, LinearRange, Range, Weight, Wide, WideRange};
