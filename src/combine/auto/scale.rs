//! How large errors have been lately and how late outcomes come, which set every step size.

use serde::{Deserialize, Serialize};

use super::guards::Span;
use crate::combine::Score;
use crate::combine::blocks::finite;

/// Outcomes in a bucket. A window of two buckets forgets completely, which an average never does.
const BUCKET: u64 = 24;
/// Below this mean loss or error there is nothing to learn.
const NEGLIGIBLE: f64 = 1e-100;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Scale {
    outcomes: u64,
    /// Sums of the blend's loss, its absolute error and the worst expert's loss.
    current: [f64; 3],
    previous: [f64; 3],
    /// The typical error.
    error: f64,
    /// How many outcomes are learned between a prediction and its own outcome, at the most lately.
    lag: f64,
}

/// The step sizes for one outcome.
pub struct Steps {
    pub score: Score,
    pub outcome: f64,
    pub outcomes: u64,
    /// The recent means of the blend's loss, of its error and of the worst expert's loss.
    pub loss: f64,
    pub error: f64,
    pub worst_loss: f64,
    /// One more than the lag, h, and its root. Late outcomes overlap, so each one says less.
    pub horizon: f64,
    pub root_horizon: f64,
    /// The learning rate for one unit of loss.
    pub rate: f64,
}

impl Scale {
    #[inline(always)]
    pub fn outcomes(&self) -> u64 {
        self.outcomes
    }

    #[inline(always)]
    pub fn error(&self) -> f64 {
        self.error
    }

    /// Errors this small are ties, so that rounding never decides the sign of a step.
    #[inline(always)]
    pub fn tie_margin(&self, span: &Span, z: f64) -> f64 {
        1e-14 * (span.low.abs() + span.high.abs() + z.abs())
    }

    /// Notes the blend's error. Returns None while all recent errors are zero.
    #[inline(always)]
    pub fn observe(
        &mut self,
        score: Score,
        blend: f64,
        z: f64,
        worst: f64,
        issued_at: u64,
    ) -> Option<Steps> {
        let lag = self.outcomes.saturating_sub(issued_at) as f64;
        self.lag = if lag < 0.99 * self.lag - 0.01 {
            0.99 * self.lag - 0.01
        } else {
            lag
        };
        let [loss, error, worst_loss] =
            self.add([score.finite_losses(blend, z), (blend - z).abs(), worst]);
        // For normal errors, this makes it their standard deviation.
        self.error = if score == Score::Square {
            1.25 * error
        } else {
            error
        };
        let (horizon, outcomes) = (1.0 + self.lag, self.outcomes);
        let root_horizon = horizon.sqrt();
        // Log loss has no units, and is best learned at a rate near 1.
        let unit = if score == Score::Log { 0.5 } else { loss };
        (loss > NEGLIGIBLE && error > NEGLIGIBLE).then_some(Steps {
            score,
            outcome: z,
            outcomes,
            loss,
            error: self.error,
            worst_loss,
            horizon,
            root_horizon,
            rate: 1.0 / (unit * root_horizon),
        })
    }

    /// Adds to the window, and returns its means.
    #[inline(always)]
    fn add(&mut self, terms: [f64; 3]) -> [f64; 3] {
        let filled = self.outcomes % BUCKET + 1;
        self.outcomes += 1;
        let fading = (BUCKET - filled) as f64 * (1.0 / BUCKET as f64);
        let share = 1.0 / self.outcomes.min(BUCKET) as f64;
        let mut means = [0.0; 3];
        for (index, term) in terms.into_iter().enumerate() {
            self.current[index] += term;
            means[index] = (self.current[index] + fading * self.previous[index]) * share;
        }
        if filled == BUCKET {
            self.previous = std::mem::take(&mut self.current);
        }
        means
    }

    pub fn is_possible(&self) -> bool {
        let numbers = [&self.current[..], &self.previous, &[self.error, self.lag]].concat();
        finite(&numbers) && numbers.iter().all(|number| *number >= 0.0) && self.outcomes < 1 << 62
    }
}
