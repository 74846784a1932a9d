//! The schemes' forward and backward passes, for each round × expert.
#![allow(missing_docs)]

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use switchrs::inference::{Path, Smoothed};
use switchrs::ndarray::Array2;
use switchrs::rates::Rate;
use switchrs::schemes::{Bayes, Ehmm, FixedShare, Scheme, Switch};
use switchrs::{Control, Table};

fn schemes(experts: usize) -> [(&'static str, Scheme); 5] {
    let constant = FixedShare { rate: Rate::Constant(0.01), ..FixedShare::default() };
    [
        ("bayes", Bayes::default().into()),
        ("fixed_share", constant.into()),
        ("learned_rate", FixedShare::default().into()),
        ("switch", Switch::default().into()),
        ("drifting_mean", Ehmm::drifting_mean(0.3, experts).unwrap().into()),
    ]
}

fn passes(criterion: &mut Criterion) {
    let control = Control::default().threads(1);
    for experts in [2, 3, 8, 50, 1000] {
        let loglik = Array2::from_shape_fn((100_000 / experts, experts), |(t, k)| {
            ((t * 31 + k * 17) as f64).sin()
        });
        let table = Table::new(loglik.view());
        let (mut posterior, mut path) = (vec![0.0; loglik.len()], vec![0; loglik.nrows()]);
        for (name, scheme) in schemes(experts) {
            let mut group = criterion.benchmark_group(name);
            let id = |call| BenchmarkId::new(call, experts);
            group.sample_size(10).throughput(Throughput::Elements(loglik.len() as u64));
            group.bench_function(id("total"), |b| {
                b.iter(|| scheme.log_likelihood(&table, &control))
            });
            group.bench_function(id("run"), |b| b.iter(|| scheme.run(&table, &control)));
            group.bench_function(id("smooth"), |b| {
                b.iter(|| {
                    scheme.smooth(
                        &table,
                        Smoothed { experts: Some(&mut posterior), ..Smoothed::default() },
                        &control,
                    )
                })
            });
            group.bench_function(id("viterbi"), |b| {
                b.iter(|| scheme.viterbi(&table, Path::Experts, &mut path, &control))
            });
            let (mut state, row) = (scheme.start(experts).unwrap(), loglik.row(0).to_vec());
            group.throughput(Throughput::Elements(experts as u64));
            group.bench_function(id("update"), |b| b.iter(|| state.update(&row, None)));
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .warm_up_time(std::time::Duration::from_millis(100))
        .measurement_time(std::time::Duration::from_millis(400));
    targets = passes
}
criterion_main!(benches);
