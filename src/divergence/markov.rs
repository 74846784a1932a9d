//! The divergence rate of two Markov chains: `ln ρ/(α − 1)`, with ρ the Perron root of the matrix
//! `P^α Q^(1−α)` (Rached, Alajaji and Campbell).
//!
//! An eigenvalue solver would lose `ρ − 1` for close chains and near order 1. Instead the matrix
//! is held as its off-diagonal entries and each row sum's excess over 1, which the rows' own
//! divergences give accurately, and states are eliminated without subtraction.

use ndarray::{Array2, Axis};

use super::root::increasing_root;
use super::stack::Distributions;
use super::tilt::Tilt;
use super::{Comparison, check_orders};
use crate::error::ensure;
use crate::numeric::near_one::{growth, inverse_growth};
use crate::{Control, Result};

const MOST_STATES: usize = 2000;
/// From this order on, the rate equals its limit to the last digit.
const NEARLY_INFINITE: f64 = 1e60;
/// While the logs of the row sums are below this, the matrix needs no balancing.
const MILD: f64 = 8.0;

impl Distributions<'_> {
    /// The limit of `D_α/n` over n steps of two Markov chains, given as square matrices with one
    /// distribution for each state. In this chain, every state must lead to every other.
    pub fn markov_rate(&self, q: &Self, order: f64, control: &Control) -> Result<f64> {
        check_orders(&[order])?;
        self.check_chains(q)?;
        let order = order.min(NEARLY_INFINITE);
        let (tilt, step) = (Tilt::new(order), order - 1.0);
        let by_state = self.renyi_divergence(q, &[order], control)?;
        self.check_irreducible()?;
        if order >= 1.0 && by_state.iter().any(|value| value.is_infinite()) {
            return Ok(f64::INFINITY);
        }
        let logs = self.log_matrix(q, tilt, control)?;
        if by_state.iter().all(|value| step * value <= MILD) {
            let excess: Vec<_> = by_state.iter().map(|&value| growth(step, value)).collect();
            let grown =
                perron_excess(&logs.mapv(|log| (log * tilt.unit).exp()), &excess, step, control)?;
            if step * grown >= -0.5 {
                return Ok(inverse_growth(step, grown));
            }
        }
        Ok((log_perron_root(&logs, tilt.unit, control)? / tilt.step.high).max(0.0))
    }

    fn check_chains(&self, q: &Self) -> Result<()> {
        let states = self.outcomes;
        for (name, chain) in [("p", self), ("q", q)] {
            let shape = [&chain.shape[..], &[chain.outcomes]].concat();
            ensure!(
                shape == [states; 2],
                "p and q must be square matrices of one size, but {name} has shape {shape:?}"
            );
        }
        ensure!(TooLarge: states <= MOST_STATES, "the chains have {states} states, and the limit is {MOST_STATES}");
        Ok(())
    }

    fn check_irreducible(&self) -> Result<()> {
        let states = self.outcomes;
        for forwards in [true, false] {
            let ends = |from, to| if forwards { (from, to) } else { (to, from) };
            let (mut unseen, mut frontier): (Vec<_>, _) = ((1..states).collect(), vec![0]);
            while let Some(state) = frontier.pop() {
                frontier.extend(unseen.extract_if(.., |&mut other| {
                    let (from, to) = ends(state, other);
                    self.values(from)[to] > self.scale.zero()
                }));
            }
            let (from, to) = ends(0, unseen.first().copied().unwrap_or(0));
            ensure!(
                unseen.is_empty(),
                "under p, state {from} never leads to state {to}, so the rate can depend on the start. \
                 Pass the states of one closed class"
            );
        }
        Ok(())
    }

    fn log_matrix(&self, q: &Self, tilt: Tilt, control: &Control) -> Result<Array2<f64>> {
        let states = self.outcomes;
        let mut logs = Array2::zeros((states, states));
        for (state, row) in logs.rows_mut().into_iter().enumerate() {
            let (p, q) = (self.row(state, control)?, q.row(state, control)?);
            let row = row.into_slice().expect("rows are contiguous");
            tilt.write_log_weights(&Comparison::new(&p, &q, control)?.0, row, control)?;
        }
        Ok(logs)
    }
}

/// `(ρ − 1)/step`, for a matrix whose rows sum to `1 + step·excess`. Its diagonal is not read.
fn perron_excess(
    matrix: &Array2<f64>,
    excess: &[f64],
    step: f64,
    control: &Control,
) -> Result<f64> {
    let lowest = excess.iter().copied().fold(f64::INFINITY, f64::min);
    let highest = excess.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let error = |guess| overshoot(matrix.clone(), excess, step, guess, control);
    if step == 0.0 {
        return Ok(-error(0.0)?);
    }
    increasing_root((lowest, error(lowest)?), (highest, error(highest)?), error)
}

/// A number with the sign of `guess` minus the Perron excess, and close to that difference.
///
/// `(1 + step·guess)·I − matrix` has positive pivots exactly when that multiple is above ρ.
fn overshoot(
    mut matrix: Array2<f64>,
    excess: &[f64],
    step: f64,
    guess: f64,
    control: &Control,
) -> Result<f64> {
    let mut slack: Vec<_> = excess.iter().map(|excess| guess - excess).collect();
    let mut visits = vec![1.0; slack.len()];
    for last in (1..slack.len()).rev() {
        let (mut kept, dropped) = matrix.view_mut().split_at(Axis(0), last);
        let exits = dropped.index_axis(Axis(0), 0).split_at(Axis(0), last).0;
        let pivot = exits.sum() + step * slack[last];
        if pivot <= 0.0 {
            return Ok(-f64::INFINITY.copysign(step));
        }
        for (state, row) in kept.rows_mut().into_iter().enumerate() {
            let share = row[last] / pivot;
            if share > 0.0 {
                row.split_at(Axis(0), last).0.scaled_add(share, &exits);
                slack[state] += share * slack[last];
                visits[state] += share * visits[last];
            }
        }
        control.report(0)?;
    }
    Ok(slack[0] / visits[0])
}

/// `ln ρ/unit`, from the logs of the entries in that unit, however large or small they are.
fn log_perron_root(logs: &Array2<f64>, unit: f64, control: &Control) -> Result<f64> {
    let walks = heaviest_walks(logs, control)?;
    let cycle_mean = heaviest_cycle_mean(&walks);
    if cycle_mean == f64::NEG_INFINITY {
        return Ok(cycle_mean);
    }
    let potential = |state: usize| {
        let gains =
            walks.iter().enumerate().map(|(steps, walk)| walk[state] - steps as f64 * cycle_mean);
        gains.fold(0.0, f64::max)
    };
    let potentials: Vec<_> = (0..logs.nrows()).map(potential).collect();
    // After this change of basis no entry is above 1, and ρ is at least 1.
    let balanced = Array2::from_shape_fn(logs.dim(), |(from, to)| {
        let log = logs[[from, to]] - cycle_mean + (potentials[from] - potentials[to]);
        (log.min(0.0) * unit).exp()
    });
    let excess = (balanced.sum_axis(Axis(1)) - 1.0).to_vec();
    Ok(cycle_mean + perron_excess(&balanced, &excess, 1.0, control)?.max(0.0).ln_1p() / unit)
}

/// For each number of steps up to the number of states, the heaviest walk that ends in each state.
fn heaviest_walks(logs: &Array2<f64>, control: &Control) -> Result<Vec<Vec<f64>>> {
    let states = logs.nrows();
    let mut walks = vec![vec![0.0; states]];
    for steps in 0..states {
        let mut longer = vec![f64::NEG_INFINITY; states];
        for (row, before) in logs.rows().into_iter().zip(&walks[steps]) {
            longer.iter_mut().zip(row).for_each(|(best, log)| *best = best.max(before + log));
        }
        walks.push(longer);
        control.report(0)?;
    }
    Ok(walks)
}

/// Karp's formula.
fn heaviest_cycle_mean(walks: &[Vec<f64>]) -> f64 {
    let states = walks.len() - 1;
    let through = |state: usize| {
        let mean =
            |steps: usize| (walks[states][state] - walks[steps][state]) / (states - steps) as f64;
        (0..states).map(mean).fold(f64::INFINITY, f64::min)
    };
    (0..states).map(through).fold(f64::NEG_INFINITY, f64::max)
}
