//! The live combiner, which reads plain dicts, lists and arrays without help from Python.

use std::path::PathBuf;

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyTuple};

use super::settings::{PyLoss, PyRule};
use crate::combine::{Combiner, Settings};

#[pyclass(name = "Combiner", module = "switchrs._core.combine")]
pub struct PyCombiner {
    pub inner: Combiner,
    row: Vec<f64>,
}

impl From<Combiner> for PyCombiner {
    fn from(inner: Combiner) -> Self {
        Self { inner, row: Vec::new() }
    }
}

#[pymethods]
impl PyCombiner {
    #[new]
    fn new(
        experts: usize,
        names: Option<Vec<String>>,
        loss: &PyLoss,
        rule: &PyRule,
        block: u64,
        delay: u64,
        max_pending: usize,
    ) -> PyResult<Self> {
        let settings =
            Settings { loss: loss.0.clone(), rule: rule.0.clone(), block, delay, max_pending };
        Ok(match names {
            Some(names) => Combiner::named(names, settings)?.into(),
            None => Combiner::new(experts, settings)?.into(),
        })
    }

    /// Predicts from plain forecasts of known experts. Returns None for any other input.
    fn predict_plain(
        &mut self,
        forecasts: &Bound<'_, PyAny>,
        names: &Bound<'_, PyTuple>,
        key: Option<&str>,
    ) -> PyResult<Option<f64>> {
        self.row.clear();
        if self.inner.settings().loss.outputs() > 1
            || read_plain(forecasts, names, &mut self.row).is_none()
            || self.row.len() != self.inner.experts()
        {
            return Ok(None);
        }
        Ok(Some(self.inner.predict(&self.row, key)?[0]))
    }

    fn predict(
        &mut self,
        py: Python<'_>,
        forecasts: PyReadonlyArray1<f64>,
        key: Option<&str>,
        record: bool,
    ) -> PyResult<Py<PyAny>> {
        let forecasts = forecasts.as_slice()?;
        let predictions = match record {
            true => self.inner.predict(forecasts, key)?.to_vec(),
            false => self.inner.what_if(forecasts)?,
        };
        match predictions[..] {
            [prediction] => prediction.into_py_any(py),
            _ => PyArray1::from_vec(py, predictions).into_py_any(py),
        }
    }

    fn update(&mut self, y: f64, key: Option<&str>) -> PyResult<()> {
        Ok(self.inner.update(y, key)?)
    }

    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(PyArray1::from_vec(py, self.inner.weights()?))
    }

    /// A copy with these experts.
    fn with_names(&self, names: Vec<String>) -> PyResult<Self> {
        let mut copy = self.inner.clone();
        copy.set_names(names)?;
        Ok(copy.into())
    }

    fn copy(&self) -> Self {
        self.inner.clone().into()
    }

    #[getter]
    fn names(&self) -> Option<&[String]> {
        self.inner.names()
    }

    #[getter]
    fn experts(&self) -> usize {
        self.inner.experts()
    }

    #[getter]
    fn loss(&self) -> PyLoss {
        PyLoss(self.inner.settings().loss.clone())
    }

    #[getter]
    fn rule(&self) -> PyRule {
        PyRule(self.inner.settings().rule.clone())
    }

    /// The block, the delay and the most predictions that may wait.
    #[getter]
    fn timing(&self) -> (u64, u64, usize) {
        let settings = self.inner.settings();
        (settings.block, settings.delay, settings.max_pending)
    }

    #[getter]
    fn rounds(&self) -> u64 {
        self.inner.rounds()
    }

    #[getter]
    fn pending(&self) -> usize {
        self.inner.pending()
    }

    #[getter]
    fn forgotten(&self) -> u64 {
        self.inner.forgotten()
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.inner.to_bytes()
    }

    #[staticmethod]
    fn from_bytes(data: &[u8]) -> PyResult<Self> {
        Ok(Combiner::from_bytes(data)?.into())
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        Ok(self.inner.save(path)?)
    }

    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        Ok(Combiner::load(path)?.into())
    }
}

fn read_plain(
    forecasts: &Bound<'_, PyAny>,
    names: &Bound<'_, PyTuple>,
    row: &mut Vec<f64>,
) -> Option<()> {
    if let Ok(by_name) = forecasts.cast_exact::<PyDict>() {
        let mut found = 0;
        for name in names.iter_borrowed() {
            let value = by_name.get_item(name).ok()?;
            found += usize::from(value.is_some());
            row.push(value.map_or(Some(f64::NAN), |value| number(&value))?);
        }
        return (found == by_name.len()).then_some(());
    }
    if let Ok(list) = forecasts.cast_exact::<PyList>() {
        return list.iter().try_for_each(|value| number(&value).map(|value| row.push(value)));
    }
    // Subclasses, such as masked arrays, are not plain.
    let array = forecasts.cast_exact::<PyArray1<f64>>().ok()?.try_readonly().ok()?;
    row.extend_from_slice(array.as_slice().ok()?);
    Some(())
}

fn number(value: &Bound<'_, PyAny>) -> Option<f64> {
    match value.cast::<PyFloat>() {
        Ok(float) => Some(float.value()),
        Err(_) => value.cast_exact::<PyInt>().ok()?.extract().ok(),
    }
}
