//! Telling series apart by keys that are Python objects, as pandas holds text.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

type Indices<'py> = Bound<'py, PyArray1<i64>>;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(runs, module)?)
}

/// The first row of each run of equal keys, and its key's number in the order of first appearance.
#[pyfunction]
fn runs<'py>(keys: PyReadonlyArray1<'py, Py<PyAny>>) -> PyResult<(Indices<'py>, Indices<'py>)> {
    let (py, numbers) = (keys.py(), PyDict::new(keys.py()));
    let (mut starts, mut codes) = (Vec::new(), Vec::new());
    let mut head = py.Ellipsis().into_bound(py);
    let mut head_text = None;
    for (row, key) in keys.as_array().iter().enumerate() {
        let key = key.bind(py);
        if row > 0 && (key.is(&head) || head_text.is_some() && text(key) == head_text.as_deref()) {
            continue;
        }
        head = key.clone();
        let code = number(&numbers, &head)?;
        // Where keys alternate, as in a table sorted by time, reading their text is wasted.
        let repeats = codes.last() == Some(&code);
        head_text = repeats.then(|| text(&head).map(str::to_owned)).flatten();
        if !repeats {
            starts.push(row as i64);
            codes.push(code);
        }
        if row % (1 << 16) == 0 {
            py.check_signals()?;
        }
    }
    Ok((PyArray1::from_vec(py, starts), PyArray1::from_vec(py, codes)))
}

fn text<'a>(key: &'a Bound<'_, PyAny>) -> Option<&'a str> {
    key.cast_exact::<PyString>().ok()?.to_str().ok()
}

fn number(numbers: &Bound<'_, PyDict>, key: &Bound<'_, PyAny>) -> PyResult<i64> {
    if let Some(known) = numbers.get_item(key)? {
        return known.extract();
    }
    let next = numbers.len() as i64;
    numbers.set_item(key, next)?;
    Ok(next)
}
