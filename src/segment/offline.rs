//! The changes in a complete series, or in many of them.

use ndarray::{ArrayView1, ArrayView2, Axis, s};

use super::column::{self, Column, Family};
use super::filter::Filter;
use super::fit::Fit;
use super::hindsight::History;
use super::learners::Learner;
use super::scale::Scale;
use super::segmentation::{Segment, Segmentation};
use super::starts::{MAX_STARTS, Starts};
use crate::error::ensure;
use crate::numeric::LANES;
use crate::{Control, Result, memory};

/// The most rows × starts in one series. Each takes four bytes.
pub const MAX_CELLS: usize = 1_600_000_000;
/// By default this many candidate starts are kept, except that the shortest series keep them all.
const STARTS: usize = 8;
const EXACT_ROWS: usize = 32;
/// About what the list of one series' segments takes, without their fits.
const SERIES_BYTES: usize = 256;

/// The changes in one column of measurements, where NaN is a gap.
pub fn changepoints(y: &[f64]) -> Result<Segmentation> {
    let segmenter = Segmenter::new(vec![Column::new("y", Family::Real)])?;
    segmenter.run(ArrayView1::from(y).insert_axis(Axis(1)), &Control::default())
}

/// Finds the changes that some columns share, in time and memory linear in the number of rows.
#[derive(Clone, Debug)]
pub struct Segmenter {
    columns: Vec<Column>,
    starts: Option<usize>,
}

impl Segmenter {
    /// For series with these columns.
    pub fn new(columns: Vec<Column>) -> Result<Self> {
        column::check_count(columns.len())?;
        Ok(Self { columns, starts: None })
    }

    /// Keeps this many candidates for the start of the current segment, rounded up to a multiple
    /// of 8. Time and memory grow in proportion. With as many as there are rows, nothing is merged.
    /// The default is 8, or all for a series of up to 32 rows.
    pub fn starts(self, starts: usize) -> Result<Self> {
        ensure!(
            (1..=MAX_STARTS).contains(&starts),
            "starts must be from 1 to {MAX_STARTS}, but it is {starts}"
        );
        Ok(Self { starts: Some(starts), ..self })
    }

    /// Refuses values that the columns cannot hold, naming the row.
    pub fn check(&self, values: ArrayView2<f64>) -> Result<()> {
        column::check(&self.columns, values, 0)
    }

    /// The changes in one series of rows × columns. Progress is counted in rows.
    pub fn run(&self, values: ArrayView2<f64>, control: &Control) -> Result<Segmentation> {
        self.admit(values, &[values.nrows()])?;
        let mut probability = vec![0.0; values.nrows()];
        let segments = self.run_checked(values, &mut probability, control)?;
        Ok(Segmentation { probability, segments })
    }

    /// The segments of series that lie end to end and have these lengths, on threads. Writes each
    /// row's probability of a change. Segments count rows from the start of their own series.
    pub fn run_many(
        &self,
        values: ArrayView2<f64>,
        lengths: &[usize],
        mut probability: &mut [f64],
        control: &Control,
    ) -> Result<Vec<Vec<Segment>>> {
        let total = lengths.iter().fold(0usize, |total, &length| total.saturating_add(length));
        ensure!(
            [values.nrows(), probability.len()] == [total; 2],
            "the lengths add up to {total}, but there are {} rows and room for {} probabilities",
            values.nrows(),
            probability.len()
        );
        self.admit(values, lengths)?;
        let (mut found, mut rest) = (vec![Vec::new(); lengths.len()], values);
        let series = lengths.iter().map(move |&length| {
            let own;
            (own, rest) = rest.split_at(Axis(0), length);
            (own, probability.split_off_mut(..length).expect("the lengths add up"))
        });
        control.for_each(series.zip(&mut found), |((series, probability), found)| {
            probability.fill(0.0);
            *found = self.run_checked(series, probability, control)?;
            Ok(())
        })?;
        Ok(found)
    }

    fn starts_for(&self, rows: usize) -> usize {
        self.starts.unwrap_or(if rows <= EXACT_ROWS { rows } else { STARTS }).min(rows)
    }

    /// Refuses series of these lengths if one is past the limit, holds a bad value or cannot fit in memory.
    fn admit(&self, values: ArrayView2<f64>, lengths: &[usize]) -> Result<()> {
        let rows = lengths.iter().copied().max().unwrap_or(0);
        let slots = self.starts_for(rows).next_multiple_of(LANES);
        ensure!(TooLarge: rows.saturating_mul(slots) <= MAX_CELLS,
            "{rows} rows × {slots} starts is past the limit of {MAX_CELLS}. \
             The online detector has no limit on rows.");
        self.check(values)?;
        let columns = self.columns.iter().zip(values.columns());
        let learners: usize =
            columns.map(|(column, own)| Learner::bytes(column.family, own, slots)).sum();
        let of_series = SERIES_BYTES + values.ncols() * size_of::<Fit>();
        let results = values.nrows() * size_of::<f64>() + lengths.len() * of_series;
        memory::require(History::bytes(rows, slots) + learners + results, || {
            format!("{} rows × {} columns with {slots} starts", values.nrows(), values.ncols())
        })
    }

    /// `probability` comes filled with zeros.
    fn run_checked(
        &self,
        values: ArrayView2<f64>,
        probability: &mut [f64],
        control: &Control,
    ) -> Result<Vec<Segment>> {
        if values.is_empty() {
            return Ok(Vec::new());
        }
        let (mut filter, scales) =
            self.prepare(values, self.starts_for(values.nrows()), control)?;
        let locations = if values.columns().into_iter().any(varies) {
            History::of(&mut filter, values, control)?.look_back(
                &filter.starts,
                probability,
                control,
            )?
        } else {
            control.report(values.nrows() as u64).map(|()| Vec::new())?
        };
        self.describe(values, &locations, &scales, control)
    }

    /// A filter that has seen no rows, but knows the scale of each column.
    pub(super) fn prepare(
        &self,
        values: ArrayView2<f64>,
        starts: usize,
        control: &Control,
    ) -> Result<(Filter, Vec<Option<Scale>>)> {
        let starts = Starts::new(starts);
        let prepare = |(column, values): (&Column, ArrayView1<f64>)| {
            let mut learner = Learner::new(column.family, starts.groups());
            let scale = learner.axis().and_then(|axis| Scale::of(values.iter().copied().map(axis)));
            scale.inspect(|&scale| learner.set_scale(scale));
            report_if_long(values.len(), control).map(|()| (learner, scale))
        };
        let (learners, scales) =
            self.columns.iter().zip(values.columns()).map(prepare).collect::<Result<_>>()?;
        Ok((Filter::new(starts, learners), scales))
    }

    fn describe(
        &self,
        values: ArrayView2<f64>,
        locations: &[usize],
        scales: &[Option<Scale>],
        control: &Control,
    ) -> Result<Vec<Segment>> {
        let edges = [&[0], locations, &[values.nrows()]].concat();
        let segment = |edges: &[usize]| {
            let (start, end) = (edges[0], edges[1]);
            let fit = |(index, column): (usize, &Column)| {
                let noise = scales[index].map_or(0.0, |scale| scale.noise);
                report_if_long(values.nrows(), control)?;
                Ok(Fit::of(values.slice(s![start..end, index]), column.family, noise))
            };
            let fits = self.columns.iter().enumerate().map(fit).collect::<Result<_>>()?;
            Ok(Segment { start, end, fits })
        };
        edges.windows(2).map(segment).collect()
    }
}

/// Lets Ctrl-C in between two passes over a column, unless they take less time than asking does.
fn report_if_long(rows: usize, control: &Control) -> Result<()> {
    if rows < 1000 { Ok(()) } else { control.report(0) }
}

fn varies(column: ArrayView1<f64>) -> bool {
    let mut present = column.into_iter().filter(|value| !value.is_nan());
    present.next().is_some_and(|first| present.any(|value| value != first))
}
