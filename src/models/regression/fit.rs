//! A fitted regression: its coefficients in the user's units, and its predictions.

use std::sync::Arc;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::design::{Basis, Term};
use super::noise::Noise;
use super::{MAX_PREDICTORS, Predictors};
use crate::checkpoint::{Kind, impossible};
use crate::error::ensure;
use crate::models::check_numbers;
use crate::{Control, Result};

const CHECKPOINT: Kind = Kind { name: "fit", version: 1 };
const CHUNK: usize = 1024;

/// A least-squares fit, with the uncertainty that a flat prior leaves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    pub(super) predictors: Predictors,
    pub(super) basis: Arc<Basis>,
    pub(super) noise: Noise,
    /// The terms that the rows determine, and their coefficients in standard units.
    pub(super) terms: Vec<Term>,
    pub(super) coefficients: Vec<f64>,
    /// The columns of R⁻¹, each down to the diagonal.
    pub(super) whitening: Vec<Vec<f64>>,
    pub(super) squares: f64,
    pub(super) rows: usize,
}

/// Student's t distributions with [`Fit::freedom`] degrees of freedom, in the user's units.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prediction {
    /// Their centres.
    pub mean: Vec<f64>,
    /// Their scales.
    pub scale: Vec<f64>,
}

impl Fit {
    /// The coefficients that the rows determine, plus one for an unknown noise level.
    pub fn parameters(&self) -> usize {
        self.terms.len() + self.noise.spare_rows()
    }

    /// The number of rows that it was fitted to.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The degrees of freedom of its predictions, which are infinite if the noise level is known.
    pub fn freedom(&self) -> f64 {
        if self.noise.known { f64::INFINITY } else { (self.rows - self.terms.len()) as f64 }
    }

    /// The noise level: the known one, or the root of the unbiased estimate of its variance.
    pub fn sigma(&self) -> f64 {
        self.noise.estimate(self.squares, self.freedom().recip()).sqrt() * self.basis.y.spread
    }

    /// The log-likelihood at the best coefficients and noise level.
    pub fn max_log_likelihood(&self) -> f64 {
        let rows = self.rows as f64;
        let variance = self.noise.estimate(self.squares, rows.recip());
        // Below the floor, the sum of squares is rounding error, which must not tell models apart.
        let misfit = if self.noise.known { self.squares / variance } else { rows };
        -rows * (self.noise.log_normaliser + variance.ln() / 2.0) - misfit / 2.0
    }

    /// The intercept and each predictor's coefficient, with their standard errors as the scale.
    /// A predictor that the rows do not determine has the coefficient 0 and an infinite error.
    pub fn coefficients(&self) -> Prediction {
        let wanted = self.predictors.terms();
        let columns: Vec<_> = self.expansions(&wanted);
        let (mean, leverage) = self.moments(&columns);
        let (y, sigma) = (self.basis.y, self.sigma());
        let mut mean: Vec<f64> = mean.iter().map(|mean| mean * y.spread).collect();
        mean[0] += y.centre;
        let error = |leverage: &f64| {
            if *leverage > 0.0 { sigma * leverage.sqrt() } else { f64::INFINITY }
        };
        Prediction { mean, scale: leverage.iter().map(error).collect() }
    }

    /// Each fitted term as a combination of the user's.
    fn expansions(&self, wanted: &[Term]) -> Vec<Vec<f64>> {
        let mut one = vec![0.0; wanted.len()];
        one[0] = 1.0;
        let powers = self.basis.powers.expand(self.degree(), one, |power| {
            let (x, lower) = (self.basis.x[0], [0.0].iter().chain(power));
            power
                .iter()
                .zip(lower)
                .map(|(own, lower)| (lower - x.centre * own) / x.spread)
                .collect()
        });
        let expansion = |term: &Term| {
            let scale = match *term {
                Term::Power(degree) => return powers[degree].clone(),
                Term::Column(column) => self.basis.x[column],
                Term::Lag(_) => self.basis.y,
            };
            let mut shares = vec![0.0; wanted.len()];
            shares[wanted.iter().position(|other| other == term).unwrap_or(0)] =
                scale.spread.recip();
            shares[0] = scale.standard(0.0);
            shares
        };
        self.terms.iter().map(expansion).collect()
    }

    /// The distribution of y at each row of `x`. An autoregression takes the rows as the next
    /// rounds, and predicts each from the values in `y` before it. Other models ignore `y`.
    pub fn predict(&self, y: &[f64], x: ArrayView2<f64>, control: &Control) -> Result<Prediction> {
        let mut prediction = Prediction::default();
        self.each_row(y, x, control, |_, mean, leverage| {
            self.push(&mut prediction, mean, 1.0 + leverage)
        })?;
        Ok(prediction)
    }

    /// The log density of each value of `y` under [`predict`](Self::predict).
    pub fn log_density(
        &self,
        y: &[f64],
        x: ArrayView2<f64>,
        control: &Control,
    ) -> Result<Vec<f64>> {
        ensure!(y.len() == x.nrows(), "y has {} rows, but x has {}", y.len(), x.nrows());
        let (mut densities, freedom) = (Vec::with_capacity(y.len()), self.rows - self.terms.len());
        self.each_row(y, x, control, |row, mean, leverage| {
            let (error, weight) = (self.basis.y.standard(y[row]) - mean, (1.0 + leverage).recip());
            densities.push(
                self.noise.log_density(error, weight, self.squares, freedom as f64)
                    + self.noise.correction(freedom),
            );
        })?;
        Ok(densities)
    }

    /// Adds a distribution, given its mean in standard units and its variance over the noise's.
    pub(super) fn push(&self, prediction: &mut Prediction, mean: f64, inflation: f64) {
        prediction.mean.push(self.basis.y.centre + self.basis.y.spread * mean);
        prediction.scale.push(self.sigma() * inflation.sqrt());
    }

    fn each_row(
        &self,
        y: &[f64],
        x: ArrayView2<f64>,
        control: &Control,
        mut take: impl FnMut(usize, f64, f64),
    ) -> Result<()> {
        ensure!(
            x.ncols() == self.basis.x.len(),
            "x has {} columns, but the fit had {}",
            x.ncols(),
            self.basis.x.len()
        );
        ensure!(
            self.predictors.lags() == 0 || y.len() + 1 >= x.nrows(),
            "an autoregression needs the values of y before each row"
        );
        check_numbers(y, "y")?;
        x.columns().into_iter().try_for_each(|column| check_numbers(column, "x"))?;
        let series: Vec<f64> = self
            .basis
            .recent
            .iter()
            .copied()
            .chain(y.iter().map(|&y| self.basis.y.standard(y)))
            .collect();
        for (chunk, x) in x.axis_chunks_iter(ndarray::Axis(0), CHUNK).enumerate() {
            let (mean, leverage) = self.moments(&self.columns(x, &series, chunk * CHUNK));
            for (row, (mean, leverage)) in (chunk * CHUNK..).zip(mean.into_iter().zip(leverage)) {
                ensure!(
                    (mean + leverage).is_finite(),
                    "row {row} is too far from the data to predict"
                );
                take(row, mean, leverage);
            }
            control.report(0)?;
        }
        Ok(())
    }

    /// Each term's values at new rows, of which the first is row `first`.
    fn columns(&self, x: ArrayView2<f64>, series: &[f64], first: usize) -> Vec<Vec<f64>> {
        let standard = |column: usize| {
            x.column(column).into_iter().map(move |&value| self.basis.x[column].standard(value))
        };
        let times_x = |power: &[f64]| standard(0).zip(power).map(|(x, power)| x * power).collect();
        let mut powers = self.basis.powers.expand(self.degree(), vec![1.0; x.nrows()], times_x);
        let column = |term: &Term| match *term {
            Term::Power(degree) => std::mem::take(&mut powers[degree]),
            Term::Column(column) => standard(column).collect(),
            Term::Lag(lag) => series[self.basis.recent.len() + first - lag..][..x.nrows()].to_vec(),
        };
        self.terms.iter().map(column).collect()
    }

    /// The fitted mean and the leverage of each row of `columns`.
    pub(super) fn moments(&self, columns: &[Vec<f64>]) -> (Vec<f64>, Vec<f64>) {
        let combined = |shares: &[f64]| {
            let mut sum = vec![0.0; columns[0].len()];
            for (share, column) in shares.iter().zip(columns) {
                sum.iter_mut().zip(column).for_each(|(sum, value)| *sum += share * value);
            }
            sum
        };
        let mut leverage = vec![0.0; columns[0].len()];
        for shares in &self.whitening {
            leverage
                .iter_mut()
                .zip(combined(shares))
                .for_each(|(sum, value)| *sum += value * value);
        }
        (combined(&self.coefficients), leverage)
    }

    fn degree(&self) -> usize {
        self.terms.iter().fold(0, |most, term| {
            if let Term::Power(degree) = *term { most.max(degree) } else { most }
        })
    }

    /// The fit as a checkpoint.
    pub fn to_bytes(&self) -> Vec<u8> {
        CHECKPOINT.encode(self)
    }

    /// Opens a checkpoint.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let fit: Self = CHECKPOINT.decode(bytes)?;
        if fit.is_whole() {
            Ok(fit)
        } else {
            Err(impossible("its terms, coefficients and rows disagree"))
        }
    }

    fn is_whole(&self) -> bool {
        let (basis, count) = (&self.basis, self.terms.len());
        if self.predictors.count() > MAX_PREDICTORS {
            return false;
        }
        let wanted = self.predictors.terms();
        let exists = |term: &Term| match *term {
            Term::Power(degree) => {
                degree <= basis.powers.degree() && (degree == 0 || !basis.x.is_empty())
            }
            Term::Column(column) => column < basis.x.len(),
            Term::Lag(lag) => lag <= basis.recent.len(),
        };
        let known = |(index, term): (usize, &Term)| {
            exists(term) && wanted.contains(term) && !self.terms[..index].contains(term)
        };
        self.terms.first() == wanted.first()
            && self.terms.iter().enumerate().all(known)
            && basis.powers.is_whole()
            && self.predictors.lags() <= basis.recent.len()
            && self.coefficients.len() == count
            && self.whitening.iter().map(Vec::len).eq(1..=count)
            && self.rows >= self.parameters()
            && self.squares >= 0.0
            && self.noise.variance > 0.0
    }
}
