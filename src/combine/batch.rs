//! Whole tables through a combiner.

use std::ops::Range;

use super::pending::Stamp;
use super::{Combiner, Forecasts, Outputs, run_many};
use crate::error::ensure;
use crate::{Control, Result};

/// The forecasts that are read and checked at a time: few enough to stay in the first-level cache.
const CHUNK: usize = 2048;

/// Outcomes and forecasts, with rounds in the order in which they were forecast.
#[derive(Clone, Debug)]
pub struct History<'a> {
    /// One for each round, or NaN where there is none.
    pub outcomes: &'a [f64],
    /// What the experts said.
    pub forecasts: Forecasts<'a>,
    /// What tells the rounds apart.
    pub times: Option<Times<'a>>,
}

/// The rounds' times. With them, a combiner can be fed overlapping tables: it skips the rounds that
/// it has counted, takes outcomes that they lacked, and counts no round after the last outcome.
#[derive(Clone, Copy, Debug)]
pub struct Times<'a> {
    /// What the numbers count. All tables of one combiner must agree on it.
    pub unit: &'a str,
    /// The time that each round is about.
    pub times: &'a [i64],
    /// When each round was forecast. It then learns only from rounds whose time is no later.
    /// Rounds are in the order of (cutoff, time).
    pub cutoffs: Option<&'a [i64]>,
}

impl Times<'_> {
    fn stamp(&self, round: usize) -> Stamp {
        (self.cutoffs.unwrap_or(self.times)[round], self.times[round])
    }

    fn kind(&self) -> String {
        format!("{} {} cutoffs", self.unit, if self.cutoffs.is_some() { "with" } else { "without" })
    }
}

/// The results of [`Combiner::run`], laid out as in [`Outputs`].
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Combination {
    pub predictions: Vec<f64>,
    pub offsets: Vec<f64>,
    pub weights: Vec<f64>,
}

impl Combiner {
    /// Predicts and learns every round. If the call fails, the combiner stays as it was.
    pub fn run(&mut self, history: &History, control: &Control) -> Result<Combination> {
        let (rounds, loss) = (history.outcomes.len(), &self.settings.loss);
        let mut found = Combination {
            predictions: vec![0.0; rounds * loss.outputs()],
            offsets: vec![0.0; rounds * loss.weightings()],
            weights: vec![0.0; rounds * loss.weightings() * self.experts()],
        };
        let Combination { predictions, offsets, weights } = &mut found;
        let outputs = Outputs { predictions, offsets, weights };
        *self = run_many(&[self], &[0, rounds], history, outputs, control)?.remove(0).0;
        Ok(found)
    }

    /// Returns how many of the first rounds had been counted before.
    pub(super) fn follow(
        &mut self,
        history: &History,
        rounds: Range<usize>,
        mut outputs: Outputs,
        reader: &mut Reader,
    ) -> Result<usize> {
        let Some(times) = history.times else {
            return self.advance(history, rounds, outputs, reader).map(|()| 0);
        };
        let new = self.revisit(history, &times, rounds.clone())?;
        let end = (new..rounds.end)
            .rfind(|&round| !history.outcomes[round].is_nan())
            .map_or(new, |last| last + 1);
        let (settings, experts) = (self.settings.clone(), self.experts());
        let local = |from: usize, to: usize| from - rounds.start..to - rounds.start;
        let repeated = outputs.part(local(rounds.start, new), &settings.loss, experts);
        repeated.predictions.fill(f64::NAN);
        repeated.weights.fill(0.0);
        self.advance(
            history,
            new..end,
            outputs.part(local(new, end), &settings.loss, experts),
            reader,
        )?;
        if end > new {
            self.last_row = Some((times.kind(), times.stamp(end - 1)));
        }
        if end < rounds.end {
            let outputs = outputs.part(local(end, rounds.end), &settings.loss, experts);
            self.clone().advance(history, end..rounds.end, outputs, reader)?;
        }
        Ok(new - rounds.start)
    }

    /// Takes late outcomes from the rounds that were counted before. Returns the first new round.
    fn revisit(&mut self, history: &History, times: &Times, rounds: Range<usize>) -> Result<usize> {
        ensure!(
            times.cutoffs.is_none() || self.settings.immediate(),
            "cutoffs already say when outcomes arrive, so block and delay must be left out"
        );
        let ordered =
            (rounds.start + 1..rounds.end).all(|round| times.stamp(round - 1) < times.stamp(round));
        let ahead = times
            .cutoffs
            .is_none_or(|cutoffs| rounds.clone().all(|round| cutoffs[round] < times.times[round]));
        ensure!(
            ordered && ahead,
            "rounds must be in the order of (cutoff, time), each after its cutoff"
        );
        let Some((kind, last)) = self.last_row.clone() else {
            return Ok(rounds.start);
        };
        ensure!(
            kind == times.kind(),
            "the combiner's times are {kind}, but these are {}",
            times.kind()
        );
        let new = rounds.clone().find(|&round| times.stamp(round) > last).unwrap_or(rounds.end);
        let place = |round| format!(" at row {}", history.forecasts.row(rounds.start + round));
        self.settings.check_outcomes(&history.outcomes[rounds.start..new], &place)?;
        for round in (rounds.start..new).filter(|&round| !history.outcomes[round].is_nan()) {
            if let Some(parked) = self.pending.unpark(times.stamp(round)) {
                self.pending.hold(
                    self.due(history, round, parked.number),
                    history.outcomes[round],
                    parked,
                );
            }
        }
        if times.cutoffs.is_none() {
            self.release(self.now())?;
        }
        Ok(new)
    }

    fn due(&self, history: &History, round: usize, number: u64) -> i64 {
        match history.times {
            Some(Times { times, cutoffs: Some(_), .. }) => times[round],
            _ => self.settings.due(number),
        }
    }

    fn advance(
        &mut self,
        history: &History,
        rounds: Range<usize>,
        mut outputs: Outputs,
        reader: &mut Reader,
    ) -> Result<()> {
        let (settings, experts) = (self.settings.clone(), self.experts());
        let length = (CHUNK / (experts * settings.loss.outputs())).max(2);
        for start in rounds.clone().step_by(length) {
            let chunk = start..rounds.end.min(start + length);
            let forecasts = history.forecasts.read(chunk.clone(), &mut reader.buffer);
            let place = |round| format!(" at row {}", history.forecasts.row(start + round));
            settings.check_outcomes(&history.outcomes[chunk.clone()], &place)?;
            let outputs = outputs.part(
                start - rounds.start..chunk.end - rounds.start,
                &settings.loss,
                experts,
            );
            // Checking last finds the forecasts in the cache. A refused run's work is thrown away.
            let advanced = self.advance_chunk(history, chunk.clone(), forecasts, outputs);
            self.check_forecasts(forecasts, &place).and(advanced)?;
            reader.control.report(chunk.len() as u64)?;
        }
        self.spare.rounds.clear();
        Ok(())
    }

    fn advance_chunk(
        &mut self,
        history: &History,
        rounds: Range<usize>,
        forecasts: &[f64],
        mut outputs: Outputs,
    ) -> Result<()> {
        let (settings, experts) = (self.settings.clone(), self.experts());
        let (cutoffs, outcomes) =
            (history.times.and_then(|times| times.cutoffs), &history.outcomes[rounds.clone()]);
        let mut done = 0;
        while done < outcomes.len() {
            let (round, forecasts) =
                (rounds.start + done, &forecasts[done * experts * settings.loss.outputs()..]);
            self.release(cutoffs.map_or(self.now(), |cutoffs| cutoffs[round]))?;
            let prompt = match history.times {
                _ if cutoffs.is_some() || !settings.immediate() => 0,
                Some(_) => outcomes[done..].iter().take_while(|y| !y.is_nan()).count(),
                None => outcomes.len() - done,
            };
            let stretch = done..done + prompt.max(1);
            let outputs = outputs.part(stretch.clone(), &settings.loss, experts);
            match prompt {
                0 => self.defer(history, round, forecasts, outputs)?,
                _ => self.streams.run(
                    &settings.loss,
                    forecasts,
                    &outcomes[stretch.clone()],
                    outputs,
                )?,
            }
            self.rounds += stretch.len() as u64;
            done = stretch.end;
        }
        if cutoffs.is_none() {
            self.release(self.now())?;
        }
        Ok(())
    }

    /// Predicts a round whose outcome cannot be learned at once.
    fn defer(
        &mut self,
        history: &History,
        round: usize,
        forecasts: &[f64],
        outputs: Outputs,
    ) -> Result<()> {
        let (issued, y) = (self.issue(forecasts, outputs)?, history.outcomes[round]);
        match history.times {
            _ if !y.is_nan() => {
                self.pending.hold(self.due(history, round, issued.number), y, issued)
            }
            Some(times) => self.pending.park(times.stamp(round), issued, self.settings.max_pending),
            None => self.recycle(issued),
        }
        Ok(())
    }
}

pub(super) struct Reader<'a> {
    pub buffer: Vec<f64>,
    pub control: &'a Control<'a>,
}
