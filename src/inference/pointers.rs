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
            Self::Bytes(bytes) if size == 2 => follow_in_words::<2>(bytes, whole, path),
            Self::Bytes(bytes) if size == 4 => follow_in_words::<4>(bytes, whole, path),
            Self::Bytes(bytes) if size == 8 => follow_in_words::<8>(bytes, whole, path),
            Self::Bytes(bytes) => follow(bytes, size, whole, path),
            Self::Words(words) => follow(words, size, whole, path),
        }
    }
}

/// Shifts a round's pointers where a load would wait for the round after.
fn follow_in_words<const SIZE: usize>(pointers: &[u8], whole: usize, path: &mut [i64]) -> usize {
    let mut shift = 8 * whole as u32;
    for (step, pointers) in path.iter_mut().zip(pointers.as_chunks::<SIZE>().0).rev() {
        let mut word = [0; 8];
        word[..SIZE].copy_from_slice(pointers);
        // Only the lowest six bits of a shift count, so the other pointers need no masking.
        shift = (u64::from_le_bytes(word) << 3).wrapping_shr(shift) as u32;
        *step = i64::from(shift >> 3 & 7);
    }
    (shift >> 3 & 7) as usize
}
