//! The backward pass: where the changes were, given all rows.
//!
//! A change cuts the past off from the future. So, given a change at some row, the forward pass
//! already knew the posterior of the change before it, and hindsight only has to chain these.

use super::slots::{Group, each};
use super::starts::{Merge, Starts};
use crate::numeric::LANES;
use crate::{Error, Result};

/// What happened to the slots at one row.
#[derive(Clone, Copy)]
struct Birth {
    /// The slot of the candidate that starts at this row.
    slot: u16,
    /// The slot that took the weight of its last tenant, which became this share of its own.
    heir: u16,
    share: f32,
}

/// What the backward pass needs of the forward pass.
pub struct History {
    groups: usize,
    /// Nothing for a row of gaps.
    births: Vec<Option<Birth>>,
    /// For each row, the posterior of the previous start given a change at that row.
    ended: Vec<[f32; LANES]>,
}

impl History {
    pub fn with_room(rows: usize, groups: usize) -> Result<Self> {
        let (mut births, mut ended) = (Vec::new(), Vec::new());
        let reserved = births.try_reserve_exact(rows).and(ended.try_reserve_exact(rows * groups));
        reserved
            .map_err(|_| Error::TooLarge(format!("there is not enough memory for {rows} rows")))?;
        Ok(Self { groups, births, ended })
    }

    #[inline(always)]
    pub fn record(&mut self, merge: Option<Merge>, ended: &[Group]) {
        let birth = merge.map(|merge| Birth {
            slot: merge.slot as u16,
            heir: self.slot_of(merge.heir),
            share: merge.share as f32,
        });
        self.births.push(birth);
        for group in ended {
            let mut narrow = [0.0; LANES];
            for (narrow, wide) in narrow.iter_mut().zip(group.0) {
                *narrow = wide as f32;
            }
            self.ended.push(narrow);
        }
    }

    #[inline(always)]
    fn slot_of(&self, start: f64) -> u16 {
        match usize::try_from(start as i64) {
            Ok(row) => self.births[row].map_or(0, |birth| birth.slot),
            Err(_) => (-1.0 - start) as u16,
        }
    }

    fn ended_at(&self, row: usize) -> &[f32] {
        self.ended[row * self.groups..][..self.groups].as_flattened()
    }

    /// The probability of a change at each row, given the candidates after the last one.
    pub fn probability(&self, last: &Starts) -> Vec<f64> {
        let mut probability = vec![0.0; self.births.len()];
        // For each slot, the probability that some segment starts where its tenant does.
        let mut mass: Vec<f64> = each(last.weights()).collect();
        for row in (last.opening() as usize + 1..self.births.len()).rev() {
            let Some(birth) = self.births[row] else { continue };
            let (slot, heir) = (usize::from(birth.slot), usize::from(birth.heir));
            let change = mass[slot];
            probability[row] = change.min(1.0);
            mass[slot] = mass[heir] * f64::from(birth.share);
            mass[heir] -= mass[slot];
            for (mass, &ended) in mass.iter_mut().zip(self.ended_at(row)) {
                *mass += change * f64::from(ended);
            }
        }
        probability
    }

    /// The likeliest start of the last segment, of the one before that, and so on; in row order.
    pub fn locations(&self, last: &Starts) -> Vec<usize> {
        let mut locations = Vec::new();
        let mut slot = likeliest(each(last.weights()));
        for row in (last.opening() as usize + 1..self.births.len()).rev() {
            match self.births[row] {
                Some(birth) if birth.slot == slot => {
                    locations.push(row);
                    slot = likeliest(self.ended_at(row).iter().map(|&weight| weight.into()));
                }
                Some(birth) if birth.heir == slot && birth.share > 0.5 => slot = birth.slot,
                _ => {}
            }
        }
        locations.reverse();
        locations
    }
}

fn likeliest(weights: impl Iterator<Item = f64>) -> u16 {
    let best = weights.enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
    best.map_or(0, |(slot, _)| slot as u16)
}
