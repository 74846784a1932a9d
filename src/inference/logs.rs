//! Log-likelihoods of experts, turned into log-likelihoods of states.

use super::likelihoods::{Likelihoods, centre};
use super::model::Model;
use super::table::Rows;
use crate::numeric::{LANES, Lanes, Weight, Wide, WideRange, X8, dispatch};
use crate::schemes::layout::with_layout;

/// Room for the log-likelihoods of states.
#[derive(Default)]
pub struct LogReader {
    likelihoods: Likelihoods,
    logs: Vec<f64>,
    shifts: Vec<f64>,
}

impl LogReader {
    /// Each state's log-likelihood, padded with −∞ to the stride, and whether the rows are valid.
    pub fn state_logs<'a>(&'a mut self, model: &Model, rows: Rows<'a>) -> (&'a [f64], bool) {
        let valid = dispatch!(_isa => rows.cells().iter().filter(|&&cell| cell < f64::INFINITY).count())
            == rows.cells().len();
        if model.production().is_none() && rows.columns == model.stride {
            return (rows.cells(), valid);
        }
        let (Self { likelihoods, logs, shifts }, len) = (self, rows.count * model.stride);
        logs.resize(len + LANES, 0.0);
        shifts.resize(rows.count, 0.0);
        if model.production().is_none() {
            dispatch!(isa => with_layout!(rows.columns, L => centre::<L, WideRange, _>(isa, rows, logs, shifts)));
        } else {
            likelihoods.fill::<WideRange>(model, rows, 0, model.stride, shifts);
            dispatch!(isa => for offset in (0..len).step_by(LANES) {
                Wide::<X8<_>>::load(isa, &likelihoods.states, offset).ln().store(&mut logs[offset..]);
            });
        }
        (&logs[..len], valid)
    }
}
