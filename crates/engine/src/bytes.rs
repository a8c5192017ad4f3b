//! Reads short byte strings without branching on their length.
//!
//! Keys and words are a few bytes long, and their lengths are unpredictable: a mispredicted branch
//! costs more than everything else that is done with them.

/// The first `N` bytes of `bytes`, where `N` is a multiple of 16. If it has fewer, the rest of the
/// result is arbitrary.
#[inline(always)]
pub fn load<const N: usize>(bytes: &[u8]) -> [u8; N] {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    if !bytes.is_empty() && bytes.as_ptr().addr() % 4096 <= 4096 - N {
        let mut out = [0; N];
        for (i, lane) in out.as_chunks_mut::<16>().0.iter_mut().enumerate() {
            // SAFETY: the slice has a first byte, so its page is readable, and all `N` bytes lie in
            // that page, since no page is smaller than 4 KiB.
            *lane = unsafe { load_lane(bytes.as_ptr().wrapping_add(16 * i)) };
        }
        return out;
    }
    load_padded(bytes)
}

#[cold]
fn load_padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut out = [0; N];
    let len = bytes.len().min(N);
    out[..len].copy_from_slice(&bytes[..len]);
    out
}

/// Reads 16 bytes with a machine instruction, to which the bounds of Rust's allocations mean nothing.
///
/// # Safety
///
/// The bytes must lie in a readable page.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(always)]
unsafe fn load_lane(at: *const u8) -> [u8; 16] {
    #[cfg(target_arch = "x86_64")]
    let lane: std::arch::x86_64::__m128i;
    #[cfg(target_arch = "aarch64")]
    let lane: std::arch::aarch64::uint8x16_t;
    // SAFETY: the caller vouches for the page, and any 16 bytes are a valid vector and array.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("movdqu {}, [{}]", out(xmm_reg) lane, in(reg) at, options(pure, readonly, nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("ldr {:q}, [{}]", out(vreg) lane, in(reg) at, options(pure, readonly, nostack, preserves_flags));
        std::mem::transmute(lane)
    }
}
