//! A value that several Python threads may read and update.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

/// Updates take turns. A long one works on a copy, so that reading never waits for it.
pub struct Shared<T> {
    /// Held only briefly, and with the GIL.
    current: Mutex<Current<T>>,
    /// Held during a long update.
    turn: Mutex<()>,
}

struct Current<T> {
    value: T,
    writer: Option<ThreadId>,
}

impl<T: Clone> Shared<T> {
    pub fn new(value: T) -> Self {
        Self { current: Mutex::new(Current { value, writer: None }), turn: Mutex::new(()) }
    }

    fn lock(&self) -> MutexGuard<'_, Current<T>> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `read` must not call Python.
    pub fn read<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        read(&self.lock().value)
    }

    /// `update` must be quick, and must not call Python.
    pub fn update<R>(&self, py: Python<'_>, update: impl FnOnce(&mut T) -> R) -> PyResult<R> {
        let mut current = self.lock();
        if current.writer.is_none() {
            return Ok(update(&mut current.value));
        }
        drop(current);
        self.update_slowly(py, update)
    }

    /// `update` may release the GIL and call Python.
    pub fn update_slowly<R>(
        &self,
        py: Python<'_>,
        update: impl FnOnce(&mut T) -> R,
    ) -> PyResult<R> {
        let this_thread = Some(thread::current().id());
        if self.lock().writer == this_thread {
            return Err(PyRuntimeError::new_err(
                "a state cannot be updated from inside its own update",
            ));
        }
        let _turn = self.turn.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
        self.lock().writer = this_thread;
        let mut value = self.read(T::clone);
        let outcome = update(&mut value);
        *self.lock() = Current { value, writer: None };
        Ok(outcome)
    }
}
