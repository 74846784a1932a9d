//! Running a scheme on a table of log-likelihoods: forward, in hindsight, and as a stream.
//!
//! Rounds go through in blocks, and each block takes the first of three paths that is exact for it:
//!
//! 1. plain floats, while every weight that could matter provably stays above a floor;
//! 2. floats with their own exponent, which never underflow;
//! 3. one careful round, for a row that is invalid, impossible or astronomically large.

mod careful;
mod cells;
mod columns;
mod deferred;
mod filter;
mod groups;
mod hindsight;
mod kernel;
mod likelihoods;
mod logs;
mod model;
mod moves;
mod pointers;
mod posteriors;
mod record;
mod report;
mod retreat;
mod round;
mod run;
mod saved;
mod smoothing;
mod state;
mod sweep;
mod table;
mod trace;
mod trellis;
mod viterbi;
mod weights;
mod workspace;

pub use hindsight::MAX_HINDSIGHT_BYTES;
pub use model::MAX_WEIGHTS;
pub use record::{Record, Smoothed};
pub use run::Run;
pub use state::State;
pub use table::Table;
pub use viterbi::Path;
