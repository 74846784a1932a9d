//! The extension module `switchrs._core`: bindings only, with one submodule for each area.

mod batch;
mod callbacks;
mod combine;
mod direct;
mod divergence;
mod errors;
mod grouping;
mod mdl;
mod models;
pub(crate) mod schemes;
mod segment;
mod selection;
mod shared;
mod simd;
mod state;
mod tables;
mod watch;

use pyo3::prelude::*;

#[pymodule]
fn _core(core: &Bound<'_, PyModule>) -> PyResult<()> {
    core.add("__version__", env!("CARGO_PKG_VERSION"))?;
    add_area(core, "divergence", divergence::register)?;
    add_area(core, "mdl", mdl::register)?;
    add_area(core, "schemes", schemes::register)?;
    add_area(core, "combine", combine::register)?;
    add_area(core, "grouping", grouping::register)?;
    add_area(core, "models", models::register)?;
    add_area(core, "selection", selection::register)?;
    add_area(core, "segment", segment::register)?;
    add_area(core, "simd", simd::register)?;
    Ok(())
}

/// Adds a submodule that `import` can find. Its stubs are `python/switchrs/_core/<name>.pyi`.
fn add_area(
    core: &Bound<'_, PyModule>,
    name: &str,
    register: fn(&Bound<'_, PyModule>) -> PyResult<()>,
) -> PyResult<()> {
    let path = format!("switchrs._core.{name}");
    let area = PyModule::new(core.py(), &path)?;
    register(&area)?;
    core.py().import("sys")?.getattr("modules")?.set_item(path, &area)?;
    core.setattr(name, area)
}
