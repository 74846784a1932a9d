//! Markov chains and histograms.

use std::sync::Arc;

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use super::{Pair, PyFamily, Vector, first_order, patiently};
use crate::models::{self, Family, Markov};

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
        let family =
            Arc::new(patiently(py, |control| models::Histograms::new(y, &bins, range, control))?);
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

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<MarkovChains>()?;
    module.add_class::<Histograms>()?;
    module.add_function(wrap_pyfunction!(markov_counts, module)?)
}
