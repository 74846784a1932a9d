//! One round's forecasts from plain dicts, lists, tuples and arrays, without help from Python.

use numpy::{PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyList, PyTuple};

/// A row of experts for each of `outputs`, or None if the forecasts come in any other form.
/// A dict may have no other keys than `names`.
pub fn read(
    forecasts: &Bound<'_, PyAny>,
    names: &Bound<'_, PyTuple>,
    outputs: usize,
) -> Option<Vec<f64>> {
    if let Ok(by_name) = forecasts.cast_exact::<PyDict>() {
        return from_dict(by_name, names, outputs);
    }
    // Subclasses, such as masked arrays, are not plain.
    let Ok(array) = forecasts.cast_exact::<PyArrayDyn<f64>>() else {
        return numbers(forecasts).filter(|_| outputs == 1);
    };
    let fits = match *array.shape() {
        [_] => outputs == 1,
        [rows, _] => rows == outputs && array.is_c_contiguous(),
        _ => false,
    };
    array.to_vec().ok().filter(|_| fits)
}

fn from_dict(
    by_name: &Bound<'_, PyDict>,
    names: &Bound<'_, PyTuple>,
    outputs: usize,
) -> Option<Vec<f64>> {
    let (experts, mut found) = (names.len(), 0);
    let mut round = vec![f64::NAN; outputs * experts];
    for (expert, name) in names.iter_borrowed().enumerate() {
        let Some(value) = by_name.get_item(name).ok()? else { continue };
        found += 1;
        if outputs == 1 {
            round[expert] = number(&value)?;
            continue;
        }
        let own = numbers(&value).filter(|own| own.len() == outputs)?;
        round.chunks_mut(experts).zip(own).for_each(|(row, x)| row[expert] = x);
    }
    (found == by_name.len()).then_some(round)
}

fn numbers(values: &Bound<'_, PyAny>) -> Option<Vec<f64>> {
    match values.cast_exact::<PyList>() {
        Ok(list) => list.iter().map(|value| number(&value)).collect(),
        Err(_) => values.cast_exact::<PyTuple>().ok()?.iter().map(|value| number(&value)).collect(),
    }
}

fn number(value: &Bound<'_, PyAny>) -> Option<f64> {
    match value.cast::<PyFloat>() {
        Ok(float) => Some(float.value()),
        Err(_) if value.is_none() => Some(f64::NAN),
        Err(_) => value.cast_exact::<PyInt>().ok()?.extract().ok(),
    }
}
