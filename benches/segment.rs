//! Changepoints in a complete series and online, for each row.
#![allow(missing_docs)]

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use switchrs::Control;
use switchrs::ndarray::Array2;
use switchrs::segment::{Column, Detector, Family, Segmenter};

/// Whole numbers, which suit every family, with a change every 100 rows.
fn steps(rows: usize) -> Array2<f64> {
    let noise = |row: usize| (row * row * 7919 + row * 31) % 1009 % 5;
    Array2::from_shape_fn((rows, 1), |(row, _)| (noise(row) + row / 100 % 2 * 6) as f64)
}

fn changepoints(criterion: &mut Criterion) {
    let control = Control::default();
    for family in [Family::Real, Family::Counts, Family::Categories] {
        let columns = vec![Column::new("y", family)];
        let mut group = criterion.benchmark_group(format!("segment/{family:?}"));
        for rows in [100, 100_000] {
            let (values, segmenter) = (steps(rows), Segmenter::new(columns.clone()).unwrap());
            group.throughput(Throughput::Elements(rows as u64));
            group.bench_function(BenchmarkId::new("offline", rows), |bencher| {
                bencher.iter(|| segmenter.run(values.view(), &control).unwrap());
            });
            group.bench_function(BenchmarkId::new("online", rows), |bencher| {
                let detector = || Detector::new(columns.clone(), 50).unwrap();
                bencher.iter(|| detector().extend(values.view(), &control).unwrap());
            });
        }
    }
}

criterion_group!(benches, changepoints);
criterion_main!(benches);
