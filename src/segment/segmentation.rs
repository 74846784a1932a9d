//! What is found in a complete series.

use super::fit::Fit;

/// The rows from `start` up to, but not including, `end`.
#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    /// The first row.
    pub start: usize,
    /// One past the last row.
    pub end: usize,
    /// One for each column.
    pub fits: Vec<Fit>,
}

/// The changes in one series.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Segmentation {
    /// The probability, given all rows, that each row is the first of a new segment.
    pub probability: Vec<f64>,
    /// The segments in order. Together they cover every row.
    pub segments: Vec<Segment>,
}

impl Segmentation {
    /// The first row of each segment after the first.
    pub fn locations(&self) -> Vec<usize> {
        self.segments.iter().skip(1).map(|segment| segment.start).collect()
    }
}
