//! Polynomials that are orthonormal on the data (Vandermonde with Arnoldi).
//!
//! Plain powers lose every digit by degree 20, and any fixed basis does so on skewed data.

use ndarray::{ArrayView1, ArrayViewMut1};
use serde::{Deserialize, Serialize};

use crate::numeric::dispatch;
use crate::{Control, Result};

/// The recurrence `q[j+1] = (x·q[j] − Σ h[j][i]·q[i]) / h[j][j+1]`, from `q[0] = 1`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Powers(Vec<Vec<f64>>);

impl Powers {
    /// Appends `q[1]` to `q[degree]` at `x` to `columns`, which holds `q[0]`. Past the degree
    /// that the distinct values of `x` determine, to within `tolerance`, the columns are zero.
    pub fn build(
        x: &[f64],
        degree: usize,
        tolerance: f64,
        columns: &mut Vec<f64>,
        control: &Control,
    ) -> Result<Self> {
        let (rows, mut steps) = (columns.len(), Vec::new());
        columns.resize(rows * (degree + 1), 0.0);
        for known in (1..=degree).take_while(|_| rows > 0) {
            let (earlier, rest) = columns.split_at_mut(known * rows);
            let next = &mut rest[..rows];
            for ((next, x), last) in next.iter_mut().zip(x).zip(&earlier[(known - 1) * rows..]) {
                *next = x * last;
            }
            let step = orthogonalise(next.into(), earlier);
            if step[known] <= tolerance {
                next.fill(0.0);
                break;
            }
            let inverse = step[known].recip();
            next.iter_mut().for_each(|value| *value *= inverse);
            steps.push(step);
            control.report(0)?;
        }
        Ok(Self(steps))
    }

    /// The highest degree that the data determines.
    pub fn degree(&self) -> usize {
        self.0.len()
    }

    pub fn is_whole(&self) -> bool {
        let is_possible =
            |step: &[f64]| step.iter().all(|share| share.is_finite()) && step.last() > Some(&0.0);
        self.0
            .iter()
            .enumerate()
            .all(|(degree, step)| step.len() == degree + 2 && is_possible(step))
    }

    /// `q[0]` to `q[degree]` in any representation, given 1 and how to multiply by x there.
    pub fn expand(
        &self,
        degree: usize,
        one: Vec<f64>,
        times_x: impl Fn(&[f64]) -> Vec<f64>,
    ) -> Vec<Vec<f64>> {
        let mut powers = vec![one];
        for step in self.0.iter().take(degree) {
            let mut next = times_x(&powers[powers.len() - 1]);
            let inverse = step[powers.len()].recip();
            dispatch!(_isa => {
                for (earlier, share) in powers.iter().zip(step) {
                    next.iter_mut().zip(earlier).for_each(|(next, earlier)| *next -= share * earlier);
                }
                next.iter_mut().for_each(|next| *next *= inverse);
            });
            powers.push(next);
        }
        powers
    }
}

/// Removes from `next` its share of each earlier column. Returns those, and then its root mean square.
fn orthogonalise(mut next: ArrayViewMut1<f64>, earlier: &[f64]) -> Vec<f64> {
    let rows = next.len();
    let known = earlier.len() / rows;
    let mut step = vec![0.0; known];
    // Only the last two have a share, but for rounding errors, which a second sweep removes.
    for index in (known.saturating_sub(2)..known).chain(0..known) {
        let column = ArrayView1::from(&earlier[index * rows..][..rows]);
        let share = next.dot(&column) / rows as f64;
        next.scaled_add(-share, &column);
        step[index] += share;
    }
    step.push((next.dot(&next) / rows as f64).sqrt());
    step
}
