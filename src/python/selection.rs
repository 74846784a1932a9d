//! `switchrs._core.selection`: the sequential methods of model selection.

use std::collections::BTreeMap;
use std::sync::Arc;

use numpy::IntoPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::callbacks::Callbacks;
use super::models::{Matrix, PyFamily, Vector};
use super::watch::watched;
use crate::models::{Family, Stack};
use crate::selection::{Method, Selection};
use crate::{Control, Result};

/// Runs `work` on the families side by side. Each is a built-in one, or has [`Callbacks`].
fn with_stack<T: Send>(
    py: Python<'_>,
    families: &[Bound<'_, PyAny>],
    threads: Option<usize>,
    progress: Option<&Py<PyAny>>,
    work: impl FnOnce(&Stack, &Control) -> Result<T> + Send,
) -> PyResult<T> {
    let (mut parts, mut custom) = (Vec::<Arc<dyn Family + Send>>::new(), Vec::new());
    for family in families {
        if let Ok(built_in) = family.cast::<PyFamily>() {
            parts.push(built_in.get().0.clone());
        } else {
            let callbacks = Arc::new(Callbacks::new(family)?);
            parts.push(callbacks.clone());
            custom.push(callbacks);
        }
    }
    let stack = Stack::new(parts.iter().map(|part| part.as_ref() as &dyn Family).collect())?;
    // Users' code is only ever called from their own thread.
    let threads = if custom.is_empty() { threads } else { Some(1) };
    let outcome = watched(py, threads, progress, |control| work(&stack, control))?;
    let raised = custom.iter().find_map(|callbacks| callbacks.raised.get());
    raised.map_or(outcome.map_err(PyErr::from), |raised| Err(raised.clone_ref(py)))
}

#[pyclass(frozen, name = "Selection", module = "switchrs._core.selection")]
struct PySelection(Selection);

#[pymethods]
impl PySelection {
    #[new]
    fn new(method: &str, prior: Option<Vec<f64>>, shuffles: usize) -> PyResult<Self> {
        let method = match method {
            "switch" => Method::Switch,
            "fast_switch" => Method::FastSwitch,
            "slow_switch" => Method::SlowSwitch,
            "averaged_switch" => Method::AveragedSwitch,
            "bayes" => Method::Bayes,
            _ => {
                return Err(PyValueError::new_err(format!(
                    "there is no sequential method {method:?}"
                )));
            }
        };
        Ok(Self(Selection { method, prior, shuffles }))
    }

    /// The posterior, the log-likelihood, each model's, and the mixture.
    #[allow(clippy::type_complexity)]
    fn run(
        &self,
        py: Python<'_>,
        families: Vec<Bound<'_, PyAny>>,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<(Vec<f64>, f64, Vec<f64>, BTreeMap<usize, Vec<f64>>)> {
        let choice = with_stack(py, &families, threads, progress.as_ref(), |stack, control| {
            self.0.run(stack, control)
        })?;
        Ok((choice.posterior, choice.log_likelihood, choice.model_log_likelihoods, choice.mixture))
    }

    /// The path and the log predictive densities, in the first order.
    fn trace<'py>(
        &self,
        py: Python<'py>,
        families: Vec<Bound<'py, PyAny>>,
    ) -> PyResult<(Matrix<'py>, Vector<'py>)> {
        let trace =
            with_stack(py, &families, None, None, |stack, control| self.0.trace(stack, control))?;
        Ok((trace.path.into_pyarray(py), trace.log_predictive.into_pyarray(py)))
    }
}

#[pyfunction]
fn scores<'py>(
    py: Python<'py>,
    families: Vec<Bound<'py, PyAny>>,
    shuffles: usize,
) -> PyResult<Matrix<'py>> {
    let selection = Selection { shuffles, ..Selection::default() };
    let scores = |stack: &Stack, control: &Control| {
        stack.log_predictive(&selection.order(stack.rows(), 0), control)
    };
    Ok(with_stack(py, &families, None, None, scores)?.into_pyarray(py))
}

#[pyfunction]
fn first_order(py: Python<'_>, rows: usize) -> Vector<'_, u32> {
    let order = Selection { shuffles: 1, ..Selection::default() }.order(rows, 0);
    order.permutation().unwrap_or_default().to_vec().into_pyarray(py)
}

#[pyfunction]
fn freeze_times(below: usize) -> Vec<usize> {
    crate::selection::freeze_times().take_while(|&time| time < below).collect()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PySelection>()?;
    module.add_function(wrap_pyfunction!(scores, module)?)?;
    module.add_function(wrap_pyfunction!(first_order, module)?)?;
    module.add_function(wrap_pyfunction!(freeze_times, module)?)
}
