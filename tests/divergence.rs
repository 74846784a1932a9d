//! The Rust interface to the divergences.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use switchrs::divergence::{
    Distributions, Scale, chernoff_information, renyi_divergence, renyi_entropy,
};
use switchrs::ndarray::{Array2, array};
use switchrs::{Control, Error};

const ORDERS: [f64; 9] = [0.0, 1e-9, 0.5, 1.0 - 1e-12, 1.0, 1.5, 2.0, 1e6, f64::INFINITY];

fn close(found: f64, truth: f64) -> bool {
    found == truth || (found - truth).abs() <= 1e-12 * truth.max(f64::MIN_POSITIVE)
}

#[test]
fn coins_that_differ_in_the_last_bits_keep_twelve_digits() {
    let shift = 2f64.powi(-50);
    let (p, q) = ([0.5 + shift, 0.5 - shift], [1.0, 1.0]);
    for order in &ORDERS[..8] {
        let found = renyi_divergence(&p, &q, *order).unwrap();
        assert!(close(found, 2.0 * order * shift * shift), "{order}: {found}");
    }
    assert!(close(chernoff_information(&p, &q).unwrap().value, shift * shift / 2.0));
}

#[test]
fn a_peaked_distribution_keeps_its_entropy() {
    assert!(close(renyi_entropy(&[1.0, 1e-200], 2.0).unwrap(), 2e-200));
}

#[test]
fn errors_name_the_place() {
    let message = renyi_divergence(&[1.0, 1.0], &[1.0, -2.0], 1.0).unwrap_err().to_string();
    assert!(message.starts_with("q[1] is -2.0"), "{message}");
    let table = array![[1.0, 0.0], [1.0, 0.0]];
    let columns = Distributions::new("counts", table.view(), 0, Scale::Linear).unwrap();
    let message = columns.renyi_entropy(&[1.0], &Control::default()).unwrap_err().to_string();
    assert!(message.starts_with("counts[:, 1] is all zero"), "{message}");
}

#[test]
fn a_watcher_stops_a_matrix() {
    let table = Array2::ones((4, 3));
    let rows = Distributions::new("p", table.view(), 1, Scale::Linear).unwrap();
    let stopped = rows.pairwise(&rows, 0.5, &Control::default().watched_by(&|_| false));
    assert!(matches!(stopped, Err(Error::Interrupted)));
}

fn any_weights() -> impl Strategy<Value = Vec<f64>> {
    use proptest::num::f64::{NORMAL, POSITIVE, SUBNORMAL, ZERO};
    let weight = prop_oneof![POSITIVE | NORMAL | SUBNORMAL | ZERO, 0.0..1.0];
    prop::collection::vec(weight, 3).prop_filter("all zero", |all| all.iter().any(|&w| w > 0.0))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_weights_give_divergences_that_rise_with_the_order(p in any_weights(), q in any_weights()) {
        let mut previous = 0.0;
        for order in ORDERS {
            let value = renyi_divergence(&p, &q, order).unwrap();
            prop_assert!(value >= previous || close(value, previous), "{order}: {value} < {previous}");
            previous = value;
        }
        let bhattacharyya = renyi_divergence(&p, &q, 0.5).unwrap() / 2.0;
        let chernoff = chernoff_information(&p, &q).unwrap().value;
        prop_assert!(chernoff >= bhattacharyya || close(chernoff, bhattacharyya));
    }
}
