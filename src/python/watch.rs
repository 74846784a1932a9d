//! Long calls: the GIL released, with Ctrl-C and progress still reaching Python.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

use crate::{Control, Error};

const INTERVAL: Duration = Duration::from_millis(40);

struct Watch<'a> {
    caller: ThreadId,
    progress: Option<&'a Py<PyAny>>,
    done: AtomicU64,
    last_poll: Mutex<Instant>,
    raised: OnceLock<PyErr>,
}

impl Watch<'_> {
    fn go_on(&self, work: u64) -> bool {
        self.done.fetch_add(work, Ordering::Relaxed);
        if self.raised.get().is_none()
            && thread::current().id() == self.caller
            && let Ok(mut last_poll) = self.last_poll.lock()
            && last_poll.elapsed() >= INTERVAL
        {
            if let Err(raised) =
                Python::attach(|py| py.check_signals().and_then(|()| self.show(py)))
            {
                self.raised.get_or_init(|| raised);
            }
            *last_poll = Instant::now();
        }
        self.raised.get().is_none()
    }

    fn show(&self, py: Python<'_>) -> PyResult<()> {
        if let Some(progress) = self.progress {
            progress.call1(py, (self.done.load(Ordering::Relaxed),))?;
        }
        Ok(())
    }
}

/// Runs `work` without the GIL. `progress` is called now and then with the work done so far.
///
/// The outer result holds what Python raised meanwhile, and the inner one is the work's own.
pub fn watched<T: Send>(
    py: Python<'_>,
    threads: Option<usize>,
    progress: Option<&Py<PyAny>>,
    work: impl FnOnce(&Control) -> crate::Result<T> + Send,
) -> PyResult<Result<T, Error>> {
    let watch = Watch {
        caller: thread::current().id(),
        progress,
        done: AtomicU64::new(0),
        last_poll: Mutex::new(Instant::now()),
        raised: OnceLock::new(),
    };
    let outcome = py.detach(|| {
        let watcher = |work| watch.go_on(work);
        work(&Control::default().threads(threads.unwrap_or(usize::MAX)).watched_by(&watcher))
    });
    if outcome.is_ok() && watch.raised.get().is_none() {
        watch.show(py)?;
    }
    watch.raised.into_inner().map_or(Ok(outcome), Err)
}
