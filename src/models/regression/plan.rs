//! Models sorted into chains of nested ones, each of which needs one factorisation.

use std::collections::{BTreeSet, HashSet};
use std::sync::OnceLock;

use super::Regression;
use super::design::{Design, INTERCEPT, Term};
use super::noise::Noise;
use super::spans::{Span, spans};
use crate::{Control, Result};

/// A number of leading terms of a chain, and the models that consist of them.
#[derive(Debug)]
pub struct Stop {
    pub terms: usize,
    pub models: Vec<usize>,
}

/// Nested models with the same noise. The first stop is the intercept, whether or not that is a candidate.
#[derive(Debug)]
pub struct Chain {
    pub terms: Vec<Term>,
    /// Where those are among the plan's terms.
    pub places: Vec<usize>,
    pub stops: Vec<Stop>,
    pub noise: Noise,
    /// The largest model.
    top: usize,
}

#[derive(Debug)]
pub struct Plan {
    pub chains: Vec<Chain>,
    /// Every term that a chain uses.
    pub terms: Vec<Term>,
    /// The first row to learn from.
    pub first_row: usize,
    /// The models that repeat a simpler one, or that the rows are too few to score.
    pub redundant: Vec<bool>,
    /// Each model's chain.
    pub chain_of: Vec<usize>,
    spans: Vec<Span>,
    /// From the simplest model up.
    ranking: Vec<usize>,
    inside: Vec<OnceLock<Vec<u32>>>,
}

impl Plan {
    pub fn new(design: &Design, models: &[Regression], control: &Control) -> Result<Self> {
        let terms: Vec<_> = models.iter().map(|model| model.predictors.terms()).collect();
        let (spans, first_row) = spans(design, &terms, control)?;
        let mut ranking: Vec<usize> = (0..models.len()).collect();
        ranking.sort_by_key(|&model| (spans[model].terms.len(), terms[model].len()));
        let (redundant, chain_of) = (vec![false; models.len()], vec![0; models.len()]);
        let inside = vec![OnceLock::new(); models.len()];
        let mut plan = Self {
            chains: Vec::new(),
            terms: Vec::new(),
            first_row,
            redundant,
            chain_of,
            spans,
            ranking,
            inside,
        };
        for model in plan.ranking.clone() {
            plan.place(model, Noise::new(models[model].sigma, &design.basis));
            control.report(0)?;
        }
        plan.list_terms();
        plan.mark_redundant(design.rows - first_row);
        Ok(plan)
    }

    /// Puts a model on top of the longest chain that lies inside it.
    fn place(&mut self, model: usize, noise: Noise) {
        let span = &self.spans[model];
        let fits =
            |chain: &Chain| chain.noise == noise && span.own.contains(&self.spans[chain.top].own);
        let fitting = self.chains.iter().enumerate().filter(|(_, chain)| fits(chain));
        let index = fitting
            .max_by_key(|(_, chain)| chain.terms.len())
            .map_or(self.chains.len(), |(index, _)| index);
        if index == self.chains.len() {
            let stops = vec![Stop { terms: 1, models: Vec::new() }];
            self.chains.push(Chain {
                terms: vec![INTERCEPT],
                places: Vec::new(),
                stops,
                noise,
                top: model,
            });
        }
        self.chains[index].push(model, &span.terms);
        self.chain_of[model] = index;
    }

    fn list_terms(&mut self) {
        let terms: BTreeSet<Term> =
            self.chains.iter().flat_map(|chain| &chain.terms).copied().collect();
        self.terms = terms.into_iter().collect();
        for chain in &mut self.chains {
            let place = |term: &Term| self.terms.partition_point(|other| other < term);
            chain.places = chain.terms.iter().map(place).collect();
        }
    }

    fn mark_redundant(&mut self, rows: usize) {
        let mut seen = HashSet::new();
        for (rank, &model) in self.ranking.iter().enumerate() {
            let (span, noise) = (&self.spans[model], self.chains[self.chain_of[model]].noise);
            let repeats = !seen.insert((&span.closure, noise.known, noise.variance.to_bits()));
            let unscored = span.terms.len() + noise.spare_rows() >= rows;
            self.redundant[model] = rank > 0 && (repeats || unscored);
        }
    }

    /// The number of coefficients in the largest model that counts.
    pub fn most_terms(&self) -> usize {
        self.spans.iter().map(|span| span.terms.len()).max().unwrap_or(0)
    }

    /// The smaller models inside this one that have the same noise, from the largest down.
    pub fn inside(&self, model: usize) -> &[u32] {
        let noise = |model: usize| self.chains[self.chain_of[model]].noise;
        let span = &self.spans[model];
        let is_inside = |&&other: &&usize| {
            let inner = &self.spans[other];
            inner.terms.len() < span.terms.len()
                && span.closure.contains(&inner.own)
                && noise(other) == noise(model)
        };
        self.inside[model].get_or_init(|| {
            self.ranking.iter().rev().filter(is_inside).map(|&other| other as u32).collect()
        })
    }
}

impl Chain {
    fn push(&mut self, model: usize, terms: &[Term]) {
        let new: Vec<Term> =
            terms.iter().filter(|term| !self.terms.contains(term)).copied().collect();
        self.terms.extend(new);
        match self.stops.last_mut() {
            Some(stop) if stop.terms == self.terms.len() => stop.models.push(model),
            _ => self.stops.push(Stop { terms: self.terms.len(), models: vec![model] }),
        }
        self.top = model;
    }

    pub fn is_polynomial(&self) -> bool {
        self.terms.len() > 1 && self.terms.iter().all(|term| matches!(term, Term::Power(_)))
    }
}
