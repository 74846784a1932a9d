//! The forward pass: blocks of rounds, each in the fastest range that is exact for it.

use std::sync::Arc;

use super::kernel::launch;
use super::model::Model;
use super::record::Record;
use super::sweep::{Halt, Keep, Sweep};
use super::table::{Rows, Table};
use super::weights::Weights;
use super::workspace::{Tile, Tiles, Workspace};
use crate::numeric::{CompensatedSum, LinearRange, Range, WideRange};
use crate::schemes::Scheme;
use crate::{Control, Error, Result};

/// Fewer rounds than this do not repay the conversion to plain floats.
const LEAST_LINEAR_ROUNDS: usize = 4;
/// Fewer vector operations than this do not repay waking a thread.
const LEAST_THREADED_COST: usize = 1 << 17;

/// A scheme's weights after some rounds.
#[derive(Clone, Debug)]
pub struct Filter {
    pub scheme: Arc<Scheme>,
    pub model: Arc<Model>,
    pub weights: Weights,
    pub rounds: u64,
    pub total: CompensatedSum,
}

/// The range in which a block was swept.
#[derive(Clone, Copy, PartialEq)]
pub enum Swept {
    Linear,
    Wide,
}

impl Filter {
    pub fn new(scheme: Arc<Scheme>, experts: usize) -> Result<Self> {
        let model = Arc::new(Model::new(&scheme, experts, 0)?);
        Ok(Self {
            weights: Weights::initial(&model),
            scheme,
            model,
            rounds: 0,
            total: CompensatedSum::default(),
        })
    }

    /// Takes every round of the table. After an error it has taken some first rounds, whole.
    pub fn extend(&mut self, table: &Table, mut record: Record, control: &Control) -> Result<()> {
        let (rounds, experts) = table.shape();
        let keep = if record.wants_weights() || (record.mean_rate.is_some() && self.model.learned) {
            Keep::Weights
        } else {
            Keep::Totals
        };
        Workspace::with(|Workspace { buffer, tiles }| {
            // Blocks shrink around irregular rounds, so that many of those cost little.
            let (mut done, mut reach) = (0, rounds);
            while done < rounds {
                let count = if reach == 1 {
                    1
                } else {
                    self.span(self.model.block_rounds()).min(reach).min(rounds - done)
                };
                let rows = table.read(done..done + count, buffer);
                let mut record = record.starting_at(done, experts);
                let swept = self.sweep(rows, keep, record.log_weights.is_none(), tiles, control)?;
                match first_irregular(swept, tiles) {
                    None => self.finish(rows, swept, &mut record, tiles)?,
                    Some(0) => {
                        let row = rows.slice(0..1);
                        table.check_row(done, row.cells())?;
                        self.take_with_care(row, keep, &mut record, tiles)?;
                        (done, reach) = (done + 1, 1);
                        control.report(1)?;
                        continue;
                    }
                    Some(regular) => {
                        reach = regular;
                        continue;
                    }
                }
                (done, reach) = (done + count, rounds.min(2 * reach));
                control.report(count as u64)?;
            }
            Ok(())
        })
    }

    /// At most `rounds`, and no more than the present model lasts.
    pub fn span(&self, rounds: usize) -> usize {
        (self.model.until() - self.rounds).min(rounds as u64) as usize
    }

    /// Sweeps a block into `tiles`, with their traces merged in the first, and changes nothing.
    pub fn sweep(
        &self,
        rows: Rows,
        keep: Keep,
        try_linear: bool,
        tiles: &mut Tiles,
        control: &Control,
    ) -> Result<Swept> {
        let tiles = tiles.arrange(&self.model, rows.present.is_some());
        let try_linear = try_linear
            && rows.count >= LEAST_LINEAR_ROUNDS
            && !self.model.schedule.counts_switches();
        if try_linear && self.sweep_in::<LinearRange>(rows, keep, tiles, control)? {
            return Ok(Swept::Linear);
        }
        self.sweep_in::<WideRange>(rows, keep, tiles, control).map(|_| Swept::Wide)
    }

    /// Returns whether the range held the weights.
    fn sweep_in<G: Range>(
        &self,
        rows: Rows,
        keep: Keep,
        tiles: &mut [Tile],
        control: &Control,
    ) -> Result<bool> {
        let out_of_range = std::sync::atomic::AtomicBool::new(false);
        let sweep = |tile| {
            let outcome = self.sweep_tile::<G>(rows, keep, tile, control);
            if let Err(Halt::OutOfRange) = outcome {
                out_of_range.store(true, std::sync::atomic::Ordering::Relaxed);
            }
            outcome.map_err(|_| Error::Interrupted)
        };
        let outcome = self.threads_for(rows.count, control).for_each(tiles.iter_mut(), sweep);
        if out_of_range.into_inner() {
            return Ok(false);
        }
        outcome?;
        let (first, others) = tiles.split_first_mut().expect("there is a tile");
        others.iter().for_each(|tile| first.trace.absorb::<G>(&tile.trace, &self.model, keep));
        first.trace.totals.set(0, self.weights.mass.scaled(-self.weights.mass.exponent));
        Ok(true)
    }

    pub fn sweep_tile<G: Range>(
        &self,
        rows: Rows,
        keep: Keep,
        tile: &mut Tile,
        control: &Control,
    ) -> std::result::Result<(), Halt> {
        let (model, weights, rounds) = (&*self.model, &self.weights, self.rounds);
        launch::<G, _>(model, Sweep { model, weights, rounds, rows, keep, control, tile })
    }

    pub fn threads_for<'a>(&self, rounds: usize, control: &Control<'a>) -> Control<'a> {
        let is_worth_it = self.model.groups > 1
            && rounds * self.model.groups * self.model.cost >= LEAST_THREADED_COST;
        if is_worth_it { *control } else { control.threads(1) }
    }

    /// Records a swept block, and moves past it.
    pub fn finish(
        &mut self,
        rows: Rows,
        swept: Swept,
        record: &mut Record,
        tiles: &mut Tiles,
    ) -> Result<()> {
        self.report(rows, swept, record, tiles);
        tiles.used()[0].trace.score(&mut self.total, record.log_predictive.as_deref_mut());
        if let Some(scores) = &mut record.log_predictive {
            rows.idle.iter().for_each(|&round| scores[round] = 0.0);
        }
        self.commit(rows.count, tiles);
        self.regroup()
    }

    /// Takes the weights that a sweep left.
    pub fn commit(&mut self, rounds: usize, tiles: &mut Tiles) {
        tiles.gather(&self.model, &mut self.weights.cells);
        self.weights.mass = tiles.used()[0].trace.last_mass();
        self.rounds += rounds as u64;
    }

    /// Replaces a model that has run out.
    pub fn regroup(&mut self) -> Result<()> {
        if self.rounds == self.model.until() {
            let model = Model::new(&self.scheme, self.model.experts, self.rounds)?;
            self.weights = self.weights.regrouped(&self.model, &model);
            self.model = Arc::new(model);
        }
        Ok(())
    }
}

/// The first round of a swept block that needs care. The linear range accepts none such.
pub fn first_irregular(swept: Swept, tiles: &mut Tiles) -> Option<usize> {
    (swept == Swept::Wide).then(|| tiles.used()[0].trace.first_irregular())?
}
