//! The calls on pairs against naive references, under ample and tiny budgets.

mod counting;
mod joins;
mod pipes;
mod top;

use std::collections::BTreeMap;

use howdah::job::{Mapped, TestOutput};
use howdah::prelude::*;

const FRAMEWORK: &str = "Map-Reduce Framework";

/// A key, a number and a text.
type Row = (String, u32, String);

/// Rows in which a few keys are hot, some are long, and many numbers are equal. Keys have up to `key_bits`.
fn rows(seed: u64, count: usize, key_bits: u32) -> Vec<Row> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut rows = Vec::new();
    for _ in 0..count {
        let bits = random.u32(1..=key_bits);
        let id = random.u32(..1 << bits);
        // The bytes 0 and 1 are escaped in the encoding of a text.
        let key = format!("{}{id}", ["", "\0", "a-long-key-\u{1}-of-20-"][id as usize % 3]);
        let len = if random.u32(..500) == 0 { random.usize(..5000) } else { random.usize(..4) };
        let text = (0..len).map(|_| ['a', 'b', '\0'][random.usize(..3)]).collect();
        rows.push((key, random.u32(..50), text));
    }
    rows
}

fn line((key, number, text): &Row) -> String {
    format!("{key}\t{number}\t{text}\n")
}

fn lines<'a>(rows: impl IntoIterator<Item = &'a Row>) -> String {
    rows.into_iter().map(line).collect()
}

fn by_key(rows: &[Row]) -> BTreeMap<&str, Vec<&Row>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        groups.entry(row.0.as_str()).or_default().push(row);
    }
    groups
}

fn totals(rows: &[Row]) -> BTreeMap<&str, u64> {
    by_key(rows).into_iter().map(|(key, rows)| (key, rows.iter().map(|row| u64::from(row.1)).sum())).collect()
}

/// The rows of the job's input with this number.
fn pairs(job: &Job, input: usize) -> Mapped<Text, (u32, Text)> {
    job.lines_of([&job.args()[input]]).map(|line, out: &mut Emit<Text, (u32, Text)>| {
        let [key, number, text] = fields(line, b'\t')?;
        out.emit(key, (parse(number)?, text))
    })
}

/// The numbers of that input, which fold.
fn sums(job: &Job, input: usize) -> Mapped<Text, Sum<u64>> {
    pairs(job, input).map_pairs(|key, (number, _), out: &mut Emit<Text, Sum<u64>>| out.emit(key, number.into()))
}

/// Runs a job with several numbers of workers, budgets, split sizes and attempts. Returns each run's output.
#[track_caller]
fn on_every_path(define: impl Fn(&mut Job) -> Result<Plan>, inputs: &[&[Row]], expected: &str) -> Vec<TestOutput> {
    let mut outputs = Vec::new();
    for (workers, memory, split, attempts) in
        [(1, "1g", "1g", 1), (3, "1g", "70001", 1), (1, "3m", "1g", 1), (2, "16m", "50007", 2)]
    {
        let mut test = howdah::test(&define)
            .set("howdah.workers", workers)
            .set("howdah.memory", memory)
            .set("mapreduce.input.fileinputformat.split.maxsize", split)
            .set("mapreduce.map.maxattempts", attempts);
        let (last, others) = inputs.split_last().unwrap();
        for input in others {
            test = test.input(lines(*input));
        }
        let out = test.run(lines(*last)).unwrap();
        let difference = out.text.lines().zip(expected.lines()).find(|(got, expected)| got != expected);
        assert!(out.text == expected, "{workers} workers, {memory}, splits of {split}: {difference:?}");
        outputs.push(out);
    }
    outputs
}

/// How many records reached the reducers.
fn shuffled(out: &TestOutput) -> usize {
    out.counter(FRAMEWORK, "Reduce input records") as usize
}

#[track_caller]
fn assert_fails(result: Result<TestOutput>, cause: &str) -> String {
    let said = result.unwrap_err().to_string();
    assert!(said.contains(cause), "{said}");
    said
}
