//! One learner for each quantile, or one for all classes, behind a single step.

use serde::{Deserialize, Serialize};

use super::auto::Issued;
use super::kernel::{Rounds, Scratch};
use super::rules::Learner;
use super::{Loss, Outputs, Settings};
use crate::{Result, memory};

/// A round's forecasts are one row of experts for each quantile or class.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Streams {
    pub experts: usize,
    learners: Vec<Learner>,
    #[serde(skip)]
    scratch: Scratch,
}

impl Streams {
    pub fn new(experts: usize, settings: &Settings) -> Result<Self> {
        let (learner, count) = (Learner::new(&settings.rule, experts)?, settings.loss.weightings());
        require(learner.size_and_cost(experts).0, experts, count)?;
        Ok(Self { experts, learners: vec![learner; count], scratch: Scratch::default() })
    }

    /// Roughly the bytes that the learners take, and the vector operations in a round.
    pub fn size_and_cost(&self) -> (usize, usize) {
        let (size, cost) = self.learners[0].size_and_cost(self.experts);
        (size.saturating_mul(self.learners.len()), cost.saturating_mul(self.learners.len()))
    }

    /// Frees what only a running learner needs, since a million series may be at rest.
    pub fn free_buffers(&mut self) {
        self.scratch = Scratch::default();
        self.learners.iter_mut().for_each(Learner::free_buffers);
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
        if let Loss::Pinball(_) = loss {
            return self.run_quantiles(loss, forecasts, outcomes, outputs);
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

    /// Quantiles learn apart, so each takes all the rounds in one go.
    fn run_quantiles(
        &mut self,
        loss: &Loss,
        forecasts: &[f64],
        outcomes: &[f64],
        outputs: Outputs,
    ) -> Result<()> {
        let (experts, levels, count) = (self.experts, self.learners.len(), outcomes.len());
        let (mut own, mut weights) = (vec![0.0; count * experts], vec![0.0; count * experts]);
        let (mut predictions, mut offsets) = (vec![0.0; count], vec![0.0; count]);
        for (level, learner) in self.learners.iter_mut().enumerate() {
            let rows = forecasts.chunks(experts).skip(level).step_by(levels);
            own.chunks_mut(experts).zip(rows).for_each(|(own, row)| own.copy_from_slice(row));
            let (predictions, offsets) = (&mut predictions[..], &mut offsets[..]);
            let rounds = Rounds {
                outputs: Some(Outputs { predictions, offsets, weights: &mut weights }),
                ..Rounds::of(loss.score(level), experts, &own, outcomes)
            };
            learner.run(rounds, &mut self.scratch)?;
            for (round, weights) in weights.chunks(experts).enumerate() {
                let place = round * levels + level;
                (outputs.predictions[place], outputs.offsets[place]) =
                    (predictions[round], offsets[round]);
                outputs.weights[place * experts..][..experts].copy_from_slice(weights);
            }
        }
        outputs.predictions.chunks_mut(levels).for_each(|round| uncross(loss, round));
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
        let size = self.learners[0].rearranged(sources)?.size_and_cost(sources.len()).0;
        require(size, sources.len(), self.learners.len())?;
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

/// Refuses learners of `size` bytes each that memory cannot hold twice: calls work on a copy.
fn require(size: usize, experts: usize, count: usize) -> Result<()> {
    memory::require(size.saturating_mul(2 * count), || {
        format!("combining {experts} experts at {count} quantiles")
    })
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
