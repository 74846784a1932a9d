//! Short distributions eight at a time, one in each lane, which spares each its own set-up.

use std::ops::Range;

use super::careful::{corrected, from_sum};
use super::distribution::{Distribution, Scale};
use super::outcomes::{Pivot, Stored};
use super::overlap::Overlap;
use super::tally::{Tally, tally};
use super::terms::{Terms, logs_above};
use crate::numeric::{LANES, Lanes, X8, dispatch};

/// Longer distributions fill the lanes well enough by themselves.
pub const MOST_OUTCOMES: usize = 128;

/// The orders, and the memory for groups of rows.
pub struct Across<'a> {
    scale: Scale,
    orders: &'a [f64],
    terms: Vec<Terms>,
    /// The groups of eight rows that are copied at once, so that no load waits for a store.
    groups: usize,
    interleaved: [Vec<f64>; 2],
    stored: Vec<Stored>,
}

impl<'a> Across<'a> {
    pub fn new(scale: Scale, outcomes: usize, orders: &'a [f64]) -> Self {
        let terms = orders.iter().copied().map(Terms::new).collect();
        let groups = MOST_OUTCOMES / outcomes;
        let interleaved = [(); 2].map(|()| vec![1.0; groups * outcomes * LANES]);
        Self { scale, orders, terms, groups, interleaved, stored: Vec::new() }
    }

    /// Writes each row's divergences, or without `q` its entropies. A value is NaN if the row is
    /// invalid or needs more care.
    pub fn attempt<'r>(
        &mut self,
        p: impl Fn(usize) -> &'r [f64],
        q: Option<impl Fn(usize) -> &'r [f64]>,
        values: &mut [f64],
    ) {
        let width = self.orders.len();
        for (batch, values) in values.chunks_mut(self.groups * LANES * width).enumerate() {
            let first = batch * self.groups * LANES;
            for row in 0..values.len() / width {
                interleave(p(first + row), row, &mut self.interleaved[0]);
                if let Some(q) = &q {
                    interleave(q(first + row), row, &mut self.interleaved[1]);
                }
            }
            self.batch(q.is_some(), values);
        }
    }

    fn batch(&mut self, paired: bool, values: &mut [f64]) {
        let size = self.interleaved[0].len() / self.groups;
        dispatch!(isa => for (group, values) in values.chunks_mut(LANES * self.orders.len()).enumerate() {
            self.group::<X8<_>>(isa, group * size..(group + 1) * size, paired, values);
        })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn group<V: Lanes>(
        &mut self,
        isa: V::Isa,
        place: Range<usize>,
        paired: bool,
        values: &mut [f64],
    ) {
        let [p, q] = &self.interleaved;
        let (p, usable) = Distribution::<V>::interleaved(isa, &p[place.clone()], self.scale);
        let (q, also_usable) = match paired {
            true => Distribution::interleaved(isa, &q[place], self.scale),
            false => (p, usable),
        };
        let usable = usable & also_usable;
        let (mut one, mut many) = ([Tally::new(isa)], Vec::new());
        let tallies = Tally::for_orders(self.orders, &mut one, &mut many);
        let extremes = tally(&p, paired.then_some(&q), self.orders, tallies);
        let mut overlap = None;
        for (index, (terms, tally)) in self.terms.iter().zip(tallies).enumerate() {
            let mut value = tally.sums(extremes).value(terms.order);
            let known = value.equal(value);
            let doubtful = paired && V::any(usable & !known);
            if doubtful && overlap.is_none() {
                Pivot::at_sums(&p, &q).fill(&p, &q, logs_above(&self.terms), &mut self.stored);
                overlap = Some(Overlap::of(isa, &self.stored));
            }
            if doubtful && let Some(overlap) = &overlap {
                let sum = corrected(terms, terms.sum(isa, &self.stored), overlap);
                value = V::select(known, value, from_sum(terms.order, sum, overlap));
            }
            let value = V::select(usable, value.abs(), value.constant(f64::NAN));
            scatter(value, &mut values[index..], self.orders.len());
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn scatter<V: Lanes>(vector: V, values: &mut [f64], stride: usize) {
    if stride == 1 {
        return vector.store_up_to(values);
    }
    let mut lanes = [0.0; LANES];
    vector.store(&mut lanes);
    for (slot, lane) in values.iter_mut().step_by(stride).zip(lanes) {
        *slot = lane;
    }
}

/// Copies a row into its lane of its group.
#[inline]
fn interleave(values: &[f64], row: usize, groups: &mut [f64]) {
    let vectors = &mut groups.as_chunks_mut::<LANES>().0[row / LANES * values.len()..];
    for (vector, &value) in vectors.iter_mut().zip(values) {
        vector[row % LANES] = value;
    }
}
