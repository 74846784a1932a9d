//! The pointers of Viterbi's algorithm, packed.

use crate::numeric::dispatch;

/// Indices, in the narrowest type that holds them.
pub enum Pointers {
    Bytes(Vec<u8>),
    Words(Vec<u32>),
}

impl Pointers {
    pub fn new(size: usize, rounds: usize) -> Self {
        if size <= 256 {
            Self::Bytes(Vec::with_capacity(size * rounds))
        } else {
            Self::Words(Vec::with_capacity(size * rounds))
        }
    }

    pub fn extend(&mut self, indices: &[f64]) {
        // Adding 2^52 leaves a small whole number in the lowest bits, and is vectorised.
        let bits = |index: &f64| (index + (1u64 << 52) as f64).to_bits();
        dispatch!(_isa => match self {
            Self::Bytes(bytes) => bytes.extend(indices.iter().map(|index| bits(index) as u8)),
            Self::Words(words) => words.extend(indices.iter().map(|index| bits(index) as u32)),
        });
    }

    /// Writes the whole states that lead to `whole`, and returns the first of them.
    pub fn follow(&self, size: usize, whole: usize, path: &mut [i64]) -> usize {
        fn follow<T: Copy + Into<u32>>(
            pointers: &[T],
            size: usize,
            mut whole: usize,
            path: &mut [i64],
        ) -> usize {
            for (step, pointers) in path.iter_mut().zip(pointers.chunks_exact(size)).rev() {
                whole = pointers[whole].into() as usize;
                *step = whole as i64;
            }
            whole
        }
        match self {
            Self::Bytes(bytes) => follow(bytes, size, whole, path),
            Self::Words(words) => follow(words, size, whole, path),
        }
    }
}
