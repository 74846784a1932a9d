//! Whole tables, and the combiners of many series.

use std::path::PathBuf;

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3, PyReadwriteArray1};
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;

use super::live::PyCombiner;
use crate::combine::{
    Combiner, Combiners, Forecasts, History, Outputs, Times, best_sequence, run_many,
};
use crate::python::watch::watched;

#[pyclass(name = "Combiners", module = "switchrs._core.combine", frozen)]
pub struct PyCombiners(Combiners);

#[pymethods]
impl PyCombiners {
    #[new]
    fn new(combiners: Vec<(String, PyRef<PyCombiner>)>) -> Self {
        Self(Combiners(
            combiners.into_iter().map(|(key, live)| (key, live.inner.clone())).collect(),
        ))
    }

    fn keys(&self) -> Vec<&str> {
        self.0.0.iter().map(|(key, _)| key.as_str()).collect()
    }

    /// A copy of one series' combiner.
    fn get(&self, series: usize) -> PyResult<PyCombiner> {
        let (_, combiner) = self.0.0.get(series).ok_or_else(|| PyIndexError::new_err(series))?;
        Ok(combiner.clone().into())
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    #[staticmethod]
    fn from_bytes(data: &[u8]) -> PyResult<Self> {
        Ok(Self(Combiners::from_bytes(data)?))
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        Ok(self.0.save(path)?)
    }

    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        Ok(Self(Combiners::load(path)?))
    }
}

#[derive(FromPyObject)]
pub enum Layout<'py> {
    Array(PyReadonlyArray3<'py, f64>),
    Columns(Vec<PyReadonlyArray1<'py, f64>>),
}

type Clock<'py> = (String, PyReadonlyArray1<'py, i64>, Option<PyReadonlyArray1<'py, i64>>);

/// Fills `outputs`. Returns where the series ended, and how many rounds of each were repeats.
#[pyfunction]
#[allow(clippy::too_many_arguments)]
pub fn run<'py>(
    starts: Vec<PyRef<PyCombiner>>,
    bounds: PyReadonlyArray1<usize>,
    outcomes: PyReadonlyArray1<'py, f64>,
    forecasts: Layout<'py>,
    order: Option<PyReadonlyArray1<usize>>,
    clock: Option<Clock<'py>>,
    mut outputs: [PyReadwriteArray1<f64>; 3],
    threads: Option<usize>,
    progress: Option<Py<PyAny>>,
) -> PyResult<(PyCombiners, Vec<usize>)> {
    let mut forecasts = match &forecasts {
        Layout::Array(array) => array.as_array().into(),
        Layout::Columns(columns) => {
            Forecasts::from_columns(columns.iter().map(|column| column.as_array()).collect())
        }
    };
    if let Some(order) = &order {
        forecasts = forecasts.in_order(order.as_slice()?);
    }
    let times = clock.as_ref().map(times).transpose()?;
    let history = History { outcomes: outcomes.as_slice()?, forecasts, times };
    let [predictions, offsets, weights] = outputs.each_mut().map(|output| output.as_slice_mut());
    let outputs = Outputs { predictions: predictions?, offsets: offsets?, weights: weights? };
    let (starts, bounds): (Vec<&Combiner>, _) =
        (starts.iter().map(|start| &start.inner).collect(), bounds.as_slice()?);
    let ends = watched(outcomes.py(), threads, progress.as_ref(), |control| {
        run_many(&starts, bounds, &history, outputs, control)
    })??;
    let (ends, repeated) =
        ends.into_iter().map(|(end, repeated)| ((String::new(), end), repeated)).unzip();
    Ok((PyCombiners(Combiners(ends)), repeated))
}

fn times<'a>((unit, times, cutoffs): &'a Clock) -> PyResult<Times<'a>> {
    let cutoffs = cutoffs.as_ref().map(|cutoffs| cutoffs.as_slice()).transpose()?;
    Ok(Times { unit, times: times.as_slice()?, cutoffs })
}

/// The sum over series of the least loss with at most `switches` switches.
#[pyfunction]
pub fn best_sequences(
    losses: PyReadonlyArray2<f64>,
    bounds: Vec<usize>,
    switches: usize,
) -> PyResult<f64> {
    let (py, losses) = (losses.py(), losses.as_array());
    let (experts, losses) = (losses.ncols(), losses.as_standard_layout());
    let cells = losses.as_slice().unwrap_or_default();
    let series = bounds.windows(2).map(|ends| cells.get(ends[0] * experts..ends[1] * experts));
    let series: Vec<_> =
        series.collect::<Option<_>>().ok_or_else(|| PyValueError::new_err("bad bounds"))?;
    Ok(watched(py, None, None, |control| {
        series.iter().map(|losses| best_sequence(losses, experts, switches, control)).sum()
    })??)
}
