//! Products of a vector of weights with a non-negative matrix, at the cost of its non-zeros.

mod blocks;
mod max_plus;
mod product;
mod sparse;

use std::sync::OnceLock;

use super::{Constants, Extended, LANES};
use blocks::Blocks;
pub use max_plus::Best;
pub use sparse::Sparse;

/// A linear map. Each form of it that a kernel needs is built on first use.
#[derive(Debug)]
pub struct Matrix {
    /// Row `j` lists the inputs of output `j`.
    by_output: Sparse,
    values: OnceLock<Constants>,
    blocks: OnceLock<Blocks>,
    /// The top left corner, eight outputs for each of eight inputs.
    corner: Constants,
    least_entry: f64,
    is_identity: bool,
}

impl Matrix {
    /// The map whose output `j` is row `j` of `by_output` times the input.
    pub fn new(by_output: Sparse) -> Self {
        let entry = |index| Extended::new(by_output.get(index % LANES, index / LANES));
        let corner = (0..LANES * LANES).map(entry).collect();
        let (outputs, inputs) = by_output.shape();
        let is_dense = by_output.non_zeros() == outputs * inputs;
        let least_entry = by_output.values.iter().copied().fold(f64::from(is_dense), f64::min);
        let is_identity = by_output == Sparse::identity(outputs);
        Self {
            least_entry,
            is_identity,
            by_output,
            values: OnceLock::new(),
            blocks: OnceLock::new(),
            corner,
        }
    }

    pub fn by_output(&self) -> &Sparse {
        &self.by_output
    }

    /// The least entry, zeros included.
    pub fn least_entry(&self) -> f64 {
        self.least_entry
    }

    #[inline]
    fn values(&self) -> &Constants {
        self.values
            .get_or_init(|| self.by_output.values.iter().copied().map(Extended::new).collect())
    }

    #[inline]
    fn blocks(&self) -> &Blocks {
        self.blocks.get_or_init(|| Blocks::new(&self.by_output))
    }
}
