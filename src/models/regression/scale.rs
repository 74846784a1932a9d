//! Standard units, so that no result depends on the user's.

use serde::{Deserialize, Serialize};

/// A column's mean and standard deviation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    pub centre: f64,
    pub spread: f64,
    /// The column's rounding error, in standard units.
    pub rounding: f64,
    /// False if the values differ by no more than rounding.
    pub varies: bool,
}

impl Scale {
    pub fn of(values: &[f64]) -> Self {
        let (first, count) = (values.first().copied().unwrap_or(0.0), values.len().max(1) as f64);
        let peak = reduce(values, f64::abs, |a, b| if a > b { a } else { b }).max(1e-300);
        // In units of the peak, no square overflows or underflows.
        let unit = peak.recip();
        let centre =
            first + reduce(values, |value| (value - first) * unit, |a, b| a + b) / count * peak;
        let squares = reduce(values, |value| ((value - centre) * unit).powi(2), |a, b| a + b);
        let relative = (squares / count).sqrt();
        match relative > f64::EPSILON {
            true => Self {
                centre,
                spread: relative * peak,
                rounding: f64::EPSILON / relative,
                varies: true,
            },
            false => Self {
                centre,
                spread: centre.abs().max(f64::from(centre == 0.0)),
                rounding: 0.0,
                varies: false,
            },
        }
    }

    #[inline]
    pub fn standard(&self, value: f64) -> f64 {
        (value - self.centre) / self.spread
    }

    #[inline]
    pub fn original(&self, standard: f64) -> f64 {
        self.centre + self.spread * standard
    }

    /// The values that this is the scale of, in standard units.
    pub fn own(self, values: &[f64]) -> impl Iterator<Item = f64> {
        values.iter().map(move |&value| if self.varies { self.standard(value) } else { 0.0 })
    }
}

/// Combines terms from 0, in eight independent strands.
fn reduce(values: &[f64], term: impl Fn(f64) -> f64, combine: impl Fn(f64, f64) -> f64) -> f64 {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut strands = [0.0; 8];
    for chunk in chunks {
        strands = std::array::from_fn(|strand| combine(strands[strand], term(chunk[strand])));
    }
    rest.iter().map(|&value| term(value)).chain(strands).fold(0.0, &combine)
}
