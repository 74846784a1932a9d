//! Which of several predictors to trust now.

mod checkpoint;
mod control;
mod error;
pub mod inference;
pub mod numeric;
#[cfg(feature = "python")]
mod python;
pub mod rates;
pub mod schemes;
pub mod segment;

pub use control::Control;
pub use error::{Error, Result};
pub use inference::{Record, State, Table};
pub use ndarray;
