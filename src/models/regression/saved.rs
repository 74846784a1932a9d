//! A fit as a checkpoint.

use super::design::Term;
use super::{Fit, MAX_PREDICTORS};
use crate::Result;
use crate::checkpoint::{Kind, impossible};

const CHECKPOINT: Kind = Kind { name: "fit", version: 1 };

impl Fit {
    /// The fit as a checkpoint.
    pub fn to_bytes(&self) -> Vec<u8> {
        CHECKPOINT.encode(self)
    }

    /// Opens a checkpoint.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let fit: Self = CHECKPOINT.decode(bytes)?;
        if fit.is_whole() && fit.has_possible_numbers() {
            Ok(fit)
        } else {
            Err(impossible("its terms, coefficients and rows disagree"))
        }
    }

    fn is_whole(&self) -> bool {
        let (basis, count) = (&self.basis, self.terms.len());
        if self.predictors.count() > MAX_PREDICTORS {
            return false;
        }
        let wanted = self.predictors.terms();
        let exists = |term: &Term| match *term {
            Term::Power(degree) => {
                degree <= basis.powers.degree() && (degree == 0 || !basis.x.is_empty())
            }
            Term::Column(column) => column < basis.x.len(),
            Term::Lag(lag) => lag <= basis.recent.len(),
        };
        let known = |(index, term): (usize, &Term)| {
            exists(term) && wanted.contains(term) && !self.terms[..index].contains(term)
        };
        self.terms.first() == wanted.first()
            && self.terms.iter().enumerate().all(known)
            && basis.powers.is_whole()
            && self.predictors.lags() <= basis.recent.len()
            && self.coefficients.len() == count
            && self.whitening.iter().map(Vec::len).eq(1..=count)
            && self.rows >= self.parameters()
    }

    fn has_possible_numbers(&self) -> bool {
        let (basis, noise) = (&self.basis, self.noise);
        let scales = || basis.x.iter().chain([&basis.y]);
        let positive = scales().map(|scale| scale.spread).chain([noise.variance]);
        let others =
            scales().map(|scale| &scale.centre).chain([&self.squares, &noise.log_normaliser]);
        let mut numbers = others
            .chain(&basis.recent)
            .chain(&self.coefficients)
            .chain(self.whitening.iter().flatten());
        self.squares >= 0.0
            && positive.into_iter().all(|number| number > 0.0 && number.is_finite())
            && numbers.all(|number| number.is_finite())
    }
}
