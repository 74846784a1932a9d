//! Online combination of point, quantile and probability forecasts (section 4.5 of the thesis).
//!
//! A [`Combiner`] predicts and learns one round at a time, and [`Combiner::run`] takes a whole
//! table through the same steps. A NaN forecast means that the expert is absent, and a NaN outcome
//! teaches nothing.
//!
//! ```
//! use switchrs::combine::{Combiner, Settings};
//!
//! let mut live = Combiner::new(2, Settings::default())?;
//! for round in 0..50 {
//!     let y = f64::from(round);
//!     live.predict(&[y, y + 5.0], None)?;
//!     live.update(y, None)?;
//! }
//! assert!((live.predict(&[50.0, 55.0], None)?[0] - 50.0).abs() < 0.1);
//! # Ok::<(), switchrs::Error>(())
//! ```

mod auto;
mod batch;
mod blocks;
mod combiner;
mod forecasts;
mod hindsight;
mod history;
mod kernel;
mod loss;
mod outputs;
mod pending;
mod roster;
mod rules;
mod saving;
mod series;
mod settings;
mod streams;

pub use combiner::Combiner;
pub use forecasts::Forecasts;
pub use hindsight::BestSequence;
pub use history::{History, Times};
pub use loss::{LARGEST_VALUE, Loss, Score};
pub use outputs::{Combination, Outputs};
pub use rules::Rule;
pub use saving::Combiners;
pub use series::run_many;
pub use settings::{MAX_EXPERTS, Settings};
