//! Changepoints, in complete series and online.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::watch::watched;
use crate::segment::{Column, DEFAULT_STARTS, Detector, Family, Segmentation, Segmenter};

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

/// Series end to end: each row's probability, each segment's first row, and for each of its
/// columns the kind, value, slope and noise.
type Flat<'py> = (Array<'py, f64>, Array<'py, i64>, Array<'py, f64>);

fn flatten(py: Python<'_>, found: Vec<Segmentation>) -> Flat<'_> {
    let (mut probability, mut starts, mut fits) = (Vec::new(), Vec::new(), Vec::new());
    let rows: usize = found.iter().map(|series| series.probability.len()).sum();
    for series in found {
        for segment in series.segments {
            starts.push((probability.len() + segment.start) as i64);
            fits.extend(
                segment
                    .fits
                    .iter()
                    .flat_map(|fit| [f64::from(fit.kind as u8), fit.value, fit.slope, fit.noise]),
            );
        }
        match probability.is_empty() {
            true => probability = series.probability,
            false => probability.extend(series.probability),
        }
        probability.reserve_exact(rows - probability.len());
    }
    (probability.into_pyarray(py), starts.into_pyarray(py), fits.into_pyarray(py))
}

#[pyclass(name = "Segmenter", module = "switchrs._core.segment", frozen)]
struct PySegmenter(Segmenter);

#[pymethods]
impl PySegmenter {
    #[new]
    fn new(columns: Vec<(String, String)>, starts: Option<usize>) -> PyResult<Self> {
        Ok(Self(Segmenter::new(self::columns(columns)?)?.starts(starts.unwrap_or(DEFAULT_STARTS))?))
    }

    fn check(&self, values: PyReadonlyArray2<f64>) -> PyResult<()> {
        Ok(self.0.check(values.as_array())?)
    }

    fn run<'py>(
        &self,
        values: PyReadonlyArray2<'py, f64>,
        lengths: PyReadonlyArray1<usize>,
        threads: Option<usize>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Flat<'py>> {
        let (py, view, lengths) = (values.py(), values.as_array(), lengths.as_array().to_vec());
        let found = watched(py, threads, progress.as_ref(), |control| {
            self.0.run_many(view, &lengths, control)
        })??;
        Ok(flatten(py, found))
    }
}

#[pyclass(name = "Detector", module = "switchrs._core.segment")]
struct PyDetector(Detector);

#[pymethods]
impl PyDetector {
    #[new]
    fn new(columns: Vec<(String, String)>, window: u64) -> PyResult<Self> {
        Ok(Self(Detector::new(self::columns(columns)?, window)?))
    }

    #[getter]
    fn columns(&self) -> Vec<(&str, &str)> {
        self.0
            .columns()
            .iter()
            .map(|column| (&*column.name, FAMILIES[column.family as usize].0))
            .collect()
    }

    #[getter]
    fn window(&self) -> u64 {
        self.0.window()
    }

    #[getter]
    fn rounds(&self) -> u64 {
        self.0.rounds()
    }

    #[getter]
    fn verdict(&self) -> (f64, u64) {
        let verdict = self.0.verdict();
        (verdict.probability, verdict.start)
    }

    #[getter]
    fn labels(&self) -> Vec<Vec<String>> {
        self.0.labels().to_vec()
    }

    #[setter]
    fn set_labels(&mut self, labels: Vec<Vec<String>>) {
        self.0.labels_mut().iter_mut().zip(labels).for_each(|(old, new)| *old = new);
    }

    fn update_one(&mut self, value: f64) -> PyResult<f64> {
        Ok(self.0.update(&[value])?.probability)
    }

    fn update(&mut self, row: Vec<f64>) -> PyResult<f64> {
        Ok(self.0.update(&row)?.probability)
    }

    fn extend<'py>(
        &mut self,
        values: PyReadonlyArray2<'py, f64>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<(Array<'py, f64>, Array<'py, i64>)> {
        let (py, view) = (values.py(), values.as_array());
        let verdicts =
            watched(py, None, progress.as_ref(), |control| self.0.extend(view, control))??;
        let (probability, start): (Vec<_>, Vec<_>) =
            verdicts.iter().map(|verdict| (verdict.probability, verdict.start as i64)).unzip();
        Ok((probability.into_pyarray(py), start.into_pyarray(py)))
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    #[staticmethod]
    fn from_bytes(data: &[u8]) -> PyResult<Self> {
        Ok(Self(Detector::from_bytes(data)?))
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        Ok(self.0.save(path)?)
    }

    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        Ok(Self(Detector::load(path)?))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PySegmenter>()?;
    module.add_class::<PyDetector>()
}
