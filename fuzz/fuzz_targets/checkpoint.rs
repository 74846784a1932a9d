//! Every checkpoint reader refuses its input, or gives something that works.
#![no_main]

use libfuzzer_sys::fuzz_target;
use switchrs::State;
use switchrs::combine::{Combiner, Combiners};
use switchrs::models::Fit;
use switchrs::schemes::Scheme;
use switchrs::segment::Detector;

const HEADER: usize = 28;
/// Larger things are valid, but would leave the fuzzer no time.
const SMALL: usize = 100;

/// With the length and checksum that let the contents reach the readers.
fn resealed(data: &[u8]) -> Vec<u8> {
    let mut bytes = data[..data.len() - 4].to_vec();
    let length = (bytes.len() - HEADER) as u64;
    bytes[HEADER - 8..HEADER].copy_from_slice(&length.to_le_bytes());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn go_on(mut combiner: Combiner) {
    let forecasts = vec![0.5; combiner.experts().min(SMALL)];
    for _ in 0..3 {
        let _ = combiner.predict(&forecasts, None);
        let _ = combiner.update(1.0, None);
    }
    let _ = combiner.weights();
}

fuzz_target!(|data: &[u8]| {
    let _ = State::from_bytes(data);
    if data.len() < HEADER + 4 {
        return;
    }
    let bytes = resealed(data);
    if let Ok(mut state) = State::from_bytes(&bytes) {
        let row: Vec<_> = (0..state.experts()).map(|expert| -(expert as f64)).collect();
        for _ in 0..3 {
            assert!(!state.update(&row, None).is_ok_and(f64::is_nan));
        }
        assert!((state.weights(None).iter().sum::<f64>() - 1.0).abs() < 1e-9);
    }
    if let Ok(mut detector) = Detector::from_bytes(&bytes) {
        let row = vec![1.0; detector.columns().len()];
        for _ in 0..3 {
            let _ = detector.update(&row);
        }
    }
    let _ = Scheme::from_bytes(&bytes);
    let _ = Fit::from_bytes(&bytes).map(|fit| fit.coefficients());
    let _ = Combiner::from_bytes(&bytes).map(go_on);
    let _ =
        Combiners::from_bytes(&bytes).map(|all| all.0.into_iter().for_each(|pair| go_on(pair.1)));
});
