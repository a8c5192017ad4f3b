//! The table of jobs that howdah and Hadoop must agree on, and the files that they read.

use std::io::Write;

use flate2::write::GzEncoder;
use howdah_testkit::Scratch;

const SHORTHAND: [(&str, &str); 11] = [
    (
        "@SORT=",
        "-D mapreduce.job.output.key.comparator.class=@LIB.KeyFieldBasedComparator -D mapreduce.partition.keycomparator.options=",
    ),
    ("@PART=", "-D mapreduce.partition.keypartitioner.options="),
    ("@BY_FIELD", "-partitioner @LIB.KeyFieldBasedPartitioner"),
    ("@FIELDS=", "-D stream.num.map.output.key.fields="),
    ("@SELECT", "@LIB.FieldSelectionMapReduce"),
    ("@TEXT_KEY", "-D mapreduce.map.output.key.class=org.apache.hadoop.io.Text"),
    ("@WORDS", r#""awk '{for (i = 1; i <= NF; i++) print $i \"\\t1\"}'""#),
    (
        "@SUM",
        r#""awk -F '\\t' '$1 != k && NR > 1 {print k \"\\t\" s; s = 0} {k = $1; s += $2} END {if (NR) print k \"\\t\" s}'""#,
    ),
    ("@LIB", "@MAPRED.lib"),
    ("@MAPRED", "org.apache.hadoop.mapred"),
    ("⇥", "'\t'"),
];

/// The words of a line that is quoted as for a shell, after the [`SHORTHAND`] in it has been spelled out.
pub fn words(line: &str) -> Vec<String> {
    let line = SHORTHAND.iter().fold(line.to_owned(), |line, (short, long)| line.replace(short, long));
    shlex::split(&line).unwrap_or_else(|| panic!("badly quoted: {line}"))
}

/// What a job must do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Expect {
    /// Write the same bytes.
    Same,
    /// Write the same lines with their keys in the same order. Hadoop leaves the order of a key's values open.
    SameUpToValueOrder,
    /// End with the same exit code, which is not 0.
    Failure,
}

pub struct Case {
    pub line: &'static str,
    pub expect: Expect,
}

impl Case {
    /// The arguments of `streaming`, which write to `output` unless the case names a directory.
    pub fn arguments(&self, output: &str) -> Vec<String> {
        let mut words = words(self.line);
        if !words.iter().any(|word| word == "-output") {
            words.extend(["-output".to_owned(), output.to_owned()]);
        }
        words
    }
}

pub fn all() -> Vec<Case> {
    let parse = |line: &'static str| {
        let expect = match line.chars().next()? {
            '=' => Expect::Same,
            '~' => Expect::SameUpToValueOrder,
            '!' => Expect::Failure,
            _ => return None,
        };
        Some(Case { line: &line[2..], expect })
    };
    include_str!("cases.txt").lines().filter_map(parse).collect()
}

/// The files that the cases read.
pub fn files() -> Vec<(&'static str, Vec<u8>)> {
    let mut random = fastrand::Rng::with_seed(4);
    let mut word = || format!("w{}", random.usize(1..60) * random.usize(1..60));
    let prose: String = (0..30_000).map(|_| format!("{} {} {} {}\n", word(), word(), word(), word())).collect();
    let gzip = |bytes: &[u8]| {
        let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let mut archive = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_ustar();
    header.set_mode(0o644);
    header.set_size(5);
    archive.append_data(&mut header, "inner/keep.txt", &b"pear\n"[..]).unwrap();
    let fruit = "pear\t3\napple\t10\nfig\t-2\ncherry\t7\nÉclair\t1\nZebra\t0\n";
    let plain: [(&str, &[u8]); 24] = [
        ("fruit", fruit.as_bytes()),
        ("prose", prose.as_bytes()),
        ("words", b"b a\na c\n\nb  a d\n"),
        ("table", b"x\t10\tp\ny\t9\tq\nx\t-1.5\tr\ny\t100\ts\nx\t2\tt\nz\t0.5\tu\n"),
        ("dotted", b"11.12.1.2\n11.14.2.3\n11.11.4.1\n11.12.1.1\n11.14.2.2\n"),
        ("commas", b"b,2,x\na,1,y\nc,3\nd\n"),
        ("shapes", b"word\nkey\t\n\n\tvalue\nx\ty\tz\n"),
        ("line-ends", b"\xef\xbb\xbfa\r\nb\rc\r\r\nd\n\re"),
        ("binary", b"\xff\xfa\t1\n\0\t2\n\xc3\t\0\n"),
        ("empty", b""),
        ("folder/a", b"one\ntwo\nthree\n"),
        ("folder/b", b"four\n"),
        ("folder/_hidden", b"no\n"),
        ("folder/.hidden", b"no\n"),
        ("tree/top", b"top\n"),
        ("tree/sub/leaf", b"leaf of it\n"),
        ("hollow/_SUCCESS", b""),
        ("pages.xml", b"<w>\n<p>one</p> x <p>two\nlines</p>\n</w>\n"),
        ("totals", TOTALS.as_bytes()),
        ("ship/keep.txt", b"fig\npear\n"),
        ("ship/upper.sh", b"#!/bin/sh\ntr a-z A-Z\n"),
        ("ship/bare.sh", b"sed s/^/x/\n"),
        ("ship/old.sh", b"#!/bin/sh\nsed \"s/^/$1/\"\n"),
        ("ship/site.xml", b"<configuration><property><name>my.key</name><value>v${mapreduce.job.reduces}</value></property></configuration>"),
    ];
    let packed = [("fruit.gz", gzip(fruit.as_bytes())), ("ship/pack.tgz", gzip(&archive.into_inner().unwrap()))];
    plain.into_iter().map(|(name, bytes)| (name, bytes.to_vec())).chain(packed).collect()
}

const TOTALS: &str = "\
LongValueSum:a\t1\nLongValueSum:a\t-4\nLongValueSum:b:c\t+7\nlongvaluesum:d\t2\nLongValueMax:a\t-3\nLongValueMax:a\t-9\n\
LongValueMin:a\t3\nLongValueMin:a\t9\nDoubleValueSum:a\t0.5\nDoubleValueSum:a\t1e7\nDoubleValueSum:b\t1\n\
DoubleValueSum:c\t0.0001\nStringValueMax:a\t\u{ff5e}\nStringValueMax:a\t😀\nStringValueMin:a\tpear\nStringValueMin:a\tfig\n\
UniqValueCount:a\tx\nUniqValueCount:a\ty\nUniqValueCount:a\tx\nValueHistogram:a\tx\nValueHistogram:a\tx\t2\n\
ValueHistogram:a\ty\nValueHistogram:a\tz\t7\n";

/// A directory with the [`files`].
pub fn scratch() -> Scratch {
    let scratch = Scratch::new();
    for (name, bytes) in files() {
        scratch.write(name, bytes);
    }
    scratch
}
