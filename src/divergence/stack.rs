//! Arrays of distributions: their layout, their broadcasting, and the places in their errors.

use std::borrow::Cow;

use ndarray::{ArrayD, ArrayView, Dimension};

use super::distribution::{Distribution, Scale, refusal};
use crate::error::ensure;
use crate::{Control, Error, Result};

/// The most numbers in one result: 32 GiB.
const MOST_VALUES: usize = 1 << 32;

/// An array with a distribution along one axis. Its values are checked when they are used.
///
/// ```
/// use switchrs::divergence::{Distributions, Scale};
/// use switchrs::{Control, ndarray::array};
///
/// let (p, q) = (array![[1.0, 1.0], [0.0, 2.0]], array![0.5, 0.5]);
/// let p = Distributions::new("p", p.view(), 1, Scale::Linear)?;
/// let q = Distributions::new("q", q.view(), 0, Scale::Linear)?;
/// let values = p.renyi_divergence(&q, &[0.5, 1.0, 2.0], &Control::default())?;
/// assert_eq!(values.shape(), [2, 3]);
/// assert!((values[[1, 2]] - 2f64.ln()).abs() < 1e-15);
/// # Ok::<(), switchrs::Error>(())
/// ```
#[derive(Debug)]
pub struct Distributions<'a> {
    name: &'a str,
    /// Contiguous, with the outcomes last.
    values: Cow<'a, [f64]>,
    /// The shape without the axis of outcomes, and its product.
    pub(super) shape: Vec<usize>,
    pub(super) count: usize,
    pub(super) outcomes: usize,
    axis: usize,
    pub(super) scale: Scale,
}

impl<'a> Distributions<'a> {
    /// The distributions along `axis`. Errors call the array `name`.
    pub fn new(
        name: &'a str,
        values: ArrayView<'a, f64, impl Dimension>,
        axis: usize,
        scale: Scale,
    ) -> Result<Self> {
        let dimensions = values.ndim();
        ensure!(axis < dimensions, "{name} has no axis {axis}: its shape is {:?}", values.shape());
        let mut shape = values.shape().to_vec();
        let outcomes = shape.remove(axis);
        ensure!(outcomes > 0, "{name} has no outcomes, so it is no distribution");
        let axes: Vec<_> = (0..dimensions).filter(|&other| other != axis).chain([axis]).collect();
        let view = values.into_dyn().permuted_axes(axes);
        let values = match view.to_slice() {
            Some(contiguous) => contiguous.into(),
            None => {
                check_size(view.shape())?;
                let mut copy = ArrayD::zeros(view.shape());
                copy.assign(&view);
                copy.into_raw_vec_and_offset().0.into()
            }
        };
        let count = shape.iter().product();
        Ok(Self { name, values, shape, count, outcomes, axis, scale })
    }

    /// One distribution's values, unchecked.
    #[inline]
    pub(super) fn values(&self, row: usize) -> &[f64] {
        &self.values[row * self.outcomes..][..self.outcomes]
    }

    pub(super) fn row(&self, row: usize, control: &Control) -> Result<Distribution<'_>> {
        let values = self.values(row);
        let refuse = || refusal(values, self.scale, |outcome| self.place(row, outcome));
        Distribution::new(values, self.scale, control)?.ok_or_else(refuse)
    }

    /// An entry or a whole distribution as the user would index it, such as `p[:, 3]`.
    pub(super) fn place(&self, mut row: usize, outcome: Option<usize>) -> String {
        if self.shape.is_empty() && outcome.is_none() {
            return self.name.into();
        }
        let mut indices = Vec::new();
        for size in self.shape.iter().rev() {
            indices.insert(0, (row % size).to_string());
            row /= size;
        }
        indices.insert(self.axis, outcome.map_or(":".into(), |index| index.to_string()));
        format!("{}[{}]", self.name, indices.join(", "))
    }

    pub(super) fn check_comparable(&self, q: &Self) -> Result<()> {
        ensure!(self.scale == q.scale, "p and q must both be logs, or neither");
        super::check_lengths(self.outcomes, q.outcomes)
    }

    /// The shape of the pairs of distributions, by NumPy's rule.
    pub(super) fn broadcast(&self, q: &Self) -> Result<Vec<usize>> {
        self.check_comparable(q)?;
        let (own, other) = (&self.shape, &q.shape);
        let from_end = |shape: &[usize], back| shape.iter().rev().nth(back).copied().unwrap_or(1);
        let size = |back| match (from_end(own, back), from_end(other, back)) {
            (1, size) | (size, 1) => Ok(size),
            (size, same) if size == same => Ok(size),
            _ => Err(Error::Invalid(format!(
                "p and q do not broadcast: apart from the outcomes, their shapes are {own:?} and {other:?}"
            ))),
        };
        (0..own.len().max(other.len())).rev().map(size).collect()
    }

    /// The row that lands at flat `index` when this array is broadcast to `shape`.
    #[inline]
    pub(super) fn source(&self, mut index: usize, shape: &[usize]) -> usize {
        if self.count == 1 {
            return 0;
        }
        if self.count == shape.iter().product::<usize>() {
            return index;
        }
        let (mut row, mut stride) = (0, 1);
        for (&own, &size) in self.shape.iter().rev().zip(shape.iter().rev()) {
            row += if own == 1 { 0 } else { index % size * stride };
            (index, stride) = (index / size, stride * own);
        }
        row
    }
}

/// The number of values in an array of this shape, if it can be held.
pub(super) fn check_size(shape: &[usize]) -> Result<usize> {
    let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
    ensure!(TooLarge: count <= MOST_VALUES && Vec::<f64>::new().try_reserve_exact(count).is_ok(),
        "an array of shape {shape:?} is too large: the limit is 2^32 values, or what memory holds");
    Ok(count)
}
