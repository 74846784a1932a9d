//! Rules: ways to learn the weights.

mod boa;
pub(super) mod mlpol;
pub(super) mod regret;
mod substitution;
mod tracker;

use serde::{Deserialize, Serialize};

use super::auto::{Auto, Issued};
use super::blocks::Width;
use super::kernel::{self, Compact, Kernel, Rounds, Scratch};
use super::{Loss, Outputs, Score};
use crate::error::ensure;
use crate::numeric::{LANES, X4, X8, dispatch};
use crate::schemes::Scheme;
use crate::{Error, Result};
use boa::Boa;
use mlpol::Mlpol;
use substitution::Substitution;
use tracker::{Method, Tracker};

const FIXED_EXPERTS: &str = "a scheme is a prior over fixed experts in a fixed order, so none can join or \
    be removed. Name all of them at the start and leave out those that are absent, or use Auto";

/// How the weights are learned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// Switches between five ways to combine, and corrects their shared bias. Nothing to tune.
    Auto {
        /// Keeps all weights at or above 0, and adds no offset.
        convex: bool,
    },
    /// The polynomially weighted average with a rate for each expert, as in opera.
    Mlpol {
        /// Competes with the best convex mix, and not only with the best expert.
        gradient: bool,
    },
    /// Bernstein online aggregation, as in opera.
    Boa {
        /// Competes with the best convex mix, and not only with the best expert.
        gradient: bool,
    },
    /// The mean under a scheme's weights, which takes `eta` times the regrets as log-likelihoods.
    /// [`Bayes`](crate::schemes::Bayes) gives opera's EWA, and Fixed-Share its FS.
    Exponential {
        /// What learns the weights.
        scheme: Scheme,
        /// The learning rate, for one unit of loss.
        eta: f64,
        /// Competes with the best convex mix, and not only with the best expert.
        gradient: bool,
    },
    /// The aggregating algorithm over a scheme, for square, Hellinger and log loss. It keeps any
    /// bound that the scheme has for log loss, divided by the loss's mixability (Theorem 4.3).
    Aggregating {
        /// What learns the weights.
        scheme: Scheme,
        /// The range of all outcomes and forecasts.
        bounds: [f64; 2],
    },
}

impl Default for Rule {
    fn default() -> Self {
        Self::Auto { convex: false }
    }
}

impl Rule {
    /// Refuses parameters that are out of range, and a loss that the rule cannot take.
    pub fn check(&self, loss: &Loss) -> Result<()> {
        match *self {
            Self::Exponential { eta, .. } => {
                ensure!(
                    eta > 0.0 && eta <= 1e150,
                    "eta must be above 0 and at most 1e150, but it is {eta:?}"
                );
                Ok(())
            }
            Self::Aggregating { bounds, .. } => Substitution(bounds).check(loss.score(0)),
            _ => Ok(()),
        }
    }

    /// The range that outcomes and forecasts must keep to, if the rule has one.
    pub(super) fn bounds(&self) -> Option<[f64; 2]> {
        if let Self::Aggregating { bounds, .. } = self { Some(*bounds) } else { None }
    }

    fn tracking(&self) -> Option<(&Scheme, Method)> {
        match *self {
            Self::Exponential { ref scheme, eta, gradient } => {
                Some((scheme, Method::Mean { eta, gradient }))
            }
            Self::Aggregating { ref scheme, bounds } => {
                Some((scheme, Method::Substitution(Substitution(bounds))))
            }
            _ => None,
        }
    }

    pub(super) fn start(&self, experts: usize) -> Result<Learner> {
        Ok(match *self {
            Self::Auto { convex } => Learner::Auto(Box::new(Auto::new(experts, convex))),
            Self::Mlpol { gradient } => Learner::Mlpol(Mlpol::new(experts, gradient)),
            Self::Boa { gradient } => Learner::Boa(Boa::new(experts, gradient)),
            Self::Exponential { .. } | Self::Aggregating { .. } => {
                let (scheme, method) = self.tracking().expect("these rules have a scheme");
                Learner::Tracker(Box::new(Tracker::new(scheme, method, experts)?))
            }
        })
    }
}

/// What a rule has learned about one stream of forecasts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Learner {
    Auto(Box<Auto>),
    Mlpol(Mlpol),
    Boa(Boa),
    Tracker(Box<Tracker>),
}

impl Learner {
    pub fn run(&mut self, rounds: Rounds, scratch: &mut Scratch) -> Result<()> {
        match self {
            Self::Auto(auto) => run_auto(auto, rounds, scratch),
            Self::Mlpol(mlpol) => run(mlpol, rounds, scratch),
            Self::Boa(boa) => run(boa, rounds, scratch),
            Self::Tracker(tracker) => tracker.run(rounds)?,
        }
        Ok(())
    }

    /// What must be kept of the last prediction until its outcome arrives.
    pub fn issued(&self) -> Option<&Issued> {
        match self {
            Self::Auto(auto) => Some(auto.issued()),
            _ => None,
        }
    }

    /// The weights of a round in which all experts are present, whatever they forecast.
    pub fn weights(&self, score: Score, weights: &mut [f64]) -> Result<()> {
        let (mut learner, forecasts) = (self.clone(), vec![0.0; weights.len()]);
        if let Self::Auto(auto) = &mut learner {
            auto.leave_out_median(score);
        }
        let rounds = Rounds::of(score, weights.len(), &forecasts, &[f64::NAN]);
        let outputs = Some(Outputs { predictions: &mut [0.0], offsets: &mut [0.0], weights });
        learner.run(Rounds { outputs, ..rounds }, &mut Scratch::default())
    }

    /// Expert k goes on from `sources[k]`, or is new.
    pub fn rearranged(&self, sources: &[Option<usize>]) -> Result<Self> {
        Ok(match self {
            Self::Auto(auto) => Self::Auto(Box::new(auto.rearranged(sources))),
            Self::Mlpol(mlpol) => Self::Mlpol(mlpol.rearranged(sources)),
            Self::Boa(boa) => Self::Boa(boa.rearranged(sources)),
            Self::Tracker(_) => return Err(Error::Invalid(FIXED_EXPERTS.into())),
        })
    }

    /// Whether `rule` can have learned this about so many experts.
    pub fn is_possible(&self, rule: &Rule, experts: usize) -> bool {
        match (self, rule) {
            (Self::Auto(auto), Rule::Auto { .. }) => auto.is_possible(experts),
            (Self::Mlpol(mlpol), Rule::Mlpol { .. }) => mlpol.is_possible(experts),
            (Self::Boa(boa), Rule::Boa { .. }) => boa.is_possible(experts),
            (Self::Tracker(tracker), _) => rule
                .tracking()
                .is_some_and(|(scheme, method)| tracker.is_possible(scheme, method, experts)),
            _ => false,
        }
    }
}

/// Runs a rule with the narrowest vectors that hold its experts.
fn run(rule: &mut impl Compact, rounds: Rounds, scratch: &mut Scratch) {
    match rounds.experts {
        ..=4 => {
            dispatch!(isa => kernel::run_compact(Width::<X4<_>, true>(isa), rule, rounds, scratch))
        }
        5..=LANES => {
            dispatch!(isa => kernel::run_compact(Width::<X8<_>, true>(isa), rule, rounds, scratch))
        }
        _ => run_wide(rule, rounds, scratch),
    }
}

fn run_auto(auto: &mut Auto, rounds: Rounds, scratch: &mut Scratch) {
    match rounds.experts {
        ..=LANES => {
            dispatch!(isa => kernel::run_any(Width::<X8<_>, true>(isa), auto, rounds, scratch))
        }
        _ => run_wide(auto, rounds, scratch),
    }
}

fn run_wide(rule: &mut impl Kernel, rounds: Rounds, scratch: &mut Scratch) {
    dispatch!(isa => kernel::run_any(Width::<X8<_>, false>(isa), rule, rounds, scratch))
}
