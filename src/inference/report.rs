//! Rows of unnormalised weights, written out as probabilities or their logs.

use std::convert::identity as inline;

use super::record::Record;
use super::table::Rows;
use crate::numeric::{Isa, LANES, Lanes, Planes, Range, Weight, Wide, dispatch};
use crate::schemes::layout::{Layout, with_layout};

/// Normalises each row of `source` over the experts that `rows` has present.
#[inline(never)]
pub fn write_weights<G: Range>(source: &Planes, stride: usize, rows: Rows, record: &mut Record) {
    dispatch!(isa => with_layout!(stride, L => write_rows::<G, L, _>(isa, source, rows, record)));
}

#[inline(always)]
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
