//! Stirling's series for the log of the gamma function.

use std::f64::consts::TAU;

use super::elementary::polynomial;

/// From here on, the series is accurate to the last digit.
pub const STIRLING_FROM: f64 = 12.0;
/// The coefficients of `1/x`, `1/x³`, and so on.
pub const STIRLING: [f64; 7] = [
    1.0 / 12.0,
    -1.0 / 360.0,
    1.0 / 1260.0,
    -1.0 / 1680.0,
    1.0 / 1188.0,
    -691.0 / 360_360.0,
    1.0 / 156.0,
];

/// `ln Γ(x) − ((x − ½) ln x − x + ½ ln 2π)`, for positive x.
pub fn stirling_remainder(x: f64) -> f64 {
    if x >= STIRLING_FROM {
        return polynomial((x * x).recip(), &STIRLING) / x;
    }
    libm::lgamma(x) - ((x - 0.5) * x.ln() - x + 0.5 * TAU.ln())
}
