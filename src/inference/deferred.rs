//! A round over many rates that leaves its move to the next round's loss update.
//!
//! That halves the passes over the weights. It does the same arithmetic as [`Round::take`], and
//! suits a move that adds the same to every weight, when nothing reads the weights between rounds.

use super::groups::share_out;
use super::likelihoods::Likelihoods;
use super::round::{Round, SAFE_BITS};
use super::sweep::Halt;
use crate::numeric::{Extended, Lanes, Linear, Weight};
use crate::schemes::layout::Layout;
use crate::schemes::recursion::Recursion;

impl<R: Recursion, L: Layout, W: Weight> Round<'_, R, L, W> {
    /// Takes the round whose likelihoods lie at `start`, and returns the mass given it. Each weight
    /// is then owed `portion` of what switches.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn take_deferring(
        &mut self,
        portion: W,
        is_first: bool,
        likelihoods: &Likelihoods,
        start: usize,
    ) -> Result<Extended, Halt> {
        let (shape, unit, one) = (self.shape, self.unit, portion.mantissa().constant(1.0));
        let likelihood = L::shared::<W>(one.isa(), &likelihoods.states, start, shape.width);
        let owes_nothing = one.less(one.constant(if is_first { 2.0 } else { 0.0 }));
        let (mut mass, mut rescaled) = (W::zero(one.isa()), false);
        for (group, cells) in self.groups.iter_mut().zip(self.cells.chunks_exact_mut(shape.size)) {
            let (stay, owed) =
                (W::select(owes_nothing, W::from_linear(one), group.stay), group.owed);
            let [total, _] = shape.condition(
                cells,
                #[inline(always)]
                |cell, weight| stay.mul_add(weight, owed) * likelihood(cell),
            );
            mass = group.add_to::<L>(mass, total, false);
            group.owed = group.rate * total * portion;
            if W::Lanes::all(group.owed.mantissa().at_least(one.constant(SAFE_BITS.pow2()))) {
                continue;
            }
            let mut least = total.mantissa();
            for &weight in &*cells {
                least = least.min(group.stay.mul_add(weight, group.owed).mantissa());
            }
            let floor = one.constant(Linear::FLOOR);
            if !W::Lanes::all(least.at_least(floor) & total.mantissa().at_least(floor)) {
                return Err(Halt::OutOfRange);
            }
            if let Some(factor) = group.rescale(cells, total) {
                (group.owed, rescaled) = (group.owed * factor, true);
            }
        }
        if rescaled {
            self.unit = share_out::<W, L>(self.groups);
        }
        Ok(mass.sum_lanes().first().scaled(unit))
    }

    /// Makes the move that the last round left.
    #[inline(always)]
    pub fn settle(&mut self) {
        for (group, cells) in self.groups.iter().zip(self.cells.chunks_exact_mut(self.shape.size)) {
            for weight in cells {
                *weight = group.stay.mul_add(*weight, group.owed);
            }
        }
    }
}
