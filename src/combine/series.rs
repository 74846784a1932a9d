//! Many series on threads.

use super::batch::Reader;
use super::{Combiner, History, Outputs, Times};
use crate::error::ensure;
use crate::{Control, Result, memory};

/// Short series go to a thread together, until they have this many forecasts.
const TASK: usize = 16_384;

/// Runs series s, which is the rounds `bounds[s]..bounds[s + 1]`, on from `starts[s]`, on threads.
///
/// Returns where each series ended, and how many of its first rounds had been counted before.
/// Those are not predicted again: their predictions are NaN.
pub fn run_many(
    starts: &[&Combiner],
    bounds: &[usize],
    history: &History,
    mut outputs: Outputs,
    control: &Control,
) -> Result<Vec<(Combiner, usize)>> {
    let Some(first) = starts.first() else {
        return Ok(Vec::new());
    };
    check_shapes(starts, bounds, history, &outputs)?;
    require_room(starts, bounds, history)?;
    let (loss, experts) = (&first.settings.loss, first.experts());
    let mut tasks = Vec::new();
    let mut from = 0;
    for to in 1..bounds.len() {
        let rounds = bounds[to] - bounds[from];
        if rounds * experts >= TASK || to == starts.len() {
            tasks.push((from..to, outputs.take(rounds, loss, experts), Vec::new()));
            from = to;
        }
    }
    control.for_each(tasks.iter_mut(), |(series, outputs, ends)| {
        let mut reader = Reader { buffer: Vec::new(), control };
        for series in series.clone() {
            let (mut combiner, rounds) =
                (starts[series].clone(), bounds[series]..bounds[series + 1]);
            let outputs = outputs.take(rounds.len(), loss, experts);
            let repeated = combiner.follow(history, rounds, outputs, &mut reader)?;
            control.report(repeated as u64)?;
            ends.push((combiner, repeated));
        }
        Ok(())
    })?;
    Ok(tasks.into_iter().flat_map(|(.., ends)| ends).collect())
}

/// Refuses series whose combiners would not fit in memory, with the rounds that they end up holding.
fn require_room(starts: &[&Combiner], bounds: &[usize], history: &History) -> Result<()> {
    let held = |(start, ends): (&&Combiner, &[usize])| match history.times {
        Some(Times { times, cutoffs: Some(cutoffs), .. }) if ends[0] < ends[1] => {
            let late = times[ends[0]..ends[1]].iter().filter(|&&time| time > cutoffs[ends[1] - 1]);
            start.pending.len() + late.count()
        }
        _ => {
            let wait = start.settings.block - 1 + start.settings.delay;
            start.pending.len() + (ends[1] - ends[0]).min(wait as usize)
        }
    };
    let rounds: usize = starts.iter().zip(bounds.windows(2)).map(held).sum();
    let each = size_of::<Combiner>() + starts[0].streams.size_and_cost().0;
    let bytes = each.saturating_mul(starts.len()).saturating_add(starts[0].size_of_rounds(rounds));
    memory::require(bytes, || {
        let (series, experts) = (starts.len(), starts[0].experts());
        format!("combining {series} series of {experts} experts, with {rounds} rounds pending,")
    })
}

fn check_shapes(
    starts: &[&Combiner],
    bounds: &[usize],
    history: &History,
    outputs: &Outputs,
) -> Result<()> {
    let (rounds, loss, experts) =
        (history.outcomes.len(), &starts[0].settings.loss, starts[0].experts());
    ensure!(
        starts.iter().all(|start| start.experts() == experts && start.settings.loss == *loss),
        "all series must have the same loss and number of experts"
    );
    ensure!(
        bounds.len() == starts.len() + 1
            && bounds.is_sorted()
            && bounds[0] == 0
            && bounds[starts.len()] == rounds,
        "bounds must rise from 0 to the number of rounds, with one step for each series"
    );
    let timed = |times: Times| {
        times.times.len() == rounds && times.cutoffs.is_none_or(|all| all.len() == rounds)
    };
    ensure!(history.times.is_none_or(timed), "there must be one time and cutoff for each round");
    let sizes = [outputs.predictions.len(), outputs.offsets.len(), outputs.weights.len()];
    ensure!(
        sizes
            == [loss.outputs(), loss.weightings(), loss.weightings() * experts]
                .map(|size| size * rounds),
        "the outputs do not have room for exactly {rounds} rounds"
    );
    history.forecasts.check(rounds, experts * loss.outputs())
}
