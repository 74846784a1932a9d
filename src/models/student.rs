//! Student's t distribution: its mass below a point, and the inverse of that.

use std::f64::consts::{FRAC_1_SQRT_2, PI, TAU};

use libm::{erfc, lgamma};

/// From this many degrees of freedom on, a transformation to the normal is good to ten digits.
const NEARLY_NORMAL: f64 = 100.0;
/// More degrees of freedom than this make no difference.
const NORMAL: f64 = 1e20;

/// Student's t distribution with centre 0 and scale 1.
#[derive(Clone, Copy, Debug)]
pub struct Student {
    freedom: f64,
    log_peak: f64,
}

impl Student {
    /// With at least one degree of freedom. With infinitely many it is normal.
    pub fn new(freedom: f64) -> Self {
        let freedom = freedom.min(NORMAL);
        let log_peak = match freedom < NEARLY_NORMAL {
            true => {
                lgamma((freedom + 1.0) / 2.0) - lgamma(freedom / 2.0) - (freedom * PI).ln() / 2.0
            }
            false => -TAU.ln() / 2.0 - 0.25 / freedom,
        };
        Self { freedom, log_peak }
    }

    /// The point with `mass` below it, for a mass up to ½.
    pub fn quantile(self, mass: f64) -> f64 {
        let mut low = -1.0;
        while self.cumulative(low).0 > mass && low.is_finite() {
            low *= 2.0;
        }
        solve(|t| self.cumulative(t), mass, [low, 0.0], low / 2.0, 1.0)
    }

    /// The mass below `t`, and the density there.
    pub fn cumulative(self, t: f64) -> (f64, f64) {
        let (freedom, square) = (self.freedom, (t * t).min(1e300));
        let log_ratio = (square / freedom).ln_1p();
        let density = (self.log_peak - (freedom + 1.0) / 2.0 * log_ratio).exp();
        let tail = match freedom < NEARLY_NORMAL {
            true => beta_tail(freedom, square, density),
            false => erfc(normal_deviate(freedom, log_ratio) * FRAC_1_SQRT_2) / 2.0,
        };
        (if t < 0.0 { tail } else { 1.0 - tail }, density)
    }
}

/// Half an incomplete beta function, taken from the side that converges.
fn beta_tail(freedom: f64, square: f64, density: f64) -> f64 {
    let (front, sum) = (density * square.sqrt(), freedom + square);
    match square * (freedom + 2.0) > 3.0 * freedom {
        true => front / freedom * beta_fraction(freedom / 2.0, 0.5, freedom / sum),
        false => 0.5 - front * beta_fraction(0.5, freedom / 2.0, square / sum),
    }
}

/// The normal deviate with the same tail, given `ln(1 + t²/ν)`, by Hill's expansion.
fn normal_deviate(freedom: f64, log_ratio: f64) -> f64 {
    let (y, b) = ((freedom - 0.5) * log_ratio, 48.0 * (freedom - 0.5).powi(2));
    let second = (((0.4 * y + 3.3) * y + 24.0) * y + 85.5) / (0.8 * y * y + 100.0 + b);
    (1.0 + (y + 3.0 - second) / b) * y.sqrt()
}

/// The continued fraction of the incomplete beta function, by Lentz's method.
fn beta_fraction(a: f64, b: f64, x: f64) -> f64 {
    let (mut upper, mut lower) = (1.0, 1.0 / (1.0 - (a + b) * x / (a + 1.0)));
    let mut value = lower;
    for m in (1..1000).map(f64::from) {
        let (before, n) = (value, a + 2.0 * m);
        for term in
            [m * (b - m) * x / ((n - 1.0) * n), -(a + m) * (a + b + m) * x / (n * (n + 1.0))]
        {
            (upper, lower) = (1.0 + term / upper, 1.0 / (1.0 + term * lower));
            value *= upper * lower;
        }
        if (value - before).abs() <= 1e-14 * value {
            break;
        }
    }
    value
}

/// Newton's method, which falls back on halving when it leaves the bracket.
pub fn solve(
    cumulative: impl Fn(f64) -> (f64, f64),
    mass: f64,
    mut bracket: [f64; 2],
    mut point: f64,
    unit: f64,
) -> f64 {
    for _ in 0..200 {
        let (below, density) = cumulative(point);
        bracket[usize::from(below > mass)] = point;
        let newton = point - (below - mass) / density;
        // Newton's method squares its error, so it may stop on a far longer step.
        let (next, small) = match (bracket[0]..=bracket[1]).contains(&newton) {
            true => (newton, 1e-6),
            false => (bracket[0].midpoint(bracket[1]), 1e-10),
        };
        if (next - point).abs() <= (small * unit).max(1e-15 * point.abs()) {
            return next;
        }
        point = next;
    }
    point
}
