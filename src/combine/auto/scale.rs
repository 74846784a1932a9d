//! How large errors have been lately and how late outcomes come, which set every step size.

use serde::{Deserialize, Serialize};

use super::LARGEST_ERROR;
use crate::combine::Score;
use crate::numeric::Lanes;

/// Outcomes in a bucket. A window of two buckets forgets completely, which an average never does.
const BUCKET: u64 = 24;
/// Quiet spells, such as nights for solar power, must not outweigh the rest. So the window's means
/// are at least this share of their usual size, which follows them at the rate `USUAL_RATE`.
const QUIET: f64 = 0.25;
const USUAL_RATE: f64 = 0.002;
/// A bucket whose loss is this much below the usual is a new regime, which is soon followed.
const SILENT: f64 = 1e-3;
/// Log loss has a unit of its own. Steps that grew while a rare event stayed away would end in
/// a probability of 0.
const LEAST_LOG_LOSS: f64 = 0.25;
/// Below this mean loss or error there is nothing to learn.
const NEGLIGIBLE: f64 = 1e-100;

/// The loss and the absolute error of the blend, and of each round's worst expert.
type Sizes = [f64; 4];

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Scale {
    outcomes: u64,
    /// The sums in each bucket.
    current: Sizes,
    previous: Sizes,
    usual: Sizes,
    /// The typical error, and what it would be without the floor for quiet spells.
    pub error: f64,
    pub recent_error: f64,
    /// The worst expert's typical error.
    pub miss: f64,
    /// One more than the outcomes that are learned while a prediction waits, at the most lately.
    horizon: f64,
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
    /// Late outcomes overlap, so each one says less.
    pub horizon: f64,
    pub root_horizon: f64,
    /// The learning rate for one unit of loss.
    pub rate: f64,
}

impl Scale {
    /// Notes the blend's error. Returns None while all errors have been zero.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn observe(
        &mut self,
        score: Score,
        blend: f64,
        z: f64,
        [worst, miss]: [f64; 2],
        lag: u64,
    ) -> Option<Steps> {
        self.horizon = Lanes::max(0.99 * self.horizon, 1.0 + lag as f64);
        let means = self.add([score.finite_losses(blend, z), (blend - z).abs(), worst, miss]);
        let [loss, error, worst_loss, miss] = self.raise(means);
        let loss = if score == Score::Log { Lanes::max(loss, LEAST_LOG_LOSS) } else { loss };
        self.miss = miss;
        // For normal errors, this makes it their standard deviation.
        let factor = if score == Score::Square { 1.25 } else { 1.0 };
        (self.error, self.recent_error) = (factor * error, factor * means[1]);
        let root_horizon = if self.horizon == 1.0 { 1.0 } else { self.horizon.sqrt() };
        (loss > NEGLIGIBLE && error > NEGLIGIBLE).then_some(Steps {
            score,
            outcome: z,
            outcomes: self.outcomes,
            loss,
            error: self.error,
            worst_loss,
            horizon: self.horizon,
            root_horizon,
            rate: 1.0 / (loss * root_horizon),
        })
    }

    /// Adds to the window, and returns its means.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add(&mut self, terms: Sizes) -> Sizes {
        let filled = self.outcomes % BUCKET + 1;
        self.outcomes += 1;
        let fading = (BUCKET - filled) as f64 * (1.0 / BUCKET as f64);
        let share =
            if self.outcomes < BUCKET { 1.0 / self.outcomes as f64 } else { 1.0 / BUCKET as f64 };
        let mut means = [0.0; 4];
        for (index, term) in terms.into_iter().enumerate() {
            self.current[index] += term;
            means[index] = (self.current[index] + fading * self.previous[index]) * share;
        }
        if filled == BUCKET {
            self.previous = std::mem::take(&mut self.current);
            self.follow(means);
        }
        means
    }

    /// Moves the usual sizes towards a full bucket's. No shock moves them far.
    #[cold]
    fn follow(&mut self, means: Sizes) {
        // The first buckets are left out: early errors are often far larger than later ones.
        let Some(earlier) = (self.outcomes / BUCKET).checked_sub(4) else {
            return;
        };
        let rate = (1.0 / (earlier + 1) as f64).max(BUCKET as f64 * USUAL_RATE);
        let silent = means[0] < SILENT * self.usual[0];
        for (usual, mean) in self.usual.iter_mut().zip(means) {
            *usual = if silent {
                mean.max(0.1 * *usual)
            } else if *usual > NEGLIGIBLE {
                *usual + rate * (mean.min(10.0 * *usual) - *usual)
            } else {
                mean
            };
        }
    }

    #[inline(always)]
    fn raise(&self, mut means: Sizes) -> Sizes {
        for (mean, usual) in means.iter_mut().zip(self.usual) {
            *mean = Lanes::max(*mean, QUIET * usual);
        }
        means
    }

    pub fn is_possible(&self) -> bool {
        let within = |number: f64, limit| (0.0..=limit).contains(&number);
        let possible = |[loss, error, worst, miss]: Sizes| {
            [error, miss].iter().all(|&error| within(error, LARGEST_ERROR))
                && [loss, worst].iter().all(|&loss| within(loss, LARGEST_ERROR * LARGEST_ERROR))
        };
        [self.current, self.previous, self.usual, [0.0, self.error, 0.0, self.miss]]
            .into_iter()
            .all(possible)
            && within(self.recent_error, self.error)
            && within(self.horizon, 1e19)
            && self.outcomes < 1 << 62
    }
}
