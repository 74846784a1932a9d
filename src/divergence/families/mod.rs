//! Closed forms that stay accurate near order 1 and for nearly equal parameters.
//!
//! In an exponential family the tilted distribution `P_α` is a member too, and the divergence is a
//! sum of two Kullback-Leibler divergences, so nothing cancels:
//!
//! ```text
//! D_α = KL(P_α‖Q) + α·KL(P_α‖P)/(1 − α)    for α < 1,
//! D_α = KL(P‖Q) + KL(P‖P_α)/(α − 1)        for α > 1.
//! ```

mod gaps;
mod lines;
mod location;

use super::check_orders;
use crate::Result;
use crate::error::ensure;
use gaps::Ends;
use lines::{Dirichlet, Gamma, Line, Poisson};

/// A family with a closed form. A member is a slice of parameters, in the order given here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    /// The mean and the standard deviation.
    Normal,
    /// The location and the scale.
    Laplace,
    /// The scale, which is the mean.
    Exponential,
    /// The shape and the scale.
    Gamma,
    /// The two shapes.
    Beta,
    /// The concentrations.
    Dirichlet,
    /// The mean, which may be 0.
    Poisson,
}

impl Family {
    /// The Rényi divergence of the member `p` from the member `q`.
    ///
    /// ```
    /// use switchrs::divergence::Family;
    ///
    /// assert_eq!(Family::Normal.divergence(&[0.0, 1.0], &[3.0, 1.0], 2.0)?, 9.0);
    /// assert_eq!(Family::Normal.divergence(&[0.0, 2.0], &[0.0, 1.0], 2.0)?, f64::INFINITY);
    /// # Ok::<(), switchrs::Error>(())
    /// ```
    pub fn divergence(self, p: &[f64], q: &[f64], order: f64) -> Result<f64> {
        check_orders(&[order])?;
        self.check("p", p)?;
        self.check("q", q)?;
        super::check_lengths(p.len(), q.len())?;
        let last_ratio = p[p.len() - 1] / q[q.len() - 1];
        ensure!(
            self == Self::Poisson || (1e-100..=1e100).contains(&last_ratio),
            "the scales in {p:?} and {q:?} differ by more than the limit, a factor of 1e100"
        );
        let value = match self {
            Self::Poisson => Poisson::between(p[0], q[0], order),
            _ if order == 0.0 || p == q => 0.0,
            Self::Normal => location::normal(p, q, order),
            Self::Laplace => location::laplace(p, q, order),
            Self::Exponential => Gamma::of_shape(1.0, Ends::rates(p[0], q[0])).divergence(order),
            Self::Gamma => {
                Gamma::new(Ends::new(p[0], q[0]), Ends::rates(p[1], q[1])).divergence(order)
            }
            Self::Beta | Self::Dirichlet => Dirichlet::new(p, q).divergence(order),
        };
        ensure!(
            !value.is_nan(),
            "the parameters {p:?} and {q:?} are too far apart for floating point"
        );
        Ok(value.max(0.0).abs())
    }

    /// The divergence of a normal distribution from the standard one, given its mean, its variance
    /// and, more accurately than a subtraction would give it, the variance less 1.
    pub fn normal_from_standard(mean: f64, variance: f64, excess: f64, order: f64) -> Result<f64> {
        check_orders(&[order])?;
        let precisions = Ends { p: 1.0, q: variance, gap: -excess };
        let value =
            if order == 0.0 { 0.0 } else { location::scaled_normal(mean, precisions, order) };
        ensure!(
            value >= 0.0 && (1e-200..=1e200).contains(&variance),
            "a mean of {mean:?} and a variance of {variance:?} are too far from the standard normal's"
        );
        Ok(value)
    }

    fn check(self, name: &str, parameters: &[f64]) -> Result<()> {
        let names: &[&str] = match self {
            Self::Normal => &["mean", "standard deviation"],
            Self::Laplace => &["location", "scale"],
            Self::Exponential => &["scale"],
            Self::Gamma => &["shape", "scale"],
            Self::Beta => &["first shape", "second shape"],
            Self::Dirichlet => &[],
            Self::Poisson => &["mean"],
        };
        let count = parameters.len();
        ensure!(
            count > 0 && (names.is_empty() || count == names.len()),
            "{name} has {count} parameters, which no {self:?} distribution has"
        );
        for (index, &value) in parameters.iter().enumerate() {
            let (allowed, rule) = match (self, index) {
                (Self::Normal | Self::Laplace, 0) => (true, "finite"),
                (Self::Poisson, _) => (value >= 0.0, "finite and at least 0"),
                (Self::Gamma, 0) | (Self::Beta | Self::Dirichlet, _) => {
                    ((1e-15..=1e30).contains(&value), "from 1e-15 to 1e30")
                }
                _ => (value > 0.0, "finite and positive"),
            };
            ensure!(
                allowed && value.is_finite(),
                "the {} of {name} must be {rule}, but it is {value:?}",
                names.get(index).map_or_else(
                    || format!("concentration at index {index}"),
                    |name| name.to_string()
                )
            );
        }
        Ok(())
    }
}
