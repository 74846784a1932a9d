//! A streaming state that several Python threads may share.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use ndarray::ArrayView2;
use numpy::PyArray1;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use super::direct::{flags, with_array, with_row};
use super::tables::{Output, Scores, parts};
use super::watch::watched;
use crate::error::ensure;
use crate::{Control, Record, State, Table};

/// Work that costs more than this is worth releasing the GIL for.
const QUICK_COST: usize = 1 << 14;
/// Over more rounds than this, a learned rate's cost may grow a lot.
const QUICK_ROUNDS: usize = 500;

#[pyclass(name = "State", module = "switchrs._core.schemes", frozen)]
pub struct PyState {
    /// Held only briefly, and with the GIL, so that reading never waits for a long call.
    shared: Mutex<Shared>,
    /// Held during a long call, which works on a copy.
    turn: Mutex<()>,
}

struct Shared {
    state: State,
    writer: Option<ThreadId>,
}

impl From<State> for PyState {
    fn from(state: State) -> Self {
        Self { shared: Mutex::new(Shared { state, writer: None }), turn: Mutex::new(()) }
    }
}

impl PyState {
    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn snapshot(&self) -> State {
        self.lock().state.clone()
    }

    fn masked(
        &self,
        awake: Option<Vec<bool>>,
        read: fn(&State, Option<&[bool]>) -> Vec<f64>,
    ) -> crate::Result<Vec<f64>> {
        let state = &self.lock().state;
        ensure!(
            awake.as_ref().is_none_or(|awake| awake.len() == state.experts()),
            "awake must have one entry for each of the {} experts",
            state.experts()
        );
        Ok(read(state, awake.as_deref()))
    }
}

type Vector<'py> = Bound<'py, PyArray1<f64>>;

#[pymethods]
impl PyState {
    /// Takes a round, if it comes as a plain array or list of floats and the state is free.
    fn try_update(
        &self,
        row: &Bound<'_, PyAny>,
        awake: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Option<f64>> {
        let mask = awake.and_then(flags);
        let update = |row: &[f64]| {
            let mut shared = self.lock();
            let is_quick = shared.writer.is_none()
                && shared.state.cost() <= QUICK_COST
                && mask.is_some() == awake.is_some();
            is_quick.then(|| shared.state.update(row, mask.as_deref()))
        };
        Ok(with_row(row, update).flatten().transpose()?)
    }

    /// The total after a table, if that is a small plain array with nothing wrong in it.
    fn try_total(&self, loglik: &Bound<'_, PyAny>) -> Option<f64> {
        with_array(loglik, |loglik: ArrayView2<f64>| {
            let (state, one_thread) = (&self.lock().state, Control::default().threads(1));
            let is_quick = loglik.nrows() <= QUICK_ROUNDS.min(QUICK_COST / state.cost().max(1));
            is_quick.then(|| state.log_likelihood_after(&Table::new(loglik), &one_thread).ok())?
        })?
    }

    fn extend(
        &self,
        py: Python<'_>,
        scores: Scores,
        mut log_predictive: Output,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        let (tables, this_thread) = (scores.tables(), Some(thread::current().id()));
        let record =
            Record { log_predictive: parts(&mut log_predictive, 1)?(), ..Record::default() };
        if self.lock().writer == this_thread {
            return Err(PyRuntimeError::new_err(
                "a state cannot be updated from inside its own update",
            ));
        }
        let _turn = self.turn.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
        self.lock().writer = this_thread;
        let mut state = self.snapshot();
        let outcome = watched(py, threads, progress.as_ref(), |control| {
            state.extend(&tables.get(0)?, record, control)
        });
        *self.lock() = Shared { state, writer: None };
        Ok(outcome??)
    }

    fn weights<'py>(&self, py: Python<'py>, awake: Option<Vec<bool>>) -> PyResult<Vector<'py>> {
        Ok(PyArray1::from_slice(py, &self.masked(awake, State::weights)?))
    }

    fn log_weights<'py>(&self, py: Python<'py>, awake: Option<Vec<bool>>) -> PyResult<Vector<'py>> {
        Ok(PyArray1::from_slice(py, &self.masked(awake, State::log_weights)?))
    }

    /// The candidate rates, once this many more rounds have been seen.
    fn rates<'py>(&self, py: Python<'py>, more_rounds: u64) -> PyResult<Vector<'py>> {
        let rates = self.lock().state.rates_after(more_rounds)?;
        Ok(PyArray1::from_vec(py, rates))
    }

    fn rate_posterior<'py>(&self, py: Python<'py>) -> Vector<'py> {
        let posterior = self.lock().state.rate_posterior();
        PyArray1::from_vec(py, posterior)
    }

    #[getter]
    fn log_likelihood(&self) -> f64 {
        self.lock().state.log_likelihood()
    }

    #[getter]
    fn rounds(&self) -> u64 {
        self.lock().state.rounds()
    }

    #[getter]
    fn experts(&self) -> usize {
        self.lock().state.experts()
    }

    #[getter]
    fn hidden_states(&self) -> usize {
        self.lock().state.hidden_states()
    }

    #[getter]
    fn names(&self) -> Option<Vec<String>> {
        self.lock().state.names().map(<[_]>::to_vec)
    }

    #[getter]
    fn kind(&self) -> &'static str {
        self.lock().state.scheme().name()
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.lock().state.to_bytes()
    }

    #[staticmethod]
    fn from_bytes(data: &[u8]) -> PyResult<Self> {
        Ok(State::from_bytes(data)?.into())
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let state = self.snapshot();
        Ok(py.detach(|| state.save(path))?)
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Ok(py.detach(|| State::load(path))?.into())
    }
}
