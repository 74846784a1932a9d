//! All divergences between two sets of distributions, as one matrix product.
//!
//! The product gives `Σ P^α Q^(1−α)`, or the cross entropy at order 1. Pairs whose error bound is
//! too large, which are the close ones, are redone carefully.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, ArrayViewMut2};

use super::check_orders;
use super::distribution::Distribution;
use super::quick::trusted;
use super::stack::{Distributions, check_size};
use super::sweep::{SPAN, greatest, only, total, vector_at};
use crate::numeric::{CompensatedSum, LANES, Lanes, X8, dispatch, exp};
use crate::{Control, Result};

/// The most rows in one product, and the most multiplications in it.
const TILE_ROWS: usize = 128;
const TILE_WORK: usize = 1 << 30;
/// The matrix product adds this many terms in a row before it starts afresh.
const PRODUCT_RUN: usize = 256;

/// Q's factor where it is 0, from order 1 up. P's factors are at least `FAINT` on its support, and
/// Q's others are below `STRONG`, so exactly the infinite divergences have a sum above `ESCAPED`.
const ZERO_MARK: f64 = 1e300;
const FAINT: f64 = 1e-150;
const STRONG: f64 = 1e100;
const ESCAPED: f64 = 1e140;

impl Distributions<'_> {
    /// The divergence of each of these distributions (rows) from each `other` one (columns).
    pub fn pairwise(&self, other: &Self, order: f64, control: &Control) -> Result<Array2<f64>> {
        check_orders(&[order])?;
        self.check_comparable(other)?;
        let shape = [self.count, other.count];
        check_size(&shape)?;
        let p = Factors::new(self, Role::First, order, control)?;
        let q = Factors::new(other, Role::Second, order, control)?;
        let mut values = Array2::zeros(shape);
        let tile_rows = (TILE_WORK / q.factors.len().max(1)).clamp(1, TILE_ROWS);
        let flat = values.as_slice_mut().expect("the layout is standard");
        let tiles = flat.chunks_mut(tile_rows * shape[1].max(1)).enumerate();
        control.for_each(tiles, |(tile, values)| {
            multiply(&p, tile * tile_rows, &q, values);
            let mut doubtful = Vec::new();
            for (row, values) in values.chunks_mut(shape[1]).enumerate() {
                if !finish(&p.rows[tile * tile_rows + row], &q, order, values) {
                    let columns = (0..shape[1]).filter(|&column| values[column].is_nan());
                    doubtful.extend(columns.map(|column| (row, column)));
                }
            }
            for pairs in doubtful.chunks(self.rows_per_task(1).max(1)) {
                let mut redone = vec![0.0; pairs.len()];
                let rows = |pair: usize| (tile * tile_rows + pairs[pair].0, pairs[pair].1);
                self.write_divergences(other, rows, &[order], &mut redone, control)?;
                for (&(row, column), value) in pairs.iter().zip(redone) {
                    values[row * shape[1] + column] = value;
                }
                control.report(0)?;
            }
            control.report(0)
        })?;
        Ok(values)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    First,
    Second,
}

#[derive(Clone, Copy, Default)]
struct Row {
    /// The Shannon entropy, for the first set at order 1.
    entropy: f64,
    /// A bound on the roundings in each factor.
    roundings: f64,
}

/// One side of the product.
struct Factors {
    outcomes: usize,
    rows: Vec<Row>,
    factors: Vec<f64>,
    roundings: Vec<f64>,
}

impl Factors {
    fn new(set: &Distributions, role: Role, order: f64, control: &Control) -> Result<Self> {
        let outcomes = set.outcomes;
        let mut factors = vec![0.0; check_size(&[set.count, outcomes])?];
        let mut rows = vec![Row::default(); set.count];
        let per_task = (SPAN / outcomes).max(1);
        let tasks = rows.chunks_mut(per_task).zip(factors.chunks_mut(per_task * outcomes));
        control.for_each(tasks.enumerate(), |(task, (rows, factors))| {
            for (index, factors) in factors.chunks_mut(outcomes).enumerate() {
                let distribution = set.row(task * per_task + index, control)?;
                rows[index] = write_factors(distribution, role, order, factors);
            }
            control.report(0)
        })?;
        let roundings = rows.iter().map(|row| row.roundings).collect();
        Ok(Self { outcomes, rows, factors, roundings })
    }
}

/// Writes `P^α`, or `Q^(1−α)`, or `−ln Q` at order 1.
fn write_factors(distribution: Distribution, role: Role, order: f64, factors: &mut [f64]) -> Row {
    let power = if role == Role::First { order } else { 1.0 - order };
    let at_zero = if role == Role::Second && order >= 1.0 { ZERO_MARK } else { 0.0 };
    let floor = if role == Role::First && order >= 1.0 { FAINT } else { 0.0 };
    dispatch!(isa => {
        let zero = X8::splat(isa, 0.0);
        let spread = distribution.spread::<X8<_>>(isa, 0..factors.len());
        let (mut entropy, mut reach, mut strongest) = (CompensatedSum::zero(isa), zero, zero);
        for (vector, factors) in factors.chunks_mut(LANES).enumerate() {
            let value = spread.at(vector * LANES);
            let (possible, p) = (spread.supports(value), spread.probability(value));
            let factor = if order == 0.5 {
                p.sqrt()
            } else {
                let log = only(possible, spread.log_probability(value).high);
                if order == 1.0 {
                    entropy.add(-p * log);
                    if role == Role::First { p } else { -log }
                } else {
                    reach = reach.max((log * power).abs());
                    exp(log * power)
                }
            };
            strongest = strongest.max(factor);
            let factor = factor.max(zero.constant(floor));
            <X8<_> as Lanes>::select(possible, factor, zero.constant(at_zero)).store_up_to(factors);
        }
        let roundings = match greatest(strongest) < STRONG && order.is_finite() {
            true => 3.0 + 3.0 * power.abs() + 1.5 * greatest(reach),
            false => f64::INFINITY,
        };
        Row { entropy: total(entropy.value()), roundings }
    })
}

fn multiply(p: &Factors, first_row: usize, q: &Factors, values: &mut [f64]) {
    let (columns, outcomes) = (q.rows.len(), q.outcomes);
    let rows = values.len() / columns;
    let fits = "the slices hold whole rows";
    let left = ArrayView2::from_shape((rows, outcomes), &p.factors[first_row * outcomes..]);
    let right = ArrayView2::from_shape((columns, outcomes), &q.factors).expect(fits);
    let mut product = ArrayViewMut2::from_shape((rows, columns), values).expect(fits);
    general_mat_mul(1.0, &left.expect(fits), &right.t(), 0.0, &mut product);
}

/// Turns one row of sums into divergences or NaN, and returns whether none is NaN.
fn finish(row: &Row, q: &Factors, order: f64, values: &mut [f64]) -> bool {
    let outcomes = q.outcomes;
    // A run of n additions errs by at most n/2 roundings, which is within the bound's margin.
    let own = row.roundings + (outcomes.min(PRODUCT_RUN) + outcomes / PRODUCT_RUN) as f64 / 4.0;
    dispatch!(isa => {
        let mut all = X8::splat(isa, 0.0);
        for (vector, values) in values.chunks_mut(LANES).enumerate() {
            let sum: X8<_> = vector_at(isa, values, 0, 100.0);
            let roundings = vector_at::<X8<_>>(isa, &q.roundings, vector * LANES, 0.0) + own;
            let mut value = match order {
                1.0 => trusted(order, sum - row.entropy, roundings * (sum + 1.0)),
                _ => trusted(order, sum, roundings),
            };
            if order >= 1.0 {
                let infinity = sum.constant(f64::INFINITY);
                let escaped = sum.at_least(sum.constant(ESCAPED)) & roundings.less(infinity);
                value = Lanes::select(escaped, infinity, value);
            }
            value.store_up_to(values);
            all += value.abs();
        }
        !total(all).is_nan()
    })
}
