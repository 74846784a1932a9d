//! Measures of whole arrays of distributions, on threads.

use ndarray::{ArrayD, Axis};

use super::across::{Across, MOST_OUTCOMES};
use super::chernoff::Chernoff;
use super::distribution::Distribution;
use super::stack::{Distributions, check_size};
use super::sweep::SPAN;
use super::{Comparison, check_orders, divergences, entropy, tilt};
use crate::error::ensure;
use crate::numeric::LANES;
use crate::{Control, Error, Result};

/// The fixed cost of one distribution, in outcomes.
const ROW_COST: usize = 32;
/// About the number of passes that finding the Chernoff order takes.
const SEARCH_PASSES: usize = 16;
const VALUES_PER_TASK: usize = 1024;

impl Distributions<'_> {
    /// The Rényi divergence from `q`. The arrays broadcast, and the orders add a last axis.
    pub fn renyi_divergence(
        &self,
        q: &Self,
        orders: &[f64],
        control: &Control,
    ) -> Result<ArrayD<f64>> {
        check_orders(orders)?;
        let (shape, rows) = (self.broadcast(q)?, self.rows_per_task(orders.len()));
        map_tasks(&shape, orders.len(), rows, control, &|first, values| {
            let rows = |row| (self.source(first + row, &shape), q.source(first + row, &shape));
            self.write_divergences(q, rows, orders, values, control)
        })
    }

    /// Writes the divergences of the pairs `rows(0)`, `rows(1)`, and so on.
    pub(super) fn write_divergences(
        &self,
        q: &Self,
        rows: impl Fn(usize) -> (usize, usize),
        orders: &[f64],
        values: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        self.attempt_across(
            |row| self.values(rows(row).0),
            Some(|row| q.values(rows(row).1)),
            orders,
            values,
        );
        for (row, values) in unfinished(values, orders.len()) {
            let (own, other) = rows(row);
            divergences(
                &self.row(own, control)?,
                &q.row(other, control)?,
                orders,
                values,
                control,
            )?;
        }
        Ok(())
    }

    /// The Rényi entropy. The orders add a last axis.
    pub fn renyi_entropy(&self, orders: &[f64], control: &Control) -> Result<ArrayD<f64>> {
        check_orders(orders)?;
        map_tasks(
            &self.shape,
            orders.len(),
            self.rows_per_task(orders.len()),
            control,
            &|first, values| {
                let p = |row| self.values(first + row);
                self.attempt_across(p, None::<fn(usize) -> _>, orders, values);
                for (row, values) in unfinished(values, orders.len()) {
                    entropy::entropies(&self.row(first + row, control)?, orders, values, control)?;
                }
                Ok(())
            },
        )
    }

    /// Writes what can be done several rows at a time, and NaN elsewhere.
    fn attempt_across<'r>(
        &self,
        p: impl Fn(usize) -> &'r [f64],
        q: Option<impl Fn(usize) -> &'r [f64]>,
        orders: &[f64],
        values: &mut [f64],
    ) {
        match self.outcomes <= MOST_OUTCOMES && values.len() > 2 * orders.len() {
            true => Across::new(self.scale, self.outcomes, orders).attempt(p, q, values),
            false => values.fill(f64::NAN),
        }
    }

    /// `Σ|P − Q|`, which runs from 0 to 2.
    pub fn total_variation(&self, q: &Self, control: &Control) -> Result<ArrayD<f64>> {
        let values = self.map_pairs(q, 1, 1, control, &|p, q, _, value| {
            value[0] = Comparison::rough(p, q, control).variation()?;
            Ok(())
        })?;
        let last = Axis(values.ndim() - 1);
        Ok(values.remove_axis(last))
    }

    /// The Chernoff information and its order, along a last axis of length 2.
    pub fn chernoff_information(&self, q: &Self, control: &Control) -> Result<ArrayD<f64>> {
        self.map_pairs(q, 2, SEARCH_PASSES, control, &|p, q, _, values| {
            let Chernoff { value, order } = Chernoff::between(p, q, control)?;
            values.copy_from_slice(&[value, order]);
            Ok(())
        })
    }

    /// The distributions proportional to `P^α Q^(1−α)` on the shared support, along the last axis.
    pub fn tilted(&self, other: &Self, order: f64, control: &Control) -> Result<ArrayD<f64>> {
        check_orders(&[order])?;
        ensure!(order.is_finite(), "alpha must be finite for a tilted distribution");
        self.map_pairs(other, self.outcomes, 1, control, &|p, q, rows, values| {
            let Some(cause) = tilt::tilted(p, q, order, values, control)? else {
                return Ok(());
            };
            let (p, q) = (self.place(rows.0, None), other.place(rows.1, None));
            Err(Error::Invalid(format!("{p} and {q} have no tilted distribution: {cause}")))
        })
    }

    fn map_pairs(
        &self,
        q: &Self,
        width: usize,
        passes: usize,
        control: &Control,
        write: &PairWriter,
    ) -> Result<ArrayD<f64>> {
        let shape = self.broadcast(q)?;
        map(&shape, width, self.rows_per_task(passes), control, &|index, values| {
            let rows = (self.source(index, &shape), q.source(index, &shape));
            write(&self.row(rows.0, control)?, &q.row(rows.1, control)?, rows, values)
        })
    }

    /// A whole number of vectors of rows, where that is not too much work.
    pub(super) fn rows_per_task(&self, passes: usize) -> usize {
        match SPAN / (self.outcomes + ROW_COST) / passes.max(1) {
            rows @ ..LANES => rows,
            rows => rows / LANES * LANES,
        }
    }
}

/// The rows that hold a NaN, with their indices.
fn unfinished(values: &mut [f64], width: usize) -> impl Iterator<Item = (usize, &mut [f64])> {
    let rows = values.chunks_mut(width).enumerate();
    rows.filter(|(_, row)| row.iter().any(|value| value.is_nan()))
}

/// Lets `write` fill `width` values for each of `rows` flat indices into `shape`, from a first one.
fn map_tasks(
    shape: &[usize],
    width: usize,
    rows: usize,
    control: &Control,
    write: &RowWriter,
) -> Result<ArrayD<f64>> {
    let (shape, rows) = ([shape, &[width]].concat(), rows.max(1));
    let mut values = vec![0.0; check_size(&shape)?];
    control.for_each(values.chunks_mut(rows * width.max(1)).enumerate(), |(task, values)| {
        write(task * rows, values)?;
        control.report(0)
    })?;
    Ok(ArrayD::from_shape_vec(shape, values).expect("the length is the shape's"))
}

/// The same for one index at a time.
fn map(
    shape: &[usize],
    width: usize,
    rows: usize,
    control: &Control,
    write: &RowWriter,
) -> Result<ArrayD<f64>> {
    map_tasks(shape, width, rows, control, &|first, values| {
        (first..).zip(values.chunks_mut(width)).try_for_each(|(row, values)| write(row, values))
    })
}

/// A table of `value(row, order)`, such as a closed form, computed on threads.
pub fn tabulate(
    rows: usize,
    orders: &[f64],
    control: &Control,
    value: &(dyn Fn(usize, f64) -> Result<f64> + Sync),
) -> Result<ArrayD<f64>> {
    check_orders(orders)?;
    map(&[rows], orders.len(), VALUES_PER_TASK / orders.len().max(1), control, &|row, values| {
        for (slot, &order) in values.iter_mut().zip(orders) {
            *slot = value(row, order)?;
        }
        Ok(())
    })
}

type RowWriter<'a> = dyn Fn(usize, &mut [f64]) -> Result<()> + Sync + 'a;
/// Takes two distributions and their rows.
type PairWriter<'a> =
    dyn Fn(&Distribution, &Distribution, (usize, usize), &mut [f64]) -> Result<()> + Sync + 'a;
