//! The rules in batch and live, for each round.

use criterion::{BenchmarkId, Criterion, Throughput};
use switchrs::Control;
use switchrs::combine::{Combiner, History, Rule, Settings};
use switchrs::ndarray::Array2;

const ROUNDS: usize = 2000;

fn noise(index: usize) -> f64 {
    ((index as f64 * 12.9898).sin() * 43_758.545).fract()
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let rules = [
        ("auto", Rule::default()),
        ("mlpol", Rule::Mlpol { gradient: true }),
        ("boa", Rule::Boa { gradient: true }),
    ];
    for (name, rule) in rules {
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(ROUNDS as u64));
        for experts in [3, 8, 65, 1000] {
            let outcomes: Vec<f64> = (0..ROUNDS).map(noise).collect();
            let forecasts = Array2::from_shape_fn((ROUNDS, experts), |(t, k)| {
                outcomes[t] / 2.0 + noise(ROUNDS * (k + 1) + t)
            });
            let history =
                History { outcomes: &outcomes, forecasts: forecasts.view().into(), times: None };
            let settings = Settings { rule: rule.clone(), ..Settings::default() };
            let fresh = Combiner::new(experts, settings).unwrap();
            group.bench_function(BenchmarkId::new("batch", experts), |bench| {
                bench.iter(|| fresh.clone().run(&history, &Control::default()).unwrap());
            });
            group.bench_function(BenchmarkId::new("live", experts), |bench| {
                bench.iter(|| {
                    let mut live = fresh.clone();
                    for (row, &y) in forecasts.rows().into_iter().zip(&outcomes) {
                        live.predict(row.as_slice().unwrap(), None).unwrap();
                        live.update(y, None).unwrap();
                    }
                    live
                });
            });
        }
    }
    criterion.final_summary();
}
