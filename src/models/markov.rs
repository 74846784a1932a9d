//! Markov chains over symbols, with a Dirichlet prior on each context's next symbol.

use std::collections::{BTreeMap, BTreeSet};

use super::grams::Grams;
use super::ratios::log_ratios;
use super::{Family, Learner, MAX_CELLS, Order, check_size};
use crate::error::ensure;
use crate::{Control, Error, Result, memory};

/// How many lists, of a number for each symbol, it takes to name longer substrings.
const WORKING_LISTS: usize = 5;

/// Predicts `(n(context, symbol) + a) / (n(context) + a · alphabet)`, and its first `order` symbols uniformly.
#[derive(Clone, Debug, PartialEq)]
pub struct Markov {
    /// The number of symbols in a context.
    pub order: usize,
    /// The number of possible symbols. `None` is the number that occur.
    pub alphabet: Option<usize>,
    /// The Dirichlet prior's count `a` for each symbol.
    pub concentration: f64,
}

impl Markov {
    /// The chain of this order with a uniform prior.
    pub fn of_order(order: usize) -> Self {
        Self { order, alphabet: None, concentration: 1.0 }
    }

    /// For each position after the first `order`, how often the first `known` symbols hold its
    /// context followed by its symbol, and followed by any symbol.
    pub fn counts(
        &self,
        symbols: &[u32],
        known: usize,
        control: &Control,
    ) -> Result<(Vec<u32>, Vec<u32>)> {
        check_size(symbols.len(), 1)?;
        if self.order >= symbols.len() {
            return Ok((Vec::new(), Vec::new()));
        }
        let rows = symbols.len();
        memory::require(4 * rows * 2 * WORKING_LISTS, || format!("counting {rows} symbols"))?;
        let end = known.min(symbols.len()).saturating_sub(self.order);
        let singles = Grams::singles(symbols, control)?;
        if self.order == 0 {
            return Ok((singles.totals(end), vec![end as u32; symbols.len()]));
        }
        let contexts = singles.repeated(self.order, control)?;
        let mut totals = contexts.totals(end);
        totals.pop();
        Ok((contexts.followed_by(&singles, control)?.totals(end), totals))
    }
}

/// Markov chains of one sequence.
#[derive(Debug)]
pub struct MarkovChains {
    models: Vec<Markov>,
    rows: usize,
    distinct: usize,
    /// By length, how often the substring at each position has occurred before.
    repeats: BTreeMap<usize, Vec<u32>>,
}

impl MarkovChains {
    /// Counts `symbols`, which may be any numbers, for all of `models` at once.
    pub fn new(symbols: &[u32], models: &[Markov], control: &Control) -> Result<Self> {
        let rows = symbols.len();
        check_size(rows, models.len())?;
        let orders = models.iter().map(|model| model.order).filter(|&order| order < rows);
        let lengths: BTreeSet<_> = orders.flat_map(|order| [order, order + 1]).collect();
        ensure!(TooLarge: lengths.len().saturating_mul(rows) <= 2 * MAX_CELLS,
            "{} orders on {rows} symbols are past the limit of {} counts", lengths.len(), 2 * MAX_CELLS);
        memory::require(4 * rows * (lengths.len() + WORKING_LISTS), || {
            format!("counting {} orders on {rows} symbols", models.len())
        })?;
        let mut singles = Grams::singles(symbols, control)?;
        for model in models {
            ensure!(
                (1e-100..=1e100).contains(&model.concentration),
                "concentration must be from 1e-100 to 1e100, but it is {}",
                model.concentration
            );
            ensure!(
                model.alphabet.is_none_or(|size| size >= singles.distinct),
                "{} different symbols occur, which is more than the alphabet holds",
                singles.distinct
            );
        }
        let mut repeats = BTreeMap::from([(1, std::mem::take(&mut singles.repeats))]);
        let mut latest: Option<Grams> = None;
        for &length in lengths.range(2..) {
            let shorter = latest.as_ref().unwrap_or(&singles);
            let grams = match length - shorter.length {
                1 => shorter.followed_by(&singles, control)?,
                _ => singles.repeated(length, control)?,
            };
            repeats.insert(length, std::mem::take(&mut latest.insert(grams).repeats));
        }
        Ok(Self { models: models.to_vec(), rows, distinct: singles.distinct, repeats })
    }
}

impl Family for MarkovChains {
    fn models(&self) -> usize {
        self.models.len()
    }

    fn rows(&self) -> usize {
        self.rows
    }

    fn learner<'a>(&'a self, order: &'a Order) -> Result<Box<dyn Learner + 'a>> {
        ensure!(
            order.permutation().is_none(),
            "Markov chains need their symbols in the given order"
        );
        Ok(Box::new(Reader { chains: self, round: 0, denominators: Vec::new() }))
    }
}

struct Reader<'a> {
    chains: &'a MarkovChains,
    round: usize,
    denominators: Vec<f64>,
}

impl Reader<'_> {
    /// Writes `prior` plus the repeats of the `length` symbols from `order` rounds back, down one column.
    fn write(&self, column: &mut [f64], order: usize, length: usize, prior: f64) {
        let mut cells = column.iter_mut().step_by(self.chains.models());
        cells.by_ref().take(order.saturating_sub(self.round)).for_each(|cell| *cell = prior);
        let start = self.round.saturating_sub(order);
        match self.chains.repeats.get(&length) {
            Some(repeats) => cells
                .zip(&repeats[start..])
                .for_each(|(cell, &count)| *cell = f64::from(count) + prior),
            // The empty context has occurred once in every round.
            None => {
                cells.zip(start as u32..).for_each(|(cell, count)| *cell = f64::from(count) + prior)
            }
        }
    }
}

impl Learner for Reader<'_> {
    fn learn(&mut self, scores: &mut [f64]) -> Result<()> {
        let mut denominators = std::mem::take(&mut self.denominators);
        denominators.resize(scores.len(), 0.0);
        for (column, model) in self.chains.models.iter().enumerate().take(scores.len()) {
            let (order, prior) = (model.order, model.concentration);
            let alphabet = model.alphabet.unwrap_or(self.chains.distinct) as f64;
            self.write(&mut scores[column..], order, order.saturating_add(1), prior);
            self.write(&mut denominators[column..], order, order, prior * alphabet);
        }
        log_ratios(scores, &denominators);
        self.round += scores.len() / self.chains.models();
        self.denominators = denominators;
        Ok(())
    }

    fn peek(&mut self, _: &mut [f64], _: &Control) -> Result<()> {
        Err(Error::Invalid(
            "a Markov chain cannot be frozen, because the order of its symbols matters".into(),
        ))
    }
}
