//! Refusing work that memory cannot hold, since a failed allocation would abort the process.

use crate::Result;
use crate::error::ensure;

/// Less than this is not worth asking for.
const SMALL: usize = 32 << 20;

/// Whether the allocator grants this much now. Nothing is touched, so asking is quick.
pub(crate) fn is_available(bytes: usize) -> bool {
    bytes < SMALL || {
        let mut probe = Vec::<u8>::new();
        let granted = probe.try_reserve_exact(bytes).is_ok();
        // An allocation that is never used could be optimised away, and would then always succeed.
        std::hint::black_box(&probe);
        granted
    }
}

/// Refuses work whose peak is about `bytes`, unless that much is available.
pub(crate) fn require(bytes: usize, work: impl FnOnce() -> String) -> Result<()> {
    ensure!(TooLarge: is_available(bytes),
        "{} would take about {} MB, which is more memory than is available", work(), bytes >> 20);
    Ok(())
}
