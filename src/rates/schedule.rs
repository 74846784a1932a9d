//! A rate as the kernels read it, over a stretch of rounds in which its slots stay the same.

use std::ops::Range;

use super::{Rate, after_switches, decreasing, discretisation};
use crate::numeric::{Constants, Extended, LANES, Lanes, Weight};

/// The switching method gains a slot each round, and gets room for at least this many at a time.
const LEAST_GROWTH: u64 = 32;

#[derive(Debug)]
pub struct Schedule {
    /// The number of slots that have room.
    pub slots: usize,
    /// The number of rounds after which this schedule must be replaced.
    pub until: u64,
    source: Source,
}

#[derive(Debug)]
enum Source {
    /// Whole vectors of rates, where spare lanes repeat the last one.
    Listed {
        stay: Constants,
        switch: Constants,
    },
    Decreasing,
    /// A slot stands for a number of switches so far.
    Counted,
}

impl Schedule {
    /// The schedule that holds once `rounds` have been seen.
    pub fn new(rate: &Rate, rounds: u64) -> Self {
        match rate {
            Rate::Decreasing => Self { slots: 1, until: u64::MAX, source: Source::Decreasing },
            Rate::SwitchingMethod => {
                let until = (rounds + 1)
                    .next_multiple_of(LEAST_GROWTH.max((rounds + 1).next_power_of_two() / 32));
                Self { slots: until as usize + 1, until, source: Source::Counted }
            }
            Rate::RefineOnline => Self::listed(
                rate.candidates(rounds),
                discretisation::next_refinement(rounds + 1) - 1,
            ),
            _ => Self::listed(rate.candidates(rounds), u64::MAX),
        }
    }

    fn listed(mut rates: Vec<f64>, until: u64) -> Self {
        let slots = rates.len();
        rates.resize(slots.next_multiple_of(LANES), rates[slots - 1]);
        let stay = rates.iter().map(|rate| Extended::new(1.0 - rate)).collect();
        let switch = rates.into_iter().map(Extended::new).collect();
        Self { slots, until, source: Source::Listed { stay, switch } }
    }

    /// Whether a switch moves its mass up one slot.
    #[inline(always)]
    pub fn counts_switches(&self) -> bool {
        matches!(self.source, Source::Counted)
    }

    /// Whether each slot keeps its rate from round to round.
    #[inline(always)]
    pub fn is_steady(&self) -> bool {
        matches!(self.source, Source::Listed { .. })
    }

    /// `(1 − α, α)` from slot `first` up, for the move after the round that follows `rounds`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn at<W: Weight>(
        &self,
        isa: <W::Lanes as Lanes>::Isa,
        first: usize,
        rounds: f64,
    ) -> (W, W) {
        match &self.source {
            Source::Listed { stay, switch } => {
                (W::load(isa, W::view(stay), first), W::load(isa, W::view(switch), first))
            }
            _ => self.changing(isa, first, rounds),
        }
    }

    /// [`at`](Self::at), for a schedule that is not steady.
    #[inline(always)]
    pub fn changing<W: Weight>(
        &self,
        isa: <W::Lanes as Lanes>::Isa,
        first: usize,
        rounds: f64,
    ) -> (W, W) {
        let rate = match W::WIDE && self.counts_switches() {
            true => after_switches(W::Lanes::indices(isa) + first as f64, rounds),
            false => W::Lanes::splat(isa, decreasing(rounds)),
        };
        (W::from_linear(-rate + 1.0), W::from_linear(rate))
    }
}

/// How the slots of one schedule pass their mass to those of the next.
pub struct Regrouping {
    slots: usize,
    refines: bool,
}

impl Regrouping {
    pub fn between(old: &Schedule, new: &Schedule) -> Self {
        let refines = old.is_steady() && new.slots != old.slots;
        Self { slots: old.slots, refines }
    }

    /// Every `(old slot, new slot, share of the old slot's mass)`, in increasing order.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        (0..self.slots).flat_map(|old| {
            let heirs = self.heirs(old);
            let share = 1.0 / heirs.len() as f64;
            heirs.map(move |new| (old, new, share))
        })
    }

    fn heirs(&self, slot: usize) -> Range<usize> {
        if self.refines { discretisation::successors(slot, self.slots) } else { slot..slot + 1 }
    }
}
