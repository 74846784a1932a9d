//! Rényi entropy. It is not `ln n − D(P‖uniform)` here, because that cancels when P is peaked.

use super::distribution::Distribution;
use super::quick;
use super::survey::largest;
use super::sweep::{only, reduce, total};
use crate::numeric::near_one::{growth, inverse_growth};
use crate::numeric::{CompensatedSum, LANES, Lanes, X8, dispatch, exp};
use crate::{Control, Result};

/// Writes the entropy of each order.
pub fn entropies(
    p: &Distribution,
    orders: &[f64],
    values: &mut [f64],
    control: &Control,
) -> Result<()> {
    quick::attempt(p, None, orders, values, control)?;
    values.iter_mut().for_each(|value| *value = -*value);
    if values.iter().any(|value| value.is_nan()) {
        let peaked = Peaked::new(p, control)?;
        for (value, &order) in values.iter_mut().zip(orders) {
            if value.is_nan() {
                *value = peaked.entropy(order)?.abs();
                control.report(0)?;
            }
        }
    }
    Ok(())
}

/// A function of one outcome's probability and its log.
#[derive(Clone, Copy)]
enum Summand {
    Probability,
    /// `(P^α − P)/(1 − α)`, which is never negative.
    Surprise {
        order: f64,
    },
    /// `(P/e^log_peak)^α`.
    Power {
        order: f64,
        log_peak: f64,
    },
}

impl Summand {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn of<V: Lanes>(self, p: V, log_p: V) -> V {
        match self {
            Self::Probability => p,
            // The larger of P^α and P leads, so that the other factor is bounded.
            Self::Surprise { order } => {
                let lead = if order < 1.0 { exp(log_p * order) } else { p };
                -lead * growth(p.constant((order - 1.0).abs()), log_p)
            }
            Self::Power { order, log_peak } => exp((log_p - log_peak).min(p.constant(0.0)) * order),
        }
    }
}

/// A distribution with its likeliest outcome set apart, whose log is found from all the others.
struct Peaked<'a> {
    others: [Distribution<'a>; 2],
    peak: f64,
    log_peak: f64,
    control: &'a Control<'a>,
}

impl<'a> Peaked<'a> {
    fn new(p: &Distribution<'a>, control: &'a Control) -> Result<Self> {
        let top = largest(p.values);
        let index = p.values.iter().position(|&value| value == top).unwrap_or(0);
        let others = [&p.values[..index], &p.values[index + 1..]]
            .map(|values| Distribution { values, ..*p });
        let mut this = Self { others, peak: p.probability(top), log_peak: 0.0, control };
        this.log_peak = -(this.over_others(Summand::Probability)? / this.peak).ln_1p();
        Ok(this)
    }

    fn entropy(&self, order: f64) -> Result<f64> {
        let Self { peak, log_peak, .. } = *self;
        if order == f64::INFINITY {
            return Ok(-log_peak);
        }
        let surprise = Summand::Surprise { order };
        let grown = self.over_others(surprise)? + surprise.of(peak, log_peak);
        if (1.0 - order) * grown >= -0.5 {
            return Ok(inverse_growth(1.0 - order, grown));
        }
        let powers = self.over_others(Summand::Power { order, log_peak })?;
        Ok(powers.ln_1p() / (1.0 - order) + log_peak * (order / (1.0 - order)))
    }

    fn over_others(&self, summand: Summand) -> Result<f64> {
        let over = |p: &Distribution| {
            let part = |span: std::ops::Range<usize>| {
                dispatch!(isa => {
                                   let mut sum = CompensatedSum::zero(isa);
                                   let p = p.spread::<X8<_>>(isa, span.clone());
                for start in (0..p.len()).step_by(LANES) {
                                       let value = p.at(start);
                                       let term = summand.of(p.probability(value), p.log_probability(value).high);
                                       sum.add(only(p.supports(value), term));
                                   }
                                   total(sum.value())
                               })
            };
            reduce(p.len(), self.control, part, |a, b| a + b)
        };
        Ok(over(&self.others[0])? + over(&self.others[1])?)
    }
}
