//! A swept block's unnormalised weights, written out as probabilities or their logs.

use std::convert::identity as inline;

use super::filter::{Filter, Swept};
use super::likelihoods::{multiply, produce};
use super::record::Record;
use super::table::Rows;
use super::workspace::{Tile, Tiles};
use crate::numeric::{
    Isa, LANES, Lanes, LinearRange, Planes, Range, Weight, Wide, WideRange, X8, dispatch,
};
use crate::rates::{Rate, decreasing};
use crate::schemes::layout::{Layout, Many, row_stride, with_layout};

impl Filter {
    /// Writes a swept block's weights and mean rates.
    pub fn report(&self, rows: Rows, swept: Swept, record: &mut Record, tiles: &mut Tiles) {
        let tile = &mut tiles.used()[0];
        match swept {
            _ if !record.wants_weights() => {}
            Swept::Linear => self.report_weights::<LinearRange>(rows, record, tile),
            Swept::Wide => self.report_weights::<WideRange>(rows, record, tile),
        }
        match (&mut record.mean_rate, &self.model.dynamics.rate) {
            (None, _) => {}
            (Some(means), _) if self.model.learned => tile.trace.write_mean_rates(means),
            (Some(means), Rate::Constant(rate)) => means[..rows.count].fill(*rate),
            (Some(means), _) => {
                let rounds = (self.rounds..).zip(&mut means[..rows.count]);
                rounds.for_each(|(round, mean)| *mean = decreasing(round as f64));
            }
        }
    }

    fn report_weights<G: Range>(&self, rows: Rows, record: &mut Record, tile: &mut Tile) {
        let Tile { trace, likelihoods, scratch, .. } = tile;
        let (mut weights, mut stride) = (&trace.states, trace.stride);
        if let Some(production) = self.model.production() {
            stride = row_stride(rows.columns);
            let (strides, experts) = ([trace.stride, stride], &mut scratch.copy);
            produce::<G>(
                &production.to_experts,
                weights,
                0..rows.count,
                strides,
                experts,
                &mut scratch.spare,
            );
            weights = experts;
        }
        if record.weights.is_some() || record.log_weights.is_some() {
            write_weights::<G>(weights, stride, rows, record);
        }
        if let Some(filtered) = record.filtered.as_deref_mut() {
            let joint = likelihoods.of_experts::<G>(rows, stride);
            multiply::<G>(joint, weights, rows.count * stride);
            let mut record = Record { weights: Some(filtered), ..Record::default() };
            write_weights::<G>(joint, stride, rows, &mut record);
        }
    }
}

/// Normalises each row of `source` over the experts that `rows` has present.
#[inline(never)]
pub fn write_weights<G: Range>(source: &Planes, stride: usize, rows: Rows, record: &mut Record) {
    if let Record { weights: Some(weights), log_weights: None, .. } = record
        && stride > LANES
        && rows.present.is_none()
    {
        return dispatch!(isa => normalise::<G::Weight<X8<_>>>(isa, source, rows, weights));
    }
    dispatch!(isa => with_layout!(stride, L => write_rows::<G, L, _>(isa, source, rows, record)));
}

/// [`write_rows`] for long rows without absent experts, where only the last vector needs a mask.
#[cfg_attr(not(debug_assertions), inline(always))]
fn normalise<W: Weight>(
    isa: <W::Lanes as Lanes>::Isa,
    source: &Planes,
    rows: Rows,
    target: &mut [f64],
) {
    let (columns, width) = (rows.columns, Many::width(rows.columns));
    let (whole, index) = ((width - 1) * LANES, W::Lanes::indices(isa));
    let counts = index.less(index.constant((columns - whole) as f64));
    for row in 0..rows.count {
        let weight = Many::shared::<W>(isa, source, row * width * LANES, width);
        let last = W::select(counts, weight(width - 1), W::zero(isa));
        let mut unit = last.parts().1;
        if W::WIDE {
            for cell in 0..width - 1 {
                unit = unit.max(weight(cell).parts().1);
            }
            unit = unit.max_lanes();
        }
        let linear = inline(
            #[inline(always)]
            |weight: W| if W::WIDE { weight.widened().in_units(unit) } else { weight.to_linear() },
        );
        let mut sum = linear(last);
        for cell in 0..width - 1 {
            sum = sum + linear(weight(cell));
        }
        let inverse = sum.constant(1.0) / sum.sum_lanes();
        let (target, rest) = target[row * columns..].split_at_mut(whole);
        for (cell, target) in target.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            (linear(weight(cell)) * inverse).store(target);
        }
        (linear(last) * inverse).store_up_to(rest);
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn write_rows<G: Range, L: Layout, S: Isa>(
    isa: S,
    source: &Planes,
    rows: Rows,
    record: &mut Record,
) {
    let (columns, stride, width) = (rows.columns, L::stride(rows.columns), L::width(rows.columns));
    let zero = G::Weight::<L::Lanes<S>>::zero(isa);
    for row in 0..rows.count {
        let weight = inline(
            #[inline(always)]
            |cell: usize| {
                let (first, index) = (cell * LANES, L::Lanes::<S>::indices(isa));
                let mut counts = index.less(index.constant((columns - first) as f64));
                if let Some(present) = rows.present {
                    let flag = L::Lanes::<S>::load_first(
                        isa,
                        &present[row * columns + first..],
                        LANES,
                        0.0,
                    );
                    counts = counts & flag.at_least(flag.constant(1.0));
                }
                Weight::select(counts, Weight::load(isa, source, row * stride + first), zero)
            },
        );
        let mut unit = zero.parts().1;
        if G::WIDE {
            for cell in 0..width {
                unit = unit.max(weight(cell).parts().1);
            }
            unit = unit.max_lanes();
        }
        let linear = inline(
            #[inline(always)]
            |cell| {
                if G::WIDE {
                    weight(cell).widened().in_units(unit)
                } else {
                    weight(cell).to_linear()
                }
            },
        );
        let mut sum = linear(0);
        for cell in 1..width {
            sum = sum + linear(cell);
        }
        let sum = sum.sum_lanes();
        if let Some(weights) = &mut record.weights {
            let inverse = sum.constant(1.0) / sum;
            for cell in 0..width {
                let share = if L::SMALL { linear(cell) / sum } else { linear(cell) * inverse };
                share.store_up_to(&mut weights[row * columns + cell * LANES..]);
            }
        }
        if G::WIDE
            && let Some(logs) = &mut record.log_weights
        {
            for cell in 0..width {
                let share = weight(cell).widened() / Wide::from_parts(sum, unit);
                share.ln().store_up_to(&mut logs[row * columns + cell * LANES..]);
            }
        }
    }
}
