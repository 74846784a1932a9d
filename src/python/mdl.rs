//! Bindings of the regrets of universal codes.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::watch::watched;
use crate::mdl;

#[pyfunction]
fn multinomial_complexity(py: Python<'_>, n: u64, k: u64) -> PyResult<f64> {
    Ok(watched(py, None, None, |control| mdl::multinomial_complexity(n, k, control))??)
}

#[pyfunction]
fn dirichlet_regret(counts: PyReadonlyArray1<'_, f64>, concentration: f64) -> PyResult<f64> {
    Ok(mdl::dirichlet_regret(counts.as_slice()?, concentration)?)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(multinomial_complexity, module)?)?;
    module.add_function(wrap_pyfunction!(dirichlet_regret, module)?)
}
