//! Bindings of forecast combination.

mod batch;
mod hindsight;
mod live;
mod plain;
mod settings;

use pyo3::prelude::*;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<settings::PyLoss>()?;
    module.add_class::<settings::PyRule>()?;
    module.add_class::<live::PyCombiner>()?;
    module.add_class::<batch::PyCombiners>()?;
    module.add_function(wrap_pyfunction!(batch::run, module)?)?;
    module.add_function(wrap_pyfunction!(batch::run_small, module)?)?;
    module.add_class::<hindsight::PyBestSequence>()
}
