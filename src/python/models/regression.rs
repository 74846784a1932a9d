//! Regressions, their fits and their prediction intervals.

use std::sync::Arc;

use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::{Matrix, Pair, PyFamily, Vector, first_order, patiently};
use crate::models::{self, Family, Prediction, Predictors, Regression};

#[pyclass(frozen, extends = PyFamily, module = "switchrs._core.models")]
struct Regressions(Arc<models::Regressions>);

/// A degree, columns and a number of lags, of which at most one is given; and the noise level.
#[derive(FromPyObject)]
struct Definition(usize, Vec<usize>, usize, Option<f64>);

impl From<Definition> for Regression {
    fn from(Definition(degree, columns, lags, sigma): Definition) -> Self {
        let predictors = match (degree, lags) {
            (0, 0) => Predictors::Columns(columns),
            (_, 0) => Predictors::Polynomial(degree),
            _ => Predictors::Lags(lags),
        };
        Self { predictors, sigma }
    }
}

#[pymethods]
impl Regressions {
    #[new]
    fn new(
        py: Python<'_>,
        y: PyReadonlyArray1<f64>,
        x: PyReadonlyArray2<f64>,
        models: Vec<Definition>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let (y, x, models) = (
            y.as_slice()?,
            x.as_array(),
            models.into_iter().map(Regression::from).collect::<Vec<_>>(),
        );
        let family =
            Arc::new(patiently(py, |control| models::Regressions::new(y, x, &models, control))?);
        Ok(PyClassInitializer::from(PyFamily(family.clone())).add_subclass(Self(family)))
    }

    #[getter]
    fn redundant(&self) -> Vec<bool> {
        self.0.redundant().to_vec()
    }

    #[getter]
    fn first_complete_row(&self) -> usize {
        self.0.first_complete_row()
    }

    fn fits(&self, py: Python<'_>) -> PyResult<Vec<Fit>> {
        patiently(py, |control| self.0.fits(control)).map(wrapped)
    }

    fn fits_from(&self, py: Python<'_>, first: usize) -> PyResult<Vec<Fit>> {
        patiently(py, |control| self.0.fits_from(first, control)).map(wrapped)
    }

    fn fits_after(&self, py: Python<'_>, rounds: usize, shuffles: usize) -> PyResult<Vec<Fit>> {
        let order = first_order(self.0.rows(), shuffles);
        patiently(py, |control| self.0.fits_after(&order, rounds, control)).map(wrapped)
    }

    fn leave_one_out(&self, py: Python<'_>, first: usize) -> PyResult<Vec<f64>> {
        patiently(py, |control| self.0.leave_one_out(first, control))
    }

    fn residual_squares<'py>(&self, py: Python<'py>) -> PyResult<Matrix<'py>> {
        Ok(patiently(py, |control| self.0.residual_squares(control))?.into_pyarray(py))
    }
}

fn wrapped(fits: Vec<models::Fit>) -> Vec<Fit> {
    fits.into_iter().map(Fit).collect()
}

fn pair(py: Python<'_>, prediction: Prediction) -> Pair<'_> {
    (prediction.mean.into_pyarray(py), prediction.scale.into_pyarray(py))
}

#[pyclass(frozen, module = "switchrs._core.models")]
struct Fit(models::Fit);

#[pymethods]
impl Fit {
    #[new]
    fn new(checkpoint: &[u8]) -> PyResult<Self> {
        Ok(Self(models::Fit::from_bytes(checkpoint)?))
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (self.0.to_bytes(),)
    }

    /// The parameters, rows, degrees of freedom, noise level and maximum log-likelihood.
    fn statistics(&self) -> (usize, usize, f64, f64, f64) {
        (
            self.0.parameters(),
            self.0.rows(),
            self.0.freedom(),
            self.0.sigma(),
            self.0.max_log_likelihood(),
        )
    }

    fn coefficients<'py>(&self, py: Python<'py>) -> Pair<'py> {
        pair(py, self.0.coefficients())
    }

    fn predict<'py>(&self, py: Python<'py>, x: PyReadonlyArray2<f64>) -> PyResult<Pair<'py>> {
        let x = x.as_array();
        Ok(pair(py, patiently(py, |control| self.0.predict(&[], x, control))?))
    }

    fn forecast<'py>(&self, py: Python<'py>, steps: usize) -> PyResult<Pair<'py>> {
        Ok(pair(py, patiently(py, |control| self.0.forecast(steps, control))?))
    }

    fn log_density<'py>(
        &self,
        py: Python<'py>,
        y: PyReadonlyArray1<f64>,
        x: PyReadonlyArray2<f64>,
    ) -> PyResult<Vector<'py>> {
        let (y, x) = (y.as_slice()?, x.as_array());
        Ok(patiently(py, |control| self.0.log_density(y, x, control))?.into_pyarray(py))
    }
}

#[pyfunction]
fn mixture_mean<'py>(
    py: Python<'py>,
    weights: Vec<f64>,
    fits: Vec<Bound<'py, Fit>>,
    x: PyReadonlyArray2<f64>,
) -> PyResult<Vector<'py>> {
    let parts: Vec<_> = weights.into_iter().zip(fits.iter().map(|fit| &fit.get().0)).collect();
    let x = x.as_array();
    Ok(patiently(py, |control| models::Fit::mixed_mean(&parts, x, control))?.into_pyarray(py))
}

/// For each row, a lower quantile of the mixture whose parts are the rows of `centres` and `scales`.
#[pyfunction]
fn mixture_quantile<'py>(
    py: Python<'py>,
    mass: f64,
    weights: Vec<f64>,
    freedom: Vec<f64>,
    centres: PyReadonlyArray2<f64>,
    scales: PyReadonlyArray2<f64>,
) -> PyResult<Vector<'py>> {
    let (centres, scales) = (centres.as_array(), scales.as_array());
    let quantiles = patiently(py, |control| {
        models::MixtureQuantile::new(mass, &weights, &freedom).at_each(centres, scales, control)
    })?;
    Ok(quantiles.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Regressions>()?;
    module.add_class::<Fit>()?;
    module.add("MAX_PREDICTORS", models::MAX_PREDICTORS)?;
    module.add_function(wrap_pyfunction!(mixture_mean, module)?)?;
    module.add_function(wrap_pyfunction!(mixture_quantile, module)?)
}
