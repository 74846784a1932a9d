//! The definitions of rates and schemes.

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use super::state::PyState;
use crate::error::ensure;
use crate::numeric::Sparse;
use crate::rates::{Rate, discretisation};
use crate::schemes::ehmm::check_size;
use crate::schemes::{
    Bayes, Ehmm, FixedShare, Freezing, MAX_TRANSITIONS, PastPosteriors, Scheme, Sleeping, Switch,
};

#[pyclass(name = "Rate", module = "switchrs._core.schemes", frozen)]
pub struct PyRate(Rate);

#[pymethods]
impl PyRate {
    #[new]
    #[pyo3(signature = (kind, rates = Vec::new(), horizon = 0))]
    fn new(kind: &str, rates: Vec<f64>, horizon: u64) -> PyResult<Self> {
        let rate = match (kind, &rates[..]) {
            ("geometric", _) => Rate::Geometric,
            ("constant", &[rate]) => Rate::Constant(rate),
            ("decreasing", _) => Rate::Decreasing,
            ("grid", _) => Rate::Grid(rates),
            ("learn_alpha", _) => Rate::LearnAlpha(horizon),
            ("refine_online", _) => Rate::RefineOnline,
            ("switching_method", _) => Rate::SwitchingMethod,
            _ => return Err(PyTypeError::new_err(format!("there is no rate {kind:?}"))),
        };
        rate.check()?;
        Ok(Self(rate))
    }
}

/// A dense matrix, or the column count, row starts, column indices and values of a sparse one.
#[derive(FromPyObject)]
enum AnyMatrix<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    Rows(
        usize,
        PyReadonlyArray1<'py, usize>,
        PyReadonlyArray1<'py, usize>,
        PyReadonlyArray1<'py, f64>,
    ),
}

impl AnyMatrix<'_> {
    fn sparse(&self, name: &str) -> crate::Result<Sparse> {
        match self {
            Self::Dense(dense) => {
                ensure!(TooLarge: dense.len() <= 4 * MAX_TRANSITIONS,
                    "{name} has {} cells, past the limit of {} for a dense array. Pass a scipy.sparse matrix.",
                    dense.len(), 4 * MAX_TRANSITIONS);
                let dense = dense.as_array();
                check_size(
                    name,
                    dense.nrows(),
                    dense.iter().filter(|&&value| value != 0.0).count(),
                )?;
                Ok(Sparse::from_dense(dense))
            }
            Self::Rows(columns, starts, indices, values) => {
                let (starts, indices, values) =
                    (starts.as_array(), indices.as_array(), values.as_array());
                check_size(name, starts.len().saturating_sub(1), values.len())?;
                let stored = indices.len().min(values.len());
                let row = |ends: ndarray::ArrayView1<usize>| {
                    (ends[0]..ends[1].min(stored)).map(|entry| (indices[entry], values[entry]))
                };
                Ok(Sparse::from_rows(*columns, starts.windows(2).into_iter().map(row)))
            }
        }
    }
}

#[pyclass(name = "Scheme", module = "switchrs._core.schemes", frozen, eq)]
#[derive(PartialEq)]
pub struct PyScheme(pub Scheme);

impl PyScheme {
    fn checked(scheme: impl Into<Scheme>) -> PyResult<Self> {
        let scheme = scheme.into();
        scheme.check()?;
        Ok(Self(scheme))
    }

    fn as_ehmm(&self) -> PyResult<Ehmm> {
        match &self.0 {
            Scheme::Ehmm(ehmm) => Ok(ehmm.clone()),
            _ => Err(PyTypeError::new_err("this scheme is not an EHMM")),
        }
    }
}

type Entries<'py> = (Bound<'py, PyArray1<usize>>, Bound<'py, PyArray1<f64>>);

#[pymethods]
impl PyScheme {
    #[staticmethod]
    fn bayes(prior: Option<Vec<f64>>) -> PyResult<Self> {
        Self::checked(Bayes { prior })
    }

    #[staticmethod]
    fn fixed_share(rate: &PyRate, prior: Option<Vec<f64>>, self_switch: bool) -> PyResult<Self> {
        Self::checked(FixedShare { rate: rate.0.clone(), prior, self_switch })
    }

    #[staticmethod]
    fn switch(
        prior: Option<Vec<f64>>,
        theta: f64,
        transient: Option<Vec<usize>>,
        last: Option<Vec<usize>>,
        first_round: Option<Vec<u64>>,
        rate: &PyRate,
    ) -> PyResult<Self> {
        Self::checked(Switch {
            prior,
            theta,
            transient,
            r#final: last,
            first_round,
            rate: rate.0.clone(),
        })
    }

    #[staticmethod]
    fn ehmm(
        initial: PyReadonlyArray1<f64>,
        transition: AnyMatrix,
        production: Option<AnyMatrix>,
    ) -> PyResult<Self> {
        check_size("initial", initial.len(), 0)?;
        let transition = transition.sparse("transition")?;
        let production = production.map(|matrix| matrix.sparse("production")).transpose()?;
        Ok(Self(Ehmm::new(initial.as_array().to_vec(), transition, production)?.into()))
    }

    #[staticmethod]
    fn mixture(parts: Vec<PyRef<Self>>, prior: Option<Vec<f64>>) -> PyResult<Self> {
        let parts = parts.iter().map(|part| part.as_ehmm()).collect::<PyResult<Vec<_>>>()?;
        Ok(Self(Ehmm::mixture(&parts, prior.as_deref())?.into()))
    }

    #[staticmethod]
    fn drifting_mean(theta: f64, size: usize) -> PyResult<Self> {
        Ok(Self(Ehmm::drifting_mean(theta, size)?.into()))
    }

    #[staticmethod]
    fn freezing(ehmm: &Self, rate: &PyRate) -> PyResult<Self> {
        Self::checked(Freezing { ehmm: ehmm.as_ehmm()?, rate: rate.0.clone() })
    }

    #[staticmethod]
    fn sleeping(ehmm: &Self, rate: &PyRate) -> PyResult<Self> {
        Self::checked(Sleeping { ehmm: ehmm.as_ehmm()?, rate: rate.0.clone() })
    }

    #[staticmethod]
    fn past_posteriors(
        rate: &PyRate,
        prior: Option<Vec<f64>>,
        ehmm: Option<&Self>,
        sleeping: bool,
    ) -> PyResult<Self> {
        let ehmm = ehmm.map(Self::as_ehmm).transpose()?;
        Self::checked(PastPosteriors { rate: rate.0.clone(), prior, ehmm, sleeping })
    }

    #[staticmethod]
    fn from_bytes(data: &[u8]) -> PyResult<Self> {
        Ok(Self(Scheme::from_bytes(data)?))
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    /// An EHMM's numbers of states, experts and non-zero transitions.
    fn sizes(&self) -> PyResult<(usize, usize, usize)> {
        let ehmm = self.as_ehmm()?;
        Ok((ehmm.states(), ehmm.experts(), ehmm.parts().1.non_zeros()))
    }

    fn initial<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(PyArray1::from_slice(py, self.as_ehmm()?.parts().0))
    }

    /// The flat indices and the values of the non-zeros in one of an EHMM's matrices.
    fn entries<'py>(&self, py: Python<'py>, production: bool) -> PyResult<Option<Entries<'py>>> {
        let ehmm = self.as_ehmm()?;
        let matrix = if production { ehmm.parts().2 } else { Some(ehmm.parts().1) };
        Ok(matrix.map(|matrix| {
            let flat = |row| {
                matrix.row(row).map(move |(column, value)| (row * matrix.shape().1 + column, value))
            };
            let (indices, values) = (0..matrix.shape().0).flat_map(flat).unzip();
            (PyArray1::from_vec(py, indices), PyArray1::from_vec(py, values))
        }))
    }

    fn start(&self, experts: usize, names: Option<Vec<String>>) -> PyResult<PyState> {
        let state = self.0.start(experts)?;
        Ok(match names {
            Some(names) => state.named(names)?.into(),
            None => state.into(),
        })
    }
}

#[pyfunction]
fn discretised_rates(py: Python<'_>, level: u32) -> Bound<'_, PyArray1<f64>> {
    PyArray1::from_vec(py, discretisation::rates(level))
}

#[pyfunction]
fn offline_level(horizon: u64) -> u32 {
    discretisation::offline_level(horizon)
}

#[pyfunction]
fn online_level(t: u64) -> u32 {
    discretisation::online_level(t)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyRate>()?;
    module.add_class::<PyScheme>()?;
    module.add_class::<PyState>()?;
    module.add("MAX_LEVEL", discretisation::MAX_LEVEL)?;
    module.add_function(wrap_pyfunction!(discretised_rates, module)?)?;
    module.add_function(wrap_pyfunction!(offline_level, module)?)?;
    module.add_function(wrap_pyfunction!(online_level, module)?)?;
    super::batch::register(module)
}
