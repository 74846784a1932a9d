//! Lower quantiles of mixtures of Student's t distributions, for prediction intervals.

use std::f64::consts::{FRAC_1_SQRT_2, PI, TAU};

use libm::{erfc, lgamma};

/// From this many degrees of freedom on, a corrected normal is closer than the continued fraction.
const NEARLY_NORMAL: f64 = 1e6;

/// Student's t distribution with centre 0 and scale 1.
#[derive(Clone, Copy, Debug)]
struct Student {
    freedom: f64,
    log_peak: f64,
}

impl Student {
    /// With at least one degree of freedom. With infinitely many it is normal.
    fn new(freedom: f64) -> Self {
        let log_peak = match freedom < NEARLY_NORMAL {
            true => {
                lgamma((freedom + 1.0) / 2.0) - lgamma(freedom / 2.0) - (freedom * PI).ln() / 2.0
            }
            false => -TAU.ln() / 2.0,
        };
        Self { freedom, log_peak }
    }

    /// The point with `mass` below it, for a mass up to ½.
    fn quantile(self, mass: f64) -> f64 {
        let mut low = -1.0;
        while self.cumulative(low).0 > mass && low.is_finite() {
            low *= 2.0;
        }
        solve(|t| self.cumulative(t), mass, [low, 0.0], low / 2.0, 1.0)
    }

    /// The mass below `t`, and the density there.
    fn cumulative(self, t: f64) -> (f64, f64) {
        let (freedom, square) = (self.freedom, (t * t).min(1e300));
        let (tail, density) = if freedom < NEARLY_NORMAL {
            let density =
                (self.log_peak - (freedom + 1.0) / 2.0 * (square / freedom).ln_1p()).exp();
            let (front, sum) = (density * square.sqrt(), freedom + square);
            // The tail is half an incomplete beta function, taken from the side that converges.
            match square * (freedom + 2.0) > 3.0 * freedom {
                true => {
                    (front / freedom * beta_fraction(freedom / 2.0, 0.5, freedom / sum), density)
                }
                false => (0.5 - front * beta_fraction(0.5, freedom / 2.0, square / sum), density),
            }
        } else {
            let z =
                square.sqrt() * (1.0 - 0.25 / freedom) / (1.0 + square / (2.0 * freedom)).sqrt();
            (erfc(z * FRAC_1_SQRT_2) / 2.0, (self.log_peak - z * z / 2.0).exp())
        };
        (if t < 0.0 { tail } else { 1.0 - tail }, density)
    }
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
fn solve(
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
        let next = if (bracket[0]..=bracket[1]).contains(&newton) {
            newton
        } else {
            bracket[0].midpoint(bracket[1])
        };
        if (next - point).abs() <= (1e-10 * unit).max(1e-15 * point.abs()) {
            return next;
        }
        point = next;
    }
    point
}

/// One quantile of mixtures that differ only in their parts' centres and scales.
#[derive(Clone, Debug)]
pub struct MixtureQuantile {
    mass: f64,
    /// Each part's share, its shape, and that shape's own quantile.
    parts: Vec<(f64, Student, f64)>,
}

impl MixtureQuantile {
    /// For a `mass` up to ½, and each part's weight and degrees of freedom.
    pub fn new(mass: f64, weights: &[f64], freedom: &[f64]) -> Self {
        let total: f64 = weights.iter().sum();
        let part = |(weight, &freedom): (&f64, &f64)| {
            let shape = Student::new(freedom);
            (weight / total, shape, shape.quantile(mass))
        };
        Self { mass, parts: weights.iter().zip(freedom).map(part).collect() }
    }

    /// The quantile, when part `i` has the centre and scale `place(i)`.
    pub fn at(&self, place: impl Fn(usize) -> (f64, f64)) -> f64 {
        let parts = || self.parts.iter().enumerate().map(|(index, &part)| (part, place(index)));
        let (mut bracket, mut guess, mut unit) =
            ([f64::INFINITY, f64::NEG_INFINITY], 0.0, f64::INFINITY);
        for ((share, _, standard), (centre, scale)) in parts() {
            let own = centre + scale * standard;
            (bracket, guess, unit) =
                ([bracket[0].min(own), bracket[1].max(own)], guess + share * own, unit.min(scale));
        }
        if bracket[0] >= bracket[1] || !guess.is_finite() {
            return guess;
        }
        let cumulative = |point: f64| {
            parts().fold((0.0, 0.0), |sums, ((share, shape, _), (centre, scale))| {
                let (below, density) = shape.cumulative((point - centre) / scale);
                (sums.0 + share * below, sums.1 + share * density / scale)
            })
        };
        solve(cumulative, self.mass, bracket, guess, unit)
    }
}
