//! Linear regressions with a flat prior on the coefficients (Example 2.5).

mod block;
mod chain;
mod coefficients;
mod design;
mod factor;
mod fit;
mod fitting;
mod forecast;
mod learner;
mod noise;
mod plan;
mod powers;
mod predict;
mod saved;
mod scale;
mod scores;
mod spans;

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::{Family, Learner, Order, check_size, shaped, table};
use crate::error::ensure;
use crate::{Control, Result};
use design::{Design, INTERCEPT, RESPONSE, Term};
pub use fit::{Fit, Prediction};
use learner::Regressor;
use plan::Plan;
use scores::Task;

/// The most predictors in one family: its highest degree, its longest lag and the columns of x together.
pub const MAX_PREDICTORS: usize = 500;

/// What a regression predicts from, beside its intercept.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Predictors {
    /// The powers of the first column of x, up to this degree.
    Polynomial(usize),
    /// These columns of x.
    Columns(Vec<usize>),
    /// This many earlier values of y. Those before the start equal the first.
    Lags(usize),
}

impl Predictors {
    fn count(&self) -> usize {
        match self {
            Self::Polynomial(count) | Self::Lags(count) => *count,
            Self::Columns(columns) => columns.len(),
        }
    }

    /// The intercept and the predictors.
    fn terms(&self) -> Vec<Term> {
        let term = |index: usize| match self {
            Self::Polynomial(_) => Term::Power(index + 1),
            Self::Columns(columns) => Term::Column(columns[index]),
            Self::Lags(_) => Term::Lag(index + 1),
        };
        [INTERCEPT].into_iter().chain((0..self.count()).map(term)).collect()
    }

    fn lags(&self) -> usize {
        if let Self::Lags(lags) = self { *lags } else { 0 }
    }
}

/// Predicts a normal around its least-squares fit or, with an unknown noise level, Student's t.
#[derive(Clone, Debug, PartialEq)]
pub struct Regression {
    /// What it predicts from.
    pub predictors: Predictors,
    /// The standard deviation of the noise. `None` has the prior 1/σ.
    pub sigma: Option<f64>,
}

impl From<Predictors> for Regression {
    fn from(predictors: Predictors) -> Self {
        Self { predictors, sigma: None }
    }
}

/// Regressions of the same response. Nested ones share one factorisation.
#[derive(Debug)]
pub struct Regressions {
    models: Vec<Regression>,
    design: Design,
    plan: Plan,
}

impl Regressions {
    /// `x` has a row for each value of `y`, and needs no columns for autoregressions.
    pub fn new(
        y: &[f64],
        x: ArrayView2<f64>,
        models: &[Regression],
        control: &Control,
    ) -> Result<Self> {
        check_size(y.len(), models.len())?;
        let design = Design::new(y, x, models, control)?;
        let plan = Plan::new(&design, models, control)?;
        Ok(Self { models: models.to_vec(), design, plan })
    }

    /// The models to give no prior: those that span the same columns as a simpler one, and those
    /// with too many coefficients ever to be scored.
    pub fn redundant(&self) -> &[bool] {
        &self.plan.redundant
    }

    /// Row t holds each model's residual sum of squares on the first t rows, for t from 0 to all of
    /// them. It is NaN while the model cannot predict.
    pub fn residual_squares(&self, control: &Control) -> Result<Array2<f64>> {
        let (rows, mut squares) = (self.rows(), table(self.rows() + 1, self.models())?);
        // Any row will do for the extra round, whose outcome is never looked at.
        let order = Order::of((0..rows).chain([0]));
        if rows > 0 {
            self.regressor(&order)?.score_all(Task::Squares, 0, &mut squares, control)?;
        }
        Ok(shaped(squares, self.models()) * self.design.basis.y.spread.powi(2))
    }

    fn regressor<'a>(&'a self, order: &'a Order) -> Result<Regressor<'a>> {
        Regressor::new(self, order, self.plan.first_row..self.rows())
    }
}

impl Family for Regressions {
    fn models(&self) -> usize {
        self.models.len()
    }

    fn rows(&self) -> usize {
        self.design.rows
    }

    /// One more round than the largest model has coefficients, up to half of them; and until y has varied.
    fn warm_up(&self, order: &Order) -> usize {
        let (first, rows) = (self.plan.first_row, self.rows());
        let (y, rounding) = (self.design.column(RESPONSE), self.design.basis.y.rounding);
        let differs = |&round: &usize| (y[order.row(round)] - y[order.row(first)]).abs() > rounding;
        let varied = (first..rows).find(differs).map_or(rows, |round| round + 1);
        varied.max(first + (self.plan.most_terms() + 1).min((rows - first) / 2))
    }

    fn learner<'a>(&'a self, order: &'a Order) -> Result<Box<dyn Learner + 'a>> {
        ensure!(
            order.permutation().is_none() || self.design.lags() == 0,
            "autoregressions need their rows in the given order"
        );
        let mut regressor = self.regressor(order)?;
        regressor.warm_up = self.warm_up(order);
        Ok(Box::new(regressor))
    }
}
