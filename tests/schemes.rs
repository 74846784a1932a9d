//! The Rust interface to the schemes. The conformance suite is in `tests/python`.

use std::sync::atomic::{AtomicU64, Ordering};

use proptest::prelude::*;
use switchrs::inference::{Path, Smoothed};
use switchrs::ndarray::{Array2, array};
use switchrs::rates::Rate;
use switchrs::schemes::{Bayes, Ehmm, FixedShare, Scheme, Switch};
use switchrs::{Control, Error, Record, State, Table};

fn wavy(rounds: usize, experts: usize, height: f64) -> Array2<f64> {
    Array2::from_shape_fn((rounds, experts), |(t, k)| height * ((t * (k + 1)) as f64 * 0.05).sin())
}

fn log_sum_exp(logs: &[f64]) -> f64 {
    let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    top + logs.iter().map(|log| (log - top).exp()).sum::<f64>().ln()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: proptest::test_runner::RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn fixed_share_equals_the_recursion_in_logs(experts in 1..20usize, rate in 0.0..1.0f64, height in 0.1..3000.0f64) {
        let loglik = wavy(150, experts, height);
        let mut logs = vec![-(experts as f64).ln(); experts];
        for row in loglik.rows() {
            logs.iter_mut().zip(row).for_each(|(log, score)| *log += score);
            let pool = log_sum_exp(&logs) + (rate / experts as f64).ln();
            logs.iter_mut().for_each(|log| *log = log_sum_exp(&[*log + (-rate).ln_1p(), pool]));
        }
        let scheme = Scheme::from(FixedShare { rate: Rate::Constant(rate), ..FixedShare::default() });
        let total = scheme.log_likelihood(&Table::new(loglik.view()), &Control::default()).unwrap();
        prop_assert!((total - log_sum_exp(&logs)).abs() < 1e-9 + 1e-11 * total.abs());
    }
}

#[test]
fn bayes_recovers_from_a_million_nats_behind() {
    let mut state = Scheme::from(Bayes::default()).start(2).unwrap();
    state.update(&[0.0, -1e6], None).unwrap();
    assert!((state.log_weights(None)[1] + 1e6).abs() < 1e-9);
    assert_eq!(state.weights(Some(&[false, true])), [0.0, 1.0]);
    state.update(&[-1e6, 0.0], None).unwrap();
    assert_eq!(state.weights(None), [0.5, 0.5]);
}

#[test]
fn hindsight_finds_the_round_of_a_drift() {
    let scheme = Scheme::from(Ehmm::drifting_mean(0.5, 2).unwrap());
    let loglik = array![[0.0, 0.0], [0.0, -50.0], [-50.0, 0.0]];
    let (table, control) = (Table::new(loglik.view()), Control::default());
    let (mut path, mut posterior) = ([0; 3], [0.0; 6]);
    scheme.viterbi(&table, Path::Experts, &mut path, &control).unwrap();
    scheme
        .smooth(&table, Smoothed { experts: Some(&mut posterior), ..Smoothed::default() }, &control)
        .unwrap();
    assert_eq!(path, [0, 0, 1]);
    assert_eq!(posterior.map(f64::round), [1.0, 0.0, 1.0, 0.0, 0.0, 1.0]);
}

#[test]
fn an_interrupted_state_resumes_to_the_same_total() {
    let (scheme, loglik) = (Scheme::from(Switch::default()), wavy(5000, 3, 2.0));
    let done = AtomicU64::new(0);
    let watcher = |rounds| done.fetch_add(rounds, Ordering::Relaxed) < 2000;
    let mut state = scheme.start(3).unwrap();
    let outcome = state.extend(
        &Table::new(loglik.view()),
        Record::default(),
        &Control::default().watched_by(&watcher),
    );
    assert!(matches!(outcome, Err(Error::Interrupted)));

    let mut state = State::from_bytes(&state.to_bytes()).unwrap();
    let rest = loglik.slice(switchrs::ndarray::s![state.rounds() as usize.., ..]);
    state.extend(&Table::new(rest), Record::default(), &Control::default()).unwrap();
    let whole = scheme.run(&Table::new(loglik.view()), &Control::default()).unwrap();
    assert!((state.log_likelihood() - whole.state.log_likelihood()).abs() < 1e-9);
}
