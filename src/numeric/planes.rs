//! Arrays of weights in memory.

use aligned_vec::{AVec, ConstAlign};

use super::{Extended, Weight};

/// Floats that start on a cache line.
type Aligned = AVec<f64, ConstAlign<64>>;

/// Mantissas and exponents side by side. The linear range uses the mantissas alone.
#[derive(Clone, Debug)]
pub struct Planes {
    pub mantissas: Aligned,
    pub exponents: Aligned,
}

impl Default for Planes {
    fn default() -> Self {
        Self { mantissas: Aligned::new(0), exponents: Aligned::new(0) }
    }
}

impl Planes {
    /// `len` zeros in the wide range.
    pub fn zeros(len: usize) -> Self {
        std::iter::repeat_n(Extended::ZERO, len).collect()
    }

    pub fn len(&self) -> usize {
        self.mantissas.len()
    }

    /// Makes room for `len` numbers of type `W`, whose values are left unspecified.
    #[inline]
    pub fn make_room<W: Weight>(&mut self, len: usize) {
        if self.mantissas.len() < len {
            self.mantissas.resize(len, 0.0);
        }
        if W::WIDE && self.exponents.len() < len {
            self.exponents.resize(len, 0.0);
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> Extended {
        Extended::load((), self, index)
    }

    #[inline]
    pub fn set(&mut self, index: usize, number: Extended) {
        number.store(self, index);
    }
}

impl FromIterator<Extended> for Planes {
    fn from_iter<I: IntoIterator<Item = Extended>>(numbers: I) -> Self {
        let numbers = numbers.into_iter();
        let room = || Aligned::with_capacity(0, numbers.size_hint().0);
        let mut planes = Self { mantissas: room(), exponents: room() };
        for number in numbers {
            planes.mantissas.push(number.mantissa);
            planes.exponents.push(number.exponent);
        }
        planes
    }
}

/// Parameters of a recursion, ready in both ranges.
#[derive(Clone, Debug, Default)]
pub struct Constants {
    pub linear: Planes,
    pub wide: Planes,
}

impl FromIterator<Extended> for Constants {
    fn from_iter<I: IntoIterator<Item = Extended>>(numbers: I) -> Self {
        let wide: Planes = numbers.into_iter().map(Weight::tidy).collect();
        let mantissas = Aligned::from_iter(0, (0..wide.len()).map(|i| wide.get(i).value()));
        Self { linear: Planes { mantissas, ..Planes::default() }, wide }
    }
}
