//! A swept block's unnormalised weights, written out as probabilities or their logs.

use std::convert::identity as inline;

use super::filter::{Filter, Swept};
use super::likelihoods::{multiply, produce};
use super::record::Record;
use super::table::Rows;
use super::workspace::{Tile, Tiles};
use crate::numeric::{
    Isa, LANES, Lanes, LinearRange, Planes, Range, Weight, Wide, WideRange, dispatch,
};
use crate::rates::{Rate, decreasing};
use crate::schemes::layout::{Layout, row_stride, with_layout};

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
    dispatch!(isa => with_layout!(stride, L => write_rows::<G, L, _>(isa, source, rows, record)));
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn write_rows<G: Range, L: Layout, S: Isa>(
    isa: S,
    source: &Planes,
    rows: Rows,
    record: &mut Record,
) {
    let (columns, stride, width) = (rows.columns, L::stride(rows.columns), L::width(rows.columns));
    let (zero, index) = (G::Weight::<L::Lanes<S>>::zero(isa), L::Lanes::<S>::indices(isa));
    // Only the last cell has padding, so the loops over the others need no mask for it.
    let whole = width - 1;
    let counts = index.less(index.constant((columns - whole * LANES) as f64));
    for row in 0..rows.count {
        let stored = L::shared::<G::Weight<L::Lanes<S>>>(isa, source, row * stride, width);
        let weight = inline(
            #[inline(always)]
            |cell: usize| {
                let Some(present) = rows.present else {
                    return stored(cell);
                };
                let flags = &present[row * columns + cell * LANES..];
                let flag = L::Lanes::<S>::load_first(isa, flags, LANES, 0.0);
                Weight::select(flag.at_least(flag.constant(1.0)), stored(cell), zero)
            },
        );
        let last = Weight::select(counts, weight(whole), zero);
        let mut unit = last.parts().1;
        if G::WIDE {
            for cell in 0..whole {
                unit = unit.max(weight(cell).parts().1);
            }
            unit = unit.max_lanes();
        }
        let linear = inline(
            #[inline(always)]
            |weight: G::Weight<L::Lanes<S>>| {
                if G::WIDE { weight.widened().in_units(unit) } else { weight.to_linear() }
            },
        );
        let mut sum = linear(last);
        for cell in 0..whole {
            sum = sum + linear(weight(cell));
        }
        let sum = sum.sum_lanes();
        if let Some(weights) = &mut record.weights {
            let inverse = sum.constant(1.0) / sum;
            let (target, rest) = weights[row * columns..].split_at_mut(whole * LANES);
            for (cell, target) in target.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                (linear(weight(cell)) * inverse).store(target);
            }
            let share = if L::SMALL { linear(last) / sum } else { linear(last) * inverse };
            share.store_up_to(rest);
        }
        if G::WIDE
            && let Some(logs) = &mut record.log_weights
        {
            for cell in 0..width {
                let own = if cell < whole { weight(cell) } else { last };
                let share = own.widened() / Wide::from_parts(sum, unit);
                share.ln().store_up_to(&mut logs[row * columns + cell * LANES..]);
            }
        }
    }
}
