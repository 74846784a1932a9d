//! The density of a prediction error: normal if the noise level is known, and Student's t if not.

use std::f64::consts::{PI, TAU};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::design::Basis;
use crate::numeric::elementary::polynomial;
use crate::numeric::{Lanes, ln};

/// From this many degrees of freedom, [`constant_series`] is exact to rounding.
pub const SERIES_FROM: usize = 32;

/// What is known about the noise, in standard units.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Noise {
    /// The variance if it is known, and otherwise the floor under its estimate.
    pub variance: f64,
    pub known: bool,
    /// `ln √(2π)`, plus the log of the unit of y.
    pub log_normaliser: f64,
}

impl Noise {
    pub fn new(sigma: Option<f64>, basis: &Basis) -> Self {
        let standard = |sigma: f64| (sigma / basis.y.spread).powi(2).clamp(1e-250, 1e250);
        Self {
            variance: sigma.map_or(basis.least_variance(), standard),
            known: sigma.is_some(),
            log_normaliser: TAU.ln() / 2.0 + basis.y.spread.ln(),
        }
    }

    /// How many more rows than coefficients it takes to predict.
    pub fn spare_rows(&self) -> usize {
        usize::from(!self.known)
    }

    /// The noise variance, given the residual sum of squares and 1 / its degrees of freedom.
    #[inline(always)]
    pub fn estimate<V: Lanes>(&self, squares: V, per_freedom: V) -> V {
        let own = squares.constant(self.variance);
        if self.known { own } else { (squares * per_freedom).max(own) }
    }

    /// The log density of an error whose variance is the noise's over `weight`. With few degrees
    /// of `freedom`, add [`correction`](Self::correction).
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn log_density<V: Lanes>(&self, error: V, weight: V, squares: V, freedom: V) -> V {
        let per_freedom = freedom.constant(1.0) / freedom;
        let precision = weight / self.estimate(squares, per_freedom);
        let (peak, distance) =
            (ln(precision) * 0.5 - self.log_normaliser, error * error * precision);
        if self.known {
            return peak - distance * 0.5;
        }
        peak + constant_series(per_freedom) - (freedom + 1.0) * 0.5 * ln_1p(distance * per_freedom)
    }

    pub fn correction(&self, freedom: usize) -> f64 {
        if self.known { 0.0 } else { CORRECTIONS.get(freedom).copied().unwrap_or(0.0) }
    }
}

/// `ln Γ((ν+1)/2) − ln Γ(ν/2) − ½ ln(ν/2)` as a series in 1/ν.
#[cfg_attr(not(debug_assertions), inline(always))]
fn constant_series<V: Lanes>(inverse: V) -> V {
    let square = inverse * inverse;
    let mut sum = inverse.constant(-31.0 / 36.0);
    for coefficient in [17.0 / 112.0, -1.0 / 20.0, 1.0 / 24.0, -0.25] {
        sum = sum.mul_add(square, inverse.constant(coefficient));
    }
    sum * inverse
}

static CORRECTIONS: LazyLock<[f64; SERIES_FROM]> = LazyLock::new(|| {
    let (mut corrections, mut gamma_ratio) = ([0.0; SERIES_FROM], PI.sqrt().recip());
    for (freedom, correction) in corrections.iter_mut().enumerate().skip(1) {
        let freedom = freedom as f64;
        *correction =
            (gamma_ratio / (freedom / 2.0).sqrt()).ln() - constant_series(freedom.recip());
        gamma_ratio = freedom / 2.0 / gamma_ratio;
    }
    corrections
});

/// `ln(1 + x) / x`, in powers of −x.
const LN_1P_SERIES: [f64; 10] = {
    let (mut series, mut power) = ([1.0; 10], 1);
    while power < series.len() {
        series[power] /= (power + 1) as f64;
        power += 1;
    }
    series
};

/// `ln(1 + x)` for x ≥ 0, with the digits that the sum drops put back.
#[cfg_attr(not(debug_assertions), inline(always))]
fn ln_1p<V: Lanes>(x: V) -> V {
    // Nearly every round after the first few hundred takes this way, which has no division.
    if V::all(x.less(x.constant(1.0 / 32.0))) {
        return x * polynomial(-x, &LN_1P_SERIES);
    }
    let sum = x + 1.0;
    ln(sum) + V::select(x.less(x.constant(1.0)), x - (sum - 1.0), x.constant(0.0))
}
