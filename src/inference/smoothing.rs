//! Posteriors given all rounds: forward with checkpoints, then back one block at a time.

use super::filter::{Filter, Swept, first_irregular};
use super::hindsight::{balanced_block, can_store};
use super::posteriors::Block;
use super::record::Smoothed;
use super::state::State;
use super::sweep::Keep;
use super::table::Table;
use super::workspace::{Tile, Workspace};
use crate::error::ensure;
use crate::numeric::{Extended, LANES, LinearRange, Planes, Weight, WideRange};
use crate::rates::Regrouping;
use crate::schemes::Scheme;
use crate::schemes::recursion::Reset;
use crate::{Control, Result};

/// The forward pass at the start of a stretch of rounds.
enum Stage {
    /// A block, with its swept tile if storing that is cheaper than sweeping again.
    Block { start: Filter, count: usize, swept: Swept, kept: Option<Box<Tile>> },
    /// A change of model, between the weights before it and after it.
    Regrouping(Filter, Filter),
}

impl Scheme {
    /// Who predicted each round, and where the switches were, given all rounds.
    pub fn smooth(&self, table: &Table, wanted: Smoothed, control: &Control) -> Result<()> {
        self.start(table.shape().1)?.smooth(table, wanted, control)
    }
}

impl State {
    /// [`Scheme::smooth`] for the rounds that follow this state.
    pub fn smooth(&self, table: &Table, mut wanted: Smoothed, control: &Control) -> Result<()> {
        let rounds = table.shape().0;
        let fits =
            |room: &Option<&mut [f64]>, len| room.as_ref().is_none_or(|room| room.len() == len);
        ensure!(
            fits(&wanted.experts, rounds * self.experts())
                && fits(&wanted.states, rounds * self.hidden_states())
                && fits(&wanted.switches, rounds.saturating_sub(1)),
            "the room for the result does not fit {rounds} rounds"
        );
        self.look_back(table, control, |table| {
            Workspace::with(|space| {
                let Some((stages, end)) = self.stages(table, space, control)? else {
                    return Ok(None);
                };
                go_back(stages, &end, table, &mut wanted, space, control).map(Some)
            })
        })?;
        if matches!(self.filter.model.dynamics.recursion.reset(), Reset::Never) {
            wanted.switches.iter_mut().for_each(|switches| switches.fill(0.0));
        }
        Ok(())
    }

    /// The forward pass and where it ended, unless it met a round that is not regular.
    fn stages(
        &self,
        table: &Table,
        space: &mut Workspace,
        control: &Control,
    ) -> Result<Option<(Vec<Stage>, Filter)>> {
        let (rounds, largest) = (table.shape().0, self.last_model(table)?);
        let cell_bytes = 2 * LANES * size_of::<f64>();
        let round_bytes = (largest.groups * (largest.size + 1)
            + (largest.stride + largest.experts) / LANES)
            * cell_bytes;
        let tile_bytes = round_bytes / largest.groups * largest.tile_groups(false);
        let usual = largest.block_rounds().min((1 << 20) / tile_bytes).max(32);
        let block =
            balanced_block(rounds, usual, largest.groups * largest.size * cell_bytes, tile_bytes)?;
        // Fresh memory is slow to get, so sweeping twice is quicker up to about 64 dense states.
        let is_costly = largest.cost > 64 * largest.size;
        // Sizes are for the wide range, and the linear one takes half.
        let stores = largest.tile_groups(false) == largest.groups
            && (rounds <= block
                || (is_costly && can_store(rounds.saturating_mul(round_bytes) / 2)));

        let (mut filter, mut stages, mut done) = (self.filter.clone(), Vec::new(), 0);
        while done < rounds {
            let count = filter.span(block).min(rounds - done);
            let rows = table.read(done..done + count, &mut space.buffer);
            let keep = if stores { Keep::History } else { Keep::Totals };
            let swept = filter.sweep(rows, keep, true, &mut space.tiles, control)?;
            if !table.is_centred() && first_irregular(swept, &mut space.tiles).is_some() {
                return Ok(None);
            }
            let start = filter.clone();
            filter.commit(count, &mut space.tiles);
            let kept = stores.then(|| Box::new(std::mem::take(&mut space.tiles.used()[0])));
            stages.push(Stage::Block { start, count, swept, kept });
            done += count;
            if done < rounds && filter.span(1) == 0 {
                let before = filter.clone();
                filter.regroup()?;
                stages.push(Stage::Regrouping(before, filter.clone()));
            }
            control.report(0)?;
        }
        Ok(Some((stages, filter)))
    }
}

fn go_back(
    stages: Vec<Stage>,
    end: &Filter,
    table: &Table,
    wanted: &mut Smoothed,
    space: &mut Workspace,
    control: &Control,
) -> Result<()> {
    let Workspace { buffer, tiles } = space;
    let (mut posterior, mut first) = (end.weights.cells.clone(), table.shape().0);
    for (index, share) in posterior.mantissas.iter_mut().enumerate() {
        // The memory is not part of the mass, and is never read from here.
        let ratio = end.weights.cells.get(index) / end.weights.mass;
        *share = if ratio.exponent <= 0.0 { ratio.to_linear() } else { 0.0 };
    }
    for stage in stages.into_iter().rev() {
        let (start, count, swept, kept) = match stage {
            Stage::Block { start, count, swept, kept } => (start, count, swept, kept),
            Stage::Regrouping(before, after) => {
                posterior = before_regrouping(&posterior, &before, &after);
                continue;
            }
        };
        first -= count;
        let rows = table.read(first..first + count, buffer);
        let stored = kept.is_some();
        let arranged = tiles.arrange(&start.model, false);
        if let Some(kept) = kept {
            arranged[0] = *kept;
        }
        let block = Block { start: &start, rows, first, stored, control };
        match swept {
            Swept::Linear => block.smooth::<LinearRange>(&mut posterior, wanted, tiles)?,
            Swept::Wide => block.smooth::<WideRange>(&mut posterior, wanted, tiles)?,
        }
        control.report(count as u64)?;
    }
    Ok(())
}

/// Gives each new slot's posterior back to the old slots, as their mass made it up.
fn before_regrouping(posterior: &Planes, before: &Filter, after: &Filter) -> Planes {
    let (old, new) = (&before.model, &after.model);
    let mut earlier = before.weights.cells.clone();
    earlier.mantissas.fill(0.0);
    for (parent, heir, share) in Regrouping::between(&old.schedule, &new.schedule).edges() {
        for band in 0..old.dynamics.bands {
            for state in 0..old.dynamics.states {
                let (from, to) = (old.index(parent, band, state), new.index(heir, band, state));
                let part = (before.weights.cells.get(from) * Extended::new(share))
                    .over(after.weights.cells.get(to));
                earlier.mantissas[from] += part.to_linear() * posterior.mantissas[to];
            }
        }
    }
    earlier
}
