//! Checkpoints of one combiner, or of one for each series.

use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::roster::positions;
use super::{Combiner, Rule};
use crate::Result;
use crate::checkpoint::{self, Kind};
use crate::error::ensure;

/// Combiners by the name of their series.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Combiners(pub Vec<(String, Combiner)>);

macro_rules! checkpoints {
    ($($type:ident: $name:literal),*) => {$(
        impl $type {
            const KIND: Kind = Kind { name: $name, version: 1 };

            /// A checkpoint, with all outcomes and predictions that are still pending.
            pub fn to_bytes(&self) -> Vec<u8> {
                Self::KIND.encode(self)
            }

            /// Opens a checkpoint, and refuses one that is damaged or impossible.
            pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
                Self::KIND.decode(bytes)
            }

            /// Writes a checkpoint. The file holds either its old contents or all of the new ones.
            pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
                checkpoint::save(path.as_ref(), &self.to_bytes())
            }

            /// Reads a checkpoint from a file.
            pub fn load(path: impl AsRef<Path>) -> Result<Self> {
                checkpoint::load(path.as_ref(), Self::from_bytes)
            }
        }
    )*};
}

checkpoints!(Combiner: "combiner", Combiners: "combiset");

impl Serialize for Combiner {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Combiner {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let mut combiner = Self::deserialize(deserializer)?;
        combiner.restore().map_err(de::Error::custom)?;
        Ok(combiner)
    }
}

impl Combiner {
    fn restore(&mut self) -> Result<()> {
        let (settings, experts) = (&self.settings, self.streams.experts);
        settings.check(experts)?;
        if let Some(names) = &self.names {
            ensure!(positions(names)?.len() == experts, "the names do not match the experts");
        }
        ensure!(self.streams.is_possible(settings), "its rule cannot have learned these numbers");
        ensure!(
            self.pending.restore(settings.max_pending) && self.rounds < 1 << 62,
            "its counts and keys do not agree"
        );
        let (outputs, nowhere) = (settings.loss.outputs(), &|_| String::new());
        let outcomes = self.pending.outcomes();
        ensure!(!outcomes.iter().any(|y| y.is_nan()), "a held outcome is missing");
        settings.check_outcomes(&outcomes, nowhere)?;
        let issued = if matches!(settings.rule, Rule::Auto { .. }) { outputs } else { 0 };
        for round in self.pending.rounds_mut() {
            ensure!(
                round.number < self.rounds
                    && round.forecasts.len() == experts * outputs
                    && round.issued.len() == issued
                    && round.issued.iter().all(|issued| issued.is_possible()),
                "the pending round {} is malformed",
                round.number
            );
            settings.check_forecasts(&round.forecasts, experts, nowhere, &|expert| {
                expert.to_string()
            })?;
        }
        Ok(())
    }
}
