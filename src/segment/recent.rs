//! The scale of a stream, from its latest values alone.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::scale::Scale;

/// The online scale looks back this many moves, and is renewed each time that a quarter have passed.
const MEMORY: usize = 256;
/// A few values may be quiet by chance, so their noise is overstated: twofold at this many.
const WARM_UP: f64 = 16.0;

/// A column's latest values, from which the online detector takes its scale.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recent {
    values: VecDeque<f64>,
    /// How many more values may pass before the scale is renewed.
    patience: usize,
    /// Whether the values had moved when the scale was last renewed.
    moving: bool,
}

impl Recent {
    /// Takes a value that is present, and now and then returns a new scale.
    pub fn push(&mut self, value: f64) -> Option<Scale> {
        let woke = !self.moving && self.values.back().is_some_and(|&last| last != value);
        if self.values.len() > MEMORY {
            self.values.pop_front();
        }
        self.values.push_back(value);
        if self.patience > 0 && !woke {
            self.patience -= 1;
            return None;
        }
        let scale = Scale::of(self.values.iter().copied());
        (self.patience, self.moving) = (self.values.len() / 4, scale.is_some());
        let caution = 1.0 + WARM_UP / self.values.len() as f64;
        scale.map(|scale| Scale { noise: (scale.noise * caution).min(f64::MAX), ..scale })
    }

    pub fn is_possible(&self) -> bool {
        self.values.len() <= MEMORY + 1
            && self.patience <= MEMORY
            && self.values.iter().all(|value| value.is_finite())
    }
}
