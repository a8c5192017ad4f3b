//! The hash codes of Hadoop's keys.

/// The hash code of a `Text` or `BytesWritable`.
#[inline]
pub fn hash_bytes(bytes: &[u8]) -> i32 {
    extend_hash(1, bytes)
}

/// `hash = 31 * hash + byte` for each signed byte, four at a time to shorten the chain of multiplications.
#[inline]
pub(super) fn extend_hash(hash: i32, bytes: &[u8]) -> i32 {
    let step = |hash: i32, &byte: &u8| hash.wrapping_mul(31).wrapping_add(i32::from(byte as i8));
    let (quads, rest) = bytes.as_chunks::<4>();
    let hash =
        quads.iter().fold(hash, |hash, quad| hash.wrapping_mul(31i32.pow(4)).wrapping_add(quad.iter().fold(0, step)));
    rest.iter().fold(hash, step)
}

/// The partition that `HashPartitioner` gives a key with this hash code. `reducers` must not be 0.
#[inline]
pub fn of_hash(hash: i32, reducers: u32) -> u32 {
    (hash & i32::MAX) as u32 % reducers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_hashes_as_in_hadoop() {
        let hashes = ["", "a", "hello", "é", "日本"].map(|text| hash_bytes(text.as_bytes()));
        assert_eq!(hashes, [1, 128, 127_791_473, -1017, 43_436_899]);
        assert_eq!([of_hash(-1, 7), of_hash(-5, 7)], [1, 4]);
    }
}
