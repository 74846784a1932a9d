//! Log-likelihoods of experts, turned into likelihoods of states.

use super::model::Model;
use super::table::Rows;
use crate::numeric::{Isa, LANES, Lanes, Matrix, Planes, Range, Weight, X8, dispatch, prefetch};
use crate::schemes::layout::{Layout, row_stride, with_layout};

/// Rows of values, each padded with zeros to its stride.
#[derive(Clone, Default)]
pub struct Likelihoods {
    /// Each state's likelihood, from its present experts.
    pub states: Planes,
    /// Each expert's likelihood, under a production matrix.
    pub experts: Planes,
    /// The probability that a state's expert is present, and that it is absent, under a mask.
    pub present: Planes,
    pub absent: Planes,
    spare: Planes,
}

impl Likelihoods {
    /// [`fill`](Self::fill) for one unmasked row of plain experts that fit a linear vector.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn fill_one<W: Weight>(
        &mut self,
        isa: <W::Lanes as Lanes>::Isa,
        rows: Rows,
        row: usize,
    ) -> f64 {
        let values = &rows.values[row * rows.columns..];
        prefetch(values, 32 * LANES);
        let logs = W::Lanes::load_first(isa, values, rows.columns, f64::NEG_INFINITY);
        let largest = logs.max_lanes();
        W::exp(logs - largest).store(&mut self.states, row * LANES);
        largest.lane(0)
    }

    /// Each expert's likelihood, with each row in a unit of its own.
    #[inline(never)]
    pub fn of_experts<G: Range>(&mut self, rows: Rows, stride: usize) -> &mut Planes {
        exponentiate::<G>(rows, &mut self.experts, 0, stride, &mut vec![0.0; rows.count]);
        &mut self.experts
    }

    /// Writes `rows` from row `at` on. The linear range divides each row by its largest
    /// likelihood, whose log goes to `shifts`. NaN and +∞ become NaN.
    #[inline(never)]
    pub fn fill<G: Range>(
        &mut self,
        model: &Model,
        rows: Rows,
        at: usize,
        stride: usize,
        shifts: &mut [f64],
    ) {
        let Some(production) = model.production() else {
            exponentiate::<G>(rows, &mut self.states, at, stride, shifts);
            if let Some(present) = rows.present {
                flags::<G>(rows, present, stride, [&mut self.present, &mut self.absent]);
            }
            return;
        };
        let (matrix, end, expert_stride) =
            (&production.to_states, at + rows.count, row_stride(rows.columns));
        let strides = [expert_stride, stride];
        exponentiate::<G>(rows, &mut self.experts, at, expert_stride, shifts);
        produce::<G>(matrix, &self.experts, at..end, strides, &mut self.states, &mut self.spare);
        // An expert that no state uses must still have a valid score.
        for row in at..end {
            let likelihoods = &self.experts.mantissas[row * expert_stride..][..expert_stride];
            if likelihoods.iter().fold(false, |found, value| found | value.is_nan()) {
                self.states.mantissas[row * stride] = f64::NAN;
            }
        }
        if let Some(present) = rows.present {
            let [mut awake, mut asleep] = Default::default();
            flags::<G>(rows, present, expert_stride, [&mut awake, &mut asleep]);
            produce::<G>(
                matrix,
                &awake,
                0..rows.count,
                strides,
                &mut self.present,
                &mut self.spare,
            );
            produce::<G>(
                matrix,
                &asleep,
                0..rows.count,
                strides,
                &mut self.absent,
                &mut self.spare,
            );
        }
    }
}

/// Multiplies some rows of `inputs` by a matrix, into the same rows of `outputs`.
#[inline(never)]
pub fn produce<G: Range>(
    matrix: &Matrix,
    inputs: &Planes,
    rows: std::ops::Range<usize>,
    [from, to]: [usize; 2],
    outputs: &mut Planes,
    spare: &mut Planes,
) {
    outputs.make_room::<G::Weight<f64>>(rows.end * to + LANES);
    dispatch!(isa => for row in rows {
        matrix.times(isa, (inputs, row * from), spare, false, #[inline(always)] |block, sum: G::Weight<X8<_>>| {
            sum.store(outputs, row * to + block * LANES);
        });
    });
}

/// Multiplies the first `len` numbers by `factors`.
#[inline(never)]
pub fn multiply<G: Range>(numbers: &mut Planes, factors: &Planes, len: usize) {
    dispatch!(isa => for offset in (0..len).step_by(LANES) {
        let number = G::Weight::<X8<_>>::load(isa, numbers, offset);
        (number * Weight::load(isa, factors, offset)).store(numbers, offset);
    });
}

fn exponentiate<G: Range>(
    rows: Rows,
    planes: &mut Planes,
    at: usize,
    stride: usize,
    shifts: &mut [f64],
) {
    dispatch!(isa => exponentiate_in::<G, _>(isa, rows, planes, at, stride, shifts));
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn exponentiate_in<G: Range, S: Isa>(
    isa: S,
    rows: Rows,
    planes: &mut Planes,
    at: usize,
    stride: usize,
    shifts: &mut [f64],
) {
    let (start, end) = (at * stride, (at + rows.count) * stride);
    planes.make_room::<G::Weight<f64>>(end + LANES);
    let logs = &mut planes.mantissas[start..end];
    with_layout!(stride, L => centre::<L, G, S>(isa, rows, logs, shifts));
    // The next rows arrive from memory while the exponentials keep the processor busy.
    let upcoming = &rows.values[rows.count * rows.columns..];
    let vectors = (end - start).div_ceil(LANES);
    let mantissas = &mut planes.mantissas[start..].as_chunks_mut::<LANES>().0[..vectors];
    let exponents = if G::WIDE {
        &mut planes.exponents[start..].as_chunks_mut::<LANES>().0[..vectors]
    } else {
        &mut []
    };
    for (index, values) in mantissas.iter_mut().enumerate() {
        prefetch(upcoming, index * LANES);
        let (mantissa, exponent) = G::Weight::<X8<S>>::exp(X8::load(isa, values)).parts();
        mantissa.store(values);
        if G::WIDE {
            exponent.store(&mut exponents[index]);
        }
    }
}

/// Pads each row with −∞ and, in the linear range, subtracts its largest value.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn centre<L: Layout, G: Range, S: Isa>(
    isa: S,
    rows: Rows,
    logs: &mut [f64],
    shifts: &mut [f64],
) {
    let (columns, stride, last) =
        (rows.columns, L::stride(rows.columns), L::width(rows.columns) - 1);
    let shifts = &mut shifts[..rows.count];
    for (row, shift) in shifts.iter_mut().enumerate() {
        let (values, logs) = (&rows.values[row * columns..], &mut logs[row * stride..][..stride]);
        let (whole, rest) = values.split_at(last * LANES);
        let end = L::Lanes::<S>::load_first(isa, rest, columns - last * LANES, f64::NEG_INFINITY);
        let (whole, mut largest) = (whole.as_chunks::<LANES>().0, end.constant(0.0));
        if !G::WIDE {
            largest = end;
            for values in whole {
                largest = largest.max(Lanes::load(isa, values));
            }
            largest = largest.max_lanes();
        }
        for (cell, values) in whole.iter().enumerate() {
            (L::Lanes::<S>::load(isa, values) - largest).store(&mut logs[cell * LANES..]);
        }
        (end - largest).store(&mut logs[last * LANES..]);
        *shift = largest.lane(0);
    }
}

/// Pads the flags of presence, and their complements, to the stride.
#[inline(never)]
fn flags<G: Range>(rows: Rows, flags: &[f64], stride: usize, [present, absent]: [&mut Planes; 2]) {
    let columns = rows.columns;
    present.make_room::<G::Weight<f64>>(rows.count * stride + LANES);
    absent.make_room::<G::Weight<f64>>(rows.count * stride + LANES);
    dispatch!(isa => for row in 0..rows.count {
        for first in (0..columns).step_by(LANES) {
            let flag = X8::load_first(isa, &flags[row * columns + first..], columns - first, 0.0);
            G::Weight::from_linear(flag).store(present, row * stride + first);
            G::Weight::from_linear(-flag + 1.0).store(absent, row * stride + first);
        }
    });
}
