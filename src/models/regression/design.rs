//! Every column that some model uses, in standard units.

use std::sync::Arc;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::powers::Powers;
use super::scale::Scale;
use super::{MAX_PREDICTORS, Predictors, Regression};
use crate::error::ensure;
use crate::models::{MAX_CELLS, check_numbers};
use crate::{Control, Result, memory};

/// A column counts as a combination of others if they leave less than this of it, or just its rounding error.
const COLLINEAR: f64 = 1e-11;
/// The least noise level, in standard deviations of y.
const NOISE_FLOOR: f64 = 1e-10;

/// One column of the design.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Term {
    /// The orthonormal polynomial of this degree in x. Degree 0 is the intercept.
    Power(usize),
    Column(usize),
    /// y this many rounds back. Lag 0 is the response.
    Lag(usize),
}

pub const INTERCEPT: Term = Term::Power(0);
pub const RESPONSE: Term = Term::Lag(0);

/// How the user's numbers become the design's.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    pub y: Scale,
    pub x: Vec<Scale>,
    pub powers: Powers,
    /// The last values of y, in standard units: as many as the longest lag.
    pub recent: Vec<f64>,
}

impl Basis {
    /// The least noise variance, in standard units.
    pub fn least_variance(&self) -> f64 {
        NOISE_FLOOR.max(self.y.rounding).powi(2)
    }
}

#[derive(Debug)]
pub struct Design {
    pub basis: Arc<Basis>,
    pub rows: usize,
    /// What may be left of a column that others explain, as a root mean square.
    pub tolerance: f64,
    powers: Vec<f64>,
    columns: Vec<f64>,
    /// y, after as many copies of its first value as the longest lag.
    series: Vec<f64>,
}

impl Design {
    pub fn new(
        y: &[f64],
        x: ArrayView2<f64>,
        models: &[Regression],
        control: &Control,
    ) -> Result<Self> {
        let (rows, (degree, lags)) = (y.len(), extent(x.ncols(), models)?);
        ensure!(x.nrows() == rows, "y has {rows} rows, but x has {}", x.nrows());
        let width = degree + lags + x.ncols();
        ensure!(TooLarge: width <= MAX_PREDICTORS, "the models use {width} predictors, and the limit is {MAX_PREDICTORS}");
        ensure!(TooLarge: rows * (degree + x.ncols()) <= MAX_CELLS,
            "{width} predictors on {rows} rows are past the limit of {MAX_CELLS} cells");
        memory::require(8 * rows * (degree + x.ncols() + 3), || {
            format!("{width} predictors on {rows} rows")
        })?;
        check_numbers(y, "y")?;
        let (scales, columns) = standard_columns(x, control)?;
        let scale = Scale::of(y);
        let series: Vec<f64> = std::iter::repeat_n(scale.own(y).next().unwrap_or(0.0), lags)
            .chain(scale.own(y))
            .collect();
        let lagged = (lags > 0).then_some(&scale);
        let tolerance =
            scales.iter().chain(lagged).fold(COLLINEAR, |most, scale| most.max(scale.rounding));
        let mut powers = vec![1.0; rows];
        let recurrence = Powers::build(
            columns.get(..rows).unwrap_or_default(),
            degree,
            tolerance,
            &mut powers,
            control,
        )?;
        let basis = Arc::new(Basis {
            y: scale,
            x: scales,
            powers: recurrence,
            recent: series[rows..].to_vec(),
        });
        Ok(Self { basis, rows, tolerance, powers, columns, series })
    }

    /// The longest lag.
    pub fn lags(&self) -> usize {
        self.series.len() - self.rows
    }

    pub fn column(&self, term: Term) -> &[f64] {
        let from = match term {
            Term::Power(degree) => &self.powers[degree * self.rows..],
            Term::Column(column) => &self.columns[column * self.rows..],
            Term::Lag(lag) => &self.series[self.lags() - lag..],
        };
        &from[..self.rows]
    }
}

/// The highest degree and the longest lag.
fn extent(columns: usize, models: &[Regression]) -> Result<(usize, usize)> {
    let (mut degree, mut lags) = (0, 0);
    for model in models {
        ensure!(TooLarge: model.predictors.count() <= MAX_PREDICTORS,
            "a model has {} predictors, and the limit is {MAX_PREDICTORS}", model.predictors.count());
        ensure!(
            model.sigma.is_none_or(|sigma| sigma > 0.0 && sigma.is_finite()),
            "sigma must be positive, but it is {}",
            model.sigma.unwrap_or_default()
        );
        match &model.predictors {
            Predictors::Polynomial(own) => degree = degree.max(*own),
            Predictors::Lags(own) => lags = lags.max(*own),
            Predictors::Columns(own) => {
                let last = own.iter().max().copied();
                ensure!(
                    last.is_none_or(|last| last < columns),
                    "a model uses column {}, but x has {columns}",
                    last.unwrap_or(0)
                );
            }
        }
    }
    ensure!(degree == 0 || columns > 0, "a polynomial needs a column of x");
    Ok((degree, lags))
}

fn standard_columns(x: ArrayView2<f64>, control: &Control) -> Result<(Vec<Scale>, Vec<f64>)> {
    let (mut scales, mut columns) = (Vec::new(), Vec::with_capacity(x.len()));
    for (index, column) in x.columns().into_iter().enumerate() {
        let values = column.to_vec();
        check_numbers(&values, &format!("column {index} of x"))?;
        let scale = Scale::of(&values);
        columns.extend(scale.own(&values));
        scales.push(scale);
        control.report(0)?;
    }
    Ok((scales, columns))
}
