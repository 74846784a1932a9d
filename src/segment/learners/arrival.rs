//! The densities of a measurement that depend on no segment, only on the value before it.

use std::f64::consts::PI;

use super::OUTLIERS;
use crate::numeric::Lanes;
use crate::segment::scale::Scale;

/// The vague density is a Cauchy around the previous value, this many noise deviations wide.
const JUMP: f64 = 6.0;
/// Longer steps, in noise deviations, count as this long, or their rounding errors would be learned.
pub const LONGEST_STEP: f64 = 1e9;
/// The median size under Student's t with 3 degrees of freedom, over √3.
const MEDIAN_OF_T3: f64 = 0.4416;

/// What all candidates share about one value.
pub struct Arrival {
    pub row: f64,
    pub value: f64,
    /// The row of the column's previous value.
    pub previous_row: f64,
    /// One over the vague density of the value, in units.
    pub surprise: f64,
    /// The relative likelihood under the erratic walk.
    pub walk: f64,
    pub per_unit: f64,
}

impl Arrival {
    /// `last` is the previous row and value, and `scale` is in units.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(
        row: f64,
        value: f64,
        last: Option<(f64, f64)>,
        per_unit: f64,
        scale: &Scale,
    ) -> Self {
        let (previous_row, previous) = last.unwrap_or((f64::NEG_INFINITY, value));
        let after_gap = last.is_some() && row - previous_row > 1.0;
        let stretch = if after_gap { (row - previous_row).sqrt() } else { 1.0 };
        let step = ((value - previous) * per_unit).abs().min(LONGEST_STEP * scale.noise);
        let jump = JUMP * scale.noise * stretch;
        let surprise = PI * (jump + step * step / jump);
        let walk = (1.0 - OUTLIERS) * walk_density(step, stretch, scale) * surprise + OUTLIERS;
        Self { row, value, previous_row, surprise, walk, per_unit }
    }

    /// Where this is the column's first value since the segment started.
    #[inline(always)]
    pub fn is_first_since<V: Lanes>(&self, start: V) -> V::Mask {
        start.constant(self.previous_row).less(start)
    }
}

/// The density of a step in a walk for which jumps and rests are routine, as they are for prices.
#[cfg_attr(not(debug_assertions), inline(always))]
fn walk_density(step: f64, stretch: f64, scale: &Scale) -> f64 {
    let (moving, width) = (1.0 - scale.resting, scale.stride * stretch);
    let mut density = width / (PI * (width * width + step * step));
    if scale.moderate > 0.0 {
        let (width, size) = (width / MEDIAN_OF_T3, step * MEDIAN_OF_T3 / width);
        let student = 2.0 / (PI * width * (1.0 + size * size).powi(2));
        density += scale.moderate * (student - density);
    }
    if step > 0.0 || scale.resting == 0.0 {
        return moving * density;
    }
    // Rests score less as they become the rule: such a walk is better described as levels.
    (scale.resting / scale.resolution.max(width / (8.0 * moving))).max(moving * density)
}
