//! What a sweep leaves for each round of a block, before it is normalised.

use super::model::Model;
use super::sweep::Keep;
use crate::numeric::{
    CompensatedSum, Extended, LANES, Lanes, Planes, Range, Weight, Wide, X8, dispatch, ln_parts,
};

/// A round that moves the mass by more bits than this would cost the exponents their exactness.
const REGULAR_BITS: f64 = (1u64 << 40) as f64;

#[derive(Clone, Default)]
pub struct Trace {
    /// What was subtracted from each row.
    pub shifts: Vec<f64>,
    /// The mass before the first round, and given each round.
    pub totals: Planes,
    /// Each round's mass times its mean rate.
    pub rated: Planes,
    /// Each round's weights of the states. Linear ones are in units of its total's exponent.
    pub states: Planes,
    /// The room that each of those rows takes.
    pub stride: usize,
    /// In hindsight, the probability of a switch after each round.
    pub switches: Vec<f64>,
}

impl Trace {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn make_room<W: Weight>(&mut self, stride: usize, rounds: usize, keep: Keep) {
        self.stride = stride;
        self.shifts.resize(rounds, 0.0);
        self.totals.make_room::<Extended>(rounds + 1);
        if keep == Keep::Weights {
            self.rated.make_room::<Extended>(rounds);
            self.states.make_room::<W>(rounds * self.stride + LANES);
        }
    }

    /// Adds another tile's mass to this one's.
    pub fn absorb<G: Range>(&mut self, other: &Self, model: &Model, keep: Keep) {
        for row in 0..self.shifts.len() {
            let (own, others) = (self.totals.get(row + 1), other.totals.get(row + 1));
            let total = own + others;
            self.totals.set(row + 1, total);
            if keep != Keep::Weights {
                continue;
            }
            self.rated.set(row, self.rated.get(row) + other.rated.get(row));
            let states = row * self.stride..row * self.stride + model.dynamics.states;
            if G::WIDE {
                states.for_each(|index| {
                    self.states.set(index, self.states.get(index) + other.states.get(index))
                });
                continue;
            }
            let [own, others] =
                [own, others].map(|part| (part.exponent - total.exponent).max(-500.0).pow2());
            for (sum, term) in self.states.mantissas[states.clone()]
                .iter_mut()
                .zip(&other.states.mantissas[states])
            {
                *sum = *sum * own + term * others;
            }
        }
    }

    /// The first round whose mass is NaN, zero, or too far from the round before.
    pub fn first_irregular(&self) -> Option<usize> {
        let rounds = self.shifts.len();
        let (mantissas, exponents) =
            (&self.totals.mantissas[1..=rounds], &self.totals.exponents[..=rounds]);
        let moves = || mantissas.iter().zip(exponents.iter().zip(&exponents[1..]));
        let irregular = |(mantissa, (before, after)): (&f64, (&f64, &f64))| {
            mantissa.is_nan() | ((after - before).abs() > REGULAR_BITS)
        };
        // A search without an early exit is vectorised, and nearly always finds nothing.
        moves()
            .fold(false, |found, step| found | irregular(step))
            .then(|| moves().position(irregular))?
    }

    /// The mass given the last round.
    pub fn last_mass(&self) -> Extended {
        self.totals.get(self.shifts.len()).tidy()
    }

    /// Adds the block's log-likelihood to `total`, and writes each round's if asked.
    pub fn score(&self, total: &mut CompensatedSum, log_predictive: Option<&mut [f64]>) {
        let rounds = self.shifts.len();
        let whole = rounds - rounds % LANES;
        let growth = self.log_growth::<f64>((), 0, rounds);
        total.add(growth);
        if whole > 0 {
            total.add(dispatch!(isa => {
                let mut sum = CompensatedSum::zero(isa);
                for shifts in self.shifts.as_chunks::<LANES>().0 {
                    sum.add(X8::load(isa, shifts));
                }
                sum.total()
            }));
        }
        self.shifts[whole..].iter().for_each(|&shift| total.add(shift));
        if let Some(scores) = log_predictive {
            dispatch!(isa => for row in (0..whole).step_by(LANES) {
                (self.log_growth::<X8<_>>(isa, row, row + 1) + X8::load(isa, &self.shifts[row..])).store(&mut scores[row..]);
            });
            for row in whole..rounds {
                scores[row] = self.shifts[row]
                    + if rounds == 1 { growth } else { self.log_growth((), row, row + 1) };
            }
        }
    }

    #[inline(always)]
    fn log_growth<V: Lanes>(&self, isa: V::Isa, from: usize, to: usize) -> V {
        let (before, after) =
            (Wide::<V>::load(isa, &self.totals, from), Wide::<V>::load(isa, &self.totals, to));
        ln_parts(after.mantissa / before.mantissa, after.exponent - before.exponent)
    }

    /// The posterior mean of the rate, given each round.
    pub fn write_mean_rates(&self, means: &mut [f64]) {
        for (row, mean) in means[..self.shifts.len()].iter_mut().enumerate() {
            let (rated, total) = (self.rated.get(row), self.totals.get(row + 1));
            *mean = (rated / total).to_linear();
        }
    }
}
