//! A fit's coefficients in the user's units.

use super::design::Term;
use super::{Fit, Prediction};

impl Fit {
    /// The intercept and each predictor's coefficient, with their standard errors as the scale.
    /// A predictor that the rows do not determine has the coefficient 0 and an infinite error.
    pub fn coefficients(&self) -> Prediction {
        let wanted = self.predictors.terms();
        let columns: Vec<_> = self.expansions(&wanted);
        let (mean, leverage) = self.moments(&columns);
        let (y, sigma) = (self.basis.y, self.sigma());
        let mut mean: Vec<f64> = mean.iter().map(|mean| mean * y.spread).collect();
        mean[0] += y.centre;
        let error = |leverage: &f64| {
            if *leverage > 0.0 { sigma * leverage.sqrt() } else { f64::INFINITY }
        };
        Prediction { mean, scale: leverage.iter().map(error).collect() }
    }

    /// Each fitted term as a combination of the user's.
    fn expansions(&self, wanted: &[Term]) -> Vec<Vec<f64>> {
        let mut one = vec![0.0; wanted.len()];
        one[0] = 1.0;
        let powers = self.basis.powers.expand(self.degree(), one, |power| {
            let (x, lower) = (self.basis.x[0], [0.0].iter().chain(power));
            power
                .iter()
                .zip(lower)
                .map(|(own, lower)| (lower - x.centre * own) / x.spread)
                .collect()
        });
        let expansion = |term: &Term| {
            let scale = match *term {
                Term::Power(degree) => return powers[degree].clone(),
                Term::Column(column) => self.basis.x[column],
                Term::Lag(_) => self.basis.y,
            };
            let mut shares = vec![0.0; wanted.len()];
            shares[wanted.iter().position(|other| other == term).unwrap_or(0)] =
                scale.spread.recip();
            shares[0] = scale.standard(0.0);
            shares
        };
        self.terms.iter().map(expansion).collect()
    }
}
