//! One checked distribution, whose probabilities and their logs never overflow or lose digits.

use std::ops::Range;

use super::survey;
use super::sweep::vector_at;
use crate::numeric::elementary::TWO_TO_64;
use crate::numeric::pair::Pair;
use crate::numeric::{Lanes, ln_parts};
use crate::{Control, Error, Result};

/// Up to here, the difference of two logs cannot overflow.
const LARGEST_LOG: f64 = 1e290;

/// What the numbers in a distribution are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// Probabilities, counts or other weights.
    Linear,
    /// Their natural logs.
    Log,
}

impl Scale {
    /// How a probability of zero is written.
    #[inline(always)]
    pub(super) fn zero(self) -> f64 {
        match self {
            Self::Linear => 0.0,
            Self::Log => f64::NEG_INFINITY,
        }
    }

    fn allows(self, value: f64) -> bool {
        match self {
            Self::Linear => (0.0..f64::INFINITY).contains(&value),
            Self::Log => value <= LARGEST_LOG,
        }
    }
}

/// Weights that add up to `sum · 2^shift`, or to `sum · e^shift` if they are given as logs.
///
/// With vectors for `V`, each lane has its own sum, and takes every eighth value. The lanes may be
/// parts of one distribution, or eight distributions whose values are interleaved.
#[derive(Clone, Copy)]
pub struct Distribution<'a, V = f64> {
    pub values: &'a [f64],
    pub scale: Scale,
    pub sum: V,
    pub reciprocal: V,
    pub shift: V,
    /// `ln(sum)` for logs, and otherwise 0.
    pub log_sum: V,
    /// Whether plain arithmetic on the ratios of probabilities stays in range.
    pub tame: bool,
}

impl<'a> Distribution<'a> {
    /// None if the values are no distribution, and then [`refusal`] says why.
    #[inline]
    pub fn new(values: &'a [f64], scale: Scale, control: &Control) -> Result<Option<Self>> {
        match scale {
            Scale::Linear => Self::from_weights(values, control),
            Scale::Log => Self::from_logs(values, control),
        }
    }

    fn from_weights(values: &'a [f64], control: &Control) -> Result<Option<Self>> {
        let (mut sum, least) = survey::weights(values, 1.0, control)?;
        let (tame, mut shift) = (is_tame(sum, least), 0.0);
        if sum > 1e300 {
            (sum, shift) = (survey::weights(values, TWO_TO_64.recip(), control)?.0, 64.0);
        }
        let valid = least > 0.0 && sum > 0.0 && sum.is_finite();
        Ok(valid.then_some(Self { tame, ..Self::summing_to(values, Scale::Linear, sum, shift) }))
    }

    fn from_logs(values: &'a [f64], control: &Control) -> Result<Option<Self>> {
        let (sum, shift) = survey::logs(values, control)?;
        Ok(are_logs(sum, shift).then(|| Self::summing_to(values, Scale::Log, sum, shift)))
    }

    /// The outcomes in `span`, spread over the lanes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn spread<V: Lanes>(&self, isa: V::Isa, span: Range<usize>) -> Distribution<'a, V> {
        Distribution {
            values: &self.values[span],
            scale: self.scale,
            sum: V::splat(isa, self.sum),
            reciprocal: V::splat(isa, self.reciprocal),
            shift: V::splat(isa, self.shift),
            log_sum: V::splat(isa, self.log_sum),
            tame: self.tame,
        }
    }
}

impl<'a, V: Lanes> Distribution<'a, V> {
    /// A distribution in each lane, and where it is valid and tame. Other lanes give nonsense.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn interleaved(isa: V::Isa, values: &'a [f64], scale: Scale) -> (Self, V::Mask) {
        let (sum, shift, usable) = if scale == Scale::Linear {
            let (sum, least) = survey::sum_and_least::<V>(isa, values, 1.0);
            (sum, sum.constant(0.0), is_tame(sum, least))
        } else {
            let shift = survey::largest_by_lane::<V>(isa, values);
            let sum = survey::sum_of_exponentials(values, shift);
            (sum, shift, are_logs(sum, shift))
        };
        (Self::summing_to(values, scale, sum, shift), usable)
    }

    #[inline(always)]
    fn summing_to(values: &'a [f64], scale: Scale, sum: V, shift: V) -> Self {
        let (reciprocal, zero) = (sum.constant(1.0) / sum, sum.constant(0.0));
        let log_sum = if scale == Scale::Log { ln_parts(sum, zero) } else { zero };
        Self { values, scale, sum, reciprocal, shift, log_sum, tame: true }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// The values from `start` on, and zero weights past the end.
    #[inline(always)]
    pub fn at(&self, start: usize) -> V {
        vector_at(self.sum.isa(), self.values, start, self.scale.zero())
    }

    /// Where values are possible. Their probabilities cannot tell, because they may underflow.
    #[inline(always)]
    pub fn supports(&self, value: V) -> V::Mask {
        value.constant(self.scale.zero()).less(value)
    }

    #[inline(always)]
    pub fn probability(&self, value: V) -> V {
        match self.scale {
            Scale::Log => survey::shifted_exp(value, self.shift) * self.reciprocal,
            Scale::Linear if self.tame => value * self.reciprocal,
            Scale::Linear => value / self.sum * (-self.shift).pow2(),
        }
    }

    /// The log of the probability of a value in the support.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn log_probability(&self, value: V) -> Pair<V> {
        if self.scale == Scale::Log {
            return Pair::sum(value, -self.shift).plus(-self.log_sum);
        }
        let ((mantissa, exponent), (sum, shift)) = (split(value), self.split_sum());
        let log = ln_parts(mantissa / sum, value.constant(0.0));
        Pair::with_exponent(log, exponent - shift)
    }

    /// The mantissa and the exponent of the sum of linear weights.
    #[inline(always)]
    pub fn split_sum(&self) -> (V, V) {
        let (mantissa, exponent) = split(self.sum);
        (mantissa, exponent + self.shift)
    }
}

/// Whether ratios stay within 10^±250, given the sum and the least weight that is not 0.
#[inline(always)]
fn is_tame<V: Lanes>(sum: V, least: V) -> V::Mask {
    let moderate = sum.at_least(sum.constant(1e-50)) & sum.less(sum.constant(1e50));
    moderate & least.at_least(sum.constant(1e-200))
}

/// The sum is NaN if a log is, or if all are −∞.
#[inline(always)]
fn are_logs<V: Lanes>(sum: V, largest: V) -> V::Mask {
    sum.constant(0.0).less(sum) & sum.constant(LARGEST_LOG).at_least(largest)
}

/// The mantissa in [1, 2) and the exponent of a positive number, which may be subnormal.
#[inline(always)]
pub fn split<V: Lanes>(value: V) -> (V, V) {
    let small = value.less(value.constant(1.0));
    let (mantissa, exponent) = V::select(small, value * TWO_TO_64, value).split_exponent();
    (mantissa, V::select(small, exponent - 64.0, exponent))
}

/// Why `values` is no distribution. `place` names one entry, or with None the whole.
#[cold]
pub fn refusal(values: &[f64], scale: Scale, place: impl Fn(Option<usize>) -> String) -> Error {
    let Some(index) = values.iter().position(|&value| !scale.allows(value)) else {
        let cause = match (values.is_empty(), scale) {
            (true, _) => "has no outcomes",
            (false, Scale::Linear) => "is all zero",
            (false, Scale::Log) => "is all -inf",
        };
        return Error::Invalid(format!("{} {cause}, so it is no distribution", place(None)));
    };
    let rule = match (values[index], scale) {
        (value, _) if value.is_nan() => "an outcome that never occurs needs a probability of 0",
        (..0.0, _) => "weights cannot be negative. For logs, pass log_input=True",
        (_, Scale::Linear) => "weights must be finite",
        (_, Scale::Log) => "logs must be at most 1e290",
    };
    let (place, value) = (place(Some(index)), values[index]);
    Error::Invalid(format!("{place} is {value:?}, but {rule}"))
}
