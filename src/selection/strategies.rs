//! The strategies that each method switches between: the models, and frozen copies of them (section 2.5).
//!
//! No copy is frozen before the warm-up ends: one that would be is frozen then.

use super::rounds::Rounds;
use super::tally::Tally;
use super::{Choice, Method, Trace, accumulate};
use crate::inference::State;
use crate::models::{Family, Order, block_rows, copy_columns};
use crate::schemes::{Bayes, Scheme, Switch};
use crate::{Control, Result};

/// The distinct values of ⌊1.1^i⌋, for ever.
pub fn freeze_times() -> impl Iterator<Item = usize> {
    let mut last = 0;
    let times =
        std::iter::successors(Some(1.0_f64), |time| Some(time * 1.1)).map(|time| time as usize);
    times
        .take_while(|&time| time < usize::MAX)
        .filter(move |&time| std::mem::replace(&mut last, time) < time)
}

/// How many rounds the fast switch's copies have seen when they predict `round`, after the warm-up.
pub fn frozen_after(round: usize, warm_up: usize) -> usize {
    freeze_times()
        .take_while(|&time| time <= round + 1)
        .fold(warm_up, |seen, time| seen.max(time - 1))
}

/// A method's scheme before any round. Its first columns are the models, and the rest their copies.
pub fn start(method: Method, prior: Vec<f64>) -> Result<State> {
    let models = prior.len();
    match method {
        // The slow switch only takes the normalised prior from it.
        Method::Bayes | Method::SlowSwitch => {
            Scheme::from(Bayes { prior: Some(prior) }).start(models)
        }
        Method::Switch => {
            Scheme::from(Switch { prior: Some(prior), ..Switch::default() }).start(models)
        }
        Method::FastSwitch | Method::AveragedSwitch => Scheme::from(Switch {
            prior: Some(prior.repeat(2)),
            r#final: Some((0..models).collect()),
            transient: Some((models..2 * models).collect()),
            ..Switch::default()
        })
        .start(2 * models),
    }
}

/// One order of one family's rows.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub family: &'a dyn Family,
    pub order: &'a Order,
    /// The method's scheme before any round.
    pub start: &'a State,
    /// Whether to keep every round.
    pub keep: bool,
    pub control: &'a Control<'a>,
}

impl Job<'_> {
    pub fn switch(self) -> Result<(Choice, Trace)> {
        self.plain(3 * self.family.rows() / 4)
    }

    pub fn bayes(self) -> Result<(Choice, Trace)> {
        self.plain(self.last_round())
    }

    fn plain(self, averaged_from: usize) -> Result<(Choice, Trace)> {
        let (rows, models) = (self.family.rows(), self.family.models());
        let mut tally = self.tally(averaged_from)?;
        let mut rounds = Rounds::new(self.family, self.order)?;
        while rounds.seen < rows {
            tally
                .extend(rounds.learn(block_rows(models).min(rows - rounds.seen))?, self.control)?;
        }
        let (mut choice, trace, _) = tally.finish()?;
        choice.mixture.insert(rows, choice.posterior.clone());
        Ok((choice, trace))
    }

    pub fn fast_switch(self) -> Result<(Choice, Trace)> {
        self.fast_switch_watched(|_| ())
    }

    /// `watch` gets each block's weights, of the models and then of their copies, if rounds are kept.
    pub fn fast_switch_watched(self, mut watch: impl FnMut(&[f64])) -> Result<(Choice, Trace)> {
        let (rows, models) = (self.family.rows(), self.family.models());
        let mut tally = self.tally(self.last_round())?;
        let mut rounds = Rounds::new(self.family, self.order)?;
        let (warm_up, mut both) = (rounds.warm_up, Vec::new());
        let thaws = freeze_times()
            .map(|time| time - 1)
            .filter(|&seen| seen > warm_up)
            .take_while(|&seen| seen < rows);
        for end in [warm_up].into_iter().chain(thaws).chain([rows]) {
            for frozen in
                rounds.peek(end - rounds.seen, self.control)?.chunks(block_rows(models) * models)
            {
                let start = both.len();
                both.resize(start + 2 * frozen.len(), 0.0);
                copy_columns(
                    rounds.learn(frozen.len() / models)?,
                    models,
                    &mut both[start..],
                    2 * models,
                    0,
                );
                copy_columns(frozen, models, &mut both[start..], 2 * models, models);
                if both.len() >= block_rows(models) * models || rounds.seen == rows {
                    watch(tally.extend(&both, self.control)?);
                    both.clear();
                }
            }
        }
        let (mut choice, trace, next) = tally.finish()?;
        for (seen, weights) in
            [rows, frozen_after(rows, warm_up)].into_iter().zip(next.chunks(models))
        {
            accumulate(choice.mixture.entry(seen).or_default(), 1.0, weights);
        }
        Ok((choice, trace))
    }

    fn tally(self, averaged_from: usize) -> Result<Tally> {
        let kept = self.family.rows() * usize::from(self.keep);
        Tally::new(self.start.clone(), self.family.models(), averaged_from, kept)
    }

    fn last_round(self) -> usize {
        self.family.rows().saturating_sub(1)
    }
}
