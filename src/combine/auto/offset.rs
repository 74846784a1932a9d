//! The correction of a bias that all experts share. Eight trackers follow the blend's error at
//! different rates, and switching picks among them. The first never moves, and starts as favourite.

use serde::{Deserialize, Serialize};

use super::scale::Steps;
use super::switch::Switch;
use super::{Issued, LARGEST_ERROR};
use crate::combine::Score;
use crate::combine::blocks::{Cells, Width, bounded};
use crate::numeric::Lanes;

/// Each tracker is `offset ← KEEP·offset + GAIN·(error − offset)`. The last three are for errors
/// that persist for a few rounds, for one round, or that alternate.
const GAIN: Cells = Cells([0.0, 1.0 / 128.0, 1.0 / 32.0, 1.0 / 8.0, 0.3, 0.6, 0.3, -0.25]);
const KEEP: Cells = Cells([1.0, 1.0, 1.0, 1.0, 0.95, 0.9, 0.3, -0.25]);
const PRIOR: Cells = Cells([0.72, 0.04, 0.04, 0.04, 0.04, 0.04, 0.04, 0.04]);
const RATE: f64 = 0.15;
/// The lasting step of a quantile's calibration, in typical errors. Early steps are larger.
const CALIBRATION_RATE: f64 = 0.005;
/// No bias is larger than this many typical errors, since the errors include it.
const REACH: f64 = 20.0;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Offsets {
    values: Cells,
    trust: Switch,
    /// For a quantile, a last shift that makes the share of outcomes below it approach its level.
    calibration: f64,
}

impl Offsets {
    /// The blend under each tracker, and the correction that they make together.
    #[inline(always)]
    pub fn apply<V: Lanes, const S: bool>(
        &self,
        width: Width<V, S>,
        blend: V,
        low: V,
        high: V,
    ) -> (V, V) {
        let corrected = (blend + width.load(&self.values)).max(low).min(high);
        let trust = width.load(&self.trust.weights(&PRIOR));
        (corrected, ((corrected - blend) * trust).sum_lanes() + self.calibration)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn learn<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        issued: &Issued,
        ties: f64,
        steps: &Steps,
    ) {
        let (score, z, zero) = (steps.score, steps.outcome, width.splat(0.0));
        // Half of each loss is linearised, which rewards trackers for what they add to the mix.
        let corrected = V::load(width.0, &issued.corrected);
        let tied = (issued.prediction - z).abs() <= ties;
        let slope = if tied { 0.0 } else { score.slope(issued.prediction, z) };
        let losses = (score.losses(corrected, z) + (corrected - issued.prediction) * slope) * 0.5;
        self.trust.learn(width, &PRIOR, losses, RATE, steps);

        let values = width.load(&self.values);
        let errors = -values + (z - issued.blend);
        let errors = match score {
            Score::Square => errors,
            _ => {
                // Steps by sign alone lead to the quantile, and not to the mean.
                let (level, size) = (score.level(), 2.0 * steps.error);
                let pull =
                    V::select(errors.less(zero), width.splat(level - 1.0), width.splat(level));
                V::select(width.splat(ties).less(errors.abs()), pull * size, zero)
            }
        };
        let moved = width.load(&KEEP) * values + width.load(&GAIN) * errors;
        let reach = width.splat(REACH * steps.error);
        self.values.set(moved.max(-reach).min(reach));
        if let Score::Pinball(level) = score {
            let rate = CALIBRATION_RATE * (1.0 + 100.0 / (steps.outcomes as f64 + 30.0));
            let step = rate * steps.error / (level * (1.0 - level)).sqrt() / steps.root_horizon;
            let reach = reach.lane(0);
            self.calibration = (self.calibration - step * slope).max(-reach).min(reach);
        }
    }

    pub fn is_possible(&self) -> bool {
        bounded(&self.values.0, LARGEST_ERROR)
            && self.calibration.abs() <= LARGEST_ERROR
            && self.trust.is_possible()
    }
}
