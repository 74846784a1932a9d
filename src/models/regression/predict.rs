//! A fit's predictions for new rows.

use std::collections::BTreeMap;

use ndarray::ArrayView2;

use super::design::Term;
use super::{Fit, Prediction};
use crate::error::ensure;
use crate::models::check_numbers;
use crate::numeric::{Lanes, X8, dispatch};
use crate::{Control, Result};

/// The rows whose terms are worked out at a time.
const CHUNK: usize = 256;

impl Fit {
    /// The distribution of y at each row of `x`. An autoregression takes the rows as the next
    /// rounds, and predicts each from the values in `y` before it. Other models ignore `y`.
    pub fn predict(&self, y: &[f64], x: ArrayView2<f64>, control: &Control) -> Result<Prediction> {
        let (mut prediction, sigma) = (Prediction::default(), self.sigma());
        self.each_chunk(y, x, control, |_, mean, leverage| {
            prediction.mean.extend(mean.iter().map(|&mean| self.basis.y.original(mean)));
            prediction
                .scale
                .extend(leverage.iter().map(|leverage| sigma * (1.0 + leverage).sqrt()));
        })?;
        Ok(prediction)
    }

    /// The mean at each row of `x` of a mixture of fits from one family, whose weights sum to 1.
    pub fn mixed_mean(
        parts: &[(f64, &Self)],
        x: ArrayView2<f64>,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let belongs = |fit: &Self| fit.basis == parts[0].1.basis && fit.predictors.lags() == 0;
        ensure!(
            !parts.is_empty() && parts.iter().all(|(_, fit)| belongs(fit)),
            "a mixture needs fits to the same data, without lags"
        );
        let mut sums = BTreeMap::new();
        for (weight, fit) in parts {
            for (&term, coefficient) in fit.terms.iter().zip(&fit.coefficients) {
                *sums.entry(term).or_default() += weight * coefficient;
            }
        }
        // A mixture's mean is one regression, and needs none of the uncertainty.
        let (terms, coefficients) = sums.into_iter().unzip::<_, f64, _, _>();
        let mixed = Self { terms, coefficients, whitening: Vec::new(), ..parts[0].1.clone() };
        let mut means = Vec::with_capacity(x.nrows());
        mixed.each_chunk(&[], x, control, |_, mean, _| {
            means.extend(mean.iter().map(|&mean| mixed.basis.y.original(mean)));
        })?;
        Ok(means)
    }

    /// The log density of each value of `y` under [`predict`](Self::predict).
    pub fn log_density(
        &self,
        y: &[f64],
        x: ArrayView2<f64>,
        control: &Control,
    ) -> Result<Vec<f64>> {
        ensure!(y.len() == x.nrows(), "y has {} rows, but x has {}", y.len(), x.nrows());
        let mut densities = Vec::with_capacity(y.len());
        self.each_chunk(y, x, control, |first, mut errors, leverage| {
            for (error, &y) in errors.iter_mut().zip(&y[first..]) {
                *error -= self.basis.y.standard(y);
            }
            dispatch!(isa => self.score::<X8<_>>(isa, &mut errors, &leverage));
            densities.extend(errors);
        })?;
        Ok(densities)
    }

    /// Replaces each error by its log density.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn score<V: Lanes>(&self, isa: V::Isa, errors: &mut [f64], leverage: &[f64]) {
        let degrees = self.rows - self.terms.len();
        let (squares, freedom) = (V::splat(isa, self.squares), V::splat(isa, degrees as f64));
        let correction = self.noise.correction(degrees);
        for (errors, leverage) in errors.chunks_mut(V::COUNT).zip(leverage.chunks(V::COUNT)) {
            let error = V::load_first(isa, errors, errors.len(), 0.0);
            let weight =
                error.constant(1.0) / (V::load_first(isa, leverage, errors.len(), 0.0) + 1.0);
            (self.noise.log_density(error, weight, squares, freedom) + correction)
                .store_up_to(errors);
        }
    }

    /// Gives `take` each chunk's first row, and its means in standard units and its leverages.
    fn each_chunk(
        &self,
        y: &[f64],
        x: ArrayView2<f64>,
        control: &Control,
        mut take: impl FnMut(usize, Vec<f64>, Vec<f64>),
    ) -> Result<()> {
        ensure!(
            x.ncols() == self.basis.x.len(),
            "x has {} columns, but the fit had {}",
            x.ncols(),
            self.basis.x.len()
        );
        ensure!(
            self.predictors.lags() == 0 || y.len() + 1 >= x.nrows(),
            "an autoregression needs the values of y before each row"
        );
        check_numbers(y, "y")?;
        x.columns().into_iter().try_for_each(|column| check_numbers(column, "x"))?;
        let lagged = if self.predictors.lags() > 0 { y } else { &[] };
        let series: Vec<f64> = self
            .basis
            .recent
            .iter()
            .copied()
            .chain(lagged.iter().map(|&y| self.basis.y.standard(y)))
            .collect();
        for (chunk, x) in x.axis_chunks_iter(ndarray::Axis(0), CHUNK).enumerate() {
            let (mean, leverage) = self.moments(&self.columns(x, &series, chunk * CHUNK));
            let lost = mean
                .iter()
                .zip(&leverage)
                .position(|(mean, leverage)| !(mean + leverage).is_finite());
            ensure!(
                lost.is_none(),
                "row {} is too far from the data to predict",
                chunk * CHUNK + lost.unwrap_or(0)
            );
            take(chunk * CHUNK, mean, leverage);
            control.report(0)?;
        }
        Ok(())
    }

    /// Each term's values at new rows, of which the first is row `first`.
    fn columns(&self, x: ArrayView2<f64>, series: &[f64], first: usize) -> Vec<Vec<f64>> {
        let standard = |column: usize| {
            let (mut values, scale) = (x.column(column).to_vec(), self.basis.x[column]);
            values.iter_mut().for_each(|value| *value = scale.standard(*value));
            values
        };
        let base = if self.degree() > 0 { standard(0) } else { Vec::new() };
        let times_x = |power: &[f64]| base.iter().zip(power).map(|(x, power)| x * power).collect();
        let mut powers = self.basis.powers.expand(self.degree(), vec![1.0; x.nrows()], times_x);
        let column = |term: &Term| match *term {
            Term::Power(degree) => std::mem::take(&mut powers[degree]),
            Term::Column(column) => standard(column),
            Term::Lag(lag) => series[self.basis.recent.len() + first - lag..][..x.nrows()].to_vec(),
        };
        self.terms.iter().map(column).collect()
    }
}
