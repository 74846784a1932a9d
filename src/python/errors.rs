//! The one place where errors become Python exceptions.

use pyo3::PyErr;
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyValueError};

use crate::Error;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match &error {
            Error::Io { path, source } => match source.raw_os_error() {
                // From the code, Python picks the subclass, such as `FileNotFoundError`.
                Some(code) => {
                    PyOSError::new_err((code, source.to_string(), path.clone().into_os_string()))
                }
                None => PyOSError::new_err(error.to_string()),
            },
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
            _ => PyValueError::new_err(error.to_string()),
        }
    }
}
