//! The middle forecast, which is robust and has nothing to learn. It also stands in for absent
//! experts in the ridges.

use crate::combine::blocks::{Cells, Width, greatest, total};
use crate::numeric::Lanes;

/// Up to this many blocks, comparing all pairs in vectors beats selection.
const PAIRWISE_BLOCKS: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct Median {
    /// The two middle forecasts, which are the same one if the count is odd.
    middle: [f64; 2],
    present: Vec<f64>,
}

impl Median {
    #[inline(always)]
    pub fn find<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        row: &[Cells],
        count: f64,
    ) -> f64 {
        self.middle = match row.len() {
            ..=PAIRWISE_BLOCKS => by_rank(width, row, count),
            _ => self.by_selection(row),
        };
        0.5 * (self.middle[0] + self.middle[1])
    }

    fn by_selection(&mut self, row: &[Cells]) -> [f64; 2] {
        self.present.clear();
        self.present.extend(row.iter().flat_map(|cells| cells.0).filter(|x| !x.is_nan()));
        let count = self.present.len();
        let (below, &mut upper, _) = self.present.select_nth_unstable_by(count / 2, f64::total_cmp);
        match count % 2 {
            0 => [below.iter().copied().fold(f64::MIN, f64::max), upper],
            _ => [upper; 2],
        }
    }

    /// Gives the middle forecasts whatever the weights lack of a sum of 1. Ties share it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn complete<V: Lanes, const S: bool>(
        &self,
        width: Width<V, S>,
        row: &[Cells],
        weights: &mut [Cells],
    ) {
        let (zero, [lower, upper]) = (width.splat(0.0), self.middle);
        let (lower, upper) = (width.splat(lower), width.splat(upper));
        let (mut sum, mut at_lower, mut at_upper) = (zero, zero, zero);
        for (x, weight) in width.beside(row, weights) {
            sum = sum + width.load(weight);
            at_lower = V::select(width.load(x).equal(lower), at_lower + 1.0, at_lower);
            at_upper = V::select(width.load(x).equal(upper), at_upper + 1.0, at_upper);
        }
        // Rounding must not turn a weight of 0 into a negative one.
        let lack = 1.0 - total(sum);
        let half = width.splat(if lack.abs() < 1e-14 { 0.0 } else { 0.5 * lack });
        let (at_lower, at_upper) = (at_lower.sum_lanes(), at_upper.sum_lanes());
        let unit = half / (at_lower * at_upper);
        let (to_lower, to_upper) = (unit * at_upper, unit * at_lower);
        for (x, weight) in width.beside(row, weights) {
            let x = width.load(x);
            let share = V::select(x.equal(lower), to_lower, zero)
                + V::select(x.equal(upper), to_upper, zero);
            weight.set(width.load(weight) + share);
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn by_rank<V: Lanes, const S: bool>(width: Width<V, S>, row: &[Cells], count: f64) -> [f64; 2] {
    let (mut lower, mut upper) = (width.splat(f64::MIN), width.splat(f64::MIN));
    for cells in row {
        let (x, mut ranks) = (width.load(cells), [width.splat(0.0); 4]);
        for others in row {
            for (lane, &other) in others.0.iter().enumerate() {
                let rank = &mut ranks[lane % 4];
                *rank = V::select(width.splat(other).less(x), *rank + 1.0, *rank);
            }
        }
        let rank = (ranks[0] + ranks[1]) + (ranks[2] + ranks[3]);
        let (present, half) = (x.equal(x), width.splat(0.5 * count));
        lower = V::select(present & rank.less(half), lower.max(x), lower);
        upper = V::select(present & half.at_least(rank), upper.max(x), upper);
    }
    [greatest(lower), greatest(upper)]
}

/// Shares `mass` equally among the experts that are present.
#[inline(always)]
pub fn spread_evenly<V: Lanes, const S: bool>(
    width: Width<V, S>,
    row: &[Cells],
    count: f64,
    mass: f64,
    weights: &mut [Cells],
) {
    for (x, weight) in width.beside(row, weights) {
        weight.set(width.load(weight) + width.if_present(width.load(x), width.splat(mass / count)));
    }
}
