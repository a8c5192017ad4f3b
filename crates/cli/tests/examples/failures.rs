//! A job that cannot work names the file and the cause, and leaves nothing.

use std::io::Write;

use howdah_testkit::Scratch;

#[track_caller]
fn fails(scratch: &Scratch, command: &str, code: i32, messages: &[&str]) {
    let names = || std::fs::read_dir(scratch.path()).unwrap().count();
    let before = names();
    let outcome = scratch.run(command.split(' '));
    for message in messages.iter() {
        outcome.clone().failure(code, message);
    }
    assert_eq!(names(), before);
}

#[test]
fn before_it_starts() {
    let scratch = Scratch::new();
    scratch.write("in.txt", "a\n");
    scratch.write("taken/mine", "kept");
    scratch.write("bad.xml", "<configuration>\n<property>");
    fails(&scratch, "example wordcount nope.txt out", 1, &["Input path does not exist: file:", "nope.txt"]);
    fails(&scratch, "example wordcount in.txt taken", 1, &["taken already exists"]);
    fails(&scratch, "example grep in.txt taken a", 1, &["taken already exists"]);
    fails(&scratch, "example wordcount -conf bad.xml in.txt out", 2, &["bad.xml"]);
    fails(&scratch, "example wordcount in.txt", 2, &["IN… OUT"]);
    fails(&scratch, "example wordcount in.txt out -D a=b", 2, &["-D", "before"]);
    fails(&scratch, "example sum in.txt out 0 1", 2, &["count from 1"]);
    fails(&scratch, "example grep in.txt out (", 2, &["unclosed group"]);
    fails(&scratch, "example nonesuch", 2, &["nonesuch"]);
    assert_eq!(scratch.read("taken/mine"), "kept");
}

#[test]
fn a_cut_gzip_file() {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    (0..200_000).for_each(|_| writeln!(gzip, "{}", random.u64(..)).unwrap());
    let whole = gzip.finish().unwrap();
    for len in [5, 1000, whole.len() - 3] {
        scratch.write("in.gz", &whole[..len]);
        fails(&scratch, "example wordcount in.gz out", 1, &["in.gz", "Unexpected end of input stream"]);
    }
}

#[test]
fn sum_names_the_line_of_a_bad_value_in_any_split() {
    let scratch = Scratch::new();
    scratch.write("in.csv", ["a,1\n".repeat(700_000), "b,n/a\n".into(), "a,1\n".repeat(10)].concat());
    let cause = "in.csv, line 700001: field 2 is not a number: \"n/a\"";
    fails(&scratch, "example sum in.csv out 1 2 ,", 1, &[cause]);
    fails(
        &scratch,
        "example sum -D mapreduce.input.fileinputformat.split.maxsize=100001 in.csv out 1 2 ,",
        1,
        &[cause],
    );
    fails(&scratch, "example sum in.csv out 1 2 ;", 1, &["has 1 of 2 fields separated by ';'"]);
}

#[test]
fn sum_refuses_what_it_cannot_add_exactly() {
    let scratch = Scratch::new();
    for (rows, cause) in [
        ("a,1,\"note\nb,2,more\"\n".to_owned(), "line 1: \"a,1,\\\"note\" ends inside quotes"),
        ("name,amount\na,1\n".to_owned(), "give KEY and VALUE as the names of columns"),
        ("a,\"1,5\"\n".to_owned(), "with a decimal point"),
        ("a,1e-40\n".to_owned(), "line 1: field 2 needs more than 35 digits"),
        ("a,6e35\n".repeat(2) + &"b,1\n".repeat(200), "\nfolding key \"a\": a sum has more than 35 digits"),
    ] {
        scratch.write("in.csv", rows);
        fails(&scratch, "example sum in.csv out 1 2 ,", 1, &[cause]);
    }
}

#[test]
fn sum_names_a_row_of_another_length_however_the_file_is_cut() {
    let scratch = Scratch::new();
    scratch.write("short.csv", "\n,,,\na,999\na,1,200\n");
    // The length changes just where two splits of 16 bytes meet, so no split has rows of both lengths.
    scratch.write("long.csv", "a,1,2\n".repeat(3) + "b,3\n");
    for workers in [1, 3] {
        for (input, split, cause) in [
            ("short.csv", 3, "short.csv, line 4: the rows differ in length: the file's first row has 2 fields"),
            ("short.csv", 2000, "and \"a,1,200\" has 3"),
            ("long.csv", 16, "long.csv, line 4: the rows differ in length: the file's first row has 3 fields"),
        ] {
            let options = format!("-Dhowdah.workers={workers} -Dmapreduce.input.fileinputformat.split.maxsize={split}");
            fails(&scratch, &format!("example sum {options} {input} out 1 2 ,"), 1, &[cause]);
        }
    }
}

#[test]
fn sum_names_a_row_of_another_length_in_a_gzip_file_that_workers_share() {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    (0..40_000).for_each(|_| writeln!(gzip, "a,{}", random.u64(..)).unwrap());
    writeln!(gzip, "a,1,200").unwrap();
    scratch.write("in.gz", gzip.finish().unwrap());
    fails(&scratch, "example sum -Dhowdah.workers=2 in.gz out 1 2 ,", 1, &["in.gz, line 40001: the rows differ"]);
}
