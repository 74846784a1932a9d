//! The vector kernels against the standard library, at every width.

use fearless_simd::{Level, dispatch};
use proptest::prelude::*;
use switchrs::numeric::{CompensatedSum, Lanes, X2, X4, X8, exp, ln};

/// The distance between two floats in units in the last place.
fn ulps(a: f64, b: f64) -> u64 {
    if a.is_nan() && b.is_nan() { 0 } else { a.to_bits().abs_diff(b.to_bits()) }
}

/// `[exp, ln]` of `x` without vectors, in portable vectors, and in this machine's best.
fn at_each_level(x: f64) -> Vec<[f64; 2]> {
    let in_vectors = |level| {
        dispatch!(level, isa => {
            let x = X8::splat(isa, x);
            [exp(x).lane(3), ln(x).lane(3)]
        })
    };
    vec![[exp(x), ln(x)], in_vectors(Level::fallback()), in_vectors(Level::new())]
}

fn assert_accurate(x: f64) {
    for [exponential, logarithm] in at_each_level(x) {
        assert!(ulps(exponential, x.exp()) <= 2, "exp({x}) = {exponential}");
        assert!(ulps(logarithm, x.ln()) <= 2, "ln({x}) = {logarithm}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn exp_and_ln_are_within_two_ulps(
        x in prop_oneof![-760.0..720.0, -2.0..2.0, prop::num::f64::ANY]
    ) {
        assert_accurate(x);
    }
}

#[test]
fn exp_and_ln_are_right_at_the_edges() {
    let edges = [0.0, 1.0, 5e-324, -745.0, 709.7, f64::MAX, f64::INFINITY, f64::NAN];
    for x in edges {
        assert_accurate(x);
        assert_accurate(-x);
    }
    assert_eq!((exp(0.0), ln(1.0)), (1.0, 0.0));
}

#[inline(always)]
fn assert_lane_sums<V: Lanes>(isa: V::Isa) {
    let powers = V::from_fn(isa, |lane| f64::from(1 << lane));
    let total = f64::from((1 << V::COUNT) - 1);
    for lane in 0..V::COUNT {
        assert_eq!(powers.sum_lanes().lane(lane), total);
        assert_eq!(powers.max_lanes().lane(lane), (total + 1.0) / 2.0);
        assert_eq!(powers.sum_other_lanes().lane(lane), total - powers.lane(lane));
    }
}

#[test]
fn sums_across_lanes_reach_every_lane() {
    for level in [Level::fallback(), Level::new()] {
        dispatch!(level, isa => {
            assert_lane_sums::<X2<_>>(isa);
            assert_lane_sums::<X4<_>>(isa);
            assert_lane_sums::<X8<_>>(isa);
        });
    }
}

#[test]
fn compensated_sums_keep_small_terms_and_infinities() {
    let sum = |terms: &[f64]| terms.iter().copied().collect::<CompensatedSum>().value();
    assert_eq!(sum(&[1e100, 1.0, -1e100]), 1.0);
    assert_eq!(sum(&[1.0, f64::NEG_INFINITY, 2.0]), f64::NEG_INFINITY);
}
