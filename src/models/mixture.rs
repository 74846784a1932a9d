//! Lower quantiles of mixtures of Student's t distributions, for prediction intervals.

use ndarray::ArrayView2;

use super::student::{Student, solve};
use crate::error::ensure;
use crate::{Control, Result};

/// The parts, over all its mixtures, that a thread takes at a time.
const CHUNK: usize = 8192;

/// One quantile of mixtures that differ only in their parts' centres and scales.
#[derive(Clone, Debug)]
pub struct MixtureQuantile {
    mass: f64,
    /// Each part's share, its shape, and that shape's own quantile.
    parts: Vec<(f64, Student, f64)>,
}

impl MixtureQuantile {
    /// For a `mass` up to ½, and each part's weight and degrees of freedom.
    pub fn new(mass: f64, weights: &[f64], freedom: &[f64]) -> Self {
        let total: f64 = weights.iter().sum();
        let part = |(weight, &freedom): (&f64, &f64)| {
            let shape = Student::new(freedom);
            (weight / total, shape, shape.quantile(mass))
        };
        Self { mass, parts: weights.iter().zip(freedom).map(part).collect() }
    }

    /// The quantile for each column of `centres` and `scales`, which have a row for each part.
    pub fn at_each(
        &self,
        centres: ArrayView2<f64>,
        scales: ArrayView2<f64>,
        control: &Control,
    ) -> Result<Vec<f64>> {
        ensure!(
            centres.nrows() == self.parts.len() && centres.dim() == scales.dim(),
            "the centres and scales must have a row for each of {} parts",
            self.parts.len()
        );
        let mut quantiles = vec![0.0; centres.ncols()];
        let size = (CHUNK / self.parts.len().max(1)).max(1);
        control.for_each(quantiles.chunks_mut(size).enumerate(), |(chunk, quantiles)| {
            for (column, quantile) in (chunk * size..).zip(quantiles) {
                *quantile = self.at(|part| (centres[[part, column]], scales[[part, column]]));
            }
            control.report(0)
        })?;
        Ok(quantiles)
    }

    /// The quantile, when part `i` has the centre and scale `place(i)`.
    fn at(&self, place: impl Fn(usize) -> (f64, f64)) -> f64 {
        let parts = || self.parts.iter().enumerate().map(|(index, &part)| (part, place(index)));
        let (mut bracket, mut guess, mut unit) =
            ([f64::INFINITY, f64::NEG_INFINITY], 0.0, f64::INFINITY);
        for ((share, _, standard), (centre, scale)) in parts() {
            let own = centre + scale * standard;
            (bracket, guess, unit) =
                ([bracket[0].min(own), bracket[1].max(own)], guess + share * own, unit.min(scale));
        }
        if bracket[0] >= bracket[1] || !guess.is_finite() {
            return guess;
        }
        let cumulative = |point: f64| {
            parts().fold((0.0, 0.0), |sums, ((share, shape, _), (centre, scale))| {
                let (below, density) = shape.cumulative((point - centre) / scale);
                (sums.0 + share * below, sums.1 + share * density / scale)
            })
        };
        solve(cumulative, self.mass, bracket, guess, unit)
    }
}
