//! The k-discretisation of the Bernoulli rates (Definition 3.1), and its refinement.
//!
//! Points are evenly spaced in the angle φ = arcsin √α, with one more halfway to each end.

use std::f64::consts::{FRAC_PI_2, PI, SQRT_2};

/// The finest level that [`rates`] lists.
pub const MAX_LEVEL: u32 = 26;

/// The `2^level + 1` rates of a level from 1 to [`MAX_LEVEL`], in increasing order.
///
/// ```
/// let rates = switchrs::rates::discretisation::rates(1);
/// assert_eq!(rates.len(), 3);
/// assert!((rates[1] - 0.5).abs() < 1e-15);
/// ```
pub fn rates(level: u32) -> Vec<f64> {
    assert!((1..=MAX_LEVEL).contains(&level), "level {level} is out of range");
    let steps = 1u32 << level;
    let angle =
        |step| f64::from(step).clamp(0.5, f64::from(steps) - 0.5) / f64::from(steps) * FRAC_PI_2;
    (0..=steps).map(|step| angle(step).sin().powi(2)).collect()
}

/// The level k(T) that Learn-α uses for a horizon of T rounds (Definition 3.2).
pub fn offline_level(horizon: u64) -> u32 {
    (0.5 * (horizon as f64 * PI * PI * (2.0 - SQRT_2)).log2()).ceil() as u32
}

/// The level κ(t) that Refine-Online uses in round `t`, counted from 1.
pub fn online_level(t: u64) -> u32 {
    let t = t as f64;
    (0.5 * t.log2() + (t + 1.0).log2().log2()).floor() as u32 + 1
}

/// The first round after `t` in which Refine-Online uses a finer level.
pub(super) fn next_refinement(t: u64) -> u64 {
    let level = online_level(t);
    let (mut same, mut finer) = (t, 4 * t + 4);
    while finer - same > 1 {
        let middle = same.midpoint(finer);
        *(if online_level(middle) > level { &mut finer } else { &mut same }) = middle;
    }
    finer
}

/// The points of the next level that neighbour a point, and share its mass evenly.
pub(super) fn successors(point: usize, points: usize) -> std::ops::Range<usize> {
    let last = points - 1;
    // An end point lies half a step inside, where the next level has its second point. So it
    // lies between the next point and the new end, which the next point therefore cannot reach.
    match point {
        0 => 0..2,
        _ if point == last => 2 * last - 1..2 * last + 1,
        _ => (2 * point - 1).max(2)..(2 * point + 2).min(2 * last - 1),
    }
}
