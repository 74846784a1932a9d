//! Whole tables, and the combiners of many series.

use std::path::PathBuf;
use std::sync::Arc;

use ndarray::{Array2, Array3, ArrayView2};
use numpy::prelude::*;
use numpy::{
    PyArray1, PyArray2, PyArray3, PyReadonlyArray1, PyReadonlyArray3, PyReadwriteArrayDyn,
};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

use super::live::PyCombiner;
use super::settings::PyRule;
use crate::Control;
use crate::combine::{
    Combiner, Combiners, Forecasts, History, Outputs, Rule, Settings, Times, run_many,
};
use crate::python::watch::watched;

#[pyclass(name = "Combiners", module = "switchrs._core.combine", frozen)]
pub struct PyCombiners(Combiners);

#[pymethods]
impl PyCombiners {
    #[new]
    fn new(combiners: Vec<(String, PyRef<PyCombiner>)>) -> Self {
        let copy = |live: &PyCombiner| Combiner::clone(&live.snapshot());
        Self(Combiners(combiners.into_iter().map(|(key, live)| (key, copy(&live))).collect()))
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

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        Ok(py.detach(|| self.0.save(path))?)
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Ok(Self(py.detach(|| Combiners::load(path))?))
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
    mut outputs: [PyReadwriteArrayDyn<f64>; 3],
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
    let snapshots: Vec<_> = starts.iter().map(|start| start.snapshot()).collect();
    let (starts, bounds): (Vec<_>, _) =
        (snapshots.iter().map(Arc::as_ref).collect(), bounds.as_slice()?);
    let ends = watched(outcomes.py(), threads, progress.as_ref(), |control| {
        run_many(&starts, bounds, &history, outputs, control)
    })??;
    let (ends, repeated) =
        ends.into_iter().map(|(end, repeated)| ((String::new(), end), repeated)).unzip();
    Ok((PyCombiners(Combiners(ends)), repeated))
}

/// Up to this many forecasts, a run needs no watching, and Python's own share of it would show.
const SMALL: usize = 1 << 14;

type Small<'py> =
    (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray2<f64>>, Bound<'py, PyArray3<f64>>, PyCombiners);

/// Runs a few rounds of plain arrays under square loss. Returns None for any other input.
#[pyfunction]
pub fn run_small<'py>(
    y: &Bound<'py, PyAny>,
    forecasts: &Bound<'py, PyAny>,
    rule: &PyRule,
) -> PyResult<Option<Small<'py>>> {
    let read = || {
        let outcomes = y.cast_exact::<PyArray1<f64>>().ok()?;
        let array = forecasts.cast_exact::<PyArray2<f64>>().ok()?;
        let shape = [outcomes.len(), array.shape()[1]];
        let light = !matches!(rule.0, Rule::Exponential { .. } | Rule::Aggregating { .. });
        (light && array.shape() == shape && array.len() <= SMALL && array.is_c_contiguous())
            .then(|| Some((outcomes.to_vec().ok()?, array.to_vec().ok()?, shape)))?
    };
    let Some((outcomes, cells, [rounds, experts])) = read() else {
        return Ok(None);
    };
    let table = ArrayView2::from_shape((rounds, experts), &cells).expect("the array's own shape");
    let history = History { outcomes: &outcomes, forecasts: table.into(), times: None };
    let mut end = Combiner::new(experts, Settings { rule: rule.0.clone(), ..Settings::default() })?;
    let (py, found) = (y.py(), end.run(&history, &Control::default())?);
    let column = |values| Array2::from_shape_vec((rounds, 1), values).expect("one for each round");
    let weights =
        Array3::from_shape_vec((rounds, 1, experts), found.weights).expect("whole rounds");
    Ok(Some((
        column(found.predictions).into_pyarray(py),
        column(found.offsets).into_pyarray(py),
        weights.into_pyarray(py),
        PyCombiners(Combiners(vec![(String::new(), end)])),
    )))
}

fn times<'a>((unit, times, cutoffs): &'a Clock) -> PyResult<Times<'a>> {
    let cutoffs = cutoffs.as_ref().map(|cutoffs| cutoffs.as_slice()).transpose()?;
    Ok(Times { unit, times: times.as_slice()?, cutoffs })
}
