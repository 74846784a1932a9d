//! The backward pass: where the changes were, given all rows.
//!
//! A change cuts the past off from the future. So, given a change at some row, the forward pass
//! already knew the posterior of the change before it, and hindsight only has to chain these.

use std::hint::select_unpredictable;

use ndarray::{ArrayView2, Axis};

use super::filter::Filter;
use super::slots::{Group, each};
use super::starts::{Merge, Starts};
use crate::numeric::{LANES, Lanes, X8, dispatch};
use crate::{Control, Error, Result};

/// The slot that is recorded for a row of gaps.
const GAP: u16 = u16::MAX;
/// How many rows × groups are looked back on between two chances to stop.
const WORK_PER_REPORT: usize = 1 << 18;

/// What happened to the slots at one row.
#[derive(Clone, Copy)]
struct Birth {
    /// The slot of the candidate that starts at this row, or [`GAP`].
    slot: u16,
    /// The slot that took the weight of its last tenant, which became this share of its own.
    heir: u16,
    share: f32,
}

/// What the backward pass needs of the forward pass.
pub struct History {
    groups: usize,
    births: Vec<Birth>,
    /// For each row, the posterior of the previous start given a change at that row.
    ended: Vec<[f32; LANES]>,
}

impl History {
    pub fn bytes(rows: usize, slots: usize) -> usize {
        rows * (size_of::<Birth>() + slots * size_of::<f32>())
    }

    /// Runs the forward pass.
    pub fn of(filter: &mut Filter, values: ArrayView2<f64>, control: &Control) -> Result<Self> {
        let mut history = Self::with_room(values.nrows(), filter.starts.groups())?;
        for block in values.axis_chunks_iter(Axis(0), filter.rows_per_report()) {
            let rows = block.as_standard_layout();
            let cells = rows.as_slice().expect("the layout is standard");
            dispatch!(isa => for row in cells.chunks_exact(block.ncols()) {
                let merge = filter.step::<X8<_>>(isa, row);
                history.record(merge, filter.ended());
            });
            control.report(block.nrows() as u64)?;
        }
        Ok(history)
    }

    fn with_room(rows: usize, groups: usize) -> Result<Self> {
        let (mut births, mut ended) = (Vec::new(), Vec::new());
        let reserved = births.try_reserve_exact(rows).and(ended.try_reserve_exact(rows * groups));
        reserved
            .map_err(|_| Error::TooLarge(format!("there is not enough memory for {rows} rows")))?;
        Ok(Self { groups, births, ended })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn record(&mut self, merge: Option<Merge>, ended: &[Group]) {
        let birth = merge.map_or(Birth { slot: GAP, heir: GAP, share: 0.0 }, |merge| Birth {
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
            Ok(row) => self.births[row].slot,
            Err(_) => (-1.0 - start) as u16,
        }
    }

    /// Writes the probability of a change at each row, given the candidates after the last one.
    /// Returns the likeliest start of the last segment, of the one before that, and so on; in row order.
    pub fn look_back(
        &self,
        last: &Starts,
        probability: &mut [f64],
        control: &Control,
    ) -> Result<Vec<usize>> {
        let mut trail = Trail::new(last);
        let (first, block) = (last.opening() as usize + 1, WORK_PER_REPORT / self.groups);
        for from in (first..self.births.len()).step_by(block).rev() {
            dispatch!(isa => {
                for row in (from..self.births.len().min(from + block)).rev() {
                    let (birth, ended) = (self.births[row], &self.ended[row * self.groups..][..self.groups]);
                    if birth.slot != GAP {
                        probability[row] = trail.unwind::<X8<_>>(isa, birth, ended).min(1.0);
                        trail.follow(row, birth, ended);
                    }
                }
            });
            control.report(0)?;
        }
        trail.locations.reverse();
        Ok(trail.locations)
    }
}

/// The state of the backward pass.
struct Trail {
    /// For each slot, the probability that some segment starts where its tenant does.
    mass: Vec<Group>,
    /// The slot that holds the next location.
    followed: u16,
    locations: Vec<usize>,
}

impl Trail {
    fn new(last: &Starts) -> Self {
        let mut mass = vec![Group::default(); last.groups()];
        mass.iter_mut()
            .flat_map(|group| &mut group.0)
            .zip(last.posterior())
            .for_each(|(own, weight)| *own = weight);
        Self { followed: likeliest(each(&mass)), mass, locations: Vec::new() }
    }

    /// Undoes a birth and its merge, and returns the probability that the birth was a change.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn unwind<V: Lanes>(&mut self, isa: V::Isa, birth: Birth, ended: &[[f32; LANES]]) -> f64 {
        let mass_of = |slot: u16| self.mass[usize::from(slot) / LANES].0[usize::from(slot) % LANES];
        let (change, moved) = (mass_of(birth.slot), mass_of(birth.heir) * f64::from(birth.share));
        let mut slots = V::indices(isa);
        for (mass, ended) in self.mass.iter_mut().zip(ended) {
            let own: V = mass.get(isa);
            let own = V::select(slots.equal(V::splat(isa, birth.heir.into())), own - moved, own);
            let own =
                V::select(slots.equal(V::splat(isa, birth.slot.into())), own.constant(moved), own);
            mass.set(V::from_fn(isa, |lane| ended[lane].into()).mul_add(own.constant(change), own));
            slots = slots + LANES as f64;
        }
        change
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn follow(&mut self, row: usize, birth: Birth, ended: &[[f32; LANES]]) {
        if birth.slot == self.followed {
            self.locations.push(row);
            self.followed = likeliest(ended.as_flattened().iter().map(|&weight| weight.into()));
        } else {
            let came_from_donor = (birth.heir == self.followed) & (birth.share > 0.5);
            self.followed = select_unpredictable(came_from_donor, birth.slot, self.followed);
        }
    }
}

fn likeliest(weights: impl Iterator<Item = f64>) -> u16 {
    let best = weights.enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
    best.map_or(0, |(slot, _)| slot as u16)
}
