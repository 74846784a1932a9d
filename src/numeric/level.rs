//! The choice of instruction set, made at run time.

use std::sync::atomic::{AtomicU8, Ordering};

use fearless_simd::Level;

/// An instruction set that the kernels are compiled for. The best available one is the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SimdLevel {
    /// Portable code.
    Scalar,
    /// 128-bit vectors on 64-bit ARM.
    Neon,
    /// 256-bit vectors with fused multiply-add.
    Avx2,
    /// 512-bit vectors.
    Avx512,
}

static CEILING: AtomicU8 = AtomicU8::new(SimdLevel::Avx512 as u8);

impl SimdLevel {
    /// The levels that this machine has, slowest first.
    pub fn available() -> Vec<Self> {
        let mut levels = vec![Self::Scalar];
        #[cfg(target_arch = "aarch64")]
        levels.extend(Level::new().as_neon().map(|_| Self::Neon));
        #[cfg(target_arch = "x86_64")]
        {
            levels.extend(Level::new().as_avx2().map(|_| Self::Avx2));
            levels.extend(Level::new().as_avx512().map(|_| Self::Avx512));
        }
        levels
    }

    /// Keeps the whole process at or below this level, to compare levels in tests and benchmarks.
    pub fn set_ceiling(self) {
        CEILING.store(self as u8, Ordering::Relaxed);
    }

    /// What the machine supports, unless this level is above the ceiling.
    #[inline]
    pub(crate) fn allowed(self) -> Option<Level> {
        (self as u8 <= CEILING.load(Ordering::Relaxed)).then(Level::new)
    }
}

/// Evaluates `body` with `isa` bound to the best instruction set: `dispatch!(isa => body)`.
macro_rules! dispatch {
    ($isa:ident => $body:expr) => {
        'chosen: {
            #[cfg(target_arch = "x86_64")]
            $crate::numeric::dispatch!(@try 'chosen, Avx512, as_avx512, $isa => $body);
            #[cfg(target_arch = "x86_64")]
            $crate::numeric::dispatch!(@try 'chosen, Avx2, as_avx2, $isa => $body);
            #[cfg(target_arch = "aarch64")]
            $crate::numeric::dispatch!(@try 'chosen, Neon, as_neon, $isa => $body);
            let $isa = fearless_simd::Fallback::new();
            break 'chosen $crate::numeric::level::out_of_line(#[inline(always)] || $body);
        }
    };
    (@try $label:lifetime, $level:ident, $token:ident, $isa:ident => $body:expr) => {
        if let Some($isa) = $crate::numeric::SimdLevel::$level.allowed().and_then(|l| l.$token()) {
            break $label fearless_simd::Simd::vectorize($isa, #[inline(always)] || $body);
        }
    };
}
pub(crate) use dispatch;

/// Keeps the portable kernel's large stack frame off the path to the other levels.
#[inline(never)]
pub(crate) fn out_of_line<R>(kernel: impl FnOnce() -> R) -> R {
    kernel()
}
