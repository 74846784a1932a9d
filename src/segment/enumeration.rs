//! The two passes against a sum over all segmentations, under the same segment scores.

use fearless_simd::Fallback;
use ndarray::{Array2, ArrayView2, Axis, array};

use super::learners::OUTLIERS;
use super::prior::fate;
use super::slots::Group;
use super::{Column, Family, Segmenter};
use crate::Control;
use crate::numeric::X8;

/// The log score of each row, for a segment that starts at `start` and has lasted until that row.
fn row_scores(segmenter: &Segmenter, values: ArrayView2<f64>, start: usize) -> Vec<f64> {
    let mut learners = segmenter.prepare(values, 1, &Control::default()).unwrap().0.learners;
    let score = |(row, values): (usize, ndarray::ArrayView1<f64>)| {
        let (starts, mut out) = ([Group([start.min(row) as f64; 8])], [Group::default()]);
        let present = learners.iter_mut().zip(values).filter(|(_, value)| !value.is_nan());
        let likelihoods: Vec<f64> = present
            .map(|(learner, &value)| {
                learner.observe::<X8<_>>(Fallback::new(), row as f64, value, &starts, &mut out);
                out[0].0[0]
            })
            .collect();
        let outliers = if likelihoods.len() > 1 { OUTLIERS } else { 0.0 };
        ((1.0 - outliers) * likelihoods.iter().product::<f64>() + outliers).ln()
    };
    values.rows().into_iter().enumerate().map(score).collect()
}

type Weighted = Vec<(Vec<usize>, f64)>;

struct Scores {
    /// By start, and then by row.
    of_rows: Vec<Vec<f64>>,
    /// By start, the expected number of changes up to there.
    changes: Vec<f64>,
}

impl Scores {
    /// Every segmentation of these rows, as its changes and its probability, given a change at `next`.
    fn enumerate(&self, rows: &[usize], next: Option<usize>) -> Weighted {
        let fate_at =
            |start: usize, row: usize| fate(self.changes[start], (row - start) as f64, row as f64);
        let weigh = |choice: usize| {
            let (mut changes, mut start, mut log) = (Vec::new(), rows[0], 0.0);
            for (bit, &row) in rows[1..].iter().enumerate() {
                if choice >> bit & 1 == 1 {
                    (log, start) = (log + fate_at(start, row).ends.ln(), row);
                    changes.extend((bit > 0).then_some(row));
                } else {
                    log += fate_at(start, row).lasts.ln();
                }
                log += self.of_rows[start][row];
            }
            (changes, log.exp() * next.map_or(1.0, |row| fate_at(start, row).ends))
        };
        let all: Weighted = (0..1 << (rows.len() - 1)).map(weigh).collect();
        let total: f64 = all.iter().map(|(_, weight)| weight).sum();
        all.into_iter().map(|(changes, weight)| (changes, weight / total)).collect()
    }
}

fn enumerate(segmenter: &Segmenter, values: ArrayView2<f64>) -> Weighted {
    let rows: Vec<usize> = (0..values.nrows())
        .filter(|&row| values.row(row).iter().any(|value| !value.is_nan()))
        .collect();
    let of_rows = (0..values.nrows()).map(|start| row_scores(segmenter, values, start)).collect();
    let mut scores = Scores { of_rows, changes: vec![0.0; values.nrows()] };
    for (index, &row) in rows.iter().enumerate().skip(2) {
        let before = scores.enumerate(&rows[..index], Some(row));
        scores.changes[row] =
            before.iter().map(|(changes, weight)| (changes.len() + 1) as f64 * weight).sum();
    }
    scores.enumerate(&rows, None)
}

/// The likeliest last change before `end`, given a change at `end`, and so on back to the start.
fn likeliest_chain(all: &[(Vec<usize>, f64)], rows: usize, end: usize) -> Vec<usize> {
    let mut mass = vec![0.0; rows];
    for (starts, weight) in all.iter().filter(|(starts, _)| end == rows || starts.contains(&end)) {
        mass[starts.iter().copied().rfind(|&start| start < end).unwrap_or(0)] += weight;
    }
    match (0..rows).max_by(|&a, &b| mass[a].total_cmp(&mass[b])) {
        Some(0) | None => Vec::new(),
        Some(start) => [likeliest_chain(all, rows, start), vec![start]].concat(),
    }
}

fn assert_equals_enumeration(families: &[Family], values: Array2<f64>) -> Vec<usize> {
    let segmenter =
        Segmenter::new(families.iter().map(|&family| Column::new("y", family)).collect()).unwrap();
    let found = segmenter.run(values.view(), &Control::default()).unwrap();
    let all = enumerate(&segmenter, values.view());
    for (row, probability) in found.probability.iter().enumerate() {
        let truth: f64 =
            all.iter().filter(|(starts, _)| starts.contains(&row)).map(|(_, weight)| weight).sum();
        assert!(
            (probability - truth).abs() <= 1e-6 * truth,
            "row {row}: {probability} and {truth}"
        );
    }
    assert_eq!(found.locations(), likeliest_chain(&all, values.nrows(), values.nrows()));
    found.locations()
}

const GAP: f64 = f64::NAN;

#[test]
fn measurements_equal_enumeration() {
    let y = array![
        GAP, 0.1, -0.3, 0.2, 0.0, -0.1, 9.0, GAP, 9.4, 8.8, 9.1, 9.2, -20.0, -20.3, -19.9, -20.1
    ];
    assert_eq!(assert_equals_enumeration(&[Family::Real], y.insert_axis(Axis(1))), [6, 12]);
}

#[test]
fn counts_equal_enumeration() {
    let y = array![0.0, 1.0, 0.0, 0.0, 2.0, 0.0, 44.0, 38.0, 51.0, GAP, 40.0, 47.0, 42.0];
    assert_eq!(assert_equals_enumeration(&[Family::Counts], y.insert_axis(Axis(1))), [6]);
}

#[test]
fn categories_equal_enumeration() {
    let y = array![0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, GAP, 1.0, 1.0, 1.0, 1.0];
    assert_equals_enumeration(&[Family::Categories], y.insert_axis(Axis(1)));
}

#[test]
fn mixed_columns_with_gaps_equal_enumeration() {
    let columns = array![
        [1.0, 1.2, GAP, 0.9, 1.1, GAP, GAP, 5.0, 5.2, 4.9, 5.1, 5.0],
        [GAP, 3.0, GAP, 2.0, 4.0, 30.0, 28.0, GAP, 35.0, 31.0, 29.0, 33.0],
        [0.0, 1.0, GAP, 0.0, 0.0, GAP, 2.0, 2.0, GAP, 2.0, 1.0, 2.0],
    ];
    assert_equals_enumeration(
        &[Family::Real, Family::Counts, Family::Categories],
        columns.reversed_axes(),
    );
}
