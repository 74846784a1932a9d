//! One block of the backward pass, and the posteriors that it yields.

use super::filter::Filter;
use super::kernel::launch;
use super::likelihoods::{multiply, produce};
use super::record::{Record, Smoothed};
use super::report::write_weights;
use super::retreat::Retreat;
use super::sweep::Keep;
use super::table::Rows;
use super::workspace::{Tile, Tiles};
use crate::numeric::{LANES, Linear, LinearRange, Planes, Range, Weight, X8, dispatch};
use crate::schemes::layout::row_stride;
use crate::{Control, Error, Result};

pub struct Block<'a> {
    pub start: &'a Filter,
    pub rows: Rows<'a>,
    /// Its first row in the table.
    pub first: usize,
    /// Whether the tile still holds the forward pass.
    pub stored: bool,
    pub control: &'a Control<'a>,
}

impl Block<'_> {
    pub fn smooth<G: Range>(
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
            let share = G::Weight::from_linear(Linear::<X8<_>>::load(isa, &trace.states, offset).0);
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
        multiply::<G>(&mut scratch.copy, &likelihoods.experts, count * row_stride(model.experts));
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
