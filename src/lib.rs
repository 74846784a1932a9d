//! Which of several predictors to trust now.

mod checkpoint;
mod control;
mod error;
pub mod numeric;
#[cfg(feature = "python")]
mod python;

pub use control::Control;
pub use error::{Error, Result};
pub use ndarray;
