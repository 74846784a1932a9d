//! Any rule's state, and the choice of the loop that runs it.

use serde::{Deserialize, Serialize};

use super::boa::Boa;
use super::mlpol::Mlpol;
use super::potential::Potential;
use super::tracker::Tracker;
use super::{Rule, sweep};
use crate::Result;
use crate::combine::auto::{Auto, Issued};
use crate::combine::blocks::Width;
use crate::combine::kernel::{self, Rounds, Scratch};
use crate::combine::{Outputs, Score};
use crate::numeric::{LANES, X4, X8, dispatch};

/// What a rule has learned about one stream of forecasts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Learner {
    Auto(Box<Auto>),
    Mlpol(Mlpol),
    Boa(Boa),
    Tracker(Box<Tracker>),
}

impl Learner {
    pub fn new(rule: &Rule, experts: usize) -> Result<Self> {
        Ok(match *rule {
            Rule::Auto { convex } => Self::Auto(Box::new(Auto::new(experts, convex))),
            Rule::Mlpol { gradient } => Self::Mlpol(Mlpol::new(experts, gradient)),
            Rule::Boa { gradient } => Self::Boa(Boa::new(experts, gradient)),
            Rule::Exponential { .. } | Rule::Aggregating { .. } => {
                let (scheme, method) = rule.tracking().expect("these rules have a scheme");
                Self::Tracker(Box::new(Tracker::new(scheme, method, experts)?))
            }
        })
    }

    /// Roughly the bytes that it takes, and the vector operations in a round.
    pub fn size_and_cost(&self, experts: usize) -> (usize, usize) {
        let size = match self {
            Self::Auto(auto) => auto.size(),
            Self::Tracker(tracker) => return tracker.size_and_cost(),
            _ => 40 * (experts + LANES),
        };
        (size, size / LANES)
    }

    pub fn run(&mut self, rounds: Rounds, scratch: &mut Scratch) -> Result<()> {
        match self {
            Self::Auto(auto) => run_auto(auto, rounds, scratch),
            Self::Mlpol(mlpol) => run(mlpol, rounds, scratch),
            Self::Boa(boa) => run(boa, rounds, scratch),
            Self::Tracker(tracker) => tracker.run(rounds)?,
        }
        Ok(())
    }

    pub fn free_buffers(&mut self) {
        match self {
            Self::Auto(auto) => auto.free_buffers(),
            Self::Tracker(tracker) => tracker.free_buffers(),
            _ => {}
        }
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
            Self::Tracker(tracker) => Self::Tracker(Box::new(tracker.rearranged(sources)?)),
        })
    }

    /// Whether `rule` can have learned this about so many experts.
    pub fn is_possible(&self, rule: &Rule, experts: usize) -> bool {
        match (self, rule) {
            (Self::Auto(auto), Rule::Auto { convex }) => auto.is_possible(experts, *convex),
            (Self::Mlpol(mlpol), Rule::Mlpol { gradient }) => mlpol.is_possible(experts, *gradient),
            (Self::Boa(boa), Rule::Boa { gradient }) => boa.is_possible(experts, *gradient),
            (Self::Tracker(tracker), _) => rule
                .tracking()
                .is_some_and(|(scheme, method)| tracker.is_possible(scheme, method, experts)),
            _ => false,
        }
    }
}

/// Runs a rule with the narrowest vectors that hold its experts.
fn run(rule: &mut impl Potential, rounds: Rounds, scratch: &mut Scratch) {
    match rounds.experts {
        ..=4 => dispatch!(isa => sweep::run(Width::<X4<_>, true>(isa), rule, rounds, scratch)),
        5..=LANES => dispatch!(isa => sweep::run(Width::<X8<_>, true>(isa), rule, rounds, scratch)),
        _ => dispatch!(isa => sweep::run(Width::<X8<_>, false>(isa), rule, rounds, scratch)),
    }
}

fn run_auto(auto: &mut Auto, rounds: Rounds, scratch: &mut Scratch) {
    match rounds.experts {
        ..=LANES => {
            dispatch!(isa => kernel::run_any(Width::<X8<_>, true>(isa), auto, rounds, scratch))
        }
        _ => dispatch!(isa => kernel::run_any(Width::<X8<_>, false>(isa), auto, rounds, scratch)),
    }
}
