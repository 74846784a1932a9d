//! Model selection: a family's scores, weighed by the switch distribution or by Bayes' rule.
//!
//! ```
//! use switchrs::Control;
//! use switchrs::models::{Markov, MarkovChains};
//! use switchrs::selection::Selection;
//!
//! let control = Control::default();
//! let symbols = [0, 0, 1].repeat(100);
//! let chains = MarkovChains::new(&symbols, &[0, 1, 2, 3].map(Markov::of_order), &control)?;
//! let choice = Selection::default().run(&chains, &control)?;
//! assert!(choice.posterior[2] > 0.5);
//! # Ok::<(), switchrs::Error>(())
//! ```

mod averaged;
mod rounds;
mod slow;
mod strategies;
mod tally;

use std::collections::BTreeMap;

use ndarray::Array2;

use crate::error::ensure;
use crate::inference::State;
use crate::models::{Family, Order};
use crate::{Control, Result, memory};
pub use strategies::freeze_times;

/// The most that rows² × models may be for the two quadratic methods.
pub const MAX_QUADRATIC_CELLS: usize = 50_000_000;
/// The most shuffles.
pub const MAX_SHUFFLES: usize = 10_000;

/// How the models' scores become weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// The switch distribution between the models themselves: criterion (2.14).
    #[default]
    Switch,
    /// Switches between copies that are frozen at the rounds ⌊1.1^i⌋, and settles on a model.
    FastSwitch,
    /// Switches between copies that are frozen at any one round, and settles on a model.
    SlowSwitch,
    /// The mean of [`FastSwitch`](Self::FastSwitch) over time (section 2.8.3).
    AveragedSwitch,
    /// Bayesian model averaging.
    Bayes,
}

/// A method with its settings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// How scores become weights.
    pub method: Method,
    /// A weight for each model, in any units. `None` is uniform.
    pub prior: Option<Vec<f64>>,
    /// The number of fixed random orders to average over. With 0, the rows keep their order.
    pub shuffles: usize,
}

/// What a method makes of the models, as a mean over the shuffles.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choice {
    /// Each model's probability. Under [`Method::Switch`] it is the mean of the last quarter of
    /// the path, because the path's last row follows the latest surprise.
    pub posterior: Vec<f64>,
    /// The log probability that the method gave the data.
    pub log_likelihood: f64,
    /// The log probability that each model gave the data.
    pub model_log_likelihoods: Vec<f64>,
    /// What predicts new data: by the number of rounds that a copy has seen, a weight for each model.
    pub mixture: BTreeMap<usize, Vec<f64>>,
}

/// A method's rounds, in its first order.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    /// Row t is the criterion after round t.
    pub path: Array2<f64>,
    /// The log density that the method gave each round.
    pub log_predictive: Vec<f64>,
}

impl Selection {
    /// Weighs the models, in memory that does not grow with the rows times the models.
    pub fn run(&self, family: &dyn Family, control: &Control) -> Result<Choice> {
        let start = self.start(family)?;
        let mut choices = vec![Choice::default(); self.shuffles.max(1)];
        control.for_each(choices.iter_mut().enumerate(), |(index, choice)| {
            *choice = self.weigh(family, &start, index, false, control)?.0;
            Ok(())
        })?;
        Ok(mean(&choices))
    }

    /// Weighs the models in the first order, and keeps every round.
    pub fn trace(&self, family: &dyn Family, control: &Control) -> Result<Trace> {
        Ok(self.weigh(family, &self.start(family)?, 0, true, control)?.1)
    }

    /// The `index`-th order of the rows.
    pub fn order(&self, rows: usize, index: usize) -> Order {
        if self.shuffles == 0 { Order::given() } else { Order::shuffled(rows, index as u64) }
    }

    fn weigh(
        &self,
        family: &dyn Family,
        start: &State,
        index: usize,
        keep: bool,
        control: &Control,
    ) -> Result<(Choice, Trace)> {
        let order = &self.order(family.rows(), index);
        let job = strategies::Job { family, order, start, keep, control };
        match self.method {
            Method::Switch => job.switch(),
            Method::FastSwitch => job.fast_switch(),
            Method::SlowSwitch => job.slow_switch(),
            Method::AveragedSwitch => job.averaged_switch(),
            Method::Bayes => job.bayes(),
        }
    }

    fn start(&self, family: &dyn Family) -> Result<State> {
        self.check(family)?;
        let prior = self.prior.clone().unwrap_or_else(|| vec![1.0; family.models()]);
        strategies::start(self.method, prior)
    }

    fn check(&self, family: &dyn Family) -> Result<()> {
        let (rows, models) = (family.rows(), family.models());
        let entries = self.prior.as_ref().map_or(models, Vec::len);
        ensure!(entries == models, "prior has {entries} entries, but there are {models} models");
        ensure!(TooLarge: self.shuffles <= MAX_SHUFFLES, "{} shuffles are past the limit of {MAX_SHUFFLES}", self.shuffles);
        let quadratic = matches!(self.method, Method::SlowSwitch | Method::AveragedSwitch);
        ensure!(TooLarge: !quadratic || rows.saturating_mul(rows).saturating_mul(models) <= MAX_QUADRATIC_CELLS,
            "this method's time grows with the square of the rows, and {rows}² rows × {models} models is past \
             the limit of {MAX_QUADRATIC_CELLS}. Use switch or fast_switch.");
        let weights = self.shuffles * models * if quadratic { rows + 4 } else { 4 };
        memory::require(8 * weights + 4 * rows * self.shuffles.min(2), || {
            format!("{} shuffles of {rows} rows for {models} models", self.shuffles)
        })
    }
}

fn mean(choices: &[Choice]) -> Choice {
    let share = (choices.len() as f64).recip();
    let mut mean = Choice::default();
    for choice in choices {
        mean.log_likelihood += share * choice.log_likelihood;
        accumulate(&mut mean.posterior, share, &choice.posterior);
        accumulate(&mut mean.model_log_likelihoods, share, &choice.model_log_likelihoods);
        for (&seen, weights) in &choice.mixture {
            accumulate(mean.mixture.entry(seen).or_default(), share, weights);
        }
    }
    mean
}

/// `sum += share · terms`, where an empty sum is all zeros.
fn accumulate(sum: &mut Vec<f64>, share: f64, terms: &[f64]) {
    sum.resize(terms.len(), 0.0);
    sum.iter_mut().zip(terms).for_each(|(sum, term)| *sum += share * term);
}
