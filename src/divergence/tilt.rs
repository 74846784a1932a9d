//! The weights `P^α Q^(1−α)` in the log domain, and the tilted distribution that they define.

use super::comparison::Comparison;
use super::distribution::Distribution;
use super::outcomes::{ALL_LOGS, Outcomes, Stored};
use super::survey::largest;
use super::sweep::{BLOCK, greatest, only, pieces, total, vector_at};
use crate::numeric::pair::Pair;
use crate::numeric::{CompensatedSum, LANES, Lanes, X8, dispatch, exp};
use crate::{Control, Result};

/// Log-ratios are summed in this unit, so that the sum cannot overflow.
const RATIO_UNIT: f64 = 1e20;

/// A finite order. Its logs are measured in `unit`, a power of two, so that they cannot overflow.
#[derive(Clone, Copy)]
pub struct Tilt {
    order: f64,
    pub unit: f64,
    /// `(α − 1)/unit`.
    pub step: Pair,
}

impl Tilt {
    pub fn new(order: f64) -> Self {
        let unit = (order.max(1.0).split_exponent().1 + 1.0).min(1023.0).pow2();
        let step = Pair::sum(order, -1.0).scaled(unit.recip());
        Self { order, unit, step }
    }

    /// `ln(P^α Q^(1−α))/unit`, or −∞ outside the shared support.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn log_weight<V: Lanes>(self, outcomes: &Outcomes<V>) -> Pair<V> {
        let log_p = outcomes.log_p.scaled(self.unit.recip());
        let mut log = if self.order > 1.0 {
            log_p + outcomes.log_ratio * Pair::splat(log_p.high.isa(), self.step)
        } else {
            Pair::exactly(log_p.high * self.order - outcomes.log_q * self.step.high)
        };
        log.high = V::select(outcomes.shared(), log.high, log.high.constant(f64::NEG_INFINITY));
        log
    }

    /// `P^α Q^(1−α)`.
    #[inline(always)]
    pub fn weight<V: Lanes>(self, outcomes: &Outcomes<V>) -> V {
        let log = self.log_weight(outcomes).scaled(self.unit);
        exp(log.high) * (only(log.low.abs().less(log.low.constant(0.5)), log.low) + 1.0)
    }

    /// Writes [`Self::log_weight`] for every outcome.
    pub fn write_log_weights(
        self,
        comparison: &Comparison,
        logs: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        let mut stored = Vec::new();
        for block in pieces(0..logs.len(), BLOCK) {
            if block.start > 0 {
                control.report(0)?;
            }
            comparison.fill(block.clone(), ALL_LOGS, &mut stored);
            dispatch!(isa => for (stored, logs) in stored.iter().zip(logs[block].chunks_mut(LANES)) {
                self.log_weight(&Outcomes::<X8<_>>::load(isa, stored)).high.store_up_to(logs);
            });
        }
        Ok(())
    }

    /// The sum of the weights, for distributions that overlap.
    pub fn sum(self, comparison: &Comparison) -> Result<LogSum> {
        let merge = |a: LogSum, b: LogSum| {
            let (high, low) = if a.top < b.top { (b, a) } else { (a, b) };
            if low.top == f64::NEG_INFINITY {
                return high;
            }
            let factor = ((low.top - high.top) * self.unit).exp();
            let (sum, moment) = (high.sum + low.sum * factor, high.moment + low.moment * factor);
            LogSum { sum, moment, ..high }
        };
        comparison.reduce(ALL_LOGS, |block, _| self.block_sum(block), merge)
    }

    fn block_sum(self, block: &[Stored]) -> LogSum {
        let mut logs = [0.0; BLOCK];
        dispatch!(isa => {
            let (mut sum, mut moment) = (X8::splat(isa, 0.0), X8::splat(isa, 0.0));
            let mut top = X8::splat(isa, f64::NEG_INFINITY);
            for (stored, logs) in block.iter().zip(logs.chunks_mut(LANES)) {
                let log = self.log_weight(&Outcomes::<X8<_>>::load(isa, stored)).high;
                top = top.max(log);
                log.store(logs);
            }
            let top = greatest(top);
            for (stored, logs) in block.iter().zip(logs.chunks(LANES)) {
                let outcomes = Outcomes::<X8<_>>::load(isa, stored);
                let weight = exp((X8::load(isa, logs) - top) * self.unit);
                let log_ratio = only(outcomes.shared(), outcomes.log_ratio.high);
                sum += weight;
                moment = weight.mul_add(log_ratio * RATIO_UNIT.recip(), moment);
            }
            LogSum { top, sum: total(sum), moment: total(moment) }
        })
    }

    /// `D_α`, which is accurate when the sum of the weights is far from 1.
    pub fn divergence(self, comparison: &Comparison) -> Result<f64> {
        let LogSum { top, sum, .. } = self.sum(comparison)?;
        Ok((top + sum.ln() / self.unit) / self.step.high)
    }
}

/// The largest log weight, and relative to its weight the sums of the weights and of weight × ℓ.
#[derive(Clone, Copy)]
pub struct LogSum {
    top: f64,
    sum: f64,
    moment: f64,
}

impl LogSum {
    /// The mean of ℓ under the tilted distribution.
    pub fn mean_log_ratio(self) -> f64 {
        self.moment / self.sum * RATIO_UNIT
    }
}

/// Writes the tilted distribution, or returns why there is none.
pub fn tilted(
    p: &Distribution,
    q: &Distribution,
    order: f64,
    out: &mut [f64],
    control: &Control,
) -> Result<Option<&'static str>> {
    let (comparison, overlap) = Comparison::new(p, q, control)?;
    if overlap.is_empty() {
        return Ok(Some("they share no outcome"));
    }
    if order > 1.0 && overlap.escapes() {
        return Ok(Some("alpha is above 1, and q is 0 where p is not"));
    }
    let tilt = Tilt::new(order);
    tilt.write_log_weights(&comparison, out, control)?;
    let top = largest(out);
    let sum = dispatch!(isa => {
        let mut sum = CompensatedSum::zero(isa);
        for logs in out.chunks_mut(LANES) {
            let weight = exp((vector_at::<X8<_>>(isa, logs, 0, f64::NEG_INFINITY) - top) * tilt.unit);
            weight.store_up_to(logs);
            sum.add(weight);
        }
        total(sum.value())
    });
    out.iter_mut().for_each(|weight| *weight /= sum);
    Ok(None)
}
