//! What smoothing and Viterbi's algorithm share: refusals, and tables made regular.

use super::model::Model;
use super::record::Record;
use super::state::State;
use super::table::Table;
use crate::error::ensure;
use crate::schemes::recursion::Reset;
use crate::{Control, Error, Result, memory};

/// The most memory that a hindsight call may take, beside its input and its result.
pub const MAX_HINDSIGHT_BYTES: usize = 4 << 30;
/// A stored forward pass may take this much before checkpoints replace it.
pub const KEPT_BYTES: usize = 256 << 20;
/// The longest block, for which the exponents stay exact.
pub const LONGEST_BLOCK: usize = 4096;

impl State {
    /// Runs `work` on the table. Where that finds a round that is not regular and returns
    /// nothing, or there is a mask, runs it on the table relative to the log predictives.
    pub(super) fn look_back<T>(
        &self,
        table: &Table,
        control: &Control,
        mut work: impl FnMut(&Table) -> Result<Option<T>>,
    ) -> Result<T> {
        ensure!(
            !matches!(self.filter.model.dynamics.recursion.reset(), Reset::Past),
            "PastPosteriors switches to weights that depend on the data, so it is no hidden Markov \
             model over experts and has no path to look back on. Use the weights of a run instead."
        );
        self.admit(table)?;
        if !table.is_masked()
            && let Some(outcome) = work(table)?
        {
            return Ok(outcome);
        }
        let mut scores = vec![0.0; table.shape().0];
        let silent = |_| control.report(0).is_ok();
        let record = Record { log_predictive: Some(&mut scores), ..Record::default() };
        self.clone().extend(table, record, &control.watched_by(&silent))?;
        if let Some(round) = scores.iter().position(|score| score.is_infinite()) {
            return Err(Error::Invalid(format!(
                "{} is impossible under every expert that has weight, so no path explains the data",
                table.place(round)
            )));
        }
        Ok(work(&table.following(0).centred(&scores))?
            .expect("every round of a centred table is taken"))
    }

    /// The model after the table's last round, which is the largest that it meets.
    pub(super) fn last_model(&self, table: &Table) -> Result<std::sync::Arc<Model>> {
        let end = self.filter.rounds + table.shape().0 as u64;
        if end < self.filter.model.schedule.until {
            return Ok(self.filter.model.clone());
        }
        Ok(Model::new(self.scheme(), self.experts(), end)?.into())
    }
}

/// Whether a whole forward pass of this size may be stored.
pub fn can_store(bytes: usize) -> bool {
    bytes <= KEPT_BYTES && memory::is_available(2 * bytes)
}

/// The rounds in a block, when each block needs a checkpoint and one block's rounds are stored.
pub fn balanced_block(
    rounds: usize,
    usual: usize,
    checkpoint_bytes: usize,
    round_bytes: usize,
) -> Result<usize> {
    let bytes = |block: usize| {
        rounds
            .div_ceil(block)
            .saturating_mul(checkpoint_bytes)
            .saturating_add(block.min(rounds) * round_bytes)
    };
    let balanced = ((rounds as f64 * checkpoint_bytes as f64 / round_bytes as f64).sqrt() as usize)
        .clamp(1, LONGEST_BLOCK);
    let block = if bytes(usual) <= KEPT_BYTES { usual } else { balanced };
    ensure!(TooLarge: bytes(block) <= MAX_HINDSIGHT_BYTES,
        "looking back over {rounds} rounds would take {} MB, past the limit of {} MB",
        bytes(block) >> 20, MAX_HINDSIGHT_BYTES >> 20);
    memory::require(2 * bytes(block), || format!("looking back over {rounds} rounds"))?;
    Ok(block)
}
