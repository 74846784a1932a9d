//! Whole tables through a combiner.

use std::ops::Range;

use super::{Combination, Combiner, History, Outputs, Times, run_many};
use crate::error::ensure;
use crate::{Control, Result};

/// The forecasts that are read and checked at a time: few enough to stay in the first-level cache.
const CHUNK: usize = 2048;
/// With many experts, a chunk still has enough rounds to fill the cache lines of their columns.
const LEAST_ROUNDS: usize = 32;
/// The vector operations between two looks for an interruption.
const PATIENCE: usize = 1 << 22;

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
        if times.cutoffs.is_none() {
            self.release_watched(self.now(), self.chunk_length(), reader.control)?;
        }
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
        let mut chunk = rounds.start..rounds.start;
        while chunk.end < rounds.end {
            let (start, length) = (chunk.end, self.chunk_length());
            chunk = start..rounds.end.min(start + length);
            let forecasts = history.forecasts.read(chunk.clone(), &mut reader.buffer);
            let place = |round| format!(" at row {}", history.forecasts.row(start + round));
            settings.check_outcomes(&history.outcomes[chunk.clone()], &place)?;
            let outputs = outputs.part(
                start - rounds.start..chunk.end - rounds.start,
                &settings.loss,
                experts,
            );
            // Checking last finds the forecasts in the cache. A refused run's work is thrown away.
            let advanced =
                self.advance_chunk(history, chunk.clone(), forecasts, outputs, reader.control);
            self.check_forecasts(forecasts, &place).and(advanced)?;
            reader.control.report(chunk.len() as u64)?;
        }
        self.spare = Default::default();
        self.streams.free_buffers();
        Ok(())
    }

    fn chunk_length(&self) -> usize {
        let cached = (CHUNK / (self.experts() * self.settings.loss.outputs())).max(LEAST_ROUNDS);
        cached.min(PATIENCE / self.streams.size_and_cost().1.max(1)).max(1)
    }

    fn advance_chunk(
        &mut self,
        history: &History,
        rounds: Range<usize>,
        forecasts: &[f64],
        mut outputs: Outputs,
        control: &Control,
    ) -> Result<()> {
        let (settings, experts) = (self.settings.clone(), self.experts());
        let (cutoffs, outcomes) =
            (history.times.and_then(|times| times.cutoffs), &history.outcomes[rounds.clone()]);
        let mut done = 0;
        while done < outcomes.len() {
            let (round, forecasts) =
                (rounds.start + done, &forecasts[done * experts * settings.loss.outputs()..]);
            let now = cutoffs.map_or(self.now(), |cutoffs| cutoffs[round]);
            self.release_watched(now, outcomes.len(), control)?;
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
            self.release_watched(self.now(), outcomes.len(), control)?;
        }
        Ok(())
    }

    /// Learns the outcomes that are due, and looks for an interruption after each `chunk` of them.
    #[inline]
    fn release_watched(&mut self, now: i64, chunk: usize, control: &Control) -> Result<()> {
        while self.release_up_to(now, chunk)? == chunk {
            control.report(0)?;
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
