//! The divergences and the parametric complexity, on one thread.

use criterion::{Criterion, criterion_group, criterion_main};
use switchrs::divergence::{Distributions, Scale};
use switchrs::ndarray::Array2;
use switchrs::{Control, mdl};

/// Weights from 0.05 to 1.05 that follow no short pattern.
fn weights(shape: (usize, usize), stride: f64) -> Array2<f64> {
    let weight =
        |(row, column)| (((row * shape.1 + column) as f64).powi(2) * stride).fract() + 0.05;
    Array2::from_shape_fn(shape, weight)
}

fn rows(table: &Array2<f64>) -> Distributions<'_> {
    Distributions::new("table", table.view(), 1, Scale::Linear).unwrap()
}

fn divergences(criterion: &mut Criterion) {
    let control = Control::default().threads(1);
    for shape in [(1, 10), (1, 1000), (1, 1_000_000), (100_000, 7)] {
        let (p, far) = (weights(shape, 0.618_034), weights(shape, 0.414_213));
        let close = &p + 1e-6 * &far;
        for (kind, q) in [("ordinary", &far), ("close", &close)] {
            let (p, q) = (rows(&p), rows(q));
            for order in [0.5, 1.0, 3.5] {
                criterion.bench_function(&format!("{kind}/{shape:?}/order {order}"), |bencher| {
                    bencher.iter(|| p.renyi_divergence(&q, &[order], &control).unwrap())
                });
            }
        }
    }
}

fn pairwise(criterion: &mut Criterion) {
    let (p, q) = (weights((1000, 100), 0.618_034), weights((1000, 100), 0.414_213));
    let (p, q, control) = (rows(&p), rows(&q), Control::default().threads(1));
    criterion.bench_function("pairwise/1000 x 1000 x 100", |bencher| {
        bencher.iter(|| p.pairwise(&q, 0.5, &control).unwrap())
    });
}

fn complexity(criterion: &mut Criterion) {
    for (n, k) in [(1_000_000_000, 2), (100_000_000_000, 2), (1_000_000_000, 1_000_000)] {
        criterion.bench_function(&format!("complexity/n {n}/k {k}"), |bencher| {
            bencher.iter(|| mdl::multinomial_complexity(n, k, &Control::default()).unwrap())
        });
    }
}

criterion_group!(benches, divergences, pairwise, complexity);
criterion_main!(benches);
