//! The best that could have been done, knowing all outcomes.

use crate::error::ensure;
use crate::numeric::Lanes;
use crate::{Control, Result};

const MOST_CELLS: usize = 100_000_000;

/// The least total loss of any sequence of experts with at most `switches` switches.
///
/// `losses` holds one loss for each of `experts`, round after round.
pub fn best_sequence(
    losses: &[f64],
    experts: usize,
    switches: usize,
    control: &Control,
) -> Result<f64> {
    ensure!(experts > 0 && losses.len().is_multiple_of(experts), "losses must hold whole rounds");
    let rounds = losses.len() / experts;
    let levels = switches.min(rounds) + 1;
    ensure!(TooLarge: levels.saturating_mul(experts) <= MOST_CELLS,
        "{switches} switches among {experts} experts need more than {MOST_CELLS} numbers");
    // The best totals that end in each expert, with at most 0, 1, … switches.
    let mut totals = vec![0.0; levels * experts];
    for rows in losses.chunks(experts * (100_000 / (levels * experts)).max(1)) {
        for row in rows.chunks(experts) {
            let mut switched = f64::INFINITY;
            for totals in totals.chunks_mut(experts) {
                let best = least(totals);
                for (total, loss) in totals.iter_mut().zip(row) {
                    *total = loss + if switched < *total { switched } else { *total };
                }
                switched = best;
            }
        }
        control.report((rows.len() / experts) as u64)?;
    }
    Ok(least(&totals))
}

fn least(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::INFINITY, Lanes::min)
}
