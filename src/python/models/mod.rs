//! `switchrs._core.models`: families of built-in models, and fitted regressions.

mod counting;
mod regression;

use std::sync::Arc;

use numpy::{PyArray1, PyArray2};
use pyo3::prelude::*;

use super::watch::watched;
use crate::models::{Family, MAX_MODELS, Order};
use crate::selection::Selection;
use crate::{Control, Result};

pub type Vector<'py, T = f64> = Bound<'py, PyArray1<T>>;
pub type Matrix<'py> = Bound<'py, PyArray2<f64>>;
type Pair<'py, T = f64> = (Vector<'py, T>, Vector<'py, T>);

/// Runs work without the GIL, and lets Ctrl-C stop it.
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

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyFamily>()?;
    module.add("MAX_MODELS", MAX_MODELS)?;
    counting::register(module)?;
    regression::register(module)
}
