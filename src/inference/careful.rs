//! Single rounds that the blocks cannot take: impossible ones, and astronomically large ones.

use super::filter::Filter;
use super::record::Record;
use super::sweep::Keep;
use super::table::Rows;
use super::workspace::Tiles;
use crate::numeric::Weight;
use crate::{Control, Result};

impl Filter {
    /// Writes the next round's weights over the present experts, or over all of them if no
    /// present one has weight. Returns whether one has.
    pub fn peek(&self, present: Option<&[f64]>, record: &mut Record, tiles: &mut Tiles) -> bool {
        // A sweep that is never committed reports the weights exactly as a run would.
        let logs = self.uninformative(present);
        let row = Rows::one(&logs, present);
        let swept = self
            .sweep(row, Keep::Weights, false, tiles, &Control::default())
            .expect("nothing interrupts it");
        if present.is_some() && tiles.used()[0].trace.last_mass().is_zero() {
            return !self.peek(None, record, tiles);
        }
        self.report(row, swept, record, tiles);
        true
    }

    /// Takes one valid round of any size.
    pub fn take_with_care(
        &mut self,
        row: Rows,
        keep: Keep,
        record: &mut Record,
        tiles: &mut Tiles,
    ) -> Result<()> {
        let mut logs = vec![0.0; row.columns];
        let any_present = self.peek(
            row.present,
            &mut Record { log_weights: Some(&mut logs), ..Record::default() },
            tiles,
        );
        let weighted = row.cells().iter().zip(&logs).filter(|(_, weight)| weight.is_finite());
        let best = if any_present {
            weighted.fold(f64::NEG_INFINITY, |best, (&cell, _)| best.max(cell))
        } else {
            0.0
        };
        let present = row.present.filter(|_| any_present);
        let teaches = any_present && best.is_finite();
        let logs = match teaches {
            // Only experts without weight can be above the best.
            true => row.cells().iter().map(|cell| (cell - best).min(0.0)).collect(),
            false => self.uninformative(present),
        };
        let row = Rows::one(&logs, present);
        let swept = self.sweep(row, keep, false, tiles, &Control::default())?;
        if teaches {
            tiles.used()[0].trace.shifts[0] = best;
            return self.finish(row, swept, record, tiles);
        }
        self.report(row, swept, record, tiles);
        self.total.add(best);
        record.log_predictive.iter_mut().for_each(|scores| scores[0] = best);
        self.commit(1, tiles);
        self.regroup()
    }

    /// A row that skips the loss update.
    fn uninformative(&self, present: Option<&[f64]>) -> Vec<f64> {
        let is_absent = |expert: usize| present.is_some_and(|present| present[expert] == 0.0);
        (0..self.model.experts)
            .map(|expert| if is_absent(expert) { f64::NEG_INFINITY } else { 0.0 })
            .collect()
    }
}
