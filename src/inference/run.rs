//! Whole tables at once.

use ndarray::{Array2, ArrayView2};

use super::columns;
use super::record::Record;
use super::state::State;
use super::table::Table;
use crate::schemes::{AnyRecursion, Scheme};
use crate::{Control, Result};

/// What a scheme made of a table.
#[derive(Clone, Debug)]
pub struct Run {
    /// `ln P(round t | rounds before t)`.
    pub log_predictive: Vec<f64>,
    /// `P(expert k in round t | rounds before t)`.
    pub weights: Array2<f64>,
    /// The state after the last round, with the total and the next weights.
    pub state: State,
}

impl Scheme {
    /// The forward pass. To choose what is kept and where, see [`State::extend`].
    ///
    /// ```
    /// use switchrs::ndarray::Array2;
    /// use switchrs::schemes::{FixedShare, Scheme};
    /// use switchrs::{Control, Table};
    ///
    /// // Expert 0 is better for 100 rounds, and then expert 1.
    /// let loglik = Array2::from_shape_fn((200, 2), |(t, k)| if t / 100 == k { -1.0 } else { -2.0 });
    /// let run = Scheme::from(FixedShare::default()).run(&Table::new(loglik.view()), &Control::default())?;
    /// assert!(run.weights[[99, 0]] > 0.99 && run.weights[[115, 1]] > 0.9);
    /// # Ok::<(), switchrs::Error>(())
    /// ```
    pub fn run(&self, table: &Table, control: &Control) -> Result<Run> {
        let mut state = self.start(table.shape().1)?;
        state.admit(table)?;
        let (mut log_predictive, mut weights) =
            (vec![0.0; table.shape().0], Array2::zeros(table.shape()));
        let record = Record {
            log_predictive: Some(&mut log_predictive),
            weights: weights.as_slice_mut(),
            ..Record::default()
        };
        state.extend(table, record, control)?;
        Ok(Run { log_predictive, weights, state })
    }

    /// The log-likelihood of the whole table, in memory that does not grow with its rounds.
    pub fn log_likelihood(&self, table: &Table, control: &Control) -> Result<f64> {
        self.start(table.shape().1)?.log_likelihood_after(table, control)
    }
}

impl State {
    /// What [`log_likelihood`](Self::log_likelihood) would be after the table's rounds.
    pub fn log_likelihood_after(&self, table: &Table, control: &Control) -> Result<f64> {
        self.admit(table)?;
        let (mut state, rounds) = (self.clone(), table.shape().0);
        if matches!(self.filter.model.dynamics.recursion, AnyRecursion::Still(_))
            && !table.is_masked()
            && rounds > 1
        {
            let sums = columns::sums(table, control)?;
            let sums = Table::new(
                ArrayView2::from_shape((1, sums.len()), &sums).expect("a slice is a row"),
            );
            // A sum that is NaN or +∞ has a cause that only the rounds themselves can name.
            if state.extend(&sums, Record::default(), &Control::default()).is_ok() {
                control.report(rounds as u64)?;
                return Ok(state.log_likelihood());
            }
        }
        state.extend(table, Record::default(), control)?;
        Ok(state.log_likelihood())
    }
}
