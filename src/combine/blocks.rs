//! Numbers for each expert, a vector at a time. The lanes past the last expert are experts that
//! are always absent, so no loop has a remainder.

use serde::{Deserialize, Serialize};

use crate::numeric::{LANES, Lanes};

/// One number for each of eight experts.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[repr(C, align(64))]
pub(super) struct Cells(pub [f64; LANES]);

impl Cells {
    #[inline(always)]
    pub fn set(&mut self, value: impl Lanes) {
        value.store(&mut self.0);
    }

    /// These numbers as a vector of the same kind as `other`.
    #[inline(always)]
    pub fn like<V: Lanes>(&self, other: V) -> V {
        V::load(other.isa(), &self.0)
    }
}

/// `N` numbers for each expert.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(into = "Vec<f64>", try_from = "Vec<f64>")]
pub(super) struct Blocks<const N: usize>(pub Vec<[Cells; N]>);

impl<const N: usize> Blocks<N> {
    pub fn new(experts: usize, start: [f64; N]) -> Self {
        let block = start.map(|value| Cells([value; LANES]));
        Self(vec![block; experts.div_ceil(LANES)])
    }

    pub fn get(&self, expert: usize) -> [f64; N] {
        self.0[expert / LANES].map(|cells| cells.0[expert % LANES])
    }

    pub fn set(&mut self, expert: usize, values: [f64; N]) {
        for (cells, value) in self.0[expert / LANES].iter_mut().zip(values) {
            cells.0[expert % LANES] = value;
        }
    }

    /// The numbers of every lane, padding included.
    pub fn lanes(&self) -> impl Iterator<Item = [f64; N]> {
        (0..self.0.len() * LANES).map(|expert| self.get(expert))
    }

    /// Expert k takes the numbers of `sources[k]`, or `start` if it is new.
    pub fn rearranged(&self, sources: &[Option<usize>], start: [f64; N]) -> Self {
        let mut blocks = Self::new(sources.len(), start);
        for (expert, source) in sources.iter().enumerate() {
            blocks.set(expert, source.map_or(start, |source| self.get(source)));
        }
        blocks
    }

    /// Whether these are the finite numbers of so many experts, and each one's are `possible`.
    pub fn holds(&self, experts: usize, possible: impl Fn([f64; N]) -> bool) -> bool {
        let valid = |values: [f64; N]| bounded(&values, f64::MAX) && possible(values);
        self.0.len() == experts.div_ceil(LANES) && self.lanes().all(valid)
    }
}

/// Gives a buffer this many blocks. Only the first round finds anything to do.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn fit(buffer: &mut Vec<Cells>, blocks: usize) {
    #[cold]
    #[inline(never)]
    fn resize(buffer: &mut Vec<Cells>, blocks: usize) {
        buffer.resize(blocks, Cells::default());
    }
    if buffer.len() != blocks {
        resize(buffer, blocks);
    }
}

/// Whether no value is NaN or larger in size than `limit`.
pub(super) fn bounded(values: &[f64], limit: f64) -> bool {
    values.iter().all(|value| value.abs() <= limit)
}

impl<const N: usize> From<Blocks<N>> for Vec<f64> {
    fn from(blocks: Blocks<N>) -> Self {
        blocks.lanes().flatten().collect()
    }
}

impl<const N: usize> TryFrom<Vec<f64>> for Blocks<N> {
    type Error = &'static str;

    fn try_from(values: Vec<f64>) -> Result<Self, Self::Error> {
        if !values.len().is_multiple_of(N * LANES) {
            return Err("the experts' numbers do not fill whole blocks");
        }
        let mut blocks = Self::new(values.len() / N, [0.0; N]);
        for (expert, values) in values.as_chunks().0.iter().enumerate() {
            blocks.set(expert, *values);
        }
        Ok(blocks)
    }
}

/// How blocks are read: as vectors `V`, and whether there is known to be just one block.
#[derive(Clone, Copy)]
pub(super) struct Width<V: Lanes, const SINGLE: bool>(pub V::Isa);

impl<V: Lanes, const SINGLE: bool> Width<V, SINGLE> {
    #[inline(always)]
    pub fn load(self, cells: &Cells) -> V {
        V::load(self.0, &cells.0)
    }

    #[inline(always)]
    pub fn splat(self, value: f64) -> V {
        V::splat(self.0, value)
    }

    /// A round's own blocks, whose number the compiler knows if there is a single one.
    #[inline(always)]
    pub fn own<T>(self, blocks: &[T]) -> &[T] {
        if SINGLE { &blocks[..1] } else { blocks }
    }

    /// `value` where the forecast is present, and 0 elsewhere.
    #[inline(always)]
    pub fn if_present(self, forecast: V, value: V) -> V {
        V::select(forecast.equal(forecast), value, self.splat(0.0))
    }

    /// A round's forecasts beside the experts' own blocks.
    #[inline(always)]
    pub fn beside<'a, T>(
        self,
        row: &'a [Cells],
        blocks: &'a mut [T],
    ) -> impl Iterator<Item = (&'a Cells, &'a mut T)> {
        let count = if SINGLE { 1 } else { row.len() };
        row[..count].iter().zip(&mut blocks[..count])
    }
}

/// The sum of all lanes.
#[inline(always)]
pub(super) fn total(values: impl Lanes) -> f64 {
    values.sum_lanes().lane(0)
}

/// The greatest lane.
#[inline(always)]
pub(super) fn greatest(values: impl Lanes) -> f64 {
    values.max_lanes().lane(0)
}

/// The least lane.
#[inline(always)]
pub(super) fn least(values: impl Lanes) -> f64 {
    -greatest(-values)
}
