//! What a column holds, and which values it may hold.

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::ensure;

/// The most categories in one column.
pub const MAX_CATEGORIES: usize = 100_000;
/// The most columns in one series.
pub const MAX_COLUMNS: usize = 10_000;
/// Above 2^53 a float cannot tell one count from the next.
pub(super) const MAX_COUNT: f64 = (1u64 << 53) as f64;

/// The sort of values in a column. NaN is a gap in all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    /// Measurements, in any units.
    #[default]
    Real,
    /// Numbers of events: 0, 1, 2 and so on.
    Counts,
    /// The codes 0, 1, 2 and so on of categories, whose order means nothing.
    Categories,
}

/// One column of a series.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// What error messages call it.
    pub name: String,
    /// The sort of values in it.
    pub family: Family,
}

impl Column {
    /// A column with this name and family.
    pub fn new(name: impl Into<String>, family: Family) -> Self {
        let name = name.into();
        Self { name, family }
    }

    fn check(&self, value: f64, row: u64) -> Result<()> {
        let name = &self.name;
        let whole_below =
            |limit| value.is_nan() || (value.fract() == 0.0 && (0.0..limit).contains(&value));
        ensure!(!value.is_infinite(), "{name} is {value} at row {row}. Use NaN for a gap.");
        match self.family {
            Family::Real => {}
            Family::Counts => ensure!(
                whole_below(MAX_COUNT),
                "{name} is {value:?} at row {row}, but counts are whole numbers from 0 to 2^53"
            ),
            Family::Categories => ensure!(
                whole_below(MAX_CATEGORIES as f64),
                "{name} has the category code {value:?} at row {row}, but a column can hold only \
                 {MAX_CATEGORIES} categories, coded from 0 up"
            ),
        }
        Ok(())
    }
}

pub(super) fn check_count(count: usize) -> Result<()> {
    ensure!(count > 0, "there must be at least one column");
    ensure!(TooLarge: count <= MAX_COLUMNS,
        "there are {count} columns, past the limit of {MAX_COLUMNS}. Time runs down the rows.");
    Ok(())
}

/// Refuses values that the columns cannot hold. Messages count rows from `first_row`.
pub(super) fn check(columns: &[Column], values: ArrayView2<f64>, first_row: u64) -> Result<()> {
    ensure!(
        values.ncols() == columns.len(),
        "each row must have {} values, one for each column, but it has {}",
        columns.len(),
        values.ncols()
    );
    for (column, values) in columns.iter().zip(values.columns()) {
        let finite = || values.fold(true, |finite, value| finite & !value.is_infinite());
        if column.family != Family::Real || !finite() {
            (first_row..).zip(values).try_for_each(|(row, &value)| column.check(value, row))?;
        }
    }
    Ok(())
}
