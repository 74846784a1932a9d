//! The order in which models meet the rows.

/// The row that each round shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Order(Option<Vec<u32>>);

impl Order {
    /// Round t shows row t.
    pub fn given() -> Self {
        Self(None)
    }

    /// A random order of fewer than 2³² rows. A seed gives the same one on every machine.
    pub fn shuffled(rows: usize, seed: u64) -> Self {
        let mut order: Vec<u32> = (0..rows as u32).collect();
        let mut state = mix(seed);
        for last in (1..rows).rev() {
            state = state.wrapping_add(GOLDEN);
            let other = (u128::from(mix(state)) * (last as u128 + 1)) >> 64;
            order.swap(last, other as usize);
        }
        Self(Some(order))
    }

    /// Just these rows, in this order.
    pub(crate) fn of(rows: impl IntoIterator<Item = usize>) -> Self {
        Self(Some(rows.into_iter().map(|row| row as u32).collect()))
    }

    /// The row that this round shows.
    #[inline(always)]
    pub fn row(&self, round: usize) -> usize {
        self.0.as_ref().map_or(round, |rows| rows[round] as usize)
    }

    /// Every round's row, unless the order is the given one.
    pub fn permutation(&self) -> Option<&[u32]> {
        self.0.as_deref()
    }
}

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// SplitMix64's output function. It is spelled out because results must outlive library upgrades.
fn mix(state: u64) -> u64 {
    let state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ (state >> 31)
}
