//! The regret of universal codes for the multinomial model, in nats.
//!
//! A code's regret is its length less that of the best distribution in hindsight.
//!
//! ```
//! use switchrs::{Control, mdl};
//!
//! // Two coin flips: the maximised likelihoods are 1, ¼, ¼ and 1.
//! let complexity = mdl::multinomial_complexity(2, 2, &Control::default())?;
//! assert!((complexity - 2.5f64.ln()).abs() < 1e-15);
//! # Ok::<(), switchrs::Error>(())
//! ```

use crate::error::ensure;
use crate::numeric::CompensatedSum;
use crate::numeric::stirling::stirling_remainder;
use crate::{Control, Result};

const MOST_OBSERVATIONS: u64 = 1_000_000_000_000_000;
const MOST_SYMBOLS: u64 = 10_000_000_000;
const STEPS_PER_REPORT: u64 = 1 << 18;

/// The parametric complexity of `n` observations of `k` symbols: the log of the Shtarkov sum, which
/// is the regret of the normalised maximum likelihood code. It takes O(√n + k) time.
pub fn multinomial_complexity(n: u64, k: u64, control: &Control) -> Result<f64> {
    ensure!(k >= 1, "k must be at least 1, but it is 0");
    ensure!(TooLarge: n <= MOST_OBSERVATIONS, "n is {n}, and the limit is 10^15");
    ensure!(TooLarge: k <= MOST_SYMBOLS, "k is {k}, and the limit is 10^10");
    if n == 0 || k == 1 {
        return Ok(0.0);
    }
    // Kontkanen and Myllymäki's recurrence, on the ratios of successive sums so as not to overflow.
    let mut ratio = binary_sum(n as f64, control)?;
    let mut log_sum = CompensatedSum::from_iter([ratio.ln()]);
    for symbols in 1..k - 1 {
        let excess = n as f64 / symbols as f64 / ratio;
        ratio = 1.0 + excess;
        log_sum.add(excess.ln_1p());
        if symbols % STEPS_PER_REPORT == 0 {
            control.report(STEPS_PER_REPORT)?;
        }
    }
    Ok(log_sum.value())
}

/// The Shtarkov sum for two symbols, `Σ_j n!/((n − j)!·n^j)`, whose terms fall like `e^(−j²/2n)`.
fn binary_sum(n: f64, control: &Control) -> Result<f64> {
    let (mut sum, mut term) = (CompensatedSum::from_iter([1.0]), 1.0);
    for step in 0u64.. {
        term -= term * (step as f64 / n);
        sum.add(term);
        if term < 1e-18 {
            break;
        }
        if (step + 1) % STEPS_PER_REPORT == 0 {
            control.report(STEPS_PER_REPORT)?;
        }
    }
    Ok(sum.value())
}

/// The regret of the Bayesian code with a symmetric Dirichlet prior, on data with these counts.
pub fn dirichlet_regret(counts: &[f64], concentration: f64) -> Result<f64> {
    ensure!(
        (1e-100..=1e100).contains(&concentration),
        "concentration must be from 1e-100 to 1e100, but it is {concentration:?}"
    );
    for (index, &count) in counts.iter().enumerate() {
        ensure!(
            (0.0..=1e100).contains(&count),
            "counts[{index}] must be from 0 to 1e100, but it is {count:?}"
        );
    }
    let whole = rising_excess(counts.iter().sum(), concentration * counts.len() as f64);
    let parts = counts.iter().map(|&count| -rising_excess(count, concentration));
    Ok(parts.chain([whole]).collect::<CompensatedSum>().value().max(0.0))
}

/// `ln(Γ(start + count)/Γ(start)) − (count·ln count − count)`, without the large terms that cancel.
fn rising_excess(count: f64, start: f64) -> f64 {
    if count == 0.0 {
        return 0.0;
    }
    let main = count * (start / count).ln_1p() + (start - 0.5) * (count / start).ln_1p();
    main + (stirling_remainder(start + count) - stirling_remainder(start))
}
