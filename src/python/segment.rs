//! Changepoints, in complete series and online.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::shared::Shared;
use super::watch::watched;
use crate::segment::{Column, Detector, Family, Segment, Segmenter};

const FAMILIES: [(&str, Family); 3] =
    [("real", Family::Real), ("counts", Family::Counts), ("categories", Family::Categories)];

type Array<'py, T> = Bound<'py, PyArray1<T>>;

fn columns(named: Vec<(String, String)>) -> PyResult<Vec<Column>> {
    let column =
        |(name, family): (String, String)| match FAMILIES.iter().find(|known| known.0 == family) {
            Some(&(_, family)) => Ok(Column::new(name, family)),
            None => Err(PyValueError::new_err(format!("there is no family {family:?}"))),
        };
    named.into_iter().map(column).collect()
}

/// Series end to end: each segment's first row, and for each of its columns the kind, value,
/// slope and noise.
type Flat<'py> = (Array<'py, i64>, Array<'py, f64>);

fn flatten(py: Python<'_>, found: Vec<Vec<Segment>>) -> Flat<'_> {
    let (mut starts, mut fits, mut row) = (Vec::new(), Vec::new(), 0);
    for segment in found.into_iter().flatten() {
        starts.push(row as i64);
        row += segment.end - segment.start;
        for fit in segment.fits {
            fits.extend([f64::from(fit.kind as u8), fit.value, fit.slope, fit.noise]);
        }
    }
    (starts.into_pyarray(py), fits.into_pyarray(py))
}

#[pyclass(name = "Segmenter", module = "switchrs._core.segment", frozen)]
struct PySegmenter(Segmenter);

#[pymethods]
impl PySegmenter {
    #[new]
    fn new(columns: Vec<(String, String)>, starts: Option<usize>) -> PyResult<Self> {
        let segmenter = Segmenter::new(self::columns(columns)?)?;
        Ok(Self(match starts {
            Some(starts) => segmenter.starts(starts)?,
            None => segmenter,
        }))
    }

    fn check(&self, values: PyReadonlyArray2<f64>) -> PyResult<()> {
        Ok(self.0.check(values.as_array())?)
    }

    fn run<'py>(
        &self,
        values: PyReadonlyArray2<'py, f64>,
        lengths: PyReadonlyArray1<usize>,
        mut probability: PyReadwriteArray1<f64>,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Flat<'py>> {
        let (py, view, lengths) = (values.py(), values.as_array(), lengths.as_array().to_vec());
        let probability = probability.as_slice_mut()?;
        let found = watched(py, threads, progress.as_ref(), |control| {
            self.0.run_many(view, &lengths, probability, control)
        })??;
        Ok(flatten(py, found))
    }
}

#[pyclass(name = "Detector", module = "switchrs._core.segment", frozen)]
struct PyDetector(Shared<Detector>);

impl PyDetector {
    /// A copy that carries these labels, which Python keeps between checkpoints.
    fn labelled(&self, labels: Vec<Vec<String>>) -> Detector {
        let mut copy = self.0.read(Detector::clone);
        copy.labels_mut().iter_mut().zip(labels).for_each(|(old, new)| *old = new);
        copy
    }
}

#[pymethods]
impl PyDetector {
    #[new]
    fn new(columns: Vec<(String, String)>, window: u64) -> PyResult<Self> {
        Ok(Self(Shared::new(Detector::new(self::columns(columns)?, window)?)))
    }

    #[getter]
    fn columns(&self) -> Vec<(String, &str)> {
        let named = |column: &Column| (column.name.clone(), FAMILIES[column.family as usize].0);
        self.0.read(|detector| detector.columns().iter().map(named).collect())
    }

    #[getter]
    fn window(&self) -> u64 {
        self.0.read(Detector::window)
    }

    #[getter]
    fn rounds(&self) -> u64 {
        self.0.read(Detector::rounds)
    }

    #[getter]
    fn verdict(&self) -> (f64, u64) {
        let verdict = self.0.read(Detector::verdict);
        (verdict.probability, verdict.start)
    }

    /// Hands over the labels that a checkpoint held.
    fn take_labels(&self, py: Python<'_>) -> PyResult<Vec<Vec<String>>> {
        self.0.update(py, |detector| detector.labels_mut().iter_mut().map(std::mem::take).collect())
    }

    fn update_one(&self, py: Python<'_>, value: f64) -> PyResult<f64> {
        Ok(self.0.update(py, |detector| detector.update(&[value]))??.probability)
    }

    fn update(&self, py: Python<'_>, row: Vec<f64>) -> PyResult<f64> {
        Ok(self.0.update(py, |detector| detector.update(&row))??.probability)
    }

    fn extend<'py>(
        &self,
        values: PyReadonlyArray2<'py, f64>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<(Array<'py, f64>, Array<'py, i64>)> {
        let (py, view) = (values.py(), values.as_array());
        let verdicts = self.0.update_slowly(py, |detector| {
            watched(py, None, progress.as_ref(), |control| detector.extend(view, control))
        })???;
        let (probability, start): (Vec<_>, Vec<_>) =
            verdicts.iter().map(|verdict| (verdict.probability, verdict.start as i64)).unzip();
        Ok((probability.into_pyarray(py), start.into_pyarray(py)))
    }

    fn to_bytes(&self, labels: Vec<Vec<String>>) -> Vec<u8> {
        self.labelled(labels).to_bytes()
    }

    #[staticmethod]
    fn from_bytes(data: &[u8]) -> PyResult<Self> {
        Ok(Self(Shared::new(Detector::from_bytes(data)?)))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, labels: Vec<Vec<String>>) -> PyResult<()> {
        let detector = self.labelled(labels);
        Ok(py.detach(|| detector.save(path))?)
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Ok(Self(Shared::new(py.detach(|| Detector::load(path))?)))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PySegmenter>()?;
    module.add_class::<PyDetector>()
}
