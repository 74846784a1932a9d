//! A fitted regression and its statistics.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Predictors;
use super::design::{Basis, Term};
use super::noise::Noise;
use crate::numeric::dispatch;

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

    /// The fitted mean and the leverage of each row of `columns`.
    pub(super) fn moments(&self, columns: &[Vec<f64>]) -> (Vec<f64>, Vec<f64>) {
        let rows = columns[0].len();
        let (mut sums, mut leverage) = (vec![0.0; rows], vec![0.0; rows]);
        dispatch!(_isa => {
            for shares in &self.whitening {
                combine(shares, columns, &mut sums);
                leverage.iter_mut().zip(&sums).for_each(|(leverage, sum)| *leverage += sum * sum);
            }
            combine(&self.coefficients, columns, &mut sums);
        });
        (sums, leverage)
    }

    pub(super) fn degree(&self) -> usize {
        self.terms.iter().fold(0, |most, term| {
            if let Term::Power(degree) = *term { most.max(degree) } else { most }
        })
    }
}

/// Writes each row's sum of the first columns times their `shares`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn combine(shares: &[f64], columns: &[Vec<f64>], sums: &mut [f64]) {
    sums.fill(0.0);
    for (share, column) in shares.iter().zip(columns) {
        for (sum, value) in sums.iter_mut().zip(column) {
            *sum += share * value;
        }
    }
}
