//! The live combiner, which several Python threads may share.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::plain;
use super::settings::{PyLoss, PyRule};
use crate::Result;
use crate::combine::{Combiner, Settings};

/// Each method is one step under the lock. No Python code runs meanwhile, so none can wait for it.
#[pyclass(name = "Combiner", module = "switchrs._core.combine", frozen)]
pub struct PyCombiner(Mutex<Shared>);

struct Shared {
    /// Copied only if it changes while a snapshot is in use.
    combiner: Arc<Combiner>,
    /// Rises, from 1, whenever the experts or the classes change.
    edition: u64,
}

/// An edition, with its number of outputs and its experts' names as Python's own objects.
type Roster<'py> = (u64, usize, Bound<'py, PyTuple>);

impl From<Combiner> for PyCombiner {
    fn from(combiner: Combiner) -> Self {
        Self::of(Arc::new(combiner))
    }
}

impl PyCombiner {
    fn of(combiner: Arc<Combiner>) -> Self {
        Self(Mutex::new(Shared { combiner, edition: 1 }))
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn snapshot(&self) -> Arc<Combiner> {
        self.lock().combiner.clone()
    }
}

impl Shared {
    fn combiner(&mut self) -> &mut Combiner {
        Arc::make_mut(&mut self.combiner)
    }

    fn next_edition(&mut self) -> &mut Combiner {
        self.edition += 1;
        self.combiner()
    }
}

/// Puts the predictions in the place of the round's forecasts.
fn answer(
    combiner: &mut Combiner,
    round: &mut Vec<f64>,
    key: Option<&str>,
    record: bool,
) -> Result<()> {
    match record {
        true => combiner.predict(round, key)?.clone_into(round),
        false => *round = combiner.what_if(round)?,
    }
    Ok(())
}

fn float_or_array(py: Python<'_>, predictions: &[f64]) -> PyResult<Py<PyAny>> {
    match predictions {
        [prediction] => prediction.into_py_any(py),
        _ => PyArray1::from_slice(py, predictions).into_py_any(py),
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

    /// Predicts from plain forecasts. Returns None for others, or if the roster is out of date.
    fn predict_plain(
        &self,
        forecasts: &Bound<'_, PyAny>,
        roster: Roster,
        key: Option<&str>,
        record: bool,
    ) -> PyResult<Option<Py<PyAny>>> {
        let (edition, outputs, names) = roster;
        let Some(mut round) = plain::read(forecasts, &names, outputs) else {
            return Ok(None);
        };
        let mut shared = self.lock();
        if shared.edition != edition || round.len() != outputs * shared.combiner.experts() {
            return Ok(None);
        }
        answer(shared.combiner(), &mut round, key, record)?;
        drop(shared);
        float_or_array(forecasts.py(), &round).map(Some)
    }

    fn predict(
        &self,
        forecasts: PyReadonlyArray2<f64>,
        names: Option<Vec<String>>,
        key: Option<&str>,
        record: bool,
    ) -> PyResult<Py<PyAny>> {
        let mut shared = self.lock();
        let (mut round, mut changed) =
            shared.combiner.arrange(names.as_deref(), forecasts.as_array())?;
        answer(changed.as_mut().unwrap_or_else(|| shared.combiner()), &mut round, key, record)?;
        if let Some(changed) = changed.filter(|_| record) {
            *shared.next_edition() = changed;
        }
        drop(shared);
        float_or_array(forecasts.py(), &round)
    }

    fn update(&self, y: f64, key: Option<&str>) -> PyResult<()> {
        Ok(self.lock().combiner().update(y, key)?)
    }

    /// A row of weights for each quantile.
    fn weights<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let combiner = self.snapshot();
        let shape = [combiner.settings().loss.weightings(), combiner.experts()];
        PyArray1::from_vec(py, combiner.weights()?).reshape(shape)
    }

    fn add(&self, names: Vec<String>) -> PyResult<()> {
        Ok(self.lock().next_edition().add(&names)?)
    }

    fn remove(&self, names: Vec<String>) -> PyResult<()> {
        Ok(self.lock().next_edition().remove(&names)?)
    }

    fn set_names(&self, names: Vec<String>) -> PyResult<()> {
        Ok(self.lock().next_edition().set_names(names)?)
    }

    /// A copy, which costs nothing until one of the two changes.
    fn copy(&self) -> Self {
        Self::of(self.snapshot())
    }

    #[getter]
    fn edition(&self) -> u64 {
        self.lock().edition
    }

    #[getter]
    fn names(&self) -> Option<Vec<String>> {
        self.snapshot().names().map(<[_]>::to_vec)
    }

    #[getter]
    fn experts(&self) -> usize {
        self.snapshot().experts()
    }

    #[getter]
    fn loss(&self) -> PyLoss {
        PyLoss(self.snapshot().settings().loss.clone())
    }

    #[getter]
    fn rule(&self) -> PyRule {
        PyRule(self.snapshot().settings().rule.clone())
    }

    /// The block, the delay and the most predictions that may wait.
    #[getter]
    fn timing(&self) -> (u64, u64, usize) {
        let combiner = self.snapshot();
        let settings = combiner.settings();
        (settings.block, settings.delay, settings.max_pending)
    }

    /// The predictions that have been recorded, that wait, and that were forgotten.
    #[getter]
    fn counts(&self) -> (u64, usize, u64) {
        let combiner = self.snapshot();
        (combiner.rounds(), combiner.pending(), combiner.forgotten())
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.snapshot().to_bytes()
    }

    #[staticmethod]
    fn from_bytes(data: &[u8]) -> PyResult<Self> {
        Ok(Combiner::from_bytes(data)?.into())
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let combiner = self.snapshot();
        Ok(py.detach(|| combiner.save(path))?)
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Ok(py.detach(|| Combiner::load(path))?.into())
    }
}
