//! Model selection through the Rust interface.

use proptest::prelude::*;
use switchrs::models::{
    Family, Fit, Histograms, Markov, MarkovChains, Order, Predictors, Regression, Regressions,
};
use switchrs::ndarray::{Array2, ArrayView2};
use switchrs::selection::{Method, Selection, freeze_times};
use switchrs::{Control, Error};

fn polynomials(y: &[f64], x: &[f64], most: usize) -> Regressions {
    let models: Vec<Regression> =
        (0..=most).map(|degree| Predictors::Polynomial(degree).into()).collect();
    let x = ArrayView2::from_shape((x.len(), 1), x).unwrap();
    Regressions::new(y, x, &models, &Control::default()).unwrap()
}

fn noise(rows: usize, seed: u64) -> Vec<f64> {
    let order = Order::shuffled(rows, seed);
    (0..rows).map(|round| order.row(round) as f64 / rows as f64).collect()
}

#[test]
fn a_fit_recovers_the_coefficients_and_survives_a_checkpoint() {
    let x = noise(50, 0);
    let y: Vec<f64> = x.iter().map(|x| 1.0 + 2.0 * x + 3.0 * x * x).collect();
    let fit = polynomials(&y, &x, 2).fits(&Control::default()).unwrap().remove(2);
    for (found, expected) in fit.coefficients().mean.iter().zip([1.0, 2.0, 3.0]) {
        assert!((found - expected).abs() < 1e-12);
    }
    assert_eq!(Fit::from_bytes(&fit.to_bytes()).unwrap(), fit);
}

#[test]
fn copies_are_frozen_at_the_distinct_powers_of_eleven_tenths() {
    let times: Vec<usize> = freeze_times().take(14).collect();
    assert_eq!(times, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14, 15]);
}

#[test]
fn every_method_stops_when_asked() {
    let family = Histograms::new(&noise(300, 0), &[1, 2], None, &Control::default()).unwrap();
    let control = Control::default().watched_by(&|_| false);
    for method in [
        Method::Switch,
        Method::FastSwitch,
        Method::SlowSwitch,
        Method::AveragedSwitch,
        Method::Bayes,
    ] {
        let selection = Selection { method, shuffles: 3, prior: None };
        assert!(matches!(selection.run(&family, &control), Err(Error::Interrupted)));
    }
}

#[test]
fn series_refuse_to_be_shuffled() {
    let (control, shuffled) =
        (Control::default(), Selection { shuffles: 1, ..Selection::default() });
    let chains = MarkovChains::new(&[1, 2, 3], &[Markov::of_order(1)], &control).unwrap();
    let no_columns = Array2::zeros((9, 0));
    let lags =
        Regressions::new(&noise(9, 0), no_columns.view(), &[Predictors::Lags(1).into()], &control)
            .unwrap();
    for family in [&chains as &dyn Family, &lags] {
        assert!(shuffled.run(family, &control).unwrap_err().to_string().contains("given order"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: proptest::test_runner::RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn scores_do_not_depend_on_the_blocks(rows in 20_usize..700, block in 1_usize..300, seed in 0_u64..99) {
        let (y, order) = (noise(rows, seed), Order::shuffled(rows, 7));
        let (regressions, histograms) = (polynomials(&y, &noise(rows, seed + 1), 4), Histograms::new(&y, &[1, 2, 5, 9, 30], None, &Control::default()).unwrap());
        for family in [&regressions as &dyn Family, &histograms] {
            let whole = family.log_predictive(&order, &Control::default()).unwrap();
            let (mut learner, mut scores) = (family.learner(&order).unwrap(), vec![0.0; rows * 5]);
            scores.chunks_mut(block * 5).try_for_each(|scores| learner.learn(scores)).unwrap();
            for (whole, own) in whole.iter().zip(scores).skip(family.warm_up(&order) * 5) {
                prop_assert!((whole - own).abs() < 1e-8);
            }
        }
    }
}
