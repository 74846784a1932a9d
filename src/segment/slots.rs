//! Storage with one slot for each candidate start, in groups that fill a vector.

use serde::{Deserialize, Serialize};

use crate::numeric::{LANES, Lanes};

/// One number for each slot of a group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[repr(align(64))]
pub struct Group(pub [f64; LANES]);

impl Group {
    #[inline(always)]
    pub fn get<V: Lanes>(&self, isa: V::Isa) -> V {
        V::load(isa, &self.0)
    }

    #[inline(always)]
    pub fn set<V: Lanes>(&mut self, value: V) {
        value.store(&mut self.0);
    }

    /// Stores `fresh` where the mask holds, and `learned` elsewhere.
    #[inline(always)]
    pub fn restart_or<V: Lanes>(&mut self, mask: V::Mask, fresh: f64, learned: V) {
        self.set(V::select(mask, learned.constant(fresh), learned));
    }
}

/// The numbers in some groups, slot by slot.
pub fn each<'a>(groups: impl IntoIterator<Item = &'a Group>) -> impl Iterator<Item = f64> {
    groups.into_iter().flat_map(|group| group.0)
}

/// Whether every number in a checkpoint's groups is in a range, which NaN never is.
pub fn are_within<'a>(groups: impl IntoIterator<Item = &'a Group>, least: f64, most: f64) -> bool {
    each(groups).all(|value| (least..=most).contains(&value))
}

/// Whether each slot has a distribution over some kinds, which have one group each.
pub fn are_beliefs(kinds: &[Group]) -> bool {
    let total = |lane: usize| kinds.iter().map(|kind| kind.0[lane]).sum::<f64>();
    are_within(kinds, f64::MIN_POSITIVE, 2.0)
        && (0..LANES).all(|lane| (total(lane) - 1.0).abs() < 1e-9)
}

#[inline(always)]
pub fn reciprocal<V: Lanes>(value: V) -> V {
    value.constant(1.0) / value
}

#[inline(always)]
pub fn floored<V: Lanes>(value: V, least: f64) -> V {
    value.max(value.constant(least))
}

#[inline(always)]
pub fn clamped<V: Lanes>(value: V, least: f64, most: f64) -> V {
    floored(value, least).min(value.constant(most))
}

/// `values`, with `new` in place of `old`.
#[inline(always)]
pub fn swapped<V: Lanes>(values: V, old: V, new: V) -> V {
    V::select(values.equal(old), new, values)
}

/// Finds the slot with the highest score, without branches.
pub struct Highest<V> {
    score: V,
    slot: V,
    next: V,
}

impl<V: Lanes> Highest<V> {
    #[inline(always)]
    pub fn new(isa: V::Isa) -> Self {
        let next = V::indices(isa);
        Self { score: next.constant(f64::NEG_INFINITY), slot: next, next }
    }

    /// Takes the scores of the next group.
    #[inline(always)]
    pub fn offer(&mut self, score: V) {
        let better = self.score.less(score);
        self.score = V::select(better, score, self.score);
        self.slot = V::select(better, self.next, self.slot);
        self.next = self.next + LANES as f64;
    }

    #[inline(always)]
    pub fn slot(&self) -> usize {
        let highest = self.score.equal(self.score.max_lanes());
        V::select(highest, self.slot, self.slot.constant(0.0)).max_lanes().lane(0) as u32 as usize
    }
}
