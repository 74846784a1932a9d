//! Rules: ways to learn the weights.

mod boa;
mod learner;
pub(super) mod mlpol;
pub(super) mod potential;
pub(super) mod regret;
mod substitution;
mod sweep;
mod tracker;

use serde::{Deserialize, Serialize};

use super::Loss;
use crate::Result;
use crate::error::ensure;
use crate::schemes::Scheme;
pub(super) use learner::Learner;
use substitution::Substitution;
use tracker::Method;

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
}
