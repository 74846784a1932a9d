//! Any scheme as a rule: losses are handed to it as log-likelihoods (section 4.5 of the thesis).

use std::ops::Range;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::regret::Regret;
use super::substitution::Substitution;
use crate::combine::Score;
use crate::combine::kernel::Rounds;
use crate::error::ensure;
use crate::schemes::Scheme;
use crate::{Control, Record, Result, State, Table};

/// What the scheme is told, and how its weights become a prediction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// The weighted mean. An absent expert is charged the prediction's loss, as in opera.
    Mean { eta: f64, gradient: bool },
    /// Theorem 4.3. An absent expert is charged the scheme's own mix loss.
    Substitution(Substitution),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tracker {
    state: State,
    method: Method,
    #[serde(skip)]
    buffers: Buffers,
}

#[derive(Clone, Debug, Default)]
struct Buffers {
    awake: Vec<bool>,
    loglik: Vec<f64>,
    weights: Vec<f64>,
}

impl Tracker {
    pub fn new(scheme: &Scheme, method: Method, experts: usize) -> Result<Self> {
        Ok(Self { state: scheme.start(experts)?, method, buffers: Buffers::default() })
    }

    pub fn is_possible(&self, scheme: &Scheme, method: Method, experts: usize) -> bool {
        self.state.scheme() == scheme && self.method == method && self.state.experts() == experts
    }

    pub fn free_buffers(&mut self) {
        self.buffers = Buffers::default();
    }

    pub fn size_and_cost(&self) -> (usize, usize) {
        let (states, rates) = (self.state.hidden_states(), self.state.rates().len());
        (1000 + 32 * states * rates, self.state.cost())
    }

    /// A scheme is a prior over fixed experts, so it starts afresh from its current weights.
    /// A newcomer gets their mean.
    pub fn rearranged(&self, sources: &[Option<usize>]) -> Result<Self> {
        let (scheme, experts) = (self.state.scheme(), self.state.experts());
        ensure!(
            sources.len() != experts || sources.contains(&None),
            "a scheme keeps its experts in one order, so they must be given in that order"
        );
        ensure!(
            scheme.start(experts + 1).is_ok(),
            "this scheme's prior or expert HMM is over fixed experts, so none can join or be \
             removed. Name all of them at the start, and leave out those that are absent"
        );
        let (old, mut new) =
            (self.state.log_weights(None), Self::new(scheme, self.method, sources.len())?);
        if self.state.rounds() > 0 {
            let staying: Vec<_> = sources.iter().flatten().map(|&source| old[source]).collect();
            let mean = log_mean(&staying);
            let row: Vec<_> =
                sources.iter().map(|source| source.map_or(mean, |k| old[k])).collect();
            new.state.update(&row, None)?;
        }
        Ok(new)
    }

    pub fn run(&mut self, mut rounds: Rounds) -> Result<()> {
        let (experts, count) = (rounds.experts, rounds.outcomes.len());
        let mut start = 0;
        while start < count {
            let direct = (start..count).take_while(|&round| self.is_direct(&rounds, round)).count();
            let stretch = start..start + direct.max(1);
            let forecasts = &rounds.forecasts[stretch.start * experts..stretch.end * experts];
            self.buffers.awake.clear();
            self.buffers.awake.extend(forecasts.iter().map(|x| !x.is_nan()));
            self.buffers.weights.resize(forecasts.len(), 0.0);
            match direct {
                0 => self.step(&mut rounds, start)?,
                _ => self.stretch(&mut rounds, stretch.clone())?,
            }
            start = stretch.end;
        }
        Ok(())
    }

    /// Whether the scheme can be told about a round before its prediction is known.
    fn is_direct(&self, rounds: &Rounds, round: usize) -> bool {
        let mut row = rounds.row(round).iter();
        !rounds.outcomes[round].is_nan()
            && match self.method {
                Method::Mean { gradient, .. } => !gradient && row.all(|x| !x.is_nan()),
                Method::Substitution(_) => row.any(|x| !x.is_nan()),
            }
    }

    /// Takes direct rounds together, at the engine's full speed.
    fn stretch(&mut self, rounds: &mut Rounds, stretch: Range<usize>) -> Result<()> {
        let Buffers { awake, loglik, weights } = &mut self.buffers;
        let eta = match self.method {
            Method::Mean { eta, .. } => eta,
            Method::Substitution(substitution) => substitution.eta(rounds.score),
        };
        loglik.clear();
        for round in stretch.clone() {
            let y = rounds.outcomes[round];
            loglik.extend(rounds.row(round).iter().map(|&x| -eta * rounds.score.losses(x, y)));
        }
        let shape = (stretch.len(), rounds.experts);
        let mut table = Table::new(ArrayView2::from_shape(shape, loglik).expect("whole rounds"));
        if awake.contains(&false) {
            table = table.awake(ArrayView2::from_shape(shape, awake).expect("whole rounds"))?;
        }
        let record =
            Record { weights: rounds.outputs.is_some().then_some(weights), ..Record::default() };
        self.state.extend(&table, record, &Control::default().threads(1))?;
        if rounds.outputs.is_some() {
            for (round, weights) in stretch.zip(weights.chunks_mut(rounds.experts)) {
                predict(self.method, rounds, round, weights);
            }
        }
        Ok(())
    }

    fn step(&mut self, rounds: &mut Rounds, round: usize) -> Result<()> {
        let Buffers { awake, loglik, weights } = &mut self.buffers;
        self.state.write_weights(awake.contains(&false).then_some(awake), weights);
        let (prediction, y) =
            (predict(self.method, rounds, round, weights), rounds.outcomes[round]);
        if let Method::Mean { eta, gradient } = self.method
            && !y.is_nan()
            && !prediction.is_nan()
        {
            let (score, regret) = (rounds.score, Regret::new(rounds.score, true, prediction, y));
            let gain = |x: f64| {
                if gradient {
                    regret.of(x)
                } else {
                    -score.losses(if x.is_nan() { prediction } else { x }, y)
                }
            };
            loglik.clear();
            loglik.extend(rounds.row(round).iter().map(|&x| eta * gain(x)));
            self.state.update(loglik, None)?;
        }
        Ok(())
    }
}

/// The log of the mean of numbers, from their logs. It is 0 if they are all 0.
fn log_mean(logs: &[f64]) -> f64 {
    let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let sum: f64 = logs.iter().map(|log| (log - top).exp()).sum();
    if top.is_finite() { top + (sum / logs.len() as f64).ln() } else { 0.0 }
}

/// Makes and records a round's prediction.
fn predict(method: Method, rounds: &mut Rounds, round: usize, weights: &mut [f64]) -> f64 {
    let forecasts = rounds.row(round);
    if forecasts.iter().zip(&*weights).any(|(x, weight)| x.is_nan() && *weight > 0.0) {
        // The scheme gives no present expert any weight, so they share it equally.
        let present = forecasts.iter().filter(|x| !x.is_nan()).count() as f64;
        for (weight, x) in weights.iter_mut().zip(forecasts) {
            *weight = if x.is_nan() { 0.0 } else { 1.0 / present };
        }
    }
    let present =
        weights.iter().zip(forecasts).map(|(&weight, &x)| (weight, x)).filter(|(_, x)| !x.is_nan());
    let prediction = match method {
        _ if present.clone().next().is_none() => f64::NAN,
        Method::Substitution(substitution) if rounds.score != Score::Log => {
            substitution.predict(rounds.score, present)
        }
        _ => rounds.score.within_domain(present.map(|(weight, x)| weight * x).sum()),
    };
    if let Some(outputs) = &mut rounds.outputs {
        outputs.predictions[round] = prediction;
        outputs.weights[round * weights.len()..][..weights.len()].copy_from_slice(weights);
    }
    prediction
}
