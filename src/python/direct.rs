//! Small plain inputs, read as they are: any detour would take longer than the work on them.

use std::borrow::Cow;

use ndarray::{ArrayView, Dimension, Ix1};
use numpy::{Element, PyArray, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyList};

/// Calls `read` on a plain NumPy array of this type. `read` must not run Python code.
#[allow(unsafe_code)]
pub fn with_array<T: Element, D: Dimension, R>(
    values: &Bound<'_, PyAny>,
    read: impl FnOnce(ArrayView<T, D>) -> R,
) -> Option<R> {
    let array = values.cast_exact::<PyArray<T, D>>().ok().filter(|array| array.is_aligned())?;
    // SAFETY: the view is only read, and no Python code runs while it lives.
    Some(read(unsafe { array.as_array() }))
}

/// A plain NumPy array of truth values, where any byte but 0 is true.
#[allow(unsafe_code)]
pub fn flags(values: &Bound<'_, PyAny>) -> Option<Vec<bool>> {
    let bytes = values.cast_exact::<PyArray<bool, Ix1>>().ok()?.as_raw_array().cast::<u8>();
    // SAFETY: a NumPy boolean is one byte, and no Python code runs while the view lives.
    Some(unsafe { bytes.deref_into_view() }.iter().map(|&byte| byte != 0).collect())
}

/// Calls `read` on a plain array or list of floats. `read` must not run Python code.
pub fn with_row<R>(row: &Bound<'_, PyAny>, mut read: impl FnMut(&[f64]) -> R) -> Option<R> {
    if let Ok(list) = row.cast_exact::<PyList>() {
        let mut floats = Vec::with_capacity(list.len());
        for cell in list {
            floats.push(cell.cast::<PyFloat>().ok()?.value());
        }
        return Some(read(&floats));
    }
    with_array(row, |row: ArrayView<f64, Ix1>| {
        read(&row.as_slice().map_or_else(|| Cow::Owned(row.to_vec()), Cow::Borrowed))
    })
    .or_else(|| {
        with_array(row, |row: ArrayView<f32, Ix1>| {
            read(&row.iter().map(|&cell| cell.into()).collect::<Vec<_>>())
        })
    })
}
