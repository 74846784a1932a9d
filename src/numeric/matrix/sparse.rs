//! Matrices in compressed sparse rows.

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

/// A matrix that stores only its non-zero entries, row by row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sparse {
    columns: usize,
    pub(super) starts: Vec<usize>,
    pub(super) indices: Vec<u32>,
    pub(super) values: Vec<f64>,
}

impl Sparse {
    /// Collects rows of `(column, value)` in increasing order of column, and drops the zeros.
    pub fn from_rows<R: IntoIterator<Item = (usize, f64)>>(
        columns: usize,
        rows: impl IntoIterator<Item = R>,
    ) -> Self {
        let mut matrix = Self { columns, starts: vec![0], indices: Vec::new(), values: Vec::new() };
        for row in rows {
            for (column, value) in row.into_iter().filter(|&(_, value)| value != 0.0) {
                matrix.indices.push(u32::try_from(column).unwrap_or(u32::MAX));
                matrix.values.push(value);
            }
            matrix.starts.push(matrix.values.len());
        }
        matrix
    }

    /// The non-zero entries of a dense matrix.
    pub fn from_dense(dense: ArrayView2<f64>) -> Self {
        let rows = dense.rows().into_iter().map(|row| row.into_iter().copied().enumerate());
        Self::from_rows(dense.ncols(), rows)
    }

    /// The identity matrix.
    pub fn identity(size: usize) -> Self {
        Self::from_rows(size, (0..size).map(|index| [(index, 1.0)]))
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.starts.len().saturating_sub(1), self.columns)
    }

    /// The number of entries that are not zero.
    pub fn non_zeros(&self) -> usize {
        self.values.len()
    }

    /// The `(column, value)` of each non-zero entry in a row.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let entries = self.starts[row]..self.starts[row + 1];
        entries.map(|entry| (self.indices[entry] as usize, self.values[entry]))
    }

    /// Every row, as [`row`](Self::row) gives it.
    pub fn rows(&self) -> impl Iterator<Item = impl Iterator<Item = (usize, f64)> + Clone> {
        (0..self.shape().0).map(|row| self.row(row))
    }

    /// One entry, or 0 outside the matrix.
    pub(crate) fn get(&self, row: usize, column: usize) -> f64 {
        let found = (row < self.shape().0).then(|| self.row(row).find(|entry| entry.0 >= column));
        found.flatten().filter(|entry| entry.0 == column).map_or(0.0, |entry| entry.1)
    }

    /// Whether the rows are well delimited, with columns that increase and are in range.
    pub(crate) fn is_well_formed(&self) -> bool {
        let ordered = |row: &[u32]| {
            row.is_sorted_by(|a, b| a < b)
                && row.last().is_none_or(|&last| (last as usize) < self.columns)
        };
        self.starts.first() == Some(&0)
            && self.starts.last() == Some(&self.values.len())
            && self.indices.len() == self.values.len()
            && self.starts.is_sorted()
            && self.starts.windows(2).all(|ends| ordered(&self.indices[ends[0]..ends[1]]))
    }

    /// Each row divided by its sum.
    pub(crate) fn normalised(&self) -> Self {
        let rows = self.rows().map(|row| {
            let sum: f64 = row.clone().map(|entry| entry.1).sum();
            row.map(move |(column, value)| (column, value / sum))
        });
        Self::from_rows(self.columns, rows)
    }

    pub(crate) fn transposed(&self) -> Self {
        let mut columns = vec![Vec::new(); self.columns];
        for (index, row) in self.rows().enumerate() {
            row.for_each(|(column, value)| columns[column].push((index, value)));
        }
        Self::from_rows(self.shape().0, columns)
    }
}
