//! Names and counts for the substrings of one length, with one table entry for each distinct one.

use rustc_hash::FxHashMap;

use crate::{Control, Error, Result};

/// Below this many possible pairs, an array is quicker than a hash table and about as small.
const DENSE_PAIRS: usize = 1 << 18;
const CHUNK: usize = 1 << 18;

/// The substrings of `length` symbols, listed by the position at which they start.
#[derive(Clone, Debug)]
pub struct Grams {
    pub length: usize,
    /// Equal substrings have equal names, which count up from 0.
    pub names: Vec<u32>,
    /// How often each substring has occurred before.
    pub repeats: Vec<u32>,
    pub distinct: usize,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    name: u32,
    count: u32,
}

impl Grams {
    /// Substrings of one symbol.
    pub fn singles(symbols: &[u32], control: &Control) -> Result<Self> {
        let possible = symbols.iter().max().map_or(0, |&largest| largest as u64 + 1);
        Self::named(1, symbols, symbols, 0, possible, control)
    }

    /// Substrings of `length` ≥ 1 symbols, where `self` holds those of one, in about log₂(length) passes.
    pub fn repeated(&self, length: usize, control: &Control) -> Result<Self> {
        let mut grams = self.clone();
        for bit in (0..length.ilog2()).rev() {
            grams = grams.followed_by(&grams, control)?;
            if length >> bit & 1 == 1 {
                grams = grams.followed_by(self, control)?;
            }
        }
        Ok(grams)
    }

    /// Substrings that consist of one of these and then one of `next`.
    pub fn followed_by(&self, next: &Self, control: &Control) -> Result<Self> {
        let tails = next.names.get(self.length..).unwrap_or_default();
        let (heads, radix) = (&self.names[..tails.len()], next.distinct as u64);
        Self::named(
            self.length + next.length,
            heads,
            tails,
            radix,
            self.distinct as u64 * radix,
            control,
        )
    }

    /// Names the keys `head · radix + tail`, which are below `possible`.
    fn named(
        length: usize,
        heads: &[u32],
        tails: &[u32],
        radix: u64,
        possible: u64,
        control: &Control,
    ) -> Result<Self> {
        let (mut names, mut repeats) = (vec![0; heads.len()], vec![0; heads.len()]);
        let dense = possible <= DENSE_PAIRS.min(16 * heads.len()) as u64;
        let mut array = vec![Entry::default(); if dense { possible as usize } else { 0 }];
        let mut table = FxHashMap::<u64, Entry>::default();
        let mut distinct = 0;
        let chunks = names.chunks_mut(CHUNK).zip(repeats.chunks_mut(CHUNK));
        for ((names, repeats), (heads, tails)) in
            chunks.zip(heads.chunks(CHUNK).zip(tails.chunks(CHUNK)))
        {
            let keys = heads
                .iter()
                .zip(tails)
                .map(|(&head, &tail)| u64::from(head) * radix + u64::from(tail));
            let cells = keys.zip(names.iter_mut().zip(repeats));
            if dense {
                cells.for_each(|(key, out)| {
                    (*out.0, *out.1) = array[key as usize].visit(&mut distinct)
                });
            } else {
                table.try_reserve(cells.len().min(table.len())).map_err(|_| {
                    Error::TooLarge(format!("memory cannot hold more than {distinct} contexts"))
                })?;
                cells.for_each(|(key, out)| {
                    (*out.0, *out.1) = table.entry(key).or_default().visit(&mut distinct)
                });
            }
            control.report(0)?;
        }
        Ok(Self { length, names, repeats, distinct: distinct as usize })
    }

    /// For each position, how often its substring starts before `end`.
    pub fn totals(&self, end: usize) -> Vec<u32> {
        let mut totals = vec![0; self.distinct];
        self.names.iter().take(end).for_each(|&name| totals[name as usize] += 1);
        self.names.iter().map(|&name| totals[name as usize]).collect()
    }
}

impl Entry {
    /// Counts one more occurrence, and returns the name and the count before it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit(&mut self, distinct: &mut u32) -> (u32, u32) {
        if self.count == 0 {
            self.name = *distinct;
            *distinct += 1;
        }
        self.count += 1;
        (self.name, self.count - 1)
    }
}
