//! Calls that take every series of an array from the same starting state, on threads.

use pyo3::prelude::*;

use super::state::PyState;
use super::tables::{Output, Scores, Tables, parts};
use super::watch::watched;
use crate::inference::{Path, Smoothed};
use crate::{Control, Record, Result, State, Table};

/// The starting state, the scores, the most threads, and who hears of progress.
#[derive(FromPyObject)]
struct Job<'py>(Bound<'py, PyState>, Scores<'py>, Option<usize>, Option<Py<PyAny>>);

impl Job<'_> {
    /// Runs `task` on each series, with the room that `next_room` gives it.
    fn each<Room>(
        &self,
        tables: &Tables,
        mut next_room: impl FnMut() -> Room + Send,
        task: impl Fn(&State, &Table, Room, &Control) -> Result<()> + Sync,
    ) -> PyResult<()> {
        let start = self.0.get().snapshot();
        Ok(watched(self.0.py(), self.2, self.3.as_ref(), |control| {
            let series = (0..tables.count()).map(|series| (series, next_room()));
            control.for_each(series, |(series, room)| {
                task(&start, &tables.get(series)?, room, control)
            })
        })??)
    }
}

#[pyfunction]
fn run(job: Job, mut outputs: [Output; 9]) -> PyResult<()> {
    let tables = job.1.tables();
    let mut fields = outputs
        .iter_mut()
        .map(|output| parts(output, tables.count()))
        .collect::<PyResult<Vec<_>>>()?;
    let next_room = || std::array::from_fn(|field| fields[field]());
    job.each(&tables, next_room, |start, table, room, control| {
        let [
            total,
            log_predictive,
            weights,
            log_weights,
            filtered,
            mean_rate,
            next_weights,
            next_logs,
            rate_posterior,
        ] = room;
        let mut state = start.clone();
        state.extend(
            table,
            Record { log_predictive, weights, log_weights, filtered, mean_rate },
            control,
        )?;
        total.into_iter().for_each(|total| total.fill(state.log_likelihood()));
        next_weights.into_iter().for_each(|next| state.write_weights(None, next));
        next_logs.into_iter().for_each(|logs| logs.copy_from_slice(&state.log_weights(None)));
        rate_posterior
            .into_iter()
            .for_each(|posterior| posterior.copy_from_slice(&state.rate_posterior()));
        Ok(())
    })
}

#[pyfunction]
fn log_likelihood(job: Job, mut totals: Output) -> PyResult<()> {
    let tables = job.1.tables();
    job.each(&tables, parts(&mut totals, tables.count())?, |start, table, total, control| {
        total.unwrap_or_default().fill(start.log_likelihood_after(table, control)?);
        Ok(())
    })
}

#[pyfunction]
fn smooth(job: Job, mut experts: Output, mut states: Output, mut switches: Output) -> PyResult<()> {
    let tables = job.1.tables();
    let count = tables.count();
    let (mut experts, mut states, mut switches) =
        (parts(&mut experts, count)?, parts(&mut states, count)?, parts(&mut switches, count)?);
    let next_room = || Smoothed { experts: experts(), states: states(), switches: switches() };
    job.each(&tables, next_room, |start, table, wanted, control| {
        start.smooth(table, wanted, control)
    })
}

#[pyfunction]
fn viterbi(job: Job, states: bool, mut paths: Output<i64>) -> PyResult<()> {
    let (tables, kind) = (job.1.tables(), if states { Path::States } else { Path::Experts });
    job.each(&tables, parts(&mut paths, tables.count())?, |start, table, path, control| {
        start.viterbi(table, kind, path.unwrap_or_default(), control)
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(run, module)?)?;
    module.add_function(wrap_pyfunction!(log_likelihood, module)?)?;
    module.add_function(wrap_pyfunction!(smooth, module)?)?;
    module.add_function(wrap_pyfunction!(viterbi, module)?)
}
