//! The choice of SIMD level, for tests and benchmarks.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::numeric::SimdLevel;

fn name(level: &SimdLevel) -> String {
    format!("{level:?}").to_lowercase()
}

/// The levels that this machine has, slowest first.
#[pyfunction]
fn levels() -> Vec<String> {
    SimdLevel::available().iter().map(name).collect()
}

/// Keeps the whole process at or below a level.
#[pyfunction]
fn set_level(level: &str) -> PyResult<()> {
    let found = SimdLevel::available().into_iter().find(|known| name(known) == level);
    let missing = || PyValueError::new_err(format!("this machine has no SIMD level {level:?}"));
    found.map(SimdLevel::set_ceiling).ok_or_else(missing)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(levels, module)?)?;
    module.add_function(wrap_pyfunction!(set_level, module)?)
}
