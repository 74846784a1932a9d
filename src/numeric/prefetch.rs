//! A hint to fetch memory before it is needed.

/// Starts to bring `values[index]` into the cache, if there is such a value.
#[inline(always)]
#[allow(unsafe_code)]
pub fn prefetch(values: &[f64], index: usize) {
    let address = values.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has this instruction, and it faults on no address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
