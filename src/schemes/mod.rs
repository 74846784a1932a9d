//! Schemes: priors over which expert to trust when.
//!
//! Each file holds one scheme: its parameters, and the `Recursion` that advances its weights.
//! This file registers them.

mod bayes;
mod chain;
pub(crate) mod ehmm;
pub(crate) mod layout;
mod others;
mod past;
mod prior;
pub(crate) mod recursion;
mod restart;
mod share;
mod switch;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::checkpoint::{self, Kind};
use crate::numeric::{Constants, Extended};
use crate::rates::Rate;
pub use bayes::Bayes;
pub use ehmm::{Ehmm, MAX_STATES, MAX_TRANSITIONS};
pub use past::PastPosteriors;
use recursion::{Recursion, Visitor};
pub use restart::{Freezing, Sleeping};
pub use share::FixedShare;
pub use switch::Switch;

const KIND: Kind = Kind { name: "scheme", version: 1 };

/// What every scheme's parameters provide.
trait Definition {
    /// Refuses parameters that no number of experts would make valid.
    fn check(&self) -> Result<()>;
    /// The scheme for this many experts, from the point where `rounds` have been seen.
    fn dynamics(&self, experts: usize, rounds: u64) -> Result<Dynamics>;
}

macro_rules! register {
    (schemes: $($scheme:ident),*; recursions: $($name:ident($recursion:ty)),*) => {
        /// Any scheme. Make one with `into()`, and then [`run`](Self::run) or
        /// [`start`](Self::start) it.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Scheme {
            $(#[doc = concat!("See [`", stringify!($scheme), "`].")] $scheme($scheme),)*
        }

        $(impl From<$scheme> for Scheme {
            fn from(scheme: $scheme) -> Self {
                Self::$scheme(scheme)
            }
        })*

        impl Scheme {
            /// The name of its kind.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$scheme(_) => stringify!($scheme),)*
                }
            }

            fn definition(&self) -> &dyn Definition {
                match self {
                    $(Self::$scheme(scheme) => scheme,)*
                }
            }
        }

        #[derive(Debug)]
        pub(crate) enum AnyRecursion {
            $($name($recursion),)*
        }

        impl AnyRecursion {
            pub fn reset(&self) -> recursion::Reset<'_> {
                match self {
                    $(Self::$name(recursion) => recursion.reset(),)*
                }
            }

            /// Calls `visitor` with the recursion as its own type.
            #[inline]
            pub fn visit<V: Visitor>(&self, visitor: V) -> V::Output {
                match self {
                    $(Self::$name(recursion) => visitor.visit(recursion),)*
                }
            }
        }

        $(impl From<$recursion> for AnyRecursion {
            fn from(recursion: $recursion) -> Self {
                Self::$name(recursion)
            }
        })*
    };
}

register! {
    schemes: Bayes, FixedShare, Switch, Ehmm, Freezing, Sleeping, PastPosteriors;
    recursions: Still(bayes::Still), Share(share::Share), Others(others::Others), Bands(switch::Bands),
        Chain(chain::Chain), Frozen(restart::Frozen), Asleep(restart::Asleep), Past(past::Past)
}

impl Scheme {
    /// Refuses parameters that no number of experts would make valid.
    pub fn check(&self) -> Result<()> {
        self.definition().check()
    }

    /// The scheme's parameters, with a format version and a checksum.
    pub fn to_bytes(&self) -> Vec<u8> {
        KIND.encode(self)
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let scheme: Self = KIND.decode(bytes)?;
        scheme.check().map_err(checkpoint::impossible)?;
        Ok(scheme)
    }

    pub(crate) fn dynamics(&self, experts: usize, rounds: u64) -> Result<Dynamics> {
        self.definition().dynamics(experts, rounds)
    }
}

/// A scheme made ready for a number of experts.
#[derive(Debug)]
pub(crate) struct Dynamics {
    pub recursion: AnyRecursion,
    pub rate: Rate,
    /// The number of states in one band.
    pub states: usize,
    /// The number of bands of states, and whether a band of memory follows them.
    pub bands: usize,
    pub remembers: bool,
    /// The first round's weights, band after band.
    pub initial: Vec<Extended>,
    /// 1 for the states that no move can reach, and 0 for the rest. Bands are padded to whole vectors.
    pub unreachable: Constants,
    /// The model whose states these are, unless they are the experts themselves.
    pub ehmm: Option<Ehmm>,
    /// The number of rounds after which the recursion must be built anew.
    pub until: u64,
}

impl Dynamics {
    /// Dynamics over plain experts, in which the states with initial weight are the reachable ones.
    fn new<R: Recursion + Into<AnyRecursion>>(
        recursion: R,
        rate: &Rate,
        initial: Vec<Extended>,
    ) -> Self {
        let states = initial.len() / R::BANDS;
        Self {
            recursion: recursion.into(),
            rate: rate.clone(),
            states,
            bands: R::BANDS,
            remembers: R::REMEMBERS,
            unreachable: prior::unreachable(prior::support(&initial), states),
            initial,
            ehmm: None,
            until: u64::MAX,
        }
    }

    /// The same, when moves can reach just these states.
    fn reaching(self, reachable: impl IntoIterator<Item = bool>) -> Self {
        Self { unreachable: prior::unreachable(reachable, self.states), ..self }
    }
}
