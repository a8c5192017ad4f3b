//! The hash codes of Hadoop's keys.

use crate::wire::Type;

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

/// The hash code of a Writable, from its payload.
#[inline]
pub(super) fn hash_writable(kind: Type, payload: &[u8]) -> i32 {
    match kind {
        Type::Text | Type::Bytes | Type::TypedBytes => hash_bytes(payload),
        Type::Boolean => i32::from(payload == [0]),
        // Like the long ones among the integers, a double hashes to its low 32 bits.
        Type::Float | Type::Double => payload.last_chunk().copied().map_or(0, i32::from_be_bytes),
        _ => kind.integer(payload).unwrap_or_default() as i32,
    }
}

/// Java's `String.hashCode`.
pub fn hash_string(text: &str) -> i32 {
    text.encode_utf16().fold(0, |hash: i32, unit| hash.wrapping_mul(31).wrapping_add(i32::from(unit)))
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

    #[test]
    fn numbers_and_strings_hash_as_in_java() {
        let longs = [1i64 << 32, 3 << 32, (1 << 32) + 5].map(|long| hash_writable(Type::Long, &long.to_be_bytes()));
        assert_eq!(longs, [0, 0, 5]);
        assert_eq!(hash_writable(Type::Int, &(-5i32).to_be_bytes()), -5);
        assert_eq!(["a", "é", "😀"].map(hash_string), [97, 233, 1_772_899]);
    }
}
