//! Losses and rules.

use ndarray::Zip;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::combine::{Loss, Rule};
use crate::python::schemes::PyScheme;

#[pyclass(name = "Loss", module = "switchrs._core.combine", frozen, eq)]
#[derive(PartialEq)]
pub struct PyLoss(pub Loss);

type Table<'py> = PyReadonlyArray2<'py, f64>;

#[pymethods]
impl PyLoss {
    #[new]
    fn new(name: &str, levels: Vec<f64>, classes: Option<usize>) -> PyResult<Self> {
        Ok(Self(match name {
            "square" => Loss::Square,
            "absolute" => Loss::Absolute,
            "percentage" => Loss::Percentage,
            "pinball" => Loss::Pinball(levels),
            "hellinger" => Loss::Hellinger,
            "log" => classes.map_or(Loss::Log, Loss::Classes),
            _ => {
                return Err(PyValueError::new_err(format!(
                    "loss must be 'square', 'absolute', 'percentage', 'pinball', 'hellinger' or \
                     'log', but it is '{name}'"
                )));
            }
        }))
    }

    #[getter]
    fn name(&self) -> &'static str {
        match self.0 {
            Loss::Square => "square",
            Loss::Absolute => "absolute",
            Loss::Percentage => "percentage",
            Loss::Pinball(_) => "pinball",
            Loss::Hellinger => "hellinger",
            Loss::Log | Loss::Classes(_) => "log",
        }
    }

    #[getter]
    fn levels(&self) -> Vec<f64> {
        if let Loss::Pinball(levels) = &self.0 { levels.clone() } else { Vec::new() }
    }

    #[getter]
    fn classes(&self) -> Option<usize> {
        if let Loss::Classes(classes) = self.0 { Some(classes) } else { None }
    }

    #[getter]
    fn outputs(&self) -> usize {
        self.0.outputs()
    }

    fn losses<'py>(
        &self,
        weighting: usize,
        forecasts: Table<'py>,
        y: Table<'py>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let score = self.score(weighting)?;
        each(&forecasts, &y, |forecast, y| score.losses(forecast, y))
    }

    fn slopes<'py>(
        &self,
        weighting: usize,
        forecasts: Table<'py>,
        y: Table<'py>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let score = self.score(weighting)?;
        each(&forecasts, &y, |forecast, y| score.slope(forecast, y))
    }
}

impl PyLoss {
    fn score(&self, weighting: usize) -> PyResult<crate::combine::Score> {
        let found = (weighting < self.0.weightings()).then(|| self.0.score(weighting));
        found.ok_or_else(|| PyValueError::new_err("there is no such quantile"))
    }
}

fn each<'py>(
    forecasts: &Table<'py>,
    y: &Table<'py>,
    value: impl Fn(f64, f64) -> f64,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (py, forecasts, y) = (forecasts.py(), forecasts.as_array(), y.as_array());
    let y =
        y.broadcast(forecasts.dim()).ok_or_else(|| PyValueError::new_err("y must be a column"))?;
    Ok(Zip::from(forecasts).and(y).map_collect(|&forecast, &y| value(forecast, y)).into_pyarray(py))
}

#[pyclass(name = "Rule", module = "switchrs._core.combine", frozen, eq)]
#[derive(PartialEq)]
pub struct PyRule(pub Rule);

#[pymethods]
impl PyRule {
    #[staticmethod]
    fn auto(convex: bool) -> Self {
        Self(Rule::Auto { convex })
    }

    #[staticmethod]
    fn mlpol(gradient: bool) -> Self {
        Self(Rule::Mlpol { gradient })
    }

    #[staticmethod]
    fn boa(gradient: bool) -> Self {
        Self(Rule::Boa { gradient })
    }

    #[staticmethod]
    fn exponential(scheme: &PyScheme, eta: f64, gradient: bool) -> PyResult<Self> {
        Self::checked(Rule::Exponential { scheme: scheme.0.clone(), eta, gradient })
    }

    #[staticmethod]
    fn aggregating(scheme: &PyScheme, low: f64, high: f64) -> PyResult<Self> {
        Self::checked(Rule::Aggregating { scheme: scheme.0.clone(), bounds: [low, high] })
    }

    #[getter]
    fn name(&self) -> &'static str {
        match self.0 {
            Rule::Auto { .. } => "Auto",
            Rule::Mlpol { .. } => "MLpol",
            Rule::Boa { .. } => "BOA",
            Rule::Exponential { .. } => "Exponential",
            Rule::Aggregating { .. } => "Aggregating",
        }
    }
}

impl PyRule {
    fn checked(rule: Rule) -> PyResult<Self> {
        rule.check(&Loss::Square)?;
        Ok(Self(rule))
    }
}
