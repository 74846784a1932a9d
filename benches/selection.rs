//! Model selection for each family, on one thread.
#![allow(missing_docs)]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use switchrs::Control;
use switchrs::models::{
    Family, Histograms, Markov, MarkovChains, Order, Predictors, Regression, Regressions,
};
use switchrs::ndarray::ArrayView2;
use switchrs::selection::Selection;

const ROWS: usize = 100_000;

fn uniform(seed: u64) -> Vec<f64> {
    let order = Order::shuffled(ROWS, seed);
    (0..ROWS).map(|round| order.row(round) as f64 / ROWS as f64).collect()
}

fn selection(criterion: &mut Criterion) {
    let control = Control::default().threads(1);
    let select = |family: &dyn Family| Selection::default().run(family, &control).unwrap();
    let (y, x) = (uniform(0), uniform(1));
    let x = ArrayView2::from_shape((ROWS, 1), &x).unwrap();
    let symbols: Vec<u32> = y.iter().map(|value| (value.powi(4) * 30.0) as u32).collect();
    let mut group = criterion.benchmark_group("select");
    group.throughput(Throughput::Elements(ROWS as u64));
    let orders = [0, 1, 2, 3, 4].map(Markov::of_order);
    group.bench_function("markov", |bencher| {
        bencher.iter(|| select(&MarkovChains::new(&symbols, &orders, &control).unwrap()))
    });
    let bins: Vec<usize> = (1..=100).collect();
    group.bench_function("histogram", |bencher| {
        bencher.iter(|| select(&Histograms::new(&y, &bins, None, &control).unwrap()))
    });
    let degrees: Vec<Regression> =
        (0..=10).map(|degree| Predictors::Polynomial(degree).into()).collect();
    let lags: Vec<Regression> = (0..=20).map(|order| Predictors::Lags(order).into()).collect();
    for (name, models) in [("polynomial", degrees), ("autoregression", lags)] {
        group.bench_function(name, |bencher| {
            bencher.iter(|| select(&Regressions::new(&y, x, &models, &control).unwrap()))
        });
    }
}

criterion_group!(benches, selection);
criterion_main!(benches);
