//! Experts that join and leave by name.

use std::collections::{HashMap, HashSet};

use ndarray::ArrayView2;

use super::{Combiner, Loss, Settings};
use crate::error::ensure;
use crate::{Error, Result};

impl Combiner {
    /// Makes these the experts, in this order. Known names keep their record, new ones join, and
    /// the rest are dropped, also from the predictions that wait.
    pub fn set_names(&mut self, names: Vec<String>) -> Result<()> {
        let old = self.roster()?;
        if old == names {
            return Ok(());
        }
        positions(&names)?;
        self.settings.check(names.len())?;
        let (known, before) = (positions(old)?, old.len());
        let sources: Vec<_> = names.iter().map(|name| known.get(name.as_str()).copied()).collect();
        self.streams = self.streams.rearranged(&sources)?;
        for round in self.pending.rounds_mut() {
            let rows = round.forecasts.chunks(before);
            let moved = rows
                .flat_map(|row| sources.iter().map(|source| source.map_or(f64::NAN, |k| row[k])));
            round.forecasts = moved.collect();
        }
        self.names = Some(names.into());
        Ok(())
    }

    /// Lets these experts join.
    pub fn add(&mut self, joining: &[String]) -> Result<()> {
        self.set_names([self.roster()?, joining].concat())
    }

    /// Forgets these experts for good.
    pub fn remove(&mut self, leaving: &[String]) -> Result<()> {
        let (names, known) = (self.roster()?, positions(self.roster()?)?);
        for name in leaving {
            ensure!(known.contains_key(name.as_str()), "there is no expert named {name}");
        }
        let leaving: HashSet<_> = leaving.iter().collect();
        self.set_names(names.iter().filter(|name| !leaving.contains(name)).cloned().collect())
    }

    /// Makes a round for [`predict`](Self::predict) out of quantiles or classes × experts. With
    /// `names`, those that are left out are absent. One row of forecasts serves every quantile.
    ///
    /// If new names join, or if a first round under log loss has a row for each class, this also
    /// returns the combiner that the round fits. This one stays as it is.
    pub fn arrange(
        &self,
        names: Option<&[String]>,
        forecasts: ArrayView2<f64>,
    ) -> Result<(Vec<f64>, Option<Self>)> {
        let (rows, columns) = forecasts.dim();
        let mut changed = None;
        if self.settings.loss == Loss::Log && rows > 1 && self.rounds == 0 {
            let settings =
                Settings { loss: Loss::Classes(rows), ..Settings::clone(&self.settings) };
            changed =
                Some(Self { names: self.names.clone(), ..Self::new(self.experts(), settings)? });
        }
        let places = match names {
            Some(names) => self.admit(names, &mut changed)?,
            None => (0..self.experts()).collect(),
        };
        let fitting = changed.as_ref().unwrap_or(self);
        let (loss, experts) = (&fitting.settings.loss, fitting.experts());
        let outputs = loss.outputs();
        let shape = |rows, columns| match rows {
            1 => format!("({columns},)"),
            _ => format!("({rows}, {columns})"),
        };
        ensure!(
            columns == places.len()
                && (rows == outputs || rows == 1 && !matches!(loss, Loss::Classes(_))),
            "forecasts must have the shape {}, but it has {}",
            shape(outputs, places.len()),
            shape(rows, columns)
        );
        let mut round = vec![f64::NAN; outputs * experts];
        for (output, row) in round.chunks_mut(experts).enumerate() {
            let given = forecasts.row(output % rows);
            places.iter().zip(given).for_each(|(&place, x)| row[place] = *x);
        }
        Ok((round, changed))
    }

    /// The place of each name. New ones join `changed`, which is made if there is none yet.
    fn admit(&self, names: &[String], changed: &mut Option<Self>) -> Result<Vec<usize>> {
        positions(names)?;
        let numbers = || (0..self.experts()).map(|expert| expert.to_string()).collect();
        let known = self.names.clone().unwrap_or_else(numbers);
        let (places, mut joining) = (positions(&known)?, Vec::new());
        let mut place = |name: &String| {
            places.get(name.as_str()).copied().unwrap_or_else(|| {
                joining.push(name.clone());
                known.len() + joining.len() - 1
            })
        };
        let places = names.iter().map(&mut place).collect();
        if !joining.is_empty() {
            changed.get_or_insert_with(|| self.clone()).add(&joining)?;
        }
        Ok(places)
    }

    fn roster(&self) -> Result<&[String]> {
        let unnamed =
            || Error::Invalid("experts can join and leave only if they have names".into());
        self.names().ok_or_else(unnamed)
    }
}

pub(super) fn positions(names: &[String]) -> Result<HashMap<&str, usize>> {
    let mut positions = HashMap::with_capacity(names.len());
    for (position, name) in names.iter().enumerate() {
        ensure!(
            positions.insert(name.as_str(), position).is_none(),
            "two experts are named {name}"
        );
    }
    Ok(positions)
}
