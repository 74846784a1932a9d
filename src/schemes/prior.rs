//! Checking, normalising and padding distributions over states.

use crate::Result;
use crate::error::ensure;
use crate::numeric::{Constants, Extended, LANES, Weight};

/// Refuses weights that cannot be normalised.
pub fn check(weights: Option<&[f64]>, name: &str) -> Result<()> {
    let Some(weights) = weights else {
        return Ok(());
    };
    for (index, weight) in weights.iter().enumerate() {
        ensure!(
            weight.is_finite() && *weight >= 0.0,
            "{name} must be finite and not negative, but {name}[{index}] is {weight}"
        );
    }
    ensure!(weights.iter().any(|&weight| weight > 0.0), "{name} must have a positive entry");
    Ok(())
}

/// The normalised prior over the experts, which is uniform unless it is given.
pub fn over_experts(prior: Option<&[f64]>, experts: usize) -> Result<Vec<Extended>> {
    let Some(prior) = prior else {
        return Ok(vec![Extended::new(1.0 / experts as f64); experts]);
    };
    ensure!(
        prior.len() == experts,
        "prior has {} entries, but there are {experts} experts",
        prior.len()
    );
    Ok(normalised(prior.iter().copied().map(Extended::new)))
}

/// Weights divided by their sum, or zeros if that is zero.
pub fn normalised(weights: impl Iterator<Item = Extended> + Clone) -> Vec<Extended> {
    let total: Extended = weights.clone().sum();
    weights.map(|weight| weight.over(total)).collect()
}

/// Which weights are not zero.
pub fn support(weights: &[Extended]) -> impl Iterator<Item = bool> {
    weights.iter().map(|weight| !weight.is_zero())
}

/// The least weight that is not zero.
pub fn least(weights: &[Extended]) -> Constants {
    let positive = weights.iter().filter(|weight| !weight.is_zero());
    [Extended::new(positive.map(|weight| weight.value()).fold(1.0, f64::min))].into_iter().collect()
}

/// Bands of `states` values, each padded with `padding` to whole vectors.
pub fn padded(values: &[Extended], states: usize, padding: Extended) -> Constants {
    let spare = std::iter::repeat_n(padding, states.next_multiple_of(LANES) - states);
    values.chunks(states).flat_map(|band| band.iter().copied().chain(spare.clone())).collect()
}

/// 1 for each state that is not reachable and for the padding, and 0 for the rest.
pub fn unreachable(reachable: impl IntoIterator<Item = bool>, states: usize) -> Constants {
    let flag = |reachable| {
        if reachable { Extended::ZERO } else { Extended::ONE }
    };
    padded(&reachable.into_iter().map(flag).collect::<Vec<_>>(), states, Extended::ONE)
}
