//! Least-squares fits, read off the factorisations that nested models share.

use std::cmp::Reverse;

use super::block::ROUNDS;
use super::factor::Factor;
use super::learner::Regressor;
use super::scores::Task;
use super::{Fit, Regressions};
use crate::error::ensure;
use crate::models::{Family, Order};
use crate::{Control, Result, memory};

impl Regressions {
    /// Each model's fit to all rows. An autoregression leaves out those whose lags are missing.
    pub fn fits(&self, control: &Control) -> Result<Vec<Fit>> {
        let first_rows: Vec<_> =
            self.models.iter().map(|model| self.held_back(model.predictors.lags())).collect();
        let mut models: Vec<usize> = (0..self.models()).collect();
        models.sort_by_key(|&model| Reverse(first_rows[model]));
        // The early rows come last and backwards, so that each shorter lag only adds rows.
        let common = first_rows[models[0]];
        let order = Order::of((common..self.rows()).chain((0..common).rev()));
        let mut regressor = Regressor::new(self, &order, 0..self.rows())?;
        self.require_room_for_fits()?;
        let mut fits = vec![None; self.models()];
        for model in models {
            self.advance(&mut regressor, self.rows() - first_rows[model], control)?;
            fits[model] = Some(self.fit(&regressor, model)?);
            control.report(0)?;
        }
        Ok(fits.into_iter().flatten().collect())
    }

    /// Each model's fit to the first `rounds` of `order`.
    pub fn fits_after(&self, order: &Order, rounds: usize, control: &Control) -> Result<Vec<Fit>> {
        self.fits_to(
            &Order::of((0..rounds.min(self.rows())).map(|round| order.row(round))),
            control,
        )
    }

    /// Each model's fit to the rows from `first`, whose likelihoods can be compared.
    pub fn fits_from(&self, first: usize, control: &Control) -> Result<Vec<Fit>> {
        self.fits_to(&Order::of(first..self.rows()), control)
    }

    /// The first row for which no model's lags are missing, unless that leaves too few rows.
    pub fn first_complete_row(&self) -> usize {
        self.held_back(self.design.lags())
    }

    /// For each model, the sum over the rows from `first` of a row's log density given all the others.
    pub fn leave_one_out(&self, first: usize, control: &Control) -> Result<Vec<f64>> {
        let (order, rows) = (Order::of(first..self.rows()), self.rows().saturating_sub(first));
        let mut regressor = Regressor::new(self, &order, 0..rows)?;
        self.advance(&mut regressor, rows, control)?;
        let (mut totals, mut scores) = (vec![0.0; self.models()], Vec::new());
        for start in (0..rows).step_by(ROUNDS) {
            scores.resize(ROUNDS.min(rows - start) * self.models(), 0.0);
            regressor.score(Task::LeaveOut, Some(start), &mut scores);
            for row in scores.chunks_exact(self.models()) {
                totals.iter_mut().zip(row).for_each(|(total, score)| *total += score);
            }
            control.report(0)?;
        }
        Ok(totals)
    }

    fn require_room_for_fits(&self) -> Result<()> {
        let cells: usize =
            self.models.iter().map(|model| model.predictors.count().pow(2) / 2).sum();
        memory::require(8 * cells, || format!("the fits of {} regressions", self.models()))
    }

    fn held_back(&self, lags: usize) -> usize {
        let enough = self.rows() > 2 * lags + 2;
        if enough { lags } else { lags.min(self.plan.first_row) }
    }

    fn fits_to(&self, order: &Order, control: &Control) -> Result<Vec<Fit>> {
        self.require_room_for_fits()?;
        let rows = order.permutation().map_or(self.rows(), <[u32]>::len);
        let mut regressor = Regressor::new(self, order, 0..rows)?;
        self.advance(&mut regressor, rows, control)?;
        (0..self.models())
            .map(|model| control.report(0).and_then(|()| self.fit(&regressor, model)))
            .collect()
    }

    fn advance(&self, regressor: &mut Regressor, rounds: usize, control: &Control) -> Result<()> {
        let mut unused = Vec::new();
        while regressor.seen() < rounds {
            unused.resize(ROUNDS.min(rounds - regressor.seen()) * self.models(), 0.0);
            regressor.score(Task::Squares, None, &mut unused);
            control.report(0)?;
        }
        Ok(())
    }

    /// The model's fit or, if the rows do not determine it, that of the largest one below it in its chain.
    fn fit(&self, regressor: &Regressor, model: usize) -> Result<Fit> {
        let index = self.plan.chain_of[model];
        let (chain, state, rows) =
            (&self.plan.chains[index], &regressor.chains[index], regressor.seen());
        let own = chain.stops.iter().position(|stop| stop.models.contains(&model)).unwrap_or(0);
        let ready = |&place: &usize| state.ready_after(chain.stops[place].terms) <= rows;
        let place = (0..=own).rev().find(ready);
        ensure!(
            place.is_some(),
            "a fit needs at least {} rows, but there are {rows}",
            1 + chain.noise.spare_rows()
        );
        let place = place.unwrap_or(0);
        let terms = chain.terms[..chain.stops[place].terms].to_vec();
        let (whitening, coefficients) = solve(&state.factor, terms.len());
        Ok(Fit {
            predictors: self.models[model].predictors.clone(),
            basis: self.design.basis.clone(),
            noise: chain.noise,
            squares: state.squares[place],
            terms,
            coefficients,
            whitening,
            rows,
        })
    }
}

/// For the first `terms`: the columns of R⁻¹ down to the diagonal, and the coefficients.
fn solve(factor: &Factor, terms: usize) -> (Vec<Vec<f64>>, Vec<f64>) {
    let back_substitute = |mut solution: Vec<f64>, known: usize| {
        for pivot in (0..solution.len() - known).rev() {
            let row = factor.row(pivot);
            let explained: f64 =
                row[1..].iter().zip(&solution[pivot + 1..]).map(|(sum, value)| sum * value).sum();
            solution[pivot] = (solution[pivot] - explained) / row[0];
        }
        solution
    };
    let column = |pivot: usize| {
        let mut unit = vec![0.0; pivot];
        unit.push(factor.row(pivot)[0].sqrt().recip());
        back_substitute(unit, 1)
    };
    let response = (0..terms).filter_map(|pivot| factor.row(pivot).last().copied()).collect();
    ((0..terms).map(column).collect(), back_substitute(response, 0))
}
