//! Codec framing. The first byte chooses the codec and the second the split size.
#![no_main]

use howdah_fuzz::{CODECS, part, read, seed, store};

const SUFFIXES: [&str; 7] = [".gz", ".deflate", ".bz2", ".snappy", ".lz4", ".zst", ".xz"];

fn seeds() {
    let written = CODECS.map(|codec| part(codec, &[]));
    let frames: [(&str, &[u8]); 3] = [
        (".snappy", b"\xff\x06\0\0sNaPpY"),
        (".lz4", b"\x04\x22\x4d\x18\x60\x40\x82\x02\0\0\x80a\n\0\0\0\0"),
        (".xz", b"\xfd7zXZ\0\0\0\xff\x12\xd9\x41"),
    ];
    seed(written.iter().map(|(suffix, bytes)| (&suffix[..], &bytes[..])).chain(frames).map(|(suffix, bytes)| {
        [&[SUFFIXES.iter().position(|&known| known == suffix).unwrap() as u8, 20], bytes].concat()
    }));
}

libfuzzer_sys::fuzz_target!(init: seeds(), |data: &[u8]| {
    let [codec, size, content @ ..] = data else { return };
    let file = store(&format!("in{}", SUFFIXES[usize::from(*codec) % SUFFIXES.len()]), content);
    let values = |size| read(&file, size, &[]).map(|all| Vec::from_iter(all.into_iter().map(|[_, value]| value)));
    if let (Ok(whole), Ok(split)) = (values(u64::MAX), values(u64::from(*size) + 16)) {
        assert_eq!(whole, split);
    }
});
