//! Which of several predictors to trust now.

mod checkpoint;
pub mod combine;
mod control;
pub mod divergence;
mod error;
pub mod inference;
pub mod mdl;
mod memory;
pub mod models;
pub mod numeric;
#[cfg(feature = "python")]
mod python;
pub mod rates;
pub mod schemes;
pub mod segment;
pub mod selection;

pub use control::Control;
pub use error::{Error, Result};
pub use inference::{Record, State, Table};
pub use ndarray;
