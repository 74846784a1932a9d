//! Which columns are combinations of others, over all the rows.

use std::ops::Range;

use ndarray::{Array2, Axis};

use super::block::{Block, ROUNDS};
use super::design::{Design, Term};
use super::factor::{Factor, Mode, Opening};
use crate::models::Order;
use crate::{Control, Result};

/// With fewer spare rows than this, an exact fit is no sign that a series has no noise.
const CONVINCING_ROWS: usize = 3;

/// A set of terms, by their places in the list of all of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TermSet(Vec<u64>);

impl TermSet {
    fn of(places: impl IntoIterator<Item = usize>, terms: usize) -> Self {
        let mut words = vec![0; terms.div_ceil(64)];
        places.into_iter().for_each(|place| words[place / 64] |= 1 << (place % 64));
        Self(words)
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(own, other)| other & !own == 0)
    }
}

/// What a model's terms come to.
#[derive(Clone, Debug)]
pub struct Span {
    /// Its terms, less those that earlier ones explain.
    pub terms: Vec<Term>,
    pub own: TermSet,
    /// Every term that they explain.
    pub closure: TermSet,
}

/// Each model's span, and the first row to learn from.
///
/// That row is 0 unless a series has no noise. Then the rows with padded lags would be its only
/// noise, and ever more lags would win by explaining them away.
pub fn spans(
    design: &Design,
    models: &[Vec<Term>],
    control: &Control,
) -> Result<(Vec<Span>, usize)> {
    let mut all: Vec<Term> = models.iter().flatten().copied().collect();
    all.sort_unstable();
    all.dedup();
    let padded = design.lags().min(design.rows);
    let mut survey = Survey::new(design, &all);
    survey.read(padded..design.rows, control)?;
    let first_row = if padded > 0 && survey.is_exact() { padded } else { 0 };
    survey.read(first_row..padded, control)?;
    let mut sweep =
        (!survey.is_independent()).then(|| Sweep::new(survey.triangle(), survey.threshold()));
    let span = |terms: &Vec<Term>| {
        let places: Vec<usize> =
            terms.iter().filter_map(|term| all.binary_search(term).ok()).collect();
        let (kept, closure) = sweep
            .as_mut()
            .map_or_else(|| (places.clone(), places.clone()), |sweep| sweep.span(&places));
        control.report(0)?;
        let terms = kept.iter().map(|&place| all[place]).collect();
        Ok(Span {
            terms,
            own: TermSet::of(kept, all.len()),
            closure: TermSet::of(closure, all.len()),
        })
    };
    Ok((models.iter().map(span).collect::<Result<_>>()?, first_row))
}

/// One factorisation of every term.
struct Survey<'a> {
    design: &'a Design,
    terms: &'a [Term],
    factor: Factor,
    rounds: usize,
    residual_squares: f64,
}

impl<'a> Survey<'a> {
    fn new(design: &'a Design, terms: &'a [Term]) -> Self {
        let factor = Factor::new(terms.len(), Opening::Above(design.tolerance));
        Self { design, terms, factor, rounds: 0, residual_squares: 0.0 }
    }

    /// Stops early when it can: pivots and residuals only grow, so more rows would change no verdict.
    fn read(&mut self, rows: Range<usize>, control: &Control) -> Result<()> {
        let mut block = Block::default();
        for start in rows.clone().step_by(ROUNDS) {
            if self.is_independent() && (self.design.lags() == 0 || self.is_noisy()) {
                break;
            }
            block.aim(&Order::given(), start, ROUNDS.min(rows.end - start), self.rounds);
            block.fill(self.design, self.terms);
            self.factor.eliminate(0..self.terms.len(), &mut block, Mode::Learn);
            let (weights, errors) = block.residuals();
            let cells = weights.as_flattened().iter().zip(errors.as_flattened());
            self.residual_squares +=
                cells.map(|(weight, error)| weight * error * error).sum::<f64>();
            self.rounds += block.rounds;
            control.report(0)?;
        }
        Ok(())
    }

    /// The sum of squares below which nothing is left of a column.
    fn threshold(&self) -> f64 {
        4.0 * self.design.tolerance.powi(2) * self.design.rows as f64
    }

    fn rank(&self) -> usize {
        (0..self.terms.len()).filter(|&pivot| self.factor.row(pivot)[0] > self.threshold()).count()
    }

    fn is_independent(&self) -> bool {
        self.rank() == self.terms.len()
    }

    fn is_noisy(&self) -> bool {
        self.residual_squares > 4.0 * self.design.basis.least_variance() * self.design.rows as f64
    }

    fn is_exact(&self) -> bool {
        // A series that has come to rest is explained by the intercept, and all its news is in the first rows.
        !self.is_noisy() && self.rank() > 1 && self.rounds >= self.rank() + CONVINCING_ROWS
    }

    /// Rᵀ, whose rows have the same lengths and angles as the design's columns.
    fn triangle(&self) -> Array2<f64> {
        Array2::from_shape_fn((self.terms.len(), self.terms.len()), |(term, pivot)| {
            let row = self.factor.row(pivot);
            if term < pivot || row[0] == 0.0 { 0.0 } else { row[term - pivot] / row[0].sqrt() }
        })
    }
}

/// Gram-Schmidt on the triangle. It goes on from the last model when the next one extends it.
struct Sweep {
    triangle: Array2<f64>,
    threshold: f64,
    left: Array2<f64>,
    swept: Vec<usize>,
    kept: Vec<usize>,
}

impl Sweep {
    fn new(triangle: Array2<f64>, threshold: f64) -> Self {
        Self { left: triangle.clone(), triangle, threshold, swept: Vec::new(), kept: Vec::new() }
    }

    fn span(&mut self, places: &[usize]) -> (Vec<usize>, Vec<usize>) {
        if !places.starts_with(&self.swept) {
            *self = Self::new(std::mem::take(&mut self.triangle), self.threshold);
        }
        places[self.swept.len()..].iter().for_each(|&place| self.remove(place));
        let explained =
            |&place: &usize| self.left.row(place).dot(&self.left.row(place)) <= self.threshold;
        (self.kept.clone(), (0..self.left.nrows()).filter(explained).collect())
    }

    fn remove(&mut self, place: usize) {
        self.swept.push(place);
        let direction = self.left.row(place).to_owned();
        let square = direction.dot(&direction);
        // The intercept stays even when there are no rows.
        if square > self.threshold || self.kept.is_empty() {
            self.kept.push(place);
            for mut row in self.left.axis_iter_mut(Axis(0)) {
                let share = row.dot(&direction) / square.max(f64::MIN_POSITIVE);
                row.scaled_add(-share, &direction);
            }
        }
    }
}
