//! Typed jobs against naive references, through every path: workers, budgets, split sizes and codecs.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::Write as _;

use howdah::prelude::*;

/// Lines of `key number`, where a few keys are hot and some are long.
fn rows(count: usize) -> Vec<(String, u32)> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut key = || {
        let bits = random.u32(1..20);
        let id = random.u32(..1 << bits);
        format!("{}{id}", "long-".repeat(id as usize % 5))
    };
    (0..count as u32).map(|row| (key(), row.wrapping_mul(0x9e37_79b9) >> 12)).collect()
}

fn text<'a>(rows: impl IntoIterator<Item = &'a (String, u32)>, separator: char) -> String {
    rows.into_iter().fold(String::new(), |mut text, (key, number)| {
        writeln!(text, "{key}{separator}{number}").unwrap();
        text
    })
}

fn pair<V: for<'a> Datum<Ref<'a> = u32>>(line: &[u8], out: &mut Emit<Text, V>) -> Result {
    let [key, number] = fields(line, b' ')?;
    out.emit(key, parse(number)?)
}

#[track_caller]
fn on_every_path(define: fn(&mut Job) -> Result<Plan>, input: &str, expected: &str, spills: bool) {
    let mut spilled = false;
    for (workers, memory, split) in [(1, "1g", "1g"), (3, "1g", "700001"), (1, "3m", "1g"), (2, "16m", "250007")] {
        let test = howdah::test(define).set("howdah.workers", workers).set("howdah.memory", memory);
        let out = test.set("mapreduce.input.fileinputformat.split.maxsize", split).run(input).unwrap();
        assert!(out.text == expected, "{workers} workers, {memory}, splits of {split}");
        spilled |= out.counter("Map-Reduce Framework", "Spilled Records") > 0;
    }
    assert!(spilled || !spills);
}

#[test]
fn values_arrive_in_input_order() {
    let mut rows = rows(250_000);
    let input = text(&rows, ' ');
    rows.sort_by(|a, b| a.0.cmp(&b.0));
    on_every_path(|job| job.lines().map(pair::<u32>).shuffle().write(), &input, &text(&rows, '\t'), true);
    rows.sort();
    on_every_path(|job| job.lines().map(pair::<u32>).sort_values().shuffle().write(), &input, &text(&rows, '\t'), true);
}

#[test]
fn folds_equal_a_map() {
    let rows = rows(250_000);
    let mut greatest = BTreeMap::new();
    for (key, number) in &rows {
        greatest.entry(key.clone()).and_modify(|most: &mut u32| *most = *number.max(most)).or_insert(*number);
    }
    let expected = text(&Vec::from_iter(greatest), '\t');
    on_every_path(|job| job.lines().map(pair::<Max<u32>>).shuffle().write(), &text(&rows, ' '), &expected, true);
}

#[derive(Clone, Copy, Datum)]
struct Mean {
    #[datum(as = Sum<f64>)]
    total: f64,
    #[datum(as = Sum<u64>)]
    count: u64,
}

#[derive(Clone, Copy, Datum)]
#[datum(fold_in_order = keep_last)]
struct Last(u32);

fn keep_last(total: &mut Last, next: Last) -> Result {
    *total = next;
    Ok(())
}

#[test]
fn floats_are_summed_in_input_order() {
    let rows = rows(150_000);
    let mut folded = BTreeMap::new();
    for (key, number) in &rows {
        let (total, count, last) = folded.entry(&key[key.len() - 1..]).or_insert((0.0, 0, 0));
        (*total, *count, *last) = (*total + f64::from(*number) / 7e4, *count + 1, *number);
    }
    let lines = folded.iter().map(|(key, (total, count, last))| format!("{key}\t{total:?}\t{count}\t{last}\n"));
    let define = |job: &mut Job| {
        let map = |line: &[u8], out: &mut Emit<Text, (Mean, Last)>| {
            let [key, number] = fields(line, b' ')?;
            let mean = Mean { total: parse::<f64>(number)? / 7e4, count: 1 };
            out.emit(&key[key.len() - 1..], (mean, Last(parse(number)?)))
        };
        job.lines().map(map).shuffle().write()
    };
    on_every_path(define, &text(&rows, ' '), &lines.collect::<String>(), false);
    const { assert!(Mean::FOLDS_IN_ORDER && Last::FOLDS_IN_ORDER && !Spread::FOLDS_IN_ORDER) };
}

#[test]
fn workers_that_share_a_gzip_file_keep_its_order() {
    let (mut rows, dir) = (rows(250_000), tempfile::tempdir().unwrap());
    let path = dir.path().join("rows.gz");
    let mut gzip = flate2::write::GzEncoder::new(std::fs::File::create(&path).unwrap(), flate2::Compression::fast());
    gzip.write_all(text(&rows, ' ').as_bytes()).unwrap();
    gzip.finish().unwrap();
    rows.sort_by(|a, b| a.0.cmp(&b.0));
    let define = |job: &mut Job| job.lines_of([path.to_str().unwrap()]).map(pair::<u32>).shuffle().write();
    let out = howdah::test(define).set("howdah.workers", 3).set("howdah.memory", "32m").run("").unwrap();
    assert!(out.text == text(&rows, '\t'));
    assert_eq!(out.counter("Map-Reduce Framework", "Map input records"), 250_000);
}

#[test]
fn one_key_may_be_larger_than_memory() {
    let define = |job: &mut Job| {
        job.lines()
            .map(|line, out: &mut Emit<(), (u64, Text)>| (0..20_000).try_for_each(|n| out.emit((), (n, line))))
            .reduce(|(), values, out: &mut Emit<u64, ()>| {
                let mut count = 0;
                while let Some((n, _)) = values.next()? {
                    assert_eq!(n, count % 20_000);
                    count += 1;
                }
                out.emit(count, ())
            })
            .write()
    };
    let input = format!("{}\n", "x".repeat(1000)).repeat(3);
    assert_eq!(howdah::test(define).set("howdah.memory", "8m").run(input).unwrap().text, "60000\n");
}

#[test]
fn many_reducers_each_get_a_part() {
    let define = |job: &mut Job| job.lines().map(pair::<u32>).shuffle().write();
    for reducers in [4, 300] {
        let out = howdah::test(define).set("mapreduce.job.reduces", reducers).run("a 1\nhello 2").unwrap();
        let mut expected = vec![""; reducers];
        (expected[128 % reducers], expected[127_791_473 % reducers]) = ("a\t1\n", "hello\t2\n");
        assert_eq!(out.parts, expected);
    }
}

#[test]
fn a_failure_names_its_record_or_key() {
    let in_mapper = |job: &mut Job| {
        let map = |line: &[u8], out: &mut Emit<u8, ()>| out.emit(line[2], ());
        job.lines().map(map).shuffle().write()
    };
    let error = howdah::test(in_mapper).run("abc\nab\nabc").unwrap_err();
    assert!(error.message().contains("input-1, line 2: panicked at") && error.message().contains(file!()), "{error}");

    let in_reducer = |job: &mut Job| {
        job.lines().map(pair::<Sum<u32>>).reduce(|_, _, _: &mut Emit<(), ()>| Err(Error::msg("no"))).write()
    };
    assert_eq!(howdah::test(in_reducer).run("a 1").unwrap_err().message(), "reducing key \"a\": no");

    let astray =
        |job: &mut Job| job.lines().map(pair::<u32>).reducers(2).partition_by(|_, count| count).shuffle().write();
    assert!(
        howdah::test(astray).run("a 1").unwrap_err().message().ends_with("Illegal partition 2: the job has 2 reducers")
    );
}

#[test]
fn ignoring_an_error_of_emit_does_not_hide_it() {
    let define = |job: &mut Job| {
        let map = |line: &[u8], out: &mut Emit<Text, ()>| out.emit(line, ()).or(Ok(()));
        job.lines().map(map).reducers(2).partition_by(|_, count| count).shuffle().write()
    };
    assert!(howdah::test(define).run("a").unwrap_err().message().contains("Illegal partition"));
}

#[test]
fn a_task_that_only_emits_stops_when_another_fails() {
    let define = |job: &mut Job| {
        let generate = |task, out: &mut Emit<(), Max<u32>>| match task {
            0 => std::iter::repeat(()).try_for_each(|()| out.emit((), 0)),
            _ => Err(Error::msg("broken")),
        };
        job.generate(2, generate).shuffle().write()
    };
    assert_eq!(howdah::test(define).set("howdah.workers", 2).run("").unwrap_err().message(), "broken");
}

#[derive(Clone, Copy, Datum)]
struct Spread {
    #[datum(as = Min<i64>)]
    least: i64,
    #[datum(as = Max<i64>)]
    most: i64,
    #[datum(as = Sum<u64>)]
    count: u64,
}

#[test]
fn a_struct_of_folds_folds_and_joins_a_later_step() {
    let define = |job: &mut Job| {
        let [readings, names, output] = job.operands("READINGS NAMES OUT")?;
        let spreads = job.lines_of([readings]).map(|line, out: &mut Emit<Text, Spread>| {
            let (key, number) = key_value(line, b' ');
            out.emit(key, Spread { least: parse(number)?, most: parse(number)?, count: 1 })
        });
        let spreads = spreads
            .shuffle()
            .map(|(key, spread), out: &mut Emit<Text, (Option<Spread>, Text)>| out.emit(key, (Some(spread), b"")));
        let names = job
            .lines_of([names])
            .map(|line, out: &mut Emit<Text, (Option<Spread>, Text)>| out.emit(&line[..1], (None, line)));
        names.union(spreads).shuffle().write_to(&output)
    };
    let out = howdah::test(define).input("a 5\nb 1\na -2").run("apple").unwrap();
    assert_eq!(out.text, "a\t\tapple\na\t-2\t5\t2\t\nb\t1\t1\t1\t\n");
}

#[test]
fn a_job_reads_the_sequence_file_that_another_wrote() {
    let dir = tempfile::tempdir().unwrap();
    let stored = dir.path().join("stored").display().to_string();
    let write = |job: &mut Job| job.lines().map(pair::<Sum<u32>>).shuffle().write_to(&stored);
    let out = howdah::test(write).set("mapreduce.job.outputformat.class", "SequenceFileOutputFormat").run("a 1\na 2");
    let header = String::from_utf8_lossy(&out.unwrap().files["part-r-00000"]).into_owned();
    assert!(header.contains("org.apache.hadoop.io.LongWritable"));
    let read = |job: &mut Job| {
        job.pairs_of([&stored]).map(|(key, sum), out: &mut Emit<Text, Text>| out.emit(sum, key)).write()
    };
    let out = howdah::test(read).set("mapreduce.job.inputformat.class", "SequenceFileInputFormat").run("");
    assert_eq!(out.unwrap().text, "3\ta\n");
}

thread_local!(static ALLOCATIONS: Cell<i64> = const { Cell::new(0) });

struct Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's duties are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, at: *mut u8, layout: Layout) {
        // SAFETY: the caller's duties are the same.
        unsafe { System.dealloc(at, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn nothing_is_allocated_for_a_record() {
    let define = |job: &mut Job| {
        let allocations = job.counter("test", "allocations");
        job.lines()
            .map_task(move |lines, out: &mut Emit<Text, u32>| {
                let before = ALLOCATIONS.get();
                while let Some(line) = lines.next()? {
                    pair(line, out)?;
                }
                out.count(allocations, ALLOCATIONS.get() - before);
                Ok(())
            })
            .reduce_task(move |groups, out: &mut Emit<Text, u32>| {
                let before = ALLOCATIONS.get();
                while let Some((key, values)) = groups.next()? {
                    out.emit(key, values.next()?.unwrap())?;
                }
                out.count(allocations, ALLOCATIONS.get() - before);
                Ok(())
            })
            .write()
    };
    let count = howdah::test(define).run(text(&rows(100_000), ' ')).unwrap().counter("test", "allocations");
    assert!((1..500).contains(&count), "{count}");
}

#[test]
fn nothing_is_allocated_for_a_row() {
    #[derive(Row)]
    struct Entry<'a> {
        key: &'a str,
        number: u32,
    }
    let define = |job: &mut Job| {
        let allocations = job.counter("test", "allocations");
        let mapped = job.rows::<Entry>().map_task(move |rows, out: &mut Emit<&str, u32>| {
            let before = ALLOCATIONS.get();
            while let Some(entry) = rows.next()? {
                out.emit(entry.key, entry.number)?;
            }
            out.count(allocations, ALLOCATIONS.get() - before);
            Ok(())
        });
        mapped.write()
    };
    let table = format!("key,number\n{}", text(&rows(100_000), ','));
    let count = howdah::test(define).run(table).unwrap().counter("test", "allocations");
    assert!((1..2000).contains(&count), "{count}");
}

#[test]
fn a_total_order_joins_to_what_one_reducer_writes() {
    let input = text(&rows(20_000), ' ');
    let definitions: [fn(&mut Job) -> Result<Plan>; 4] = [
        |job| job.lines().map(pair::<u32>).total_order().shuffle().write(),
        |job| job.lines().map(pair::<u32>).sort_values().total_order().shuffle().write(),
        |job| job.lines().map(pair::<Max<u32>>).total_order().shuffle().write(),
        |job| {
            let sorted = job.lines().map(pair::<u32>).sort_values().total_order();
            sorted.reduce(|key, values, out: &mut Emit<Text, u32>| out.emit(key, values.next()?.unwrap())).write()
        },
    ];
    for (number, define) in definitions.into_iter().enumerate() {
        let parts = howdah::test(define).set("mapreduce.job.reduces", 30).run(&input).unwrap().parts;
        assert!(parts.iter().all(|part| !part.is_empty()), "definition {number}");
        assert!(parts.concat() == howdah::test(define).run(&input).unwrap().text, "definition {number}");
    }
}

#[test]
fn the_setting_for_a_total_order_is_for_the_step_that_writes() {
    let define = |job: &mut Job| {
        let dealt = job.lines().map(pair::<u32>).partition_by(|_, _| 1).shuffle();
        dealt.map(|(_, number), out: &mut Emit<u32, ()>| out.emit(number, ())).shuffle().write()
    };
    let job = howdah::test(define).set("mapreduce.job.reduces", 2).set("howdah.output.total-order", true);
    assert_eq!(job.run("a 12\nb 9\nc 10\nd 3").unwrap().parts, ["3\n9\n", "10\n12\n"]);
}

#[test]
fn a_total_order_that_could_not_hold_is_refused() {
    let refusal = |define: fn(&mut Job) -> Result<Plan>| {
        let Err(error) = howdah::test(define).set("mapreduce.job.reduces", 2).run("a 1") else { panic!("it ran") };
        error.to_string()
    };
    let message = refusal(|job| job.lines().map(pair::<u32>).total_order().partition_by(|_, _| 0).shuffle().write());
    assert!(message.contains("calls partition_by"), "{message}");
    let message = refusal(|job| job.lines().map(pair::<u32>).total_order().write());
    assert!(message.contains("total_order, which needs a shuffle"), "{message}");
    let message = refusal(|job| {
        let sorted = job.lines().map(pair::<u32>).total_order().shuffle();
        sorted.map(|(key, number), out: &mut Emit<Text, u32>| out.emit(key, number)).shuffle().write()
    });
    assert!(message.contains("another step follows"), "{message}");
}
