//! Posteriors given all rounds: forward with checkpoints, then back one block at a time.

use super::filter::{Filter, Swept, first_irregular};
use super::hindsight::{balanced_block, can_store};
use super::kernel::launch;
use super::likelihoods::produce;
use super::record::Record;
use super::report::write_weights;
use super::retreat::Retreat;
use super::state::State;
use super::sweep::Keep;
use super::table::{Rows, Table};
use super::workspace::{Tile, Tiles, Workspace};
use crate::error::ensure;
use crate::numeric::{
    Extended, LANES, LinearRange, Planes, Range, Weight, WideRange, X8, dispatch,
};
use crate::rates::Regrouping;
use crate::schemes::Scheme;
use crate::schemes::layout::row_stride;
use crate::schemes::recursion::Reset;
use crate::{Control, Error, Result};

/// Room for what is wanted in hindsight. Tables are in row-major order.
#[derive(Default)]
pub struct Smoothed<'a> {
    /// `P(expert k in round t | all rounds)`.
    pub experts: Option<&'a mut [f64]>,
    /// `P(hidden state s in round t | all rounds)`.
    pub states: Option<&'a mut [f64]>,
    /// `P(a switch after round t | all rounds)`, for every round but the last. Self-switches count.
    pub switches: Option<&'a mut [f64]>,
}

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
        let is_costly = largest.cost > 12 * largest.size;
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

struct Block<'a> {
    start: &'a Filter,
    rows: Rows<'a>,
    /// Its first row in the table.
    first: usize,
    /// Whether the tile still holds the forward pass.
    stored: bool,
    control: &'a Control<'a>,
}

impl Block<'_> {
    fn smooth<G: Range>(
        &self,
        posterior: &mut Planes,
        wanted: &mut Smoothed,
        tiles: &mut Tiles,
    ) -> Result<()> {
        let Self { start, rows, first, control, .. } = *self;
        let (model, count, wants_switches) = (&*start.model, rows.count, wanted.switches.is_some());
        start.threads_for(count, control).for_each(tiles.used().iter_mut(), |tile| {
            // One history for each thread is enough, however many tiles there are.
            tile.with_history(self.stored, |tile| {
                if !self.stored {
                    start.sweep_tile::<G>(rows, Keep::History, tile, control)?;
                }
                launch::<G, _>(
                    model,
                    Retreat {
                        model,
                        posterior,
                        rounds: start.rounds,
                        count,
                        wants_switches,
                        control,
                        tile,
                    },
                )
            })
            .map_err(|_| Error::Interrupted)
        })?;
        tiles.gather(model, posterior);
        let (tile, others) = tiles.used().split_first_mut().expect("there is a tile");
        let stride = tile.trace.stride;
        for other in others {
            add(&mut tile.trace.states.mantissas[..count * stride], &other.trace.states.mantissas);
            add(&mut tile.trace.switches, &other.trace.switches);
        }
        if let Some(switches) = &mut wanted.switches {
            let shares = switches[first..].iter_mut().zip(&tile.trace.switches);
            shares.for_each(|(share, found)| *share = found.min(1.0));
        }
        if let Some(states) = &mut wanted.states {
            self.write::<LinearRange>(&tile.trace.states, stride, model.dynamics.states, states);
        }
        if let Some(experts) = &mut wanted.experts {
            match model.production() {
                None => {
                    self.write::<LinearRange>(&tile.trace.states, stride, model.experts, experts)
                }
                Some(_) => self.write::<G>(
                    self.by_expert::<G>(tile),
                    row_stride(model.experts),
                    model.experts,
                    experts,
                ),
            }
        }
        Ok(())
    }

    /// Splits each state's posterior over its experts, as they made up its likelihood.
    fn by_expert<'t, G: Range>(&self, tile: &'t mut Tile) -> &'t Planes {
        let (model, count) = (&self.start.model, self.rows.count);
        let Tile { trace, likelihoods, scratch, .. } = tile;
        dispatch!(isa => for offset in (0..count * trace.stride).step_by(LANES) {
            let share = G::Weight::from_linear(crate::numeric::Linear::<X8<_>>::load(isa, &trace.states, offset).0);
            share.over(Weight::load(isa, &likelihoods.states, offset)).store(&mut likelihoods.states, offset);
        });
        let to_experts = &model.production().expect("the caller found one").to_experts;
        produce::<G>(
            to_experts,
            &likelihoods.states,
            0..count,
            [trace.stride, row_stride(model.experts)],
            &mut scratch.copy,
            &mut scratch.spare,
        );
        dispatch!(isa => for offset in (0..count * row_stride(model.experts)).step_by(LANES) {
            let share = G::Weight::<X8<_>>::load(isa, &scratch.copy, offset) * Weight::load(isa, &likelihoods.experts, offset);
            share.store(&mut scratch.copy, offset);
        });
        &scratch.copy
    }

    fn write<G: Range>(&self, source: &Planes, stride: usize, columns: usize, table: &mut [f64]) {
        let weights = Some(&mut table[self.first * columns..][..self.rows.count * columns]);
        write_weights::<G>(
            source,
            stride,
            Rows { columns, ..self.rows },
            &mut Record { weights, ..Record::default() },
        );
    }
}

fn add(sums: &mut [f64], terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}
