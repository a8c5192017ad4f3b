use super::*;

pub(super) const READ: Settings = &[(INPUT_FORMAT, "org.apache.hadoop.mapred.SequenceFileInputFormat")];

/// Every kind of compression with every codec, and a name for the pair.
fn variants() -> impl Iterator<Item = (&'static str, &'static str, String)> {
    let compressed = ["RECORD", "BLOCK"].into_iter().flat_map(|kind| CODECS.map(|(class, _)| (kind, class)));
    compressed.chain([("NONE", "DefaultCodec")]).map(|(kind, class)| (kind, class, format!("{kind}-{class}")))
}

#[test]
fn each_split_has_hadoops_records() {
    let (mut oracle, lines, mut cases) = (Oracle::new(), random_lines(200), Vec::new());
    oracle.scratch.write("in", &lines);
    for (kind, class, file) in variants() {
        let settings =
            [("io.seqfile.compression.type", kind), ("codec", class), ("io.seqfile.compress.blocksize", "3000")];
        oracle.ask("sequence", "in", &file, &settings);
        let sizes = if class == "DefaultCodec" { &[53, 2500, WHOLE][..] } else { &[5000] };
        cases.extend(sizes.iter().map(|&size| (oracle.ask("read", &file, size, READ), file.clone(), size)));
    }
    let scratch = oracle.run();
    for (answer, file, size) in cases {
        let ours = read(&scratch, &file, size, READ);
        assert!(without_columns(&ours, 1) == numbered(&lines), "{file} {size}");
        assert!(ours == scratch.read(answer), "{file} {size}");
    }
}

#[test]
fn hadoop_reads_our_files_in_splits() {
    let (mut oracle, lines, mut cases) = (Oracle::new(), random_lines(200), Vec::new());
    for (kind, class, file) in variants() {
        let settings = [
            ("mapred.output.format.class", "SequenceFileOutputFormat"),
            ("mapreduce.job.output.key.class", Type::Long.class()),
            ("mapreduce.output.fileoutputformat.compress.type", kind),
            COMPRESS,
            (CODEC, class),
        ];
        for (file, lines) in [(format!("{file}-empty"), ""), (file, &lines)] {
            write(&oracle.scratch, &file, &settings, lines, 30);
            cases.extend([2000, WHOLE].map(|size| (oracle.ask("read", &file, size, READ), file.clone(), lines)));
        }
    }
    let scratch = oracle.run();
    for (answer, file, lines) in cases {
        assert!(without_columns(&scratch.read(answer), 1) == numbered(lines), "{file}");
    }
}
