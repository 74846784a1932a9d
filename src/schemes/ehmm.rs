//! Expert hidden Markov models (section 4.3): their definition and checks.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::chain::Chain;
use super::recursion::Recursion;
use super::{AnyRecursion, Definition, Dynamics, prior};
use crate::Result;
use crate::error::ensure;
use crate::numeric::{Extended, Matrix, Sparse};
use crate::rates::Rate;

/// The most states that an [`Ehmm`] may have.
pub const MAX_STATES: usize = 10_000_000;
/// The most non-zero entries that one of an [`Ehmm`]'s matrices may have.
pub const MAX_TRANSITIONS: usize = 50_000_000;
/// How far from 1 a row may sum. It admits rows that were normalised in single precision.
const ROW_TOLERANCE: f64 = 1e-6;

/// A hidden Markov model whose states say which experts to trust. Clones share their matrices.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ehmm {
    initial: Arc<[f64]>,
    transition: Arc<Sparse>,
    production: Option<Arc<Sparse>>,
    #[serde(skip)]
    maps: Arc<Maps>,
}

/// The matrices in both directions, each built on first use.
#[derive(Debug, Default)]
struct Maps {
    forward: OnceLock<Matrix>,
    backward: OnceLock<Matrix>,
    production: OnceLock<Option<Production>>,
    reachable: OnceLock<Vec<bool>>,
}

/// The production matrix, in both directions.
#[derive(Debug)]
pub struct Production {
    pub to_states: Matrix,
    pub to_experts: Matrix,
}

impl PartialEq for Ehmm {
    fn eq(&self, other: &Self) -> bool {
        self.parts() == other.parts()
    }
}

impl Ehmm {
    /// Row `i` of `transition` is the next state's distribution after state `i`, and row `i` of
    /// `production` is that state's distribution over experts. Without it, state `i` is expert `i`.
    pub fn new(initial: Vec<f64>, transition: Sparse, production: Option<Sparse>) -> Result<Self> {
        let (initial, transition, production) =
            (initial.into(), transition.into(), production.map(Arc::new));
        let ehmm = Self { initial, transition, production, maps: Arc::default() };
        ehmm.check().map(|()| ehmm)
    }

    /// The Bayesian mixture of models over the same experts (Example 4.3), with their states in turn.
    pub fn mixture(parts: &[Self], prior: Option<&[f64]>) -> Result<Self> {
        ensure!(!parts.is_empty(), "parts must hold at least one EHMM");
        prior::check(prior, "prior")?;
        ensure!(
            prior.is_none_or(|prior| prior.len() == parts.len()),
            "prior must have one entry for each of the {} parts",
            parts.len()
        );
        check_size(
            "the mixture",
            parts.iter().map(Self::states).sum(),
            parts.iter().map(Self::cost).sum(),
        )?;
        let experts = parts[0].experts();
        let (mut initial, mut transition, mut production) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (part, weight)) in
            parts.iter().zip(prior::over_experts(prior, parts.len())?).enumerate()
        {
            ensure!(
                part.experts() == experts,
                "parts[{index}] has {} experts, but parts[0] has {experts}",
                part.experts()
            );
            let first = initial.len();
            initial.extend(part.start_weights().into_iter().map(|start| (start * weight).value()));
            transition.extend(
                part.transition.rows().map(|row| row.map(move |(next, p)| (first + next, p))),
            );
            production
                .push(part.production.clone().unwrap_or_else(|| Sparse::identity(experts).into()));
        }
        let production = Sparse::from_rows(experts, production.iter().flat_map(|part| part.rows()));
        let transition = Sparse::from_rows(initial.len(), transition);
        Self::new(initial, transition, Some(production))
    }

    /// A mean that starts at expert 0 and moves up one with probability `theta` in each round,
    /// until it reaches the last of `size` (Example 4.1).
    pub fn drifting_mean(theta: f64, size: usize) -> Result<Self> {
        ensure!((0.0..=1.0).contains(&theta), "theta must be in [0, 1], but it is {theta}");
        check_size("the chain", size, size)?;
        let row = |mean: usize| {
            let drift = if mean + 1 < size { theta } else { 0.0 };
            [(mean, 1.0 - drift), (mean + 1, drift)]
        };
        let initial = (0..size).map(|mean| f64::from(mean == 0)).collect();
        Self::new(initial, Sparse::from_rows(size, (0..size).map(row)), None)
    }

    /// The number of hidden states.
    pub fn states(&self) -> usize {
        self.initial.len()
    }

    /// The number of experts.
    pub fn experts(&self) -> usize {
        self.production.as_ref().map_or(self.states(), |production| production.shape().1)
    }

    /// The initial weights, transitions and production, as they were given.
    pub fn parts(&self) -> (&[f64], &Sparse, Option<&Sparse>) {
        (&self.initial, &self.transition, self.production.as_deref())
    }

    /// The number of multiplications in a round.
    pub(crate) fn cost(&self) -> usize {
        self.transition.non_zeros()
            + self.production.as_ref().map_or(0, |matrix| matrix.non_zeros())
    }

    #[inline]
    pub(crate) fn forward(&self) -> &Matrix {
        self.maps.forward.get_or_init(|| Matrix::new(self.transition.normalised().transposed()))
    }

    #[inline]
    pub(crate) fn backward(&self) -> &Matrix {
        self.maps.backward.get_or_init(|| Matrix::new(self.transition.normalised()))
    }

    #[inline]
    pub(crate) fn production(&self) -> Option<&Production> {
        let build = |given: &Arc<Sparse>| {
            let rows = given.normalised();
            Production { to_experts: Matrix::new(rows.transposed()), to_states: Matrix::new(rows) }
        };
        self.maps.production.get_or_init(|| self.production.as_ref().map(build)).as_ref()
    }

    pub(super) fn start_weights(&self) -> Vec<Extended> {
        prior::normalised(self.initial.iter().copied().map(Extended::new))
    }

    /// The states that one or more transitions lead to from the start.
    pub(super) fn reachable(&self) -> &[bool] {
        self.maps.reachable.get_or_init(|| {
            let mut reached = vec![false; self.states()];
            let mut pending: Vec<_> =
                (0..self.states()).filter(|&state| self.initial[state] > 0.0).collect();
            while let Some(state) = pending.pop() {
                let next = self.transition.row(state).map(|(next, _)| next);
                pending.extend(next.filter(|&next| !std::mem::replace(&mut reached[next], true)));
            }
            reached
        })
    }

    /// Dynamics over this model's states. If it `restarts`, moves reach the starting states too.
    pub(super) fn drive<R: Recursion + Into<AnyRecursion>>(
        &self,
        recursion: R,
        rate: &Rate,
        experts: usize,
        restarts: bool,
    ) -> Result<Dynamics> {
        ensure!(
            experts == self.experts(),
            "the EHMM is over {} experts, but there are {experts}",
            self.experts()
        );
        let reachable = self
            .reachable()
            .iter()
            .zip(&*self.initial)
            .map(|(&later, &start)| later || (restarts && start > 0.0));
        let dynamics = Dynamics::new(recursion, rate, self.start_weights()).reaching(reachable);
        Ok(Dynamics { ehmm: Some(self.clone()), ..dynamics })
    }
}

impl Definition for Ehmm {
    fn check(&self) -> Result<()> {
        let states = self.states();
        prior::check(Some(&self.initial), "initial")?;
        check_rows("transition", &self.transition, states)?;
        let columns = self.transition.shape().1;
        ensure!(
            columns == states,
            "transition has {columns} columns, but initial has {states} states"
        );
        self.production
            .iter()
            .try_for_each(|production| check_rows("production", production, states))
    }

    fn dynamics(&self, experts: usize, _: u64) -> Result<Dynamics> {
        self.drive(Chain::new(self), &Rate::Constant(0.0), experts, false)
    }
}

/// Refuses a model past the limits, before anything is built for it.
pub fn check_size(name: &str, states: usize, entries: usize) -> Result<()> {
    ensure!(TooLarge: states <= MAX_STATES, "{name} has {states} states, past the limit of {MAX_STATES}");
    ensure!(TooLarge: entries <= MAX_TRANSITIONS,
        "{name} has {entries} non-zero entries, past the limit of {MAX_TRANSITIONS}");
    // Each form of a matrix takes up to 24 bytes for an entry, and its construction as much again.
    crate::memory::require(100 * (states + entries), || {
        format!("{name}, with {entries} non-zero entries,")
    })
}

fn check_rows(name: &str, matrix: &Sparse, states: usize) -> Result<()> {
    let (rows, columns) = matrix.shape();
    check_size(name, rows.max(columns), matrix.non_zeros())?;
    ensure!(matrix.is_well_formed(), "{name} has column indices that are out of order or range");
    ensure!(rows == states, "{name} has {rows} rows, but initial has {states} states");
    for (index, row) in matrix.rows().enumerate() {
        for (column, value) in row.clone() {
            ensure!(
                value.is_finite() && value >= 0.0,
                "{name} must hold probabilities, but row {index}, column {column} is {value}"
            );
        }
        let sum = row.fold(0.0, |sum, (_, value)| sum + value);
        ensure!(
            (sum - 1.0).abs() <= ROW_TOLERANCE,
            "{name} row {index} sums to {sum}, but each row must sum to 1"
        );
    }
    Ok(())
}
