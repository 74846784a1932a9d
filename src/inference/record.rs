//! Where the forward and backward passes write their results.

use crate::Result;
use crate::error::ensure;

/// Room for what is wanted of each round. Tables are in row-major order.
#[derive(Default)]
pub struct Record<'a> {
    /// `ln P(round t | rounds before t)`.
    pub log_predictive: Option<&'a mut [f64]>,
    /// `P(expert k in round t | rounds before t)`, over the experts that are present.
    pub weights: Option<&'a mut [f64]>,
    /// The logs of those weights, which never underflow.
    pub log_weights: Option<&'a mut [f64]>,
    /// `P(expert k in round t | rounds up to t)`. A round that teaches nothing keeps its weights.
    pub filtered: Option<&'a mut [f64]>,
    /// The mean rate of a switch after round `t`, given rounds up to `t`.
    pub mean_rate: Option<&'a mut [f64]>,
}

/// Room for what is wanted in hindsight. Tables are in row-major order.
#[derive(Default)]
pub struct Smoothed<'a> {
    /// `P(expert k in round t | all rounds)`.
    pub experts: Option<&'a mut [f64]>,
    /// `P(hidden state s in round t | all rounds)`.
    pub states: Option<&'a mut [f64]>,
    /// `P(a switch after round t | all rounds)`, for every round but the last. Self-switches count.
    pub switches: Option<&'a mut [f64]>,
}

impl Record<'_> {
    pub(super) fn check(&self, rounds: usize, experts: usize) -> Result<()> {
        let cells = rounds * experts;
        let fields = [
            (&self.log_predictive, rounds),
            (&self.weights, cells),
            (&self.log_weights, cells),
            (&self.filtered, cells),
            (&self.mean_rate, rounds),
        ];
        ensure!(
            fields
                .iter()
                .all(|(room, wanted)| room.as_ref().is_none_or(|room| room.len() == *wanted)),
            "the record does not fit {rounds} rounds of {experts} experts"
        );
        Ok(())
    }

    pub(super) fn wants_weights(&self) -> bool {
        self.weights.is_some() || self.log_weights.is_some() || self.filtered.is_some()
    }

    /// The part of the record that starts at a round.
    pub(super) fn starting_at(&mut self, round: usize, experts: usize) -> Record<'_> {
        fn rest<'a>(room: &'a mut Option<&mut [f64]>, start: usize) -> Option<&'a mut [f64]> {
            room.as_mut().map(|room| &mut room[start..])
        }
        Record {
            log_predictive: rest(&mut self.log_predictive, round),
            weights: rest(&mut self.weights, round * experts),
            log_weights: rest(&mut self.log_weights, round * experts),
            filtered: rest(&mut self.filtered, round * experts),
            mean_rate: rest(&mut self.mean_rate, round),
        }
    }
}
