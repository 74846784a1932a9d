//! Models that are written in Python, as a [`Family`].

use std::sync::OnceLock;

use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::error::ensure;
use crate::models::{Family, Learner, Order, table};
use crate::{Control, Error, Result};

/// Calls an object with `shape`, `warm_up`, `scores(order)` and `frozen_scores(order, seen, stop)`.
pub struct Callbacks {
    source: Py<PyAny>,
    shape: (usize, usize),
    warm_up: usize,
    /// What Python raised. The work itself only learns that it was interrupted.
    pub raised: OnceLock<PyErr>,
}

impl Callbacks {
    pub fn new(source: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (shape, warm_up) =
            (source.getattr("shape")?.extract()?, source.getattr("warm_up")?.extract()?);
        Ok(Self { source: source.clone().unbind(), shape, warm_up, raised: OnceLock::new() })
    }

    /// The scores of all rounds or, given `frozen`, of that range by the models fitted to the rounds before it.
    fn call(&self, order: &Order, frozen: Option<(usize, usize)>) -> Result<Vec<f64>> {
        let scores = Python::attach(|py| -> PyResult<Vec<f64>> {
            let (source, order) = (
                self.source.bind(py),
                order.permutation().map(|rows| PyArray1::from_slice(py, rows)),
            );
            let scores = match frozen {
                None => source.call_method1("scores", (order,))?,
                Some((seen, stop)) => source.call_method1("frozen_scores", (order, seen, stop))?,
            };
            let scores = scores.extract::<PyReadonlyArray2<f64>>()?;
            let scores = scores.as_array();
            let mut copy = table(scores.nrows(), scores.ncols())?;
            copy.iter_mut().zip(scores).for_each(|(copy, score)| *copy = *score);
            Ok(copy)
        });
        let scores = scores.map_err(|raised| {
            self.raised.get_or_init(|| raised);
            Error::Interrupted
        })?;
        let rounds = frozen.map_or(self.rows(), |(seen, stop)| stop - seen);
        ensure!(
            scores.len() == rounds * self.models(),
            "the models must score each of {rounds} rows"
        );
        Ok(scores)
    }
}

impl Family for Callbacks {
    fn rows(&self) -> usize {
        self.shape.0
    }

    fn models(&self) -> usize {
        self.shape.1
    }

    fn warm_up(&self, _: &Order) -> usize {
        self.warm_up
    }

    fn learner<'a>(&'a self, order: &'a Order) -> Result<Box<dyn Learner + 'a>> {
        Ok(Box::new(Replay { family: self, order, scores: self.call(order, None)?, round: 0 }))
    }
}

struct Replay<'a> {
    family: &'a Callbacks,
    order: &'a Order,
    scores: Vec<f64>,
    round: usize,
}

impl Learner for Replay<'_> {
    fn learn(&mut self, scores: &mut [f64]) -> Result<()> {
        scores.copy_from_slice(&self.scores[self.round * self.family.models()..][..scores.len()]);
        self.round += scores.len() / self.family.models();
        Ok(())
    }

    fn peek(&mut self, scores: &mut [f64], _: &Control) -> Result<()> {
        let stop = self.round + scores.len() / self.family.models();
        scores.copy_from_slice(&self.family.call(self.order, Some((self.round, stop)))?);
        Ok(())
    }
}
