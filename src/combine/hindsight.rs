//! The best that could have been done, knowing all outcomes.

use crate::error::ensure;
use crate::numeric::Lanes;
use crate::{Control, Result, memory};

const MOST_CELLS: usize = 100_000_000;

/// The least total loss of any sequence of experts with a limited number of switches.
#[derive(Clone, Debug)]
pub struct BestSequence {
    experts: usize,
    /// The best totals that end in each expert, with at most 0, 1, … switches.
    totals: Vec<f64>,
}

impl BestSequence {
    /// Before the first round.
    pub fn new(experts: usize, switches: usize) -> Result<Self> {
        let cells = switches.saturating_add(1).saturating_mul(experts);
        ensure!(experts > 0, "there must be at least one expert");
        ensure!(TooLarge: cells <= MOST_CELLS,
            "{switches} switches among {experts} experts need more than {MOST_CELLS} numbers");
        memory::require(cells * size_of::<f64>(), || format!("allowing {switches} switches"))?;
        Ok(Self { experts, totals: vec![0.0; cells] })
    }

    /// Takes one loss for each expert, round after round.
    pub fn extend(&mut self, losses: &[f64], control: &Control) -> Result<()> {
        let experts = self.experts;
        ensure!(losses.len().is_multiple_of(experts), "losses must hold whole rounds");
        for rows in losses.chunks(experts * (100_000 / self.totals.len()).max(1)) {
            rows.chunks(experts).for_each(|row| self.update(row));
            control.report((rows.len() / experts) as u64)?;
        }
        Ok(())
    }

    /// Returns the least total, and starts afresh.
    pub fn finish(&mut self) -> f64 {
        let best = least(&self.totals);
        self.totals.fill(0.0);
        best
    }

    fn update(&mut self, losses: &[f64]) {
        let mut switched = f64::INFINITY;
        for totals in self.totals.chunks_mut(self.experts) {
            let best = least(totals);
            for (total, loss) in totals.iter_mut().zip(losses) {
                *total = loss + Lanes::min(switched, *total);
            }
            switched = best;
        }
    }
}

fn least(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::INFINITY, Lanes::min)
}
