//! A scheme made ready for a stretch of rounds, and where its weights lie in memory.

use crate::error::ensure;
use crate::numeric::LANES;
use crate::rates::{MAX_QUADRATIC_ROUNDS, Rate, Schedule};
use crate::schemes::ehmm::Production;
use crate::schemes::layout::row_stride;
use crate::schemes::{Dynamics, MAX_STATES, Scheme};
use crate::{Result, memory};

/// The most weights that a scheme may hold: one for each rate and state.
pub const MAX_WEIGHTS: u64 = 50_000_000;

/// The peak memory for each state's constants and rows, and for all copies of one weight.
const STATE_BYTES: usize = 500;
const WEIGHT_BYTES: usize = 130;
/// The cells of a tile of rates, which stay in the first-level cache.
const TILE_CELLS: usize = 320;
/// The values in a block of rounds, which stay in the second-level cache.
const BLOCK_VALUES: usize = 1 << 15;
/// The values that the traces of one block may hold in all.
const TRACE_VALUES: usize = 1 << 22;

/// Weights lie in groups of eight rates, bands within a group, and cells within a band.
#[derive(Debug)]
pub struct Model {
    pub dynamics: Dynamics,
    pub schedule: Schedule,
    pub experts: usize,
    /// Whether lanes stand for rates, and not for states.
    pub learned: bool,
    pub groups: usize,
    /// The cells in a band.
    pub width: usize,
    /// The cells in a group, memory included.
    pub size: usize,
    /// The room for a row with one value for each state.
    pub stride: usize,
    /// Roughly the number of vector operations for one group in one round.
    pub cost: usize,
}

impl Model {
    /// The model that holds once `rounds` have been seen.
    pub fn new(scheme: &Scheme, experts: usize, rounds: u64) -> Result<Self> {
        ensure!(experts > 0, "there must be at least one expert");
        ensure!(TooLarge: experts <= MAX_STATES, "{experts} experts are past the limit of {MAX_STATES}");
        memory::require(experts * STATE_BYTES, || format!("a scheme over {experts} experts"))?;
        let dynamics = scheme.dynamics(experts, rounds)?;
        check_size(&dynamics, rounds)?;
        let schedule = Schedule::new(&dynamics.rate, rounds);
        let learned = dynamics.rate.is_learned();
        let width = if learned { dynamics.states } else { dynamics.states.div_ceil(LANES) };
        let size = width * (dynamics.bands + usize::from(dynamics.remembers));
        let entries = dynamics.ehmm.as_ref().map_or(0, |ehmm| ehmm.cost());
        Ok(Self {
            experts,
            learned,
            groups: schedule.slots.div_ceil(LANES),
            width,
            size,
            cost: 4 * size + if learned { entries } else { entries / LANES },
            stride: row_stride(dynamics.states),
            dynamics,
            schedule,
        })
    }

    /// The number of rounds after which this model must be replaced.
    pub fn until(&self) -> u64 {
        self.dynamics.until.min(self.schedule.until)
    }

    #[inline]
    pub fn production(&self) -> Option<&Production> {
        self.dynamics.ehmm.as_ref()?.production()
    }

    /// The number of bands, with the memory as the last.
    pub fn all_bands(&self) -> usize {
        self.dynamics.bands + usize::from(self.dynamics.remembers)
    }

    /// Where a weight lies.
    pub fn index(&self, slot: usize, band: usize, state: usize) -> usize {
        let band_start = (slot / LANES * self.size + band * self.width) * LANES;
        band_start + if self.learned { state * LANES + slot % LANES } else { state }
    }

    /// How many groups run together. Masks and counted switches tie all of them to each other.
    pub fn tile_groups(&self, masked: bool) -> usize {
        if self.groups == 1 || masked || self.schedule.counts_switches() {
            return self.groups;
        }
        let tiles = self.groups.div_ceil((TILE_CELLS / self.size).clamp(1, 32));
        // An even number of tiles keeps pairs of threads equally busy.
        self.groups.div_ceil(if tiles == 1 { 1 } else { tiles.next_multiple_of(2) })
    }

    /// How many rounds run together.
    pub fn block_rounds(&self) -> usize {
        let row = self.stride.max(self.experts);
        let tiles = self.groups.div_ceil(self.tile_groups(false));
        // Threads meet after every block, so theirs are longer.
        let stretch = if tiles == 1 { 1 } else { 4 };
        (stretch * (BLOCK_VALUES / row).clamp(32, 1024)).min(TRACE_VALUES / (tiles * row)).max(1)
    }
}

/// Refuses dynamics whose weights would be past the limits once `rounds` have been seen.
pub fn check_size(dynamics: &Dynamics, rounds: u64) -> Result<()> {
    ensure!(TooLarge: !matches!(dynamics.rate, Rate::SwitchingMethod) || rounds <= MAX_QUADRATIC_ROUNDS,
        "the switching method takes quadratic time, and {rounds} rounds are past its limit of \
         {MAX_QUADRATIC_ROUNDS}. The default rate takes linear time.");
    let (rates, states) = (dynamics.rate.slots(rounds), dynamics.states as u64);
    ensure!(TooLarge: rates.saturating_mul(states) <= MAX_WEIGHTS,
        "{rates} rates for each of {states} states are past the limit of {MAX_WEIGHTS} weights");
    let lanes = if dynamics.rate.is_learned() { rates.next_multiple_of(LANES as u64) } else { 1 };
    let weights = (lanes * states) as usize * (dynamics.bands + usize::from(dynamics.remembers));
    memory::require(weights * WEIGHT_BYTES, || format!("{rates} rates for each of {states} states"))
}
