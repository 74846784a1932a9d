//! Which of several predictors to trust now: the switch distribution, Fixed-Share and expert HMMs.
//!
//! Logs are natural, and indices start at 0. No weight ever underflows, and the best instruction
//! set is chosen at run time. Long calls take a [`Control`], for threads, progress and interruption.
//!
//! | You have | Start at |
//! |---|---|
//! | log-likelihoods, one row for each round | [`schemes::Scheme`], and [`State`] for a stream |
//! | point or quantile forecasts | [`combine`] |
//! | data and candidate models | [`selection`] and [`models`] |
//! | a series that may have changed | [`segment`] |
//! | distributions to compare, or counts to code | [`divergence`] and [`mdl`] |
//!
//! ```
//! use switchrs::schemes::{Bayes, Scheme};
//!
//! // Expert 1 falls a million nats behind, and then catches up.
//! let mut state = Scheme::from(Bayes::default()).start(2)?;
//! state.update(&[0.0, -1e6], None)?;
//! state.update(&[-1e6, 0.0], None)?;
//! assert!((state.weights(None)[1] - 0.5).abs() < 1e-9);
//! # Ok::<(), switchrs::Error>(())
//! ```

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
