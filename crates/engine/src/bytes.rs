//! Reads short byte strings without branching on their length.
//!
//! Keys and words are a few bytes long, and their lengths are unpredictable: a mispredicted branch
//! costs more than everything else that is done with them.

use wide::u8x16;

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

/// Strings up to this long are copied as one fixed-size block.
const SHORT: usize = 32;

/// Copies `from` to the start of `to`, and may overwrite the rest of its first 32 bytes.
#[inline(always)]
pub(crate) fn copy(to: &mut [u8], from: &[u8]) {
    match to.first_chunk_mut::<SHORT>() {
        Some(to) if from.len().wrapping_sub(1) < SHORT => *to = load(from),
        _ => to[..from.len()].copy_from_slice(from),
    }
}

/// [`Vec::extend_from_slice`], quicker for short strings.
#[inline(always)]
pub fn append(to: &mut Vec<u8>, from: &[u8]) {
    if from.len().wrapping_sub(1) < SHORT {
        let len = to.len() + from.len();
        to.extend_from_slice(&load::<SHORT>(from));
        to.truncate(len);
    } else {
        to.extend_from_slice(from);
    }
}

/// The first eight bytes as a number that sorts as they do. Bytes past the end are arbitrary.
#[inline(always)]
fn leading(bytes: &[u8]) -> u64 {
    match bytes.first_chunk::<8>() {
        Some(first) => u64::from_be_bytes(*first),
        None => u64::from_be_bytes(load::<16>(bytes).as_chunks::<8>().0[0]),
    }
}

/// Up to `N < 8` of the `len` bytes that start `bytes`, as a number that sorts as they do: the bytes
/// at the top, and their count in the lowest byte, which tells `a` from `a\0`.
///
/// It is quickest when `bytes` runs on past `len`.
#[inline(always)]
pub(crate) fn word<const N: usize>(bytes: &[u8], len: usize) -> u64 {
    let count = len.min(N);
    (leading(bytes) & !(u64::MAX >> (8 * count))) | count as u64
}

/// How many of their first `len` bytes `a` and `b` share. It is quickest when both run on for 32 bytes more.
#[inline(always)]
pub(crate) fn shared(a: &[u8], b: &[u8], len: usize) -> usize {
    let mut at = 0;
    while let (Some(a), Some(b)) = (a[at..].first_chunk::<32>(), b[at..].first_chunk::<32>()) {
        let lane = |bytes: &[u8; 32], i: usize| u8x16::from_array(bytes.as_chunks().0[i]);
        let equal = |i: usize| lane(a, i).simd_eq(lane(b, i)).to_bitmask();
        let count = (equal(0) | equal(1) << 16).trailing_ones() as usize;
        at += count;
        if count < 32 || at >= len {
            return at.min(len);
        }
    }
    at + a[at..len].iter().zip(&b[at..len]).take_while(|(a, b)| a == b).count()
}

/// Asks the processor to fetch the memory at `at`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(at: *const T) {
    // SAFETY: a prefetch reads nothing and never faults.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(at.cast());
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) at, options(readonly, nostack, preserves_flags));
    }
}

/// Fetches the `len` bytes at `start`, or as many as four cache lines surely hold.
#[inline(always)]
pub(crate) fn prefetch_all(start: *const u8, len: usize) {
    let last = len.wrapping_sub(1).min(192);
    for at in [0, last.min(64), last.min(128), last] {
        prefetch(start.wrapping_add(at));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_at_the_edge_of_a_mapping_read_right() {
        let mut page = memmap2::MmapMut::map_anon(4096).unwrap();
        page.iter_mut().enumerate().for_each(|(i, byte)| *byte = i as u8);
        for start in 4000..=4096 {
            for end in start..=4096 {
                let text = &page[start..end];
                assert!(load::<64>(text).starts_with(&text[..text.len().min(64)]));
                let mut appended = vec![7];
                append(&mut appended, text);
                assert_eq!(appended[1..], *text);
                assert_eq!(shared(text, &appended[1..], text.len()), text.len());
            }
        }
    }

    #[test]
    fn words_sort_as_their_bytes() {
        let texts: [&[u8]; 7] = [b"", b"\0", b"a", b"a\0", b"a\0\0", b"ab", b"\xff\xff\xff\xff\xff\xff\xff"];
        assert!(texts.map(|text| word::<7>(text, text.len())).is_sorted_by(|a, b| a < b));
        assert_eq!(word::<7>(b"abcdefghij", 2), word::<7>(b"ab", 2));
    }
}
