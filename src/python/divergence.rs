//! Bindings of the divergences.

use ndarray::{ArrayD, ArrayViewD, arr0};
use numpy::{
    IntoPyArray, PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2,
    PyReadonlyArrayDyn,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Deserialize;
use serde::de::value::{Error as NameError, StrDeserializer};

use super::watch::watched;
use crate::divergence::{self, Distributions, Family, Scale};
use crate::{Control, Error, Result};

/// A vector up to this long takes less time than it would to let other threads run.
const SHORT: usize = 1 << 14;

type Values<'py> = PyResult<Bound<'py, PyArrayDyn<f64>>>;
/// An array and its axis of outcomes.
type Input<'py> = (PyReadonlyArrayDyn<'py, f64>, usize);

/// The values of a short, plain, contiguous vector of floats.
fn short<'py>(values: &Bound<'py, PyAny>) -> Option<PyReadonlyArray1<'py, f64>> {
    let plain = values.get_type().is(values.py().get_type::<PyArray1<f64>>());
    let vector = plain.then(|| values.cast::<PyArray1<f64>>().ok())??.try_readonly().ok()?;
    (vector.as_slice().ok()?.len() <= SHORT).then_some(vector)
}

/// The divergence of two short vectors of floats, or None for any other input.
#[pyfunction]
fn short_divergence(
    p: &Bound<'_, PyAny>,
    q: &Bound<'_, PyAny>,
    order: f64,
) -> PyResult<Option<f64>> {
    let Some((p, q)) = short(p).zip(short(q)) else {
        return Ok(None);
    };
    Ok(Some(divergence::renyi_divergence(p.as_slice()?, q.as_slice()?, order)?))
}

/// The entropy of a short vector of floats, or None for any other input.
#[pyfunction]
fn short_entropy(p: &Bound<'_, PyAny>, order: f64) -> PyResult<Option<f64>> {
    short(p).map(|p| Ok(divergence::renyi_entropy(p.as_slice()?, order)?)).transpose()
}

/// One or two arrays of distributions, and the calls that measure them.
#[pyclass(frozen, module = "switchrs._core.divergence")]
struct Arrays {
    inputs: [(Py<PyArrayDyn<f64>>, usize); 2],
    scale: Scale,
    threads: Option<usize>,
}

impl Arrays {
    fn measure<'py>(
        &self,
        py: Python<'py>,
        work: impl for<'a> FnOnce(
            &Distributions<'a>,
            &Distributions<'a>,
            &Control,
        ) -> Result<ArrayD<f64>>
        + Send,
    ) -> Values<'py> {
        let [(p, p_axis), (q, q_axis)] = &self.inputs;
        let (p, q) = (p.bind(py).try_readonly()?, q.bind(py).try_readonly()?);
        let (p, q): (ArrayViewD<f64>, _) = (p.as_array(), q.as_array());
        let values = watched(py, self.threads, None, |control| {
            let p = Distributions::new("p", p.view(), *p_axis, self.scale)?;
            work(&p, &Distributions::new("q", q.view(), *q_axis, self.scale)?, control)
        });
        Ok(values??.into_pyarray(py))
    }
}

#[pymethods]
impl Arrays {
    #[new]
    fn new(p: Input<'_>, q: Input<'_>, logs: bool, threads: Option<usize>) -> Self {
        let inputs = [p, q].map(|(array, axis)| ((*array).clone().unbind(), axis));
        let scale = if logs { Scale::Log } else { Scale::Linear };
        Self { inputs, scale, threads }
    }

    fn renyi_divergence<'py>(
        &self,
        py: Python<'py>,
        orders: PyReadonlyArray1<'py, f64>,
    ) -> Values<'py> {
        let orders = orders.as_slice()?;
        self.measure(py, |p, q, control| p.renyi_divergence(q, orders, control))
    }

    fn renyi_entropy<'py>(
        &self,
        py: Python<'py>,
        orders: PyReadonlyArray1<'py, f64>,
    ) -> Values<'py> {
        let orders = orders.as_slice()?;
        self.measure(py, |p, _, control| p.renyi_entropy(orders, control))
    }

    fn total_variation<'py>(&self, py: Python<'py>) -> Values<'py> {
        self.measure(py, |p, q, control| p.total_variation(q, control))
    }

    fn chernoff_information<'py>(&self, py: Python<'py>) -> Values<'py> {
        self.measure(py, |p, q, control| p.chernoff_information(q, control))
    }

    fn tilted<'py>(&self, py: Python<'py>, order: f64) -> Values<'py> {
        self.measure(py, |p, q, control| p.tilted(q, order, control))
    }

    fn pairwise<'py>(&self, py: Python<'py>, order: f64) -> Values<'py> {
        self.measure(py, |p, q, control| Ok(p.pairwise(q, order, control)?.into_dyn()))
    }

    fn markov_rate<'py>(&self, py: Python<'py>, order: f64) -> Values<'py> {
        self.measure(py, |p, q, control| Ok(arr0(p.markov_rate(q, order, control)?).into_dyn()))
    }
}

/// `value(row, order)` for each row and order.
fn tabulate<'py>(
    py: Python<'py>,
    rows: usize,
    orders: &[f64],
    value: impl Fn(usize, f64) -> Result<f64> + Sync,
) -> Values<'py> {
    let values =
        watched(py, None, None, |control| divergence::tabulate(rows, orders, control, &value));
    Ok(values??.into_pyarray(py))
}

/// Closed forms between the rows of two C-ordered tables of parameters.
#[pyfunction]
fn closed_form<'py>(
    family: &str,
    p: PyReadonlyArray2<'py, f64>,
    q: PyReadonlyArray2<'py, f64>,
    orders: PyReadonlyArray1<'py, f64>,
) -> Values<'py> {
    let family = Family::deserialize(StrDeserializer::<NameError>::new(family));
    let family = family.map_err(|error| PyValueError::new_err(error.to_string()))?;
    let (rows, width) = p.as_array().dim();
    let (p, q) = (p.as_slice()?, q.as_slice()?);
    tabulate(orders.py(), rows, orders.as_slice()?, |row, order| {
        let member = row * width..(row + 1) * width;
        family.divergence(&p[member.clone()], &q[member], order).map_err(|error| match rows {
            1 => error,
            _ => Error::Invalid(format!("{error} (in distribution {row} of {rows})")),
        })
    })
}

/// Divergences from the standard normal, for rows that hold a mean, a variance and that less 1.
#[pyfunction]
fn normal_from_standard<'py>(
    axes: PyReadonlyArray2<'py, f64>,
    orders: PyReadonlyArray1<'py, f64>,
) -> Values<'py> {
    let axes = axes.as_array();
    tabulate(orders.py(), axes.nrows(), orders.as_slice()?, |row, order| {
        Family::normal_from_standard(axes[[row, 0]], axes[[row, 1]], axes[[row, 2]], order)
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Arrays>()?;
    module.add_function(wrap_pyfunction!(short_divergence, module)?)?;
    module.add_function(wrap_pyfunction!(short_entropy, module)?)?;
    module.add_function(wrap_pyfunction!(closed_form, module)?)?;
    module.add_function(wrap_pyfunction!(normal_from_standard, module)?)
}
