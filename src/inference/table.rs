//! Log-likelihoods in any memory layout, read a block of rounds at a time.

use std::ops::Range;

use ndarray::{ArrayView2, ArrayViewMut2, Axis, Slice, Zip};

use crate::error::ensure;
use crate::numeric::LANES;
use crate::{Error, Result};

/// One row for each round, and one column for each expert.
///
/// Row `t` must be scored by predictors that had not seen it. `-∞` is a likelihood of zero.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    cells: Cells<'a>,
    awake: Option<ArrayView2<'a, bool>>,
    /// What to subtract from each row. Absent cells then read as 0, and count as present.
    centres: Option<&'a [f64]>,
    names: Option<&'a [String]>,
    series: Option<usize>,
    first_round: u64,
}

#[derive(Clone, Copy)]
enum Cells<'a> {
    Double(ArrayView2<'a, f64>),
    Single(ArrayView2<'a, f32>),
}

/// Consecutive rounds in row-major order. The slices may go on past the last of them.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    /// With `-∞` for absent experts.
    pub values: &'a [f64],
    /// 1 for present experts, and 0 for absent ones.
    pub present: Option<&'a [f64]>,
    /// The rounds in which nobody is present. They read as zeros, with everyone present.
    pub idle: &'a [usize],
    pub count: usize,
    pub columns: usize,
}

/// Room for rows that cannot be read in place.
#[derive(Default)]
pub(super) struct Buffer {
    values: Vec<f64>,
    present: Vec<f64>,
    idle: Vec<usize>,
}

impl<'a> Table<'a> {
    /// A table with any strides.
    pub fn new(loglik: ArrayView2<'a, f64>) -> Self {
        Self::of(Cells::Double(loglik))
    }

    /// A table in single precision. All arithmetic is still in double precision.
    pub fn from_f32(loglik: ArrayView2<'a, f32>) -> Self {
        Self::of(Cells::Single(loglik))
    }

    fn of(cells: Cells<'a>) -> Self {
        Self { cells, awake: None, centres: None, names: None, series: None, first_round: 0 }
    }

    /// Marks experts as absent where `awake` is false. Those cells may hold anything.
    pub fn awake(self, awake: ArrayView2<'a, bool>) -> Result<Self> {
        ensure!(
            awake.dim() == self.shape(),
            "awake has shape {:?}, but loglik has shape {:?}",
            awake.dim(),
            self.shape()
        );
        Ok(Self { awake: Some(awake), ..self })
    }

    /// Names the experts in error messages.
    pub fn named(self, names: &'a [String]) -> Self {
        Self { names: Some(names), ..self }
    }

    /// Names the series in error messages.
    pub fn in_series(self, series: usize) -> Self {
        Self { series: Some(series), ..self }
    }

    /// The same table, whose rounds count from this one in error messages.
    pub(super) fn following(&self, first_round: u64) -> Table<'_> {
        let cells = match &self.cells {
            Cells::Double(cells) => Cells::Double(cells.view()),
            Cells::Single(cells) => Cells::Single(cells.view()),
        };
        let Self { centres, names, series, .. } = *self;
        Table {
            cells,
            awake: self.awake.as_ref().map(|awake| awake.view()),
            centres,
            names,
            series,
            first_round,
        }
    }

    /// The table relative to each round's log predictive, which is what absent experts score.
    pub(super) fn centred(self, log_predictive: &'a [f64]) -> Self {
        Self { centres: Some(log_predictive), ..self }
    }

    /// The numbers of rounds and of experts.
    pub fn shape(&self) -> (usize, usize) {
        match self.cells {
            Cells::Double(cells) => cells.dim(),
            Cells::Single(cells) => cells.dim(),
        }
    }

    pub(super) fn is_masked(&self) -> bool {
        self.awake.is_some() && self.centres.is_none()
    }

    pub(super) fn is_centred(&self) -> bool {
        self.centres.is_some()
    }

    /// Each column as a table, if that is the order in which the cells lie in memory.
    pub(super) fn by_columns(self) -> Option<impl Iterator<Item = Self>> {
        let (Cells::Double(cells), None) = (self.cells, self.awake) else {
            return None;
        };
        let column = move |index: usize| {
            Self::new(cells.slice_axis_move(Axis(1), Slice::from(index..=index)))
        };
        (cells.strides()[0] == 1).then(|| (0..cells.ncols()).map(column))
    }

    pub(super) fn read<'b>(&'b self, rounds: Range<usize>, buffer: &'b mut Buffer) -> Rows<'b> {
        let (count, columns) = (rounds.len(), self.shape().1);
        if let (Cells::Double(cells), None, None) = (&self.cells, self.awake, self.centres)
            && let Some(values) = cells.as_slice()
        {
            return Rows {
                values: &values[rounds.start * columns..],
                present: None,
                idle: &[],
                count,
                columns,
            };
        }
        let Buffer { values, present, idle } = buffer;
        idle.clear();
        match self.cells {
            Cells::Double(cells) => copy(cells, rounds.clone(), values),
            Cells::Single(cells) => copy(cells, rounds.clone(), values),
        }
        if let Some(centres) = self.centres {
            for (row, centre) in values.chunks_mut(columns).zip(&centres[rounds.clone()]) {
                row.iter_mut().for_each(|value| *value -= centre);
            }
        }
        if let Some(awake) = self.awake {
            copy(awake, rounds, present);
            for (round, flags) in present.chunks_exact_mut(columns).take(count).enumerate() {
                if flags[0] == 0.0 && flags.iter().all(|&flag| flag == 0.0) {
                    flags.fill(1.0);
                    values[round * columns..][..columns].fill(0.0);
                    idle.push(round);
                }
            }
            let absent = if self.is_centred() { 0.0 } else { f64::NEG_INFINITY };
            for (value, &present) in values.iter_mut().zip(&*present) {
                *value = if present == 0.0 { absent } else { *value };
            }
        }
        Rows { values, present: self.is_masked().then_some(present), idle, count, columns }
    }

    /// Refuses a row, read from `round`, that holds NaN or +∞.
    pub(super) fn check_row(&self, round: usize, row: &[f64]) -> Result<()> {
        let Some(column) = row.iter().position(|value| value.is_nan() || *value == f64::INFINITY)
        else {
            return Ok(());
        };
        let name = self.names.and_then(|names| names.get(column));
        let expert = name.map_or(column.to_string(), |name| format!("'{name}'"));
        let (value, advice) = match row[column].is_nan() {
            true => ("NaN", "Pass awake= to mark an expert as absent."),
            false => ("+inf", "A log-likelihood must be finite or -inf."),
        };
        Err(Error::Invalid(format!(
            "loglik is {value} at {}, expert {expert}. {advice}",
            self.place(round)
        )))
    }

    pub(super) fn place(&self, round: usize) -> String {
        let series = self.series.map(|series| format!("series {series}, ")).unwrap_or_default();
        match self.first_round {
            0 => format!("{series}round {round}"),
            first => format!("{series}round {} (row {round} of this call)", first + round as u64),
        }
    }
}

impl<'a> Rows<'a> {
    pub fn one(values: &'a [f64], present: Option<&'a [f64]>) -> Self {
        Self { values, present, idle: &[], count: 1, columns: values.len() }
    }

    #[inline(always)]
    pub fn slice(self, rounds: Range<usize>) -> Self {
        let start = rounds.start * self.columns;
        let present = self.present.map(|present| &present[start..]);
        Self { values: &self.values[start..], present, idle: &[], count: rounds.len(), ..self }
    }

    #[inline(always)]
    pub fn cells(self) -> &'a [f64] {
        &self.values[..self.count * self.columns]
    }
}

/// Copies rounds as floats in row-major order, with a vector's slack after them.
fn copy<T: Copy + Into<f64>>(cells: ArrayView2<T>, rounds: Range<usize>, copy: &mut Vec<f64>) {
    let source = cells.slice_axis(Axis(0), Slice::from(rounds));
    copy.resize(source.len() + LANES, 0.0);
    if let Some(source) = source.as_slice() {
        return copy.iter_mut().zip(source).for_each(|(copy, &cell)| *copy = cell.into());
    }
    let mut target = ArrayViewMut2::from_shape(source.dim(), copy).expect("there is room");
    // Narrow strips keep a transposition within the cache.
    let strips = target.axis_chunks_iter_mut(Axis(0), 32).zip(source.axis_chunks_iter(Axis(0), 32));
    for (mut target, source) in strips {
        for (target, source) in target.columns_mut().into_iter().zip(source.columns()) {
            Zip::from(target).and(source).for_each(|copy, &cell| *copy = cell.into());
        }
    }
}
