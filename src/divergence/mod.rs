//! Rényi divergence and entropy of every order, to twelve digits.
//!
//! `D_α(P‖Q) = ln(Σ P^α Q^(1−α)) / (α − 1)`, in nats, with its limits at the orders 0, 1 and ∞.
//! Inputs are normalised exactly, so counts will do. Results are never negative or NaN.
//!
//! The functions here take slices. [`Distributions`] takes logs, arrays of distributions and many
//! orders at once, and [`Family`] has the closed forms.
//!
//! ```
//! use switchrs::divergence::renyi_divergence;
//!
//! let chi_squared = renyi_divergence(&[1.0, 1.0], &[1.0, 3.0], 2.0)?.exp_m1();
//! assert!((chi_squared - 1.0 / 3.0).abs() < 1e-15);
//! # Ok::<(), switchrs::Error>(())
//! ```

mod across;
mod batch;
mod careful;
mod chernoff;
mod comparison;
mod distribution;
mod entropy;
mod families;
mod markov;
mod outcomes;
mod overlap;
mod pairwise;
mod quick;
mod root;
mod stack;
mod survey;
mod sweep;
mod tally;
mod terms;
mod tilt;

pub use batch::tabulate;
pub use chernoff::Chernoff;
pub use distribution::Scale;
pub use families::Family;
pub use stack::Distributions;

use crate::error::ensure;
use crate::{Control, Result};
use comparison::Comparison;
use distribution::Distribution;

/// The Rényi divergence of `p` from `q`, for an order from 0 to ∞.
pub fn renyi_divergence(p: &[f64], q: &[f64], order: f64) -> Result<f64> {
    check_orders(&[order])?;
    let control = Control::default();
    let (p, q) = linear_pair(p, q, &control)?;
    let mut value = [0.0];
    divergences(&p, &q, &[order], &mut value, &control)?;
    Ok(value[0])
}

/// The Rényi entropy of `p`, for an order from 0 to ∞.
pub fn renyi_entropy(p: &[f64], order: f64) -> Result<f64> {
    check_orders(&[order])?;
    let control = Control::default();
    let mut value = [0.0];
    entropy::entropies(&linear("p", p, &control)?, &[order], &mut value, &control)?;
    Ok(value[0])
}

/// The best error exponent of a test between `p` and `q`, and the order that attains it.
pub fn chernoff_information(p: &[f64], q: &[f64]) -> Result<Chernoff> {
    let control = Control::default();
    let (p, q) = linear_pair(p, q, &control)?;
    Chernoff::between(&p, &q, &control)
}

/// The plain formula wherever its error bound allows, and the careful one for the other orders.
fn divergences(
    p: &Distribution,
    q: &Distribution,
    orders: &[f64],
    values: &mut [f64],
    control: &Control,
) -> Result<()> {
    match quick::is_hopeless(p, q) {
        true => values.fill(f64::NAN),
        false => quick::attempt(p, Some(q), orders, values, control)?,
    }
    if values.iter().any(|value| value.is_nan()) {
        careful::complete(p, q, orders, values, control)?;
    }
    Ok(())
}

fn linear<'a>(name: &str, values: &'a [f64], control: &Control) -> Result<Distribution<'a>> {
    Distribution::new(values, Scale::Linear, control)?.ok_or_else(|| {
        let place = |index: Option<usize>| index.map_or(name.into(), |i| format!("{name}[{i}]"));
        distribution::refusal(values, Scale::Linear, place)
    })
}

fn linear_pair<'a>(
    p: &'a [f64],
    q: &'a [f64],
    control: &Control,
) -> Result<(Distribution<'a>, Distribution<'a>)> {
    check_lengths(p.len(), q.len())?;
    Ok((linear("p", p, control)?, linear("q", q, control)?))
}

fn check_lengths(p: usize, q: usize) -> Result<()> {
    ensure!(p == q, "p and q must have the same number of outcomes, but p has {p} and q has {q}");
    Ok(())
}

fn check_orders(orders: &[f64]) -> Result<()> {
    for (index, &order) in orders.iter().enumerate() {
        ensure!(
            order >= 0.0,
            "alpha must be from 0 to inf, but {} is {order:?}",
            match orders.len() {
                1 => "it".into(),
                _ => format!("alpha[{index}]"),
            }
        );
    }
    Ok(())
}
