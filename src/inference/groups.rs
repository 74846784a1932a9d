//! A tile's groups of rates during a sweep, each with a scale of its own.

use crate::numeric::{Lanes, Linear, Weight};
use crate::schemes::layout::Layout;

/// A total below 2^this is brought back near 1.
const RESCALE_BITS: f64 = -64.0;

/// Eight rates, or one rate in every lane.
#[derive(Clone, Copy)]
pub struct Group<W: Weight> {
    pub stay: W,
    pub rate: W,
    /// Its weights are its cells times `2^scale`.
    pub scale: W::Lanes,
    /// What a deferred move has yet to add to each weight.
    pub owed: W,
    /// `2^scale`, relative to the tile's largest.
    share: W,
}

impl<W: Weight> Group<W> {
    #[inline(always)]
    pub fn blank(zero: W) -> Self {
        Self { stay: zero, rate: zero, scale: zero.mantissa(), owed: zero, share: zero }
    }

    /// `sum` plus this group's `value`, in the tile's units. The sum is 0 for the `first` group.
    #[inline(always)]
    pub fn add_to<L: Layout>(&self, sum: W, value: W, first: bool) -> W {
        match (L::RATES && !W::WIDE, first) {
            (true, _) => value.mul_add(self.share, sum),
            (false, true) => value,
            (false, false) => value + sum,
        }
    }

    /// Brings a small total back near 1 by a power of two, which loses nothing, and returns that.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn rescale(&mut self, weights: &mut [W], total: W) -> Option<W> {
        let total = total.mantissa();
        if W::Lanes::all(total.at_least(total.constant(RESCALE_BITS.pow2()))) {
            return None;
        }
        let bits = total.split_exponent().1;
        let factor = W::from_linear((-bits).pow2());
        for weight in weights {
            *weight = *weight * factor;
        }
        self.scale = self.scale + bits;
        Some(factor)
    }
}

/// Sets each group's share, and returns the largest scale.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn share_out<W: Weight, L: Layout>(groups: &mut [Group<W>]) -> f64 {
    let mut unit = groups[0].scale;
    if L::RATES && !W::WIDE {
        for group in &*groups {
            unit = unit.max(group.scale);
        }
        unit = unit.max_lanes();
        for group in groups {
            let share = (group.scale - unit).max(unit.constant(-1000.0)).pow2();
            group.share = W::from_linear(Linear(share).flushed().0);
        }
    }
    unit.lane(0)
}
