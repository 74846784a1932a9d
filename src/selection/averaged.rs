//! The time average of the fast switch distribution (section 2.8.3).

use std::collections::BTreeMap;

use ndarray::{Array2, Axis};

use super::rounds::Rounds;
use super::strategies::{Job, frozen_after};
use super::{Choice, Trace, accumulate};
use crate::Result;
use crate::numeric::{CompensatedSum, Extended, Weight};

impl Job<'_> {
    /// Its density for a round is the mean of the densities that the fast switch gave there in
    /// every round since the warm-up.
    pub fn averaged_switch(self) -> Result<(Choice, Trace)> {
        let (rows, models) = (self.family.rows(), self.family.models());
        let mut weights = Vec::new();
        let (mut choice, trace) = Job { keep: true, ..self }
            .fast_switch_watched(|block| weights.extend_from_slice(block))?;
        let mut rounds = Rounds::new(self.family, self.order)?;
        let warm_up = rounds.warm_up;
        rounds.learn(warm_up)?;
        let (mut densities, mut mixture) = (vec![Extended::ZERO; rows], BTreeMap::new());
        let mut frozen = (warm_up, Vec::new());
        for (round, weights) in weights.chunks_exact(2 * models).enumerate().skip(warm_up) {
            let live = rounds.peek(rows - round, self.control)?;
            if frozen_after(round, warm_up) == round {
                frozen = (round, live.clone());
            }
            for ((seen, scores), weights) in
                [(round, &live), (frozen.0, &frozen.1)].into_iter().zip(weights.chunks(models))
            {
                add_mixtures(&mut densities[round..], weights, &scores[(round - seen) * models..]);
                accumulate(mixture.entry(seen).or_default(), 1.0, weights);
            }
            rounds.learn(1)?;
            self.control.report(0)?;
        }
        for (seen, weights) in std::mem::take(&mut choice.mixture) {
            accumulate(mixture.entry(seen).or_default(), 1.0, &weights);
        }
        mixture.values_mut().flatten().for_each(|weight| *weight /= (rows - warm_up + 1) as f64);
        let means =
            (1..).zip(&densities[warm_up..]).map(|(count, sum)| sum.ln() - f64::from(count).ln());
        let log_predictive: Vec<f64> = std::iter::repeat_n(0.0, warm_up).chain(means).collect();
        let path = running_means(trace.path);
        let posterior =
            path.rows().into_iter().next_back().map_or(choice.posterior, |last| last.to_vec());
        let log_likelihood = log_predictive.iter().copied().collect::<CompensatedSum>().value();
        Ok((
            Choice { posterior, log_likelihood, mixture, ..choice },
            Trace { path, log_predictive },
        ))
    }
}

/// Adds to each round's density that of the mixture of its row of `scores`.
fn add_mixtures(densities: &mut [Extended], weights: &[f64], scores: &[f64]) {
    for (density, scores) in densities.iter_mut().zip(scores.chunks_exact(weights.len())) {
        let terms = || weights.iter().zip(scores).filter(|(weight, _)| **weight > 0.0);
        let best = terms().fold(f64::NEG_INFINITY, |best, (_, &score)| best.max(score));
        if best > f64::NEG_INFINITY {
            let sum: f64 = terms().map(|(weight, score)| weight * (score - best).exp()).sum();
            *density = (*density + Extended::exp(best) * Extended::from_linear(sum)).tidy();
        }
    }
}

fn running_means(mut path: Array2<f64>) -> Array2<f64> {
    path.accumulate_axis_inplace(Axis(0), |earlier, sum| *sum += earlier);
    for (count, mut sums) in (1..).zip(path.rows_mut()) {
        sums /= f64::from(count);
    }
    path
}
