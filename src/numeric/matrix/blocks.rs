//! A matrix cut into blocks of eight outputs, each in the form that suits its non-zeros.
//!
//! A block is a sum of *terms*: eight coefficients times eight inputs.

use std::ops::Range;

use super::Sparse;
use crate::numeric::{Constants, Extended, LANES};

/// Where the terms of a block find their inputs, in increasing order for each lane.
#[derive(Debug)]
pub enum Sources {
    /// One input for all lanes. This suits dense blocks.
    Each(Range<usize>),
    /// Eight consecutive inputs, from each of these. This suits bands.
    Windows(Box<[usize]>),
    /// Any input for each lane.
    Scattered(Box<[[u32; LANES]]>),
}

impl Sources {
    #[inline(always)]
    pub fn terms(&self) -> usize {
        match self {
            Self::Each(inputs) => inputs.len(),
            Self::Windows(starts) => starts.len(),
            Self::Scattered(inputs) => inputs.len(),
        }
    }

    /// Roughly the time to load all terms' inputs.
    fn cost(&self) -> usize {
        self.terms()
            * match self {
                Self::Each(_) => 2,
                Self::Windows(_) => 3,
                Self::Scattered(_) => 10,
            }
    }

    /// The term that holds a lane's `rank`-th non-zero, whose input is `input`.
    fn term(&self, lane: usize, rank: usize, input: usize) -> usize {
        match self {
            Self::Each(inputs) => input - inputs.start,
            Self::Windows(starts) => starts.partition_point(|start| start + lane < input),
            Self::Scattered(_) => rank,
        }
    }

    /// The cheapest form for the inputs of eight outputs.
    fn cheapest(lanes: &[&[u32]], inputs: usize) -> Self {
        let first = lanes.iter().filter_map(|lane| lane.first()).min();
        let last = lanes.iter().filter_map(|lane| lane.last()).max();
        let each = Self::Each(first.zip(last).map_or(0..0, |(&a, &b)| a as usize..b as usize + 1));
        let longest = lanes.iter().map(|lane| lane.len()).max().unwrap_or(0);
        if each.cost() <= 3 * longest {
            return each;
        }
        let input = |lane: usize, rank| lanes.get(lane).and_then(|lane| lane.get(rank)).copied();
        let scattered =
            (0..longest).map(|rank| std::array::from_fn(|lane| input(lane, rank).unwrap_or(0)));
        let forms =
            [Some(each), Self::windows(lanes, inputs), Some(Self::Scattered(scattered.collect()))];
        forms.into_iter().flatten().min_by_key(Self::cost).expect("some form always fits")
    }

    /// The band form, unless a window would stick out of the input.
    fn windows(lanes: &[&[u32]], inputs: usize) -> Option<Self> {
        let mut starts = Vec::new();
        for (lane, sources) in lanes.iter().enumerate() {
            for &source in *sources {
                starts.push(
                    (source as usize).checked_sub(lane).filter(|start| start + LANES <= inputs)?,
                );
            }
        }
        starts.sort_unstable();
        starts.dedup();
        Some(Self::Windows(starts.into()))
    }
}

#[derive(Debug)]
pub struct Blocks {
    /// Each block's first coefficient, and its sources.
    pub blocks: Vec<(usize, Sources)>,
    pub coefficients: Constants,
    /// Whether some dense block is long enough to be worth a try in the linear range.
    pub has_long_blocks: bool,
}

/// The length from which a dense block counts as long.
pub const LONG: usize = 12;

impl Blocks {
    pub fn new(by_output: &Sparse) -> Self {
        let (outputs, inputs) = by_output.shape();
        let sources_of = |output: usize| {
            &by_output.indices[by_output.starts[output]..by_output.starts[output + 1]]
        };
        let (mut blocks, mut coefficients) = (Vec::new(), Vec::new());
        for first in (0..outputs).step_by(LANES) {
            let members = first..outputs.min(first + LANES);
            let sources =
                Sources::cheapest(&members.clone().map(sources_of).collect::<Vec<_>>(), inputs);
            let start = coefficients.len();
            coefficients.resize(start + sources.terms() * LANES, 0.0);
            for (lane, output) in members.enumerate() {
                for (rank, (input, value)) in by_output.row(output).enumerate() {
                    coefficients[start + sources.term(lane, rank, input) * LANES + lane] = value;
                }
            }
            blocks.push((start, sources));
        }
        let has_long_blocks =
            blocks.iter().any(|block| matches!(&block.1, Sources::Each(all) if all.len() >= LONG));
        Self {
            blocks,
            coefficients: coefficients.into_iter().map(Extended::new).collect(),
            has_long_blocks,
        }
    }
}
