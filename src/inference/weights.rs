//! The weights between blocks of rounds, always with their own exponents.

use super::model::Model;
use crate::numeric::{Extended, LANES, Planes, Weight};
use crate::rates::Regrouping;

/// Spare lanes repeat the last rate this many bits down: they stay in range and never count.
const SHADOW_BITS: f64 = -4096.0;

#[derive(Clone, Debug)]
pub struct Weights {
    /// Laid out as [`Model::index`] says.
    pub cells: Planes,
    /// Their total, which is not kept at 1. The memory is not part of it.
    pub mass: Extended,
}

impl Weights {
    /// The weights of the first round, with all rates alike.
    pub fn initial(model: &Model) -> Self {
        let (slots, dynamics) = (model.dynamics.rate.slots(0) as usize, &model.dynamics);
        let share = Extended::new(1.0 / slots as f64);
        Self::from_fn(model, slots, Extended::ONE, |_, band, state| match band < dynamics.bands {
            true => dynamics.initial[band * dynamics.states + state] * share,
            false => dynamics.initial[state],
        })
    }

    /// Takes `weight(slot, band, state)` for the first `slots` slots.
    pub fn from_fn(
        model: &Model,
        slots: usize,
        mass: Extended,
        weight: impl Fn(usize, usize, usize) -> Extended,
    ) -> Self {
        let mut cells = Planes::zeros(model.groups * model.size * LANES);
        let lanes = if model.learned { model.groups * LANES } else { 1 };
        for slot in 0..lanes {
            for band in 0..model.all_bands() {
                for state in 0..model.dynamics.states {
                    let number = weight(slot.min(slots - 1), band, state).tidy();
                    let number = match slot < slots || band == model.dynamics.bands {
                        true => number,
                        false if model.schedule.counts_switches() => Extended::ZERO,
                        false => number.scaled(SHADOW_BITS),
                    };
                    cells.set(model.index(slot, band, state), number);
                }
            }
        }
        Self { cells, mass }
    }

    /// The mass in one rate's slot.
    pub fn slot_mass(&self, model: &Model, slot: usize) -> Extended {
        let band =
            |band| (0..model.dynamics.states).map(move |state| model.index(slot, band, state));
        (0..model.dynamics.bands).flat_map(band).map(|index| self.cells.get(index)).sum()
    }

    /// The same weights under the next model. Memories mix as the mass does.
    pub fn regrouped(&self, old: &Model, new: &Model) -> Self {
        let regrouping = Regrouping::between(&old.schedule, &new.schedule);
        let masses: Vec<_> =
            (0..old.schedule.slots).map(|slot| self.slot_mass(old, slot)).collect();
        let mut parents: Vec<Vec<(usize, Extended)>> = Vec::new();
        for (parent, heir, share) in regrouping.edges() {
            parents.resize(parents.len().max(heir + 1), Vec::new());
            parents[heir].push((parent, Extended::new(share)));
        }
        Self::from_fn(new, parents.len(), self.mass, |slot, band, state| {
            let held = |parent| self.cells.get(old.index(parent, band, state));
            let parents = &parents[slot];
            if band < old.dynamics.bands {
                return parents.iter().map(|&(parent, share)| held(parent) * share).sum();
            }
            let inflows = parents.iter().map(|&(parent, share)| (parent, masses[parent] * share));
            let inflow: Extended = inflows.clone().map(|(_, mass)| mass).sum();
            match inflow.is_zero() {
                true => held(parents[0].0),
                false => {
                    inflows.map(|(parent, mass)| held(parent) * mass).sum::<Extended>() / inflow
                }
            }
        })
    }
}
