//! One learner for each quantile, or one for all classes, behind a single step.

use serde::{Deserialize, Serialize};

use super::auto::Issued;
use super::kernel::{Outputs, Rounds, Scratch};
use super::rules::Learner;
use super::{Loss, Settings};
use crate::Result;

/// A round's forecasts are one row of experts for each quantile or class.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Streams {
    pub experts: usize,
    learners: Vec<Learner>,
    #[serde(skip)]
    scratch: Scratch,
}

impl Outputs<'_> {
    /// Splits off the first rounds.
    pub(super) fn take(&mut self, rounds: usize, loss: &Loss, experts: usize) -> Self {
        let sets = rounds * loss.weightings();
        Self {
            predictions: self
                .predictions
                .split_off_mut(..rounds * loss.outputs())
                .unwrap_or_default(),
            offsets: self.offsets.split_off_mut(..sets).unwrap_or_default(),
            weights: self.weights.split_off_mut(..sets * experts).unwrap_or_default(),
        }
    }

    /// The part for some of the rounds.
    #[inline]
    pub(super) fn part(
        &mut self,
        rounds: std::ops::Range<usize>,
        loss: &Loss,
        experts: usize,
    ) -> Outputs<'_> {
        let scaled = |size: usize| rounds.start * size..rounds.end * size;
        Outputs {
            predictions: &mut self.predictions[scaled(loss.outputs())],
            offsets: &mut self.offsets[scaled(loss.weightings())],
            weights: &mut self.weights[scaled(loss.weightings() * experts)],
        }
    }
}

impl Streams {
    pub fn new(experts: usize, settings: &Settings) -> Result<Self> {
        let learners = vec![settings.rule.start(experts)?; settings.loss.weightings()];
        Ok(Self { experts, learners, scratch: Scratch::default() })
    }

    /// Predicts one round, and appends what its outcome will need to `issued`.
    pub fn predict(
        &mut self,
        loss: &Loss,
        forecasts: &[f64],
        outputs: Outputs,
        issued: &mut Vec<Issued>,
    ) -> Result<()> {
        let experts = self.experts;
        for stream in 0..loss.outputs() {
            let weighting = stream.min(self.learners.len() - 1);
            let outputs = Outputs {
                predictions: &mut outputs.predictions[stream..],
                offsets: &mut outputs.offsets[weighting..],
                weights: &mut outputs.weights[weighting * experts..],
            };
            let rounds = Rounds::of(
                loss.score(weighting),
                experts,
                &forecasts[stream * experts..],
                &[f64::NAN],
            );
            let learner = &mut self.learners[weighting];
            learner.run(Rounds { outputs: Some(outputs), ..rounds }, &mut self.scratch)?;
            issued.extend(learner.issued());
        }
        uncross(loss, outputs.predictions);
        Ok(())
    }

    /// Replays an earlier round with its outcome.
    pub fn learn(
        &mut self,
        loss: &Loss,
        forecasts: &[f64],
        y: f64,
        issued: &[Issued],
    ) -> Result<()> {
        for (weighting, learner) in self.learners.iter_mut().enumerate() {
            // Only the probabilities of the class that occurred are scored.
            let (stream, y) = match loss {
                Loss::Classes(_) => (y as usize, [1.0]),
                _ => (weighting, [y]),
            };
            let rounds = Rounds::of(
                loss.score(weighting),
                self.experts,
                &forecasts[stream * self.experts..],
                &y,
            );
            learner.run(Rounds { issued: issued.get(stream), ..rounds }, &mut self.scratch)?;
        }
        Ok(())
    }

    /// Predicts and learns each round in turn.
    pub fn run(
        &mut self,
        loss: &Loss,
        forecasts: &[f64],
        outcomes: &[f64],
        mut outputs: Outputs,
    ) -> Result<()> {
        let experts = self.experts;
        if loss.outputs() == 1 {
            let rounds = Rounds::of(loss.score(0), experts, forecasts, outcomes);
            return self.learners[0]
                .run(Rounds { outputs: Some(outputs), ..rounds }, &mut self.scratch);
        }
        let mut issued = Vec::new();
        for (round, &y) in outcomes.iter().enumerate() {
            let forecasts = &forecasts[round * experts * loss.outputs()..];
            issued.clear();
            self.predict(
                loss,
                forecasts,
                outputs.part(round..round + 1, loss, experts),
                &mut issued,
            )?;
            if !y.is_nan() {
                self.learn(loss, forecasts, y, &issued)?;
            }
        }
        Ok(())
    }

    /// The weights of a round in which all experts are present.
    pub fn weights(&self, loss: &Loss) -> Result<Vec<f64>> {
        let mut weights = vec![0.0; self.learners.len() * self.experts];
        for (index, weights) in weights.chunks_mut(self.experts).enumerate() {
            self.learners[index].weights(loss.score(index), weights)?;
        }
        Ok(weights)
    }

    pub fn rearranged(&self, sources: &[Option<usize>]) -> Result<Self> {
        let learners = self.learners.iter().map(|learner| learner.rearranged(sources));
        Ok(Self {
            experts: sources.len(),
            learners: learners.collect::<Result<_>>()?,
            scratch: Scratch::default(),
        })
    }

    pub fn is_possible(&self, settings: &Settings) -> bool {
        self.learners.len() == settings.loss.weightings()
            && self.learners.iter().all(|learner| learner.is_possible(&settings.rule, self.experts))
    }
}

/// Sorts the predictions by their quantiles' levels. Missing ones stay where they are.
fn uncross(loss: &Loss, predictions: &mut [f64]) {
    let Loss::Pinball(levels) = loss else { return };
    if levels.is_sorted() && predictions.is_sorted() {
        return;
    }
    let mut places: Vec<usize> =
        (0..levels.len()).filter(|&place| !predictions[place].is_nan()).collect();
    let mut values: Vec<f64> = places.iter().map(|&place| predictions[place]).collect();
    places.sort_by(|&a, &b| levels[a].total_cmp(&levels[b]));
    values.sort_by(f64::total_cmp);
    for (place, value) in places.into_iter().zip(values) {
        predictions[place] = value;
    }
}
