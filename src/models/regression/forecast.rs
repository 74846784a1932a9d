//! An autoregression's forecasts, several steps ahead.

use super::design::{INTERCEPT, Term};
use super::{Fit, Prediction};
use crate::error::ensure;
use crate::{Control, Result};

/// The most steps in a forecast.
const MAX_STEPS: usize = 1_000_000;

impl Fit {
    /// The distribution of each of the next `steps` values of the series.
    ///
    /// The first is exact. Later ones add the noise of the steps between, and the uncertainty of
    /// the coefficients to first order.
    pub fn forecast(&self, steps: usize, control: &Control) -> Result<Prediction> {
        ensure!(TooLarge: steps <= MAX_STEPS, "a forecast of {steps} steps is past the limit of {MAX_STEPS}");
        let lag = |term: &Term| {
            if let Term::Lag(lag) = *term { Some(lag) } else { None }
        };
        let lags: Vec<usize> = self.terms.iter().filter_map(lag).collect();
        ensure!(
            lags.len() + 1 == self.terms.len() && self.terms[0] == INTERCEPT,
            "only an autoregression forecasts without x"
        );
        let feedback = |past: &[f64]| -> f64 {
            lags.iter()
                .zip(&self.coefficients[1..])
                .map(|(lag, coefficient)| coefficient * past[past.len() - lag])
                .sum()
        };
        let mut series = self.basis.recent.clone();
        let memory = series.len();
        // How each step responds to one round's noise, and to each coefficient.
        let mut responses = vec![vec![0.0; memory]; 1 + self.terms.len()];
        let (mut prediction, mut noise) = (Prediction::default(), 0.0);
        for step in 0..steps {
            let inputs = [f64::from(step == 0), 1.0]
                .into_iter()
                .chain(lags.iter().map(|lag| series[memory - lag]));
            let latest: Vec<Vec<f64>> = responses
                .iter_mut()
                .zip(inputs)
                .map(|(past, input)| {
                    let response = input + feedback(past);
                    roll(past, response);
                    vec![response]
                })
                .collect();
            let mean = self.coefficients[0] + feedback(&series);
            noise += latest[0][0].powi(2);
            let inflation = noise + self.moments(&latest[1..]).1[0];
            ensure!(
                (mean + inflation).is_finite(),
                "the fitted series explodes, and overflows after {step} steps"
            );
            prediction.mean.push(self.basis.y.original(mean));
            prediction.scale.push(self.sigma() * inflation.sqrt());
            roll(&mut series, mean);
            control.report(0)?;
        }
        Ok(prediction)
    }
}

fn roll(window: &mut Vec<f64>, newest: f64) {
    window.push(newest);
    window.remove(0);
}
