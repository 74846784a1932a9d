//! Column sums, which are all that a scheme that never moves its weights needs for its total.

use super::table::{Buffer, Table};
use crate::numeric::{CompensatedSum, dispatch};
use crate::{Control, Result};

/// Rows are laid end to end until they fill this many accumulators.
const ACCUMULATORS: usize = 256;
/// The terms that an accumulator takes before it joins a compensated sum.
const PLAIN_TERMS: usize = 256;
/// The most values that are read at a time.
const BLOCK_VALUES: usize = 1 << 18;

/// The sum of each column of a table without a mask.
pub fn sums(table: &Table, control: &Control) -> Result<Vec<f64>> {
    let mut buffer = Buffer::default();
    match table.by_columns() {
        Some(columns) => {
            columns.map(|column| Ok(by_rows(&column, &mut buffer, control)?[0])).collect()
        }
        None => by_rows(table, &mut buffer, control),
    }
}

fn by_rows(table: &Table, buffer: &mut Buffer, control: &Control) -> Result<Vec<f64>> {
    let (rounds, columns) = table.shape();
    let abreast = (ACCUMULATORS / columns).next_power_of_two().min(rounds / 8).max(1);
    let block = abreast * PLAIN_TERMS.min(BLOCK_VALUES / columns).max(1);
    let mut partial = vec![0.0; abreast * columns];
    let mut sums = vec![CompensatedSum::<f64>::default(); columns];
    for start in (0..rounds).step_by(block) {
        let rows = table.read(start..rounds.min(start + block), buffer);
        dispatch!(_isa => for terms in rows.cells().chunks(partial.len()) {
            partial.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        });
        for row in partial.chunks_mut(columns) {
            sums.iter_mut().zip(row).for_each(|(sum, part)| sum.add(std::mem::take(part)));
        }
        control.report(0)?;
    }
    Ok(sums.into_iter().map(CompensatedSum::value).collect())
}
