//! A state as a checkpoint stores it, free of any layout in memory.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::filter::Filter;
use super::model::Model;
use super::state::State;
use super::weights::Weights;
use crate::checkpoint::{self, Kind};
use crate::error::ensure;
use crate::numeric::{CompensatedSum, Extended, Weight};
use crate::schemes::Scheme;
use crate::{Error, Result};

const KIND: Kind = Kind { name: "state", version: 1 };
/// Rounds are counted in floats too, which are exact up to here.
const MAX_ROUNDS: u64 = 1 << 53;
/// How far a total may be from the sum of its parts. Rounding stays far below this.
const TOLERANCE: f64 = 1e-4;

/// `mantissa · 2^exponent`, with a mantissa in [1, 2), or `(0, 0)`.
type Number = (f64, f64);

#[derive(Serialize, Deserialize)]
pub struct Saved {
    scheme: Arc<Scheme>,
    experts: usize,
    names: Option<Vec<String>>,
    rounds: u64,
    log_likelihood: CompensatedSum,
    mass: Number,
    /// By rate, then band, then state.
    weights: Vec<Number>,
}

impl State {
    /// The state as a checkpoint, with a format version and a checksum.
    pub fn to_bytes(&self) -> Vec<u8> {
        KIND.encode(self)
    }

    /// Resumes from [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        KIND.decode(bytes)
    }

    /// Writes a checkpoint, so that the file holds either its old contents or all of the new ones.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        checkpoint::save(path.as_ref(), &self.to_bytes())
    }

    /// Resumes from [`save`](Self::save).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        checkpoint::load(path.as_ref(), Self::from_bytes)
    }
}

fn stored(number: Extended) -> Number {
    if number.is_zero() { (0.0, 0.0) } else { (number.mantissa, number.exponent) }
}

fn restored((mantissa, exponent): Number) -> Result<Extended> {
    if mantissa == 0.0 {
        return Ok(Extended::ZERO);
    }
    ensure!(
        (1.0..2.0).contains(&mantissa)
            && exponent.fract() == 0.0
            && (-1e200..=1e16).contains(&exponent),
        "{mantissa} × 2^{exponent} is not a weight"
    );
    Ok(Extended::from_parts(mantissa, exponent))
}

impl From<State> for Saved {
    fn from(State { filter, names }: State) -> Self {
        let Filter { scheme, model, weights, rounds, total } = filter;
        let mut numbers = Vec::new();
        for slot in 0..model.dynamics.rate.slots(rounds) as usize {
            for band in 0..model.all_bands() {
                let states = 0..model.dynamics.states;
                numbers.extend(
                    states.map(|state| stored(weights.cells.get(model.index(slot, band, state)))),
                );
            }
        }
        let names = names.map(|names| names.to_vec());
        Self {
            scheme,
            experts: model.experts,
            names,
            rounds,
            log_likelihood: total,
            mass: stored(weights.mass),
            weights: numbers,
        }
    }
}

impl TryFrom<Saved> for State {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self> {
        let Saved { scheme, experts, names, rounds, log_likelihood, mass, weights } = saved;
        scheme.check()?;
        ensure!(rounds <= MAX_ROUNDS, "it has seen {rounds} rounds");
        ensure!(log_likelihood.is_possible(), "its log-likelihood is not a sum");
        let model = Model::new(&scheme, experts, rounds)?;
        let (slots, bands, states) =
            (model.dynamics.rate.slots(rounds) as usize, model.all_bands(), model.dynamics.states);
        ensure!(
            weights.len() == slots * bands * states,
            "it has {} of {} weights",
            weights.len(),
            slots * bands * states
        );
        let numbers = weights.into_iter().map(restored).collect::<Result<Vec<_>>>()?;
        let weight = |slot, band, state| numbers[(slot * bands + band) * states + state];
        let weights = Weights::from_fn(&model, slots, restored(mass)?, weight);
        check_totals(&model, &weights, slots)?;
        let filter =
            Filter { scheme, model: Arc::new(model), weights, rounds, total: log_likelihood };
        let state = Self { filter, names: None };
        match names {
            Some(names) => state.named(names),
            None => Ok(state),
        }
    }
}

fn check_totals(model: &Model, weights: &Weights, slots: usize) -> Result<()> {
    let is_one =
        |ratio: Extended| ratio.exponent.abs() <= 2.0 && (ratio.value() - 1.0).abs() < TOLERANCE;
    let mut total = Extended::ZERO;
    for slot in 0..slots {
        let mass = weights.slot_mass(model, slot);
        total = total + mass;
        if model.dynamics.remembers {
            let memory = (0..model.dynamics.states)
                .map(|state| weights.cells.get(model.index(slot, model.dynamics.bands, state)));
            let memory: Extended = memory.sum();
            let is_unused = mass.is_zero() && memory.exponent <= 0.0;
            ensure!(
                is_unused || is_one(memory),
                "the distribution that it restarts from does not sum to 1"
            );
        }
    }
    ensure!(
        weights.mass.exponent.abs() <= 1e16 && is_one(total / weights.mass),
        "its weights do not sum to their total"
    );
    Ok(())
}
