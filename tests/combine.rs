//! Forecast combination through the Rust API.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use switchrs::combine::{Combiner, History, Rule, Settings, Times};
use switchrs::ndarray::{ArrayView2, array};
use switchrs::schemes::Switch;
use switchrs::{Control, Error};

const EXPERTS: usize = 3;

fn rules() -> Vec<Rule> {
    let scheme = Switch::default().into();
    vec![
        Rule::default(),
        Rule::Mlpol { gradient: true },
        Rule::Boa { gradient: true },
        Rule::Aggregating { scheme, bounds: [-5.0, 5.0] },
    ]
}

fn cells(count: usize) -> impl Strategy<Value = Vec<f64>> {
    prop::collection::vec(prop_oneof![9 => -5.0..5.0, 1 => Just(f64::NAN)], count)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn a_stream_that_is_saved_every_round_equals_the_batch(
        outcomes in cells(30),
        forecasts in cells(30 * EXPERTS),
        rule in prop::sample::select(rules()),
        block in 1..5u64,
        delay in 0..3u64,
    ) {
        let mut live = Combiner::new(EXPERTS, Settings { rule, block, delay, ..Settings::default() })?;
        let table = ArrayView2::from_shape((30, EXPERTS), &forecasts)?;
        let history = History { outcomes: &outcomes, forecasts: table.into(), times: None };
        let batch = live.clone().run(&history, &Control::default())?;
        for ((row, y), expected) in forecasts.chunks(EXPERTS).zip(&outcomes).zip(batch.predictions) {
            let found = live.predict(row, None)?[0];
            prop_assert!((found - expected).abs() < 1e-9 || (found.is_nan() && expected.is_nan()));
            live = Combiner::from_bytes(&live.to_bytes())?;
            live.update(*y, None)?;
        }
    }
}

#[test]
fn a_refused_or_interrupted_run_changes_nothing() {
    let mut live = Combiner::new(2, Settings::default()).unwrap();
    let (before, table) = (live.to_bytes(), array![[1.0, 2.0], [2.0, 3.0]]);
    let mut history =
        History { outcomes: &[1.0, 2.0], forecasts: table.view().into(), times: None };
    let stopped = live.run(&history, &Control::default().watched_by(&|_| false));
    assert!(matches!(stopped, Err(Error::Interrupted)));
    history.times = Some(Times { unit: "days", times: &[2, 1], cutoffs: None });
    assert!(matches!(live.run(&history, &Control::default()), Err(Error::Invalid(_))));
    assert_eq!(live.to_bytes(), before);
}
