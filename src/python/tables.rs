//! NumPy arrays of log-likelihoods, as one table or as one for each series.

use ndarray::{ArrayView2, ArrayViewD, Axis};
use numpy::{PyReadonlyArrayDyn, PyReadwriteArrayDyn};
use pyo3::prelude::*;

use crate::{Error, Result, Table};

#[derive(FromPyObject)]
enum Loglik<'py> {
    Double(PyReadonlyArrayDyn<'py, f64>),
    Single(PyReadonlyArrayDyn<'py, f32>),
}

/// Log-likelihoods of two or three dimensions, and their mask.
#[derive(FromPyObject)]
pub struct Scores<'py>(Loglik<'py>, Option<PyReadonlyArrayDyn<'py, bool>>);

enum Cells<'a> {
    Double(ArrayViewD<'a, f64>),
    Single(ArrayViewD<'a, f32>),
}

/// A view of [`Scores`] that needs no GIL.
pub struct Tables<'a> {
    cells: Cells<'a>,
    awake: Option<ArrayViewD<'a, bool>>,
}

impl Scores<'_> {
    pub fn tables(&self) -> Tables<'_> {
        let cells = match &self.0 {
            Loglik::Double(cells) => Cells::Double(cells.as_array()),
            Loglik::Single(cells) => Cells::Single(cells.as_array()),
        };
        Tables { cells, awake: self.1.as_ref().map(|awake| awake.as_array()) }
    }
}

impl Tables<'_> {
    fn shape(&self) -> &[usize] {
        match &self.cells {
            Cells::Double(cells) => cells.shape(),
            Cells::Single(cells) => cells.shape(),
        }
    }

    /// The number of series.
    pub fn count(&self) -> usize {
        if let &[count, _, _] = self.shape() { count } else { 1 }
    }

    pub fn get(&self, series: usize) -> Result<Table<'_>> {
        let table = match &self.cells {
            Cells::Double(cells) => Table::new(pick(cells, series)?),
            Cells::Single(cells) => Table::from_f32(pick(cells, series)?),
        };
        let table = if self.shape().len() == 3 { table.in_series(series) } else { table };
        self.awake.as_ref().map_or(Ok(table), |awake| table.awake(pick(awake, series)?))
    }
}

fn pick<'a, T>(cells: &'a ArrayViewD<T>, series: usize) -> Result<ArrayView2<'a, T>> {
    let table = if cells.ndim() == 3 { cells.index_axis(Axis(0), series) } else { cells.view() };
    table.into_dimensionality().map_err(|error| Error::Invalid(error.to_string()))
}

/// An array that the Python layer made for a result, if that result is wanted.
pub type Output<'py, T = f64> = Option<PyReadwriteArrayDyn<'py, T>>;

/// Each series' part of an output.
pub fn parts<'a, T: numpy::Element + Send>(
    output: &'a mut Output<T>,
    series: usize,
) -> PyResult<impl FnMut() -> Option<&'a mut [T]> + Send + use<'a, T>> {
    let mut rest = output.as_mut().map(|output| output.as_slice_mut()).transpose()?;
    let each = rest.as_ref().map_or(0, |all| all.len() / series.max(1));
    Ok(move || rest.as_mut()?.split_off_mut(..each))
}
