//! The root of an increasing function that may be infinite away from it.

use crate::Result;

const TOLERANCE: f64 = 2.0 * f64::EPSILON;
const MOST_STEPS: usize = 400;

/// An argument and the function's value there.
pub type Probe = (f64, f64);

/// A root between `low` and `high`, by the secant rule while it beats bisection.
pub fn increasing_root(
    mut low: Probe,
    mut high: Probe,
    mut function: impl FnMut(f64) -> Result<f64>,
) -> Result<f64> {
    let (mut best, mut second) = if high.1.abs() < low.1.abs() { (high, low) } else { (low, high) };
    let mut widths = [f64::INFINITY; 3];
    for step in 0..MOST_STEPS {
        let (width, middle) = (high.0 - low.0, 0.5 * low.0 + 0.5 * high.0);
        if width <= 2.0 * TOLERANCE * middle.abs() {
            break;
        }
        let shrinking = width <= 0.5 * std::mem::replace(&mut widths[step % 3], width);
        let guess = secant(best, second, middle);
        let at = if shrinking && low.0 < guess && guess < high.0 { guess } else { middle };
        let probe = (at, function(at)?);
        match probe.1 {
            0.0 => return Ok(at),
            ..0.0 => low = probe,
            _ => high = probe,
        }
        if probe.1.abs() <= best.1.abs() {
            (best, second) = (probe, best);
        } else if probe.1.abs() <= second.1.abs() {
            second = probe;
        }
    }
    Ok(0.5 * low.0 + 0.5 * high.0)
}

/// A least step towards the middle closes the bracket once the root is found.
fn secant(best: Probe, second: Probe, middle: f64) -> f64 {
    let step = (second.0 - best.0) * (best.1 / (best.1 - second.1));
    let least = TOLERANCE * best.0.abs();
    match step.abs() < least {
        _ if second.1.is_infinite() => middle,
        true => best.0 + least.copysign(middle - best.0),
        false => best.0 + step,
    }
}
