//! The slow ridge's uncertainty about its coefficients, P.

use ndarray::{Array2, s};
use serde::{Deserialize, Serialize};

use crate::combine::blocks::{Blocks, Cells, Width};
use crate::numeric::{LANES, Lanes};

/// With more features than this, only the diagonal is kept, and a round costs O(K).
const MOST_CORRELATED: usize = 256;
/// Each coefficient's prior variance, times the number of experts.
const PRIOR: f64 = 4.0;
/// Far more than rounding can take from any variance.
const ROUNDING: f64 = 1e-4;

/// For each block of features, its covariance with every feature in turn, or else its variances.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Covariance {
    features: usize,
    cells: Blocks<1>,
}

impl Covariance {
    pub fn new(features: usize) -> Self {
        let mut covariance = Self { features, cells: Blocks::new(Self::size(features), [0.0]) };
        covariance.relax(1.0);
        covariance
    }

    pub fn size(features: usize) -> usize {
        features.next_multiple_of(LANES) * if features <= MOST_CORRELATED { features } else { 1 }
    }

    fn place(&self, row: usize, column: usize) -> Option<usize> {
        match self.features {
            ..=MOST_CORRELATED => {
                Some((row / LANES * self.features + column) * LANES + row % LANES)
            }
            _ => (row == column).then_some(row),
        }
    }

    /// `gain = P·features`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn times<V: Lanes, const S: bool>(
        &self,
        width: Width<V, S>,
        features: &[Cells],
        gain: &mut [Cells],
    ) {
        if self.features > MOST_CORRELATED {
            for ((gain, x), [variance]) in gain.iter_mut().zip(features).zip(&self.cells.0) {
                gain.set(width.load(variance) * width.load(x));
            }
            return;
        }
        for (block, gain) in gain.iter_mut().enumerate() {
            let strip = &self.cells.0[block * self.features..][..self.features];
            let (mut sums, (whole, rest)) = ([width.splat(0.0); 4], strip.as_chunks::<LANES>());
            for (columns, x) in whole.iter().zip(features) {
                for (lane, [column]) in columns.iter().enumerate() {
                    sums[lane % 4] =
                        width.load(column).mul_add(width.splat(x.0[lane]), sums[lane % 4]);
                }
            }
            for ([column], x) in rest.iter().zip(&features[features.len() - 1].0) {
                sums[0] = width.load(column).mul_add(width.splat(*x), sums[0]);
            }
            gain.set((sums[0] + sums[1]) + (sums[2] + sums[3]));
        }
    }

    /// `P −= factor·gain·gainᵀ`. The outer product comes first, which keeps P exactly symmetric.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn shrink<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        gain: &[Cells],
        factor: f64,
    ) {
        let factor = width.splat(-factor);
        if self.features > MOST_CORRELATED {
            for (gain, [variance]) in gain.iter().zip(&mut self.cells.0) {
                variance.set(
                    (width.load(gain) * width.load(gain)).mul_add(factor, width.load(variance)),
                );
            }
            return;
        }
        for (block, own) in gain.iter().enumerate() {
            let strip = &mut self.cells.0[block * self.features..][..self.features];
            let (own, (whole, rest)) = (width.load(own), strip.as_chunks_mut::<LANES>());
            for (columns, others) in whole.iter_mut().zip(gain) {
                for ([column], other) in columns.iter_mut().zip(&others.0) {
                    column.set((own * *other).mul_add(factor, width.load(column)));
                }
            }
            for ([column], other) in rest.iter_mut().zip(&gain[gain.len() - 1].0) {
                column.set((own * *other).mul_add(factor, width.load(column)));
            }
        }
    }

    /// Moves a fraction of the way back to the prior, so that learning never stops.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn relax(&mut self, fraction: f64) {
        for [cells] in &mut self.cells.0 {
            cells.0.iter_mut().for_each(|value| *value *= 1.0 - fraction);
        }
        for feature in 0..self.features {
            if let Some(place) = self.place(feature, feature) {
                self.cells.0[place / LANES][0].0[place % LANES] += fraction * PRIOR;
            }
        }
    }

    pub fn rearranged(&self, sources: &[Option<usize>]) -> Self {
        let mut new = Self::new(sources.len());
        let dense = sources.len() <= MOST_CORRELATED;
        for row in 0..sources.len() {
            for column in if dense { 0..sources.len() } else { row..row + 1 } {
                let old = sources[row]
                    .zip(sources[column])
                    .and_then(|(row, column)| self.place(row, column));
                if let Some((old, place)) = old.zip(new.place(row, column)) {
                    new.cells.set(place, self.cells.get(old));
                }
            }
        }
        new
    }

    pub fn is_possible(&self, features: usize) -> bool {
        self.features == features
            && self.cells.holds(Self::size(features), |[value]| value.abs() <= 2.0 * PRIOR)
            && self.is_positive()
    }

    /// Whether P is symmetric and positive semidefinite but for rounding, by Gaussian elimination.
    fn is_positive(&self) -> bool {
        let cell = |row, column| self.place(row, column).map_or(0.0, |at| self.cells.get(at)[0]);
        let size = self.features;
        if size > MOST_CORRELATED {
            return (0..size).all(|row| cell(row, row) >= -ROUNDING);
        }
        let mut rest = Array2::from_shape_fn((size, size), |(row, column)| cell(row, column));
        rest.diag_mut().map_inplace(|variance| *variance += ROUNDING);
        rest == rest.t()
            && (0..size).all(|row| {
                let pivots = rest.slice(s![row, row..]).to_owned();
                for below in row + 1..size {
                    let factor = -pivots[below - row] / pivots[0];
                    rest.slice_mut(s![below, row..]).scaled_add(factor, &pivots);
                }
                pivots[0] > 0.0
            })
    }
}
