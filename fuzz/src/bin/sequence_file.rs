//! SequenceFiles, whole and in ranges.
#![no_main]

use howdah_fuzz::{CODECS, part, read, seed, store};

fn seeds() {
    seed(CODECS.into_iter().flat_map(|codec| {
        ["NONE", "RECORD", "BLOCK"].map(|kind| {
            let format = ("mapred.output.format.class", "SequenceFileOutputFormat");
            part(codec, &[format, ("mapreduce.output.fileoutputformat.compress.type", kind)]).1
        })
    }));
}

libfuzzer_sys::fuzz_target!(init: seeds(), |data: &[u8]| {
    let file = store("in", data);
    for (class, size) in [("SequenceFileAsTextInputFormat", u64::MAX), ("SequenceFileAsBinaryInputFormat", 97)] {
        let _ = read(&file, size, &[("mapred.input.format.class", class)]);
    }
});
