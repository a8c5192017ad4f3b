use super::*;

#[test]
fn each_split_has_hadoops_lines() {
    let (mut oracle, mut random, mut cases) = (Oracle::new(), fastrand::Rng::with_seed(2), Vec::new());
    let variants: [Settings; 4] = [
        &[],
        &[("textinputformat.record.delimiter", "</r>")],
        &[("textinputformat.record.delimiter", "\r\n")],
        &[(INPUT_FORMAT, "org.apache.hadoop.mapred.KeyValueTextInputFormat")],
    ];
    for (i, settings) in variants.into_iter().cycle().take(24).enumerate() {
        let pieces = (0..25).map(|_| ["\n", "\r", "\r\n", "</r>", "</", "\t", "é", "a"][random.usize(..8)]);
        let file = format!("in-{i}");
        oracle
            .scratch
            .write(&file, pieces.fold(String::from(if i < 4 { "\u{feff}" } else { "" }), |text, piece| text + piece));
        for size in [1, 2, 3, 7, 20, WHOLE] {
            cases.push((oracle.ask("read", &file, size, settings), file.clone(), size, settings));
        }
    }
    let scratch = oracle.run();
    for (answer, file, size, settings) in cases {
        assert_eq!(
            read(&scratch, &file, size, settings),
            scratch.read(answer),
            "{:?} {size} {settings:?}",
            scratch.read(&file)
        );
    }
}

#[test]
fn reads_what_hadoop_compressed() {
    let (mut oracle, lines) = (Oracle::new(), random_lines(20_000));
    oracle.scratch.write("in", &lines);
    for (_, suffix) in CODECS {
        oracle.ask("compress", "in", format!("in.{suffix}"), &[]);
    }
    let scratch = oracle.run();
    let expected = read(&scratch, "in", WHOLE, &[]);
    for (_, suffix) in CODECS {
        assert!(read(&scratch, &format!("in.{suffix}"), WHOLE, &[]) == expected, "{suffix}");
    }
    assert!(without_columns(&read(&scratch, "in.bz2", 150_000, &[]), 2) == lines);
}

#[test]
fn hadoop_reads_what_we_compressed() {
    let (mut oracle, lines) = (Oracle::new(), random_lines(12_000));
    let answers = CODECS.map(|(class, suffix)| {
        write(&oracle.scratch, "full", &[COMPRESS, (CODEC, class)], &lines, 3000);
        write(&oracle.scratch, "empty", &[COMPRESS, (CODEC, class)], "", 1);
        ["full", "empty"].map(|name| oracle.ask("read", &format!("{name}.{suffix}"), WHOLE, &[]))
    });
    let in_splits = oracle.ask("read", "full.bz2", 100_000, &[]);
    let scratch = oracle.run();
    for ([full, empty], (class, _)) in answers.iter().zip(CODECS) {
        assert!(without_columns(&scratch.read(full), 2) == numbered(&lines), "{class}");
        assert_eq!(scratch.read(empty), "");
    }
    assert!(without_columns(&scratch.read(in_splits), 2) == numbered(&lines));
}

#[test]
fn xml_records_are_hadoops() {
    let settings = [
        (INPUT_FORMAT, "org.apache.hadoop.streaming.StreamInputFormat"),
        ("stream.recordreader.class", "org.apache.hadoop.streaming.StreamXmlRecordReader"),
        ("stream.recordreader.begin", "<page"),
        ("stream.recordreader.end", "</page>"),
    ];
    let mut oracle = Oracle::new();
    oracle
        .scratch
        .write("in", "<all>\n<page id='1'>a\r\n<b>é</b></page> x <page></page>\n<page><page>c</page></page></all>");
    let answer = oracle.ask("read", "in", WHOLE, &settings);
    let scratch = oracle.run();
    assert_eq!(read(&scratch, "in", WHOLE, &settings), scratch.read(answer));
}
