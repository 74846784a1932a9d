//! `switchrs._core.models`: families of built-in models, and fitted regressions.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use super::watch::watched;
use crate::models::{self, Family, Markov, Order, Prediction, Predictors, Regression};
use crate::selection::Selection;
use crate::{Control, Result};

pub type Vector<'py, T = f64> = Bound<'py, PyArray1<T>>;
pub type Matrix<'py> = Bound<'py, PyArray2<f64>>;
type Pair<'py, T = f64> = (Vector<'py, T>, Vector<'py, T>);

/// Runs one thread's work without the GIL, and lets Ctrl-C stop it.
fn patiently<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&Control) -> Result<T> + Send,
) -> PyResult<T> {
    Ok(watched(py, None, None, work)??)
}

/// The order whose rounds a choice's path and frozen copies follow.
fn first_order(rows: usize, shuffles: usize) -> Order {
    Selection { shuffles, ..Selection::default() }.order(rows, 0)
}

/// Built-in models with their data.
#[pyclass(frozen, subclass, name = "Family", module = "switchrs._core.models")]
pub struct PyFamily(pub Arc<dyn Family + Send>);

#[pyclass(frozen, extends = PyFamily, module = "switchrs._core.models")]
struct MarkovChains;

#[pymethods]
impl MarkovChains {
    #[new]
    fn new(
        py: Python<'_>,
        symbols: PyReadonlyArray1<u32>,
        models: Vec<(usize, Option<usize>, f64)>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let model = |(order, alphabet, concentration)| Markov { order, alphabet, concentration };
        let (symbols, models) =
            (symbols.as_slice()?, models.into_iter().map(model).collect::<Vec<_>>());
        let family = patiently(py, |control| models::MarkovChains::new(symbols, &models, control))?;
        Ok(PyClassInitializer::from(PyFamily(Arc::new(family))).add_subclass(Self))
    }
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
    let quantiles: Vec<f64> = patiently(py, |control| {
        let quantile = models::MixtureQuantile::new(mass, &weights, &freedom);
        let at = |row| quantile.at(|part| (centres[[part, row]], scales[[part, row]]));
        (0..centres.ncols()).map(|row| control.report(1).map(|()| at(row))).collect()
    })?;
    Ok(quantiles.into_pyarray(py))
}

#[pyfunction]
fn markov_counts<'py>(
    py: Python<'py>,
    symbols: PyReadonlyArray1<u32>,
    order: usize,
    known: usize,
) -> PyResult<Pair<'py, u32>> {
    let symbols = symbols.as_slice()?;
    let (grams, contexts) =
        patiently(py, |control| Markov::of_order(order).counts(symbols, known, control))?;
    Ok((grams.into_pyarray(py), contexts.into_pyarray(py)))
}

#[pyclass(frozen, extends = PyFamily, module = "switchrs._core.models")]
struct Histograms(Arc<models::Histograms>);

#[pymethods]
impl Histograms {
    #[new]
    fn new(
        py: Python<'_>,
        y: PyReadonlyArray1<f64>,
        bins: Vec<usize>,
        range: Option<(f64, f64)>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let y = y.as_slice()?;
        let family = Arc::new(patiently(py, |_| models::Histograms::new(y, &bins, range))?);
        Ok(PyClassInitializer::from(PyFamily(family.clone())).add_subclass(Self(family)))
    }

    #[getter]
    fn range(&self) -> (f64, f64) {
        self.0.range()
    }

    fn counts<'py>(
        &self,
        py: Python<'py>,
        rounds: usize,
        shuffles: usize,
    ) -> PyResult<Vec<Vector<'py, u32>>> {
        let order = first_order(self.0.rows(), shuffles);
        let counts = self.0.counts(&order, rounds);
        counts.map(|counts| py.check_signals().map(|()| counts.into_pyarray(py))).collect()
    }
}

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
        Ok(patiently(py, |_| self.0.residual_squares())?.into_pyarray(py))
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

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyFamily>()?;
    module.add_class::<MarkovChains>()?;
    module.add_class::<Histograms>()?;
    module.add_class::<Regressions>()?;
    module.add_class::<Fit>()?;
    module.add_function(wrap_pyfunction!(mixture_quantile, module)?)?;
    module.add_function(wrap_pyfunction!(markov_counts, module)?)
}
