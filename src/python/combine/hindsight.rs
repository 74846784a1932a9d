//! The best sequences of experts in hindsight.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::combine::BestSequence;
use crate::python::watch::watched;

#[pyclass(name = "BestSequence", module = "switchrs._core.combine")]
pub struct PyBestSequence(BestSequence);

#[pymethods]
impl PyBestSequence {
    #[new]
    fn new(experts: usize, switches: usize) -> PyResult<Self> {
        Ok(Self(BestSequence::new(experts, switches)?))
    }

    /// Takes losses, of which a series ends after each of `sizes`. Returns those series' total.
    fn extend(&mut self, losses: PyReadonlyArray1<f64>, sizes: Vec<usize>) -> PyResult<f64> {
        let mut rest = losses.as_slice()?;
        Ok(watched(losses.py(), None, None, |control| {
            let mut total = 0.0;
            for size in sizes {
                self.0.extend(rest.split_off(..size).unwrap_or_default(), control)?;
                total += self.0.finish();
            }
            self.0.extend(rest, control).map(|()| total)
        })??)
    }
}
