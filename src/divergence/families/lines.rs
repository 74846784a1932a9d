//! Exponential families along the line through two members: Q lies at 0, P at 1 and `P_α` at α.

use super::gaps::{Ends, determinant, exp_gap};
use crate::numeric::pair::Pair;

/// From this order on, a bounded divergence equals its limit to the last digit.
pub const NEARLY_INFINITE: f64 = 1e48;

pub trait Line {
    /// The Kullback-Leibler divergence of the member at `from` from the member at `to`.
    fn kullback_leibler(&self, from: f64, to: f64) -> f64;
    /// Whether there is a member at `order`.
    fn reaches(&self, order: f64) -> bool;
    /// Whether the ratio of the densities is bounded.
    fn is_bounded(&self) -> bool;

    fn divergence(&self, order: f64) -> f64 {
        let order = if self.is_bounded() { order.min(NEARLY_INFINITE) } else { order };
        let between = |from, to| self.kullback_leibler(from, to);
        match order {
            1.0 => between(1.0, 0.0),
            ..1.0 => between(order, 0.0) + order / (1.0 - order) * between(order, 1.0),
            _ if order.is_infinite() || !self.reaches(order) => f64::INFINITY,
            _ => between(1.0, 0.0) + between(1.0, order) / (order - 1.0),
        }
    }
}

impl Ends {
    /// The parameter at two places on the line.
    fn between(self, from: f64, to: f64) -> Self {
        Self { p: self.at(from), q: self.at(to), gap: (from - to) * self.gap }
    }
}

pub struct Gamma {
    shapes: Ends,
    rates: Ends,
    /// The difference of the means, times both rates.
    cross: f64,
}

impl Gamma {
    pub fn new(shapes: Ends, rates: Ends) -> Self {
        let cross = determinant(shapes.p, Pair::exactly(rates.q), shapes.q, Pair::exactly(rates.p));
        Self { shapes, rates, cross }
    }

    pub fn of_shape(shape: f64, rates: Ends) -> Self {
        Self { shapes: Ends::new(shape, shape), rates, cross: -shape * rates.gap }
    }
}

/// `shapes.q` times the log gap of the ratio of the means `shapes/totals`.
fn mean_gap(shapes: Ends, totals: Ends, cross: f64) -> f64 {
    let p = shapes.p * (totals.q / totals.p);
    Ends { p, q: shapes.q, gap: cross / totals.p }.weighted_log_gap()
}

impl Line for Gamma {
    fn kullback_leibler(&self, from: f64, to: f64) -> f64 {
        let (shapes, rates) = (self.shapes.between(from, to), self.rates.between(from, to));
        let of_shapes = if shapes.gap == 0.0 { 0.0 } else { shapes.stirling_gap() };
        of_shapes + mean_gap(shapes, rates, (from - to) * self.cross)
    }

    fn reaches(&self, order: f64) -> bool {
        self.shapes.at(order) > 0.0 && self.rates.at(order) > 0.0
    }

    fn is_bounded(&self) -> bool {
        (self.shapes.gap >= 0.0 && self.rates.gap > 0.0)
            || (self.shapes.gap == 0.0 && self.rates.gap == 0.0)
    }
}

pub struct Dirichlet {
    /// Each concentration, and the difference of its means times both totals.
    parts: Vec<(Ends, f64)>,
    totals: Ends,
}

impl Dirichlet {
    pub fn new(p: &[f64], q: &[f64]) -> Self {
        let total =
            |values: &[f64]| values.iter().fold(Pair::default(), |sum, &value| sum.plus(value));
        let (own, other) = (total(p), total(q));
        let part = |(&p, &q)| (Ends::new(p, q), determinant(p, other, q, own));
        Self {
            parts: p.iter().zip(q).map(part).collect(),
            totals: Ends { p: own.high, q: other.high, gap: (own - other).high },
        }
    }
}

impl Line for Dirichlet {
    fn kullback_leibler(&self, from: f64, to: f64) -> f64 {
        let totals = self.totals.between(from, to);
        let of_part = |&(part, cross): &(Ends, f64)| {
            let part = part.between(from, to);
            (part.stirling_gap(), mean_gap(part, totals, (from - to) * cross))
        };
        let sums = self.parts.iter().map(of_part).fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        (sums.0 - totals.stirling_gap()) + sums.1
    }

    fn reaches(&self, order: f64) -> bool {
        self.parts.len() == 1 || self.parts.iter().all(|(part, _)| part.at(order) > 0.0)
    }

    fn is_bounded(&self) -> bool {
        self.parts.iter().all(|(part, _)| part.gap >= 0.0)
    }
}

/// Positive means, whose logs are the natural parameter.
pub struct Poisson(Ends);

impl Poisson {
    pub fn between(p: f64, q: f64, order: f64) -> f64 {
        match (p, q) {
            (0.0, _) => q,
            (_, 0.0) if order < 1.0 => order * p / (1.0 - order),
            (_, 0.0) => f64::INFINITY,
            _ if order == 0.0 => 0.0,
            _ => Self(Ends::new(p, q)).divergence(order),
        }
    }

    fn mean(&self, order: f64) -> f64 {
        (self.0.p.ln() + (order - 1.0) * self.0.log_ratio()).exp()
    }
}

impl Line for Poisson {
    fn kullback_leibler(&self, from: f64, to: f64) -> f64 {
        match (to - from) * self.0.log_ratio() {
            step @ ..100.0 => self.mean(from) * exp_gap(step),
            _ => self.mean(to),
        }
    }

    fn reaches(&self, _: f64) -> bool {
        true
    }

    fn is_bounded(&self) -> bool {
        self.0.gap <= 0.0
    }
}
