//! Datasets, loops, several outputs and results for the driver.

mod driver;
mod loops;
mod outputs;

use howdah::ErrorKind;
use howdah::job::Mapped;
use howdah::prelude::*;

type Define = fn(&mut Job) -> Result<Plan>;

fn numbers(job: &Job) -> Mapped<u64, ()> {
    job.lines().map(|line, out| out.emit(parse(line)?, ()))
}

#[track_caller]
fn refused<T>(result: Result<T>, message: &str) {
    let Err(error) = result else { panic!("nothing was refused: {message}") };
    assert!(error.kind() == ErrorKind::Usage && error.message().contains(message), "{error}");
}

/// Settings under which a job must give the same records.
const WAYS: [&[(&str, &str)]; 3] = [
    &[],
    &[("howdah.memory", "1m"), ("mapreduce.input.fileinputformat.split.maxsize", "70000")],
    &[("howdah.workers", "3"), ("mapreduce.map.maxattempts", "2"), ("mapreduce.reduce.maxattempts", "2")],
];

fn run_with(settings: &[(&str, &str)], define: Define, input: &str) -> howdah::job::TestOutput {
    let test = settings.iter().fold(howdah::test(define), |test, (key, value)| test.set(key, value));
    test.run(input).unwrap()
}

#[test]
fn a_dataset_is_computed_once_and_keeps_its_order() {
    let define: Define = |job| {
        let mapped = job.counter("Lines", "Mapped");
        let lines = job.lines().map(move |line, out: &mut Emit<Text, ()>| {
            out.count(mapped, 1);
            out.emit(line, ())
        });
        let lines = lines.then();
        let under_one_key =
            |lines: Dataset<Text, ()>| lines.map(|(line, ()), out: &mut Emit<(), Text>| out.emit((), line));
        job.write_all([lines.clone().output("copy"), under_one_key(lines).shuffle().output("shuffled")])
    };
    // It is more than the least budget keeps in memory, and its last split is the longest.
    let input: String = (0..50_600).map(|number| format!("{:06}\n", number * 7919 % 100_003)).collect();
    for settings in WAYS {
        let out = run_with(settings, define, &input);
        assert!(out.text_of("copy") == input && out.text_of("shuffled") == input, "{settings:?}");
        assert_eq!(out.counter("Lines", "Mapped"), 50_600);
        assert!(out.counter("File System Counters", "MEMORY: Number of bytes read") > 0);
    }
}

#[test]
fn settings_for_the_output_do_not_reach_a_dataset() {
    let define: Define = |job| {
        let by_parity = numbers(job).then().map(|(number, ()), out: &mut Emit<u64, u64>| out.emit(number % 2, number));
        by_parity.shuffle().write()
    };
    let settings = [
        ("howdah.output.by-key", "true"),
        ("howdah.output.mode", "replace-partitions"),
        ("howdah.output.total-order", "true"),
        ("mapreduce.output.basename", "_hidden"),
        ("mapreduce.output.fileoutputformat.compress", "true"),
    ];
    let out = run_with(&settings, define, "1\n2\n3");
    assert_eq!([out.text_of("0"), out.text_of("1")], ["2\n", "1\n3\n"]);
}

#[test]
fn keys_fold_alike_whether_they_are_small_numbers_or_not() {
    let define: Define = |job| {
        let pairs = job.lines().map(|line, out: &mut Emit<i64, (Sum<u32>, Min<i64>)>| {
            let number: i64 = parse(line)?;
            out.emit(number / 4, (1, number))
        });
        pairs.reducers(1).shuffle().write()
    };
    let mut random = fastrand::Rng::with_seed(18);
    let mut draw = |index: usize| random.i64([-50..5000, 0..3_000_000, 0..i64::MAX][index % 3].clone());
    let numbers: Vec<_> = (0..90_000).map(&mut draw).collect();
    let mut folded = std::collections::BTreeMap::new();
    for &number in &numbers {
        let (count, least) = folded.entry(number / 4).or_insert((0, number));
        *count += 1;
        *least = number.min(*least);
    }
    let input: String = numbers.iter().map(|number| format!("{number}\n")).collect();
    let expected: String = folded.iter().map(|(key, (count, least))| format!("{key}\t{count}\t{least}\n")).collect();
    for settings in WAYS {
        assert!(run_with(settings, define, &input).text == expected, "{settings:?}");
    }

    // The sum overflows only once its key has long been in an array.
    let overflowing: Define = |job| {
        let emit_all = |_, out: &mut Emit<u8, Sum<u32>>| (0..100_000).try_for_each(|_| out.emit(7, 60_000));
        job.generate(1, emit_all).shuffle().write()
    };
    let error = howdah::test(overflowing).run("").unwrap_err();
    assert!(error.to_string().contains(r#"folding key "7""#), "{error}");
}

#[test]
fn a_table_of_small_numbers_finds_its_keys_and_no_others() {
    let define: Define = |job| {
        let small = job.generate(1, |_, out: &mut Emit<u64, u8>| {
            [(0, 1), (2, 2), (7, 3), (2, 4)].into_iter().try_for_each(|(key, value)| out.emit(key, value))
        });
        let found = numbers(job).left_join_small(small);
        found.map_pairs(|key, ((), value), out: &mut Emit<u64, u8>| out.emit(key, value.unwrap_or(0))).write()
    };
    let out = howdah::test(define).run(format!("7\n1\n2\n0\n8\n9\n{}", u64::MAX)).unwrap();
    assert_eq!(out.text, format!("7\t3\n1\t0\n2\t2\n2\t4\n0\t1\n8\t0\n9\t0\n{}\t0\n", u64::MAX));
}
