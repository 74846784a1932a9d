//! The central trait: how a scheme moves its weights from one round to the next.

use std::marker::PhantomData;

use super::layout::Layout;
use crate::numeric::{Constants, LANES, Planes, Weight};

/// A scheme's transition, written once for both ranges and every layout.
///
/// `cells` holds the bands of weights, and then the band of memory if there is one.
pub trait Recursion: Sync {
    /// How many states each expert has.
    const BANDS: usize = 1;
    /// Whether it keeps a distribution to restart from, which data does not condition.
    const REMEMBERS: bool = false;
    /// Whether it can be given a learned rate.
    const LEARNS_RATES: bool = true;
    /// Whether a move is so cheap that small numbers of states deserve kernels of their own.
    const UNROLLS: bool = false;
    /// Whether it ever switches.
    const SWITCHES: bool = true;
    /// Whether its moves are free of the data, so that hindsight makes sense.
    const IS_MARKOV: bool = true;

    /// Turns the weights given a round into the weights for the next, and keeps their total.
    ///
    /// Returns a lower bound on every reachable weight, and on the memory times the total. The
    /// bound may be 0: the linear range then looks at each weight to see that none was lost.
    fn advance<W: Weight, L: Layout>(&self, cells: &mut [W], step: &mut Step<W, L>) -> W;

    /// The transpose of [`advance`](Self::advance), for smoothing.
    ///
    /// Turns the value of being in each state next round into its value now: the part that needs
    /// no switch stays in `cells`, and the rest goes to `switched`.
    fn retreat<W: Weight, L: Layout>(
        &self,
        cells: &mut [W],
        switched: &mut [W],
        step: &mut Step<W, L>,
    );

    /// Where a switch leads.
    fn reset(&self) -> Reset<'_>;

    /// If every state gains the same portion of what switches, and nothing else moves: that portion.
    #[inline(always)]
    fn even_portion(&self) -> Option<&Constants> {
        None
    }
}

/// Where a switch leads, for Viterbi's algorithm.
#[derive(Clone, Copy)]
pub enum Reset<'a> {
    /// There are no switches.
    Never,
    /// From the first band to this distribution over all bands, each padded to whole vectors.
    To(&'a Constants),
    /// To each other expert alike.
    Others,
    /// To the initial distribution, advanced to the present.
    Evolved,
    /// To something that depends on the data, so that the scheme is no hidden Markov model.
    Past,
}

/// Work that needs a recursion's own type.
pub trait Visitor {
    type Output;
    fn visit<R: Recursion>(self, recursion: &R) -> Self::Output;
}

/// Room for a recursion's intermediate results.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    pub copy: Planes,
    pub spare: Planes,
    /// For the switching method: what the neighbouring group of rates handed over.
    pub handed: Planes,
    /// The direction of the latest product with a large matrix.
    pub backwards: bool,
}

/// What a recursion knows about one move of one group of rates.
pub struct Step<'a, W, L> {
    /// 1 − α.
    pub stay: W,
    /// α.
    pub rate: W,
    /// The sum of the cells in each band.
    pub sums: [W; 2],
    /// The number of rounds seen before the one that this move follows.
    pub rounds: f64,
    /// Whether a switch moves its mass up one slot, as in the switching method.
    pub counts_switches: bool,
    /// Whether no group has moved yet in this round.
    pub opens_round: bool,
    pub scratch: &'a mut Scratch,
    pub layout: PhantomData<L>,
}

impl<W: Weight, L: Layout> Step<'_, W, L> {
    /// The mass in a band.
    #[inline(always)]
    pub fn total(&self, band: usize) -> W {
        L::total(self.sums[band])
    }

    /// Reads `cells` cells of some constants, one for each state.
    #[inline(always)]
    pub fn shared<'c>(
        &self,
        constants: &'c Constants,
        cells: usize,
    ) -> impl Fn(usize) -> W + Copy + use<'c, W, L> {
        L::shared(self.stay.isa(), W::view(constants), 0, cells)
    }

    /// The first of some constants, in every lane.
    #[inline(always)]
    pub fn constant(&self, constants: &Constants) -> W {
        W::broadcast(self.stay.isa(), W::view(constants), 0)
    }

    /// Whether mass from different rates meets in this move.
    #[inline(always)]
    pub fn merges_rates(&self) -> bool {
        L::RATES && W::WIDE && self.counts_switches
    }

    /// The part of `mass` that switches, in the slot where it arrives. Each use within a move
    /// needs its own `channel`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn switching(&mut self, channel: usize, mass: W) -> W {
        let leaving = self.rate * mass;
        if self.merges_rates() {
            leaving.shift_up(self.exchange(channel, leaving))
        } else {
            leaving
        }
    }

    /// The transpose of [`switching`](Self::switching).
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn value_of_switching(&mut self, channel: usize, value: W) -> W {
        let value = if self.merges_rates() {
            value.shift_down(self.exchange(channel, value))
        } else {
            value
        };
        self.rate * value
    }

    /// Leaves `value` for the next group, and returns what the last group left.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn exchange(&mut self, channel: usize, value: W) -> W {
        let handed = &mut self.scratch.handed;
        let taken = if self.opens_round {
            handed.make_room::<W>((channel + 1) * LANES);
            W::zero(value.isa())
        } else {
            W::load(value.isa(), handed, channel * LANES)
        };
        value.store(handed, channel * LANES);
        taken
    }
}
