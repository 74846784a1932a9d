//! Models that learn as they go, and score each outcome before they see it.
//!
//! A [`Family`] is a list of models together with their data, so that they can share work. Give one
//! to [`Selection`](crate::selection::Selection), or take its scores to any scheme.
//!
//! ```
//! use switchrs::Control;
//! use switchrs::models::{Family, Markov, MarkovChains, Order};
//!
//! let control = Control::default();
//! let chains = MarkovChains::new(&[0, 1, 0, 1], &[Markov::of_order(0)], &control)?;
//! let scores = chains.log_predictive(&Order::given(), &control)?;
//! assert!((scores[[3, 0]] - (2.0_f64 / 5.0).ln()).abs() < 1e-15);
//! # Ok::<(), switchrs::Error>(())
//! ```

mod bins;
mod grams;
mod histogram;
mod markov;
mod mixture;
mod order;
mod ratios;
mod regression;
mod stack;
mod student;
mod ties;

use ndarray::Array2;

use crate::error::ensure;
use crate::{Control, Result, memory};
pub use histogram::{Histograms, MAX_BINS};
pub use markov::{Markov, MarkovChains};
pub use mixture::MixtureQuantile;
pub use order::Order;
pub use regression::{Fit, MAX_PREDICTORS, Prediction, Predictors, Regression, Regressions};
pub use stack::Stack;

/// The most models in one family.
pub const MAX_MODELS: usize = 20_000;
/// The most cells in a table that is held whole: 16 GB.
pub const MAX_CELLS: usize = 2_000_000_000;

/// Models of the same rows of data.
pub trait Family: Sync {
    /// The number of models.
    fn models(&self) -> usize;
    /// The number of rows.
    fn rows(&self) -> usize;
    /// The models before they have seen anything, ready to meet the rows in this order.
    fn learner<'a>(&'a self, order: &'a Order) -> Result<Box<dyn Learner + 'a>>;

    /// How many first rounds some model cannot score fairly. They count as 0 for all models.
    fn warm_up(&self, _order: &Order) -> usize {
        0
    }

    /// `ln p(round t | rounds before t)` as rounds × models, with 0 during the warm-up.
    fn log_predictive(&self, order: &Order, control: &Control) -> Result<Array2<f64>> {
        let models = self.models();
        let mut scores = table(self.rows(), models)?;
        let mut learner = self.learner(order)?;
        for block in scores.chunks_mut(block_rows(models) * models) {
            learner.learn(block)?;
            control.report((block.len() / models) as u64)?;
        }
        scores[..self.warm_up(order) * models].fill(0.0);
        Ok(shaped(scores, models))
    }
}

/// A family's models, part of the way through the rows.
///
/// `scores` has a row for each of the next rounds, and a column for each model.
pub trait Learner {
    /// Scores each of the next rounds, and then learns from it.
    fn learn(&mut self, scores: &mut [f64]) -> Result<()>;
    /// Scores the next rounds with what is known now, and stays where it is.
    fn peek(&mut self, scores: &mut [f64], control: &Control) -> Result<()>;
}

/// How many rounds to score at a time, so that they stay in the cache.
pub(crate) fn block_rows(models: usize) -> usize {
    (8192 / models).max(1).next_multiple_of(256)
}

/// Zeros for a whole table, unless it is past the limit or the memory.
pub(crate) fn table(rows: usize, columns: usize) -> Result<Vec<f64>> {
    ensure!(TooLarge: rows.saturating_mul(columns) <= MAX_CELLS,
        "a table of {rows} rows by {columns} columns is past the limit of {MAX_CELLS} cells");
    memory::require(8 * rows * columns, || format!("a table of {rows} rows by {columns} columns"))?;
    Ok(vec![0.0; rows * columns])
}

pub(crate) fn shaped(cells: Vec<f64>, columns: usize) -> Array2<f64> {
    Array2::from_shape_vec((cells.len() / columns, columns), cells).expect("the rows are whole")
}

/// Copies rows of `width` cells into wider rows, from column `first` on.
pub(crate) fn copy_columns(
    from: &[f64],
    width: usize,
    to: &mut [f64],
    stride: usize,
    first: usize,
) {
    for (from, to) in from.chunks_exact(width).zip(to.chunks_exact_mut(stride)) {
        to[first..first + width].copy_from_slice(from);
    }
}

fn check_size(rows: usize, models: usize) -> Result<()> {
    ensure!(models > 0, "models is empty: give at least one");
    ensure!(TooLarge: models <= MAX_MODELS, "there are {models} models, and the limit is {MAX_MODELS}");
    ensure!(TooLarge: rows < u32::MAX as usize, "there are {rows} rows, and the limit is {}", u32::MAX - 1);
    Ok(())
}

/// Refuses values that are missing, or so large that their differences overflow.
fn check_numbers<'a>(values: impl IntoIterator<Item = &'a f64>, name: &str) -> Result<()> {
    for (row, value) in values.into_iter().enumerate() {
        ensure!(
            value.abs() <= 1e300,
            "{name} is {value:e} at row {row}, but it must be a number of size at most 1e300"
        );
    }
    Ok(())
}
