//! Changepoints: restart a learner at every switch, and ask afterwards where the switches were.
//!
//! There is no penalty and no prior to choose. Each segment learns its own level or trend, noise
//! level and autocorrelation, and forgives outliers. Use a [`Segmenter`] for a series that is
//! complete, and a [`Detector`] for one that is still arriving.
//!
//! ```
//! use switchrs::segment::changepoints;
//!
//! let wobble = |row: usize| (row * row % 7) as f64 / 7.0;
//! let y: Vec<f64> = (0..100).map(|row| wobble(row) + if row < 60 { 0.0 } else { 4.0 }).collect();
//! let found = changepoints(&y)?;
//! assert_eq!(found.locations(), [60]);
//! assert!(found.probability[60] > 0.99);
//! # Ok::<(), switchrs::Error>(())
//! ```

mod column;
#[cfg(test)]
mod enumeration;
mod filter;
mod fit;
mod hindsight;
mod learners;
mod offline;
mod online;
mod prior;
mod recent;
mod roster;
mod scale;
mod segmentation;
mod slots;
mod starts;

pub use column::{Column, Family, MAX_CATEGORIES, MAX_COLUMNS};
pub use fit::{Fit, Kind};
pub use offline::{MAX_CELLS, Segmenter, changepoints};
pub use online::{Detector, Verdict};
pub use segmentation::{Segment, Segmentation};
pub use starts::MAX_STARTS;
