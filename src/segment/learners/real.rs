//! The learner for a column of measurements: its unit and scale, and each candidate's mixture.

use serde::{Deserialize, Serialize};

use super::arrival::Arrival;
use super::mixture::Mixture;
use crate::numeric::Lanes;
use crate::segment::scale::Scale;
use crate::segment::slots::Group;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Real {
    /// What the statistics are measured in. It is fixed once the column has moved.
    unit: Option<f64>,
    scale: Scale,
    /// The row and the value of the column's latest observation.
    last: Option<(f64, f64)>,
    mixtures: Vec<Mixture>,
}

impl Real {
    pub fn new(groups: usize) -> Self {
        Self {
            unit: None,
            scale: Scale::UNKNOWN,
            last: None,
            mixtures: vec![Mixture::default(); groups],
        }
    }

    /// A learner whose densities are for the column's own units.
    pub fn in_own_units(groups: usize) -> Self {
        Self { unit: Some(1.0), ..Self::new(groups) }
    }

    pub fn set_scale(&mut self, scale: Scale) {
        let unit = *self.unit.get_or_insert(scale.noise.max(f64::MIN_POSITIVE));
        self.scale = scale.in_units(unit);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn observe<V: Lanes>(
        &mut self,
        isa: V::Isa,
        row: f64,
        value: f64,
        starts: &[Group],
        out: &mut [Group],
    ) -> Arrival {
        let per_unit = self.unit.map_or(1.0, f64::recip);
        let arrival = Arrival::new(row, value, self.last, per_unit, &self.scale);
        self.last = Some((row, value));
        for ((mixture, start), out) in self.mixtures.iter_mut().zip(starts).zip(out) {
            let fresh = arrival.is_first_since::<V>(start.get(isa));
            out.restart_or(fresh, 1.0, mixture.observe::<V>(isa, &arrival, &self.scale, fresh));
        }
        arrival
    }

    pub fn is_possible(&self, groups: usize, rounds: u64) -> bool {
        let has_learned = |(row, value): (f64, f64)| {
            (0.0..rounds as f64).contains(&row)
                && row.fract() == 0.0
                && value.is_finite()
                && self.mixtures.iter().all(|mixture| mixture.is_possible(rounds as f64))
        };
        self.unit.is_none_or(|unit| unit.is_normal() && unit > 0.0)
            && self.scale.is_possible()
            && self.mixtures.len() == groups
            && self.last.is_none_or(has_learned)
    }

    pub fn has_learned(&self) -> bool {
        self.last.is_some()
    }
}
