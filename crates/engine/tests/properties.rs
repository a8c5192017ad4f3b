//! The engine against a naive sort, at many budgets, worker counts and key shapes.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use fastrand::Rng;
use howdah_engine::{Bound, MAX_RECORD, MAX_TIMES, Shuffle, ShuffleOptions, SortBuffer, Sorted};
use parking_lot::Mutex;

type Row = (u32, Vec<u8>, Vec<u8>);

fn shuffle(memory: usize, workers: usize, partitions: u32, sort_values: bool) -> Shuffle {
    Shuffle::new(ShuffleOptions { memory, workers, partitions, sort_values, spill_dirs: vec![std::env::temp_dir()] })
}

fn text(random: &mut Rng, alphabet: &[u8], len: usize) -> Vec<u8> {
    (0..len).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
}

fn key(random: &mut Rng, shape: u64, i: usize) -> Vec<u8> {
    let len = random.usize(..20);
    match shape % 8 {
        0 => text(random, b"\0\x01a\xff", len),
        1 => (0..len).map(|_| random.u8(..)).collect(),
        2 => [&b"https://example.org/some/long/path/"[..], &text(random, b"ab/", len)].concat(),
        3 => b"same".to_vec(),
        4 => format!("{i:09}").into_bytes(),
        5 => format!("{:09}", 1_000_000 - i / 3).into_bytes(),
        // A sample of the keys shares more than all do.
        6 => [&b"a prefix that nearly every key has"[..if i % 97 == 50 { len } else { 34 }], &text(random, b"ab", len)]
            .concat(),
        _ if i.is_multiple_of(20) => [vec![b'x'; 1500 + 50 * len], text(random, b"xy", len % 3)].concat(),
        _ => text(random, b"\0", len),
    }
}

fn rows(seed: u64, partitions: u32, prefix_free: bool) -> Vec<Row> {
    let mut random = Rng::with_seed(seed);
    let count = [0, 1, 300, 30_000, 30_000][random.usize(..5)];
    let row = |i| {
        let mut key = key(&mut random, seed, i);
        if prefix_free {
            key.splice(..0, (key.len() as u16).to_be_bytes());
        }
        let len = if random.usize(..5000) == 0 { 100_000 } else { random.usize(..40) };
        (random.u32(..partitions), key, text(&mut random, b"01", len))
    };
    (0..count).map(row).collect()
}

/// Pushes the rows as sources of 1,000, which the workers take from the last to the first.
fn push(shuffle: &Shuffle, workers: usize, rows: &[Row]) -> Sorted {
    std::thread::scope(|scope| {
        for worker in 0..workers {
            scope.spawn(move || {
                let mut writer = shuffle.writer();
                for (source, rows) in rows.chunks(1000).enumerate().rev().skip(worker).step_by(workers) {
                    writer.begin(source as u64).unwrap();
                    for (partition, key, value) in rows.iter() {
                        writer.push(*partition, key, value).unwrap();
                    }
                }
                writer.finish().unwrap();
            });
        }
    });
    shuffle.finish().unwrap()
}

fn read_in_order(sorted: &Sorted, partitions: Range<u32>, threads: usize) -> Vec<(Row, bool)> {
    // Each partition's rows, and whether it has ended.
    let all = Mutex::new(BTreeMap::<u32, (Vec<_>, bool)>::new());
    let result: io::Result<_> = sorted.in_order(
        partitions.clone(),
        threads,
        Vec::new,
        |chunk, merge, turn| {
            while let Some(record) = merge.next()? {
                chunk.push(((turn.partition(), record.key.to_vec(), record.value.to_vec()), record.first));
                if chunk.len() == 50 {
                    turn.emit(chunk, 20_000)?;
                }
            }
            turn.emit(chunk, 1)
        },
        |partition, chunk| {
            let all = &mut *all.lock();
            let (rows, ended) = all.entry(partition).or_default();
            assert!(!std::mem::replace(ended, chunk.is_none()));
            if let Some(chunk) = chunk {
                rows.append(chunk);
            }
            Ok(())
        },
    );
    result.unwrap();
    let all = all.into_inner();
    assert!(all.iter().filter(|(_, (_, ended))| *ended).map(|(&partition, _)| partition).eq(partitions));
    all.into_values().flat_map(|(rows, _)| rows).collect()
}

fn with_groups(rows: &[Row]) -> Vec<(Row, bool)> {
    let first = |i: usize| i == 0 || (rows[i - 1].0, &rows[i - 1].1) != (rows[i].0, &rows[i].1);
    (0..rows.len()).map(|i| (rows[i].clone(), first(i))).collect()
}

#[test]
fn equals_a_stable_sort_at_any_budget_and_worker_count() {
    let mut spilled = 0;
    for seed in 0..48 {
        let (partitions, sort_values) = ([1, 7, 300][seed as usize / 8 % 3], seed >= 24);
        let rows = rows(seed, partitions, sort_values);
        let mut expected = rows.clone();
        if sort_values {
            expected.sort()
        } else {
            expected.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)))
        }
        let expected = with_groups(&expected);
        for (memory, workers) in [(1 << 30, 1), (1 << 30, 3), (1 << 20, 2), (100 << 10, 3)] {
            let sorted = push(&shuffle(memory, workers, partitions, sort_values), workers, &rows);
            assert!(read_in_order(&sorted, 0..partitions, workers) == expected, "seed {seed}, {memory} bytes");
            spilled += usize::from(sorted.spilled_bytes() > sorted.bytes());
        }
    }
    assert!(spilled > 10, "tiny budgets must spill and merge in several passes");
}

#[test]
fn a_sort_buffer_is_stable_and_marks_groups() {
    for seed in 0..24 {
        let mut rows = rows(seed, 3, false);
        let mut buffer = SortBuffer::new(64 << 20, 3);
        assert!(rows.iter().all(|(partition, key, value)| buffer.push_times(*partition, key, value, 1).unwrap()));
        buffer.sort();
        rows.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
        let got = buffer.records().map(|(partition, r)| ((partition, r.key.to_vec(), r.value.to_vec()), r.first));
        assert!(got.eq(with_groups(&rows)), "seed {seed}");
    }
}

#[test]
fn blocks_carry_a_partition_to_another_shuffle() {
    for seed in 0..8 {
        let sorted = push(&shuffle(1 << 20, 1, 2, false), 1, &rows(seed, 2, false));
        let copy = shuffle(1 << 20, 1, 2, false);
        let mut writer = copy.writer();
        for partition in 0..2 {
            sorted.blocks(partition, 4096, |block| writer.push_block(partition, block).map(drop)).unwrap();
        }
        writer.finish().unwrap();
        assert!(read_in_order(&copy.finish().unwrap(), 0..2, 1) == read_in_order(&sorted, 0..2, 1));
    }
    let error = shuffle(1 << 20, 1, 1, false).writer().push_block(0, b"\0\x09\0\0cut").unwrap_err();
    assert_eq!(error.to_string(), "a shuffled block ends inside a record");
}

#[test]
fn an_abandoned_source_leaves_nothing() {
    let shuffle = shuffle(100 << 10, 1, 1, false);
    let mut writer = shuffle.writer();
    writer.push(0, b"kept", b"").unwrap();
    writer.begin(1).unwrap();
    (0..50_000).for_each(|_| writer.push(0, b"lost", b"").unwrap());
    writer.abandon();
    writer.finish().unwrap();
    assert_eq!(read_in_order(&shuffle.finish().unwrap(), 0..1, 1), [((0, b"kept".to_vec(), vec![]), true)]);
}

#[test]
fn the_first_failure_of_a_range_stops_the_others() {
    let rows: Vec<Row> = (0..50_000u32).map(|i| (0, i.to_be_bytes().to_vec(), vec![0; 50])).collect();
    let sorted = push(&shuffle(1 << 20, 3, 1, false), 3, &rows);
    let run = |fail: fn() -> io::Result<()>| {
        sorted.in_order(
            0..1,
            3,
            || (),
            |chunk, merge, turn| {
                while let Some(record) = merge.next()? {
                    if record.key == 9_000u32.to_be_bytes() { fail() } else { turn.emit(chunk, 1000) }?;
                }
                Ok(())
            },
            |_, _| Ok(()),
        )
    };
    assert_eq!(run(|| Err(io::Error::other("broken"))).unwrap_err().to_string(), "broken");
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| run(|| panic!("broken")))).is_err());
}

#[test]
fn memory_that_is_freed_while_reading_is_not_missed() {
    let shuffle = shuffle(1 << 30, 1, 5, false);
    let mut writer = shuffle.writer();
    // Half of the records have one key.
    let key = |i: u32| if i.is_multiple_of(2) { *b"same" } else { i.wrapping_mul(0x9e37_79b9).to_be_bytes() };
    (0..200_000).for_each(|i| writer.push(i % 5, &key(i), &[i as u8; 400]).unwrap());
    writer.finish().unwrap();
    let sorted = shuffle.finish().unwrap();
    sorted.read_once();
    for partitions in [1..2, 0..1, 2..5] {
        let pushed = (0..200_000).map(|i| (i % 5, key(i).to_vec(), i as u8));
        let mut expected: Vec<_> = pushed.filter(|row| partitions.contains(&row.0)).collect();
        expected.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
        let got = read_in_order(&sorted, partitions, 4);
        assert!(got.into_iter().map(|((partition, key, value), _)| (partition, key, value[199])).eq(expected));
    }
    assert!(sorted.merge(1).is_err());
}

#[test]
fn a_repeated_record_keeps_its_place_and_its_count() {
    let pushed = [(b"b", 1), (b"a", MAX_TIMES), (b"b", 2), (b"a", 1), (b"b", 700)].repeat(2000);
    let (first, second) = (shuffle(100 << 10, 1, 1, false), shuffle(1 << 20, 1, 1, false));
    let mut writer = first.writer();
    for (key, times) in pushed.iter() {
        writer.push_times(0, *key, b"value", *times).unwrap();
    }
    writer.finish().unwrap();
    let (mut writer, mut count) = (second.writer(), 0);
    first.finish().unwrap().blocks(0, 4096, |block| writer.push_block(0, block).map(|more| count += more)).unwrap();
    writer.finish().unwrap();
    assert_eq!(count, pushed.iter().map(|&(_, times)| u64::from(times)).sum());

    let (sorted, mut expected) = (second.finish().unwrap(), pushed);
    expected.sort_by_key(|&(key, _)| key);
    let mut merge = sorted.merge(0).unwrap();
    for (key, times) in expected {
        let record = merge.next().unwrap().unwrap();
        assert_eq!((record.key, record.value, record.times), (&key[..], &b"value"[..], times));
    }
    assert!(merge.next().unwrap().is_none());
}

#[test]
fn one_large_group_is_written_by_another_thread_in_order() {
    let rows: Vec<Row> = (0..100_000u32).map(|i| (0, b"same".to_vec(), i.to_be_bytes().repeat(20))).collect();
    assert!(read_in_order(&push(&shuffle(16 << 20, 2, 1, false), 2, &rows), 0..1, 2) == with_groups(&rows));
}

#[test]
fn a_record_above_the_limit_is_refused_untouched() {
    let (value, mut writer) = (vec![0; MAX_RECORD], shuffle(1 << 20, 1, 1, false).writer());
    writer.push(0, b"small", b"").unwrap();
    assert!(writer.push(0, b"k", &value).unwrap_err().to_string().contains("above the limit of 2 GiB"));
}

fn one_sequence(memory: usize, workers: usize, partitions: u32, sort_values: bool) -> Shuffle {
    let spill_dirs = vec![std::env::temp_dir()];
    Shuffle::in_one_sequence(ShuffleOptions { memory, workers, partitions, sort_values, spill_dirs })
}

fn go_on() -> io::Result<()> {
    Ok(())
}

/// The rows in the order of a shuffle in one sequence, as rows of partition 0.
fn in_sequence(rows: &[Row], sort_values: bool) -> Vec<Row> {
    let mut sorted: Vec<Row> = rows.iter().map(|(_, key, value)| (0, key.clone(), value.clone())).collect();
    sorted.sort_by(|a, b| if sort_values { a.cmp(b) } else { a.1.cmp(&b.1) });
    sorted
}

#[test]
fn an_even_division_is_sorted_and_the_same_at_any_budget_and_worker_count() {
    let mut divided_keys = 0;
    for seed in 0..32 {
        let (parts, sort_values, may_divide_keys) = ([8, 3, 40][seed as usize % 3], seed >= 16, seed / 8 % 2 == 0);
        let mut rows = rows(seed, parts, sort_values);
        // A third of the records get one key.
        for number in (0..rows.len()).step_by(3) {
            rows[number].1 = rows[0].1.clone();
        }
        let divide = |(memory, workers)| {
            let mut sorted = push(&one_sequence(memory, workers, parts, sort_values), workers, &rows);
            sorted.divide_evenly(may_divide_keys, go_on).unwrap();
            read_in_order(&sorted, 0..parts, workers)
        };
        let [got, spilled] = [(1 << 30, 1), (100 << 10, 3)].map(divide);
        assert!(got == spilled, "seed {seed}");
        let got: Vec<Row> = got.into_iter().map(|(row, _)| row).collect();
        let joined = got.iter().map(|(_, key, value)| (0, key.clone(), value.clone()));
        assert!(joined.eq(in_sequence(&rows, sort_values)), "seed {seed}");

        let divided = got.windows(2).filter(|pair| pair[0].0 != pair[1].0 && pair[0].1 == pair[1].1).count();
        assert!(may_divide_keys || divided == 0, "seed {seed}");
        divided_keys += divided;
        if may_divide_keys {
            let size = |(_, key, value): &Row| 4 + key.len() + value.len();
            let mean = got.iter().map(size).sum::<usize>() / parts as usize;
            let limit = mean * 5 / 4 + got.iter().map(size).max().unwrap_or(0);
            for part in got.chunk_by(|a, b| a.0 == b.0) {
                assert!(part.iter().map(size).sum::<usize>() <= limit, "seed {seed}");
            }
        }
    }
    assert!(divided_keys > 10, "heavy keys must be divided");
}

#[test]
fn a_key_that_overfills_its_part_leaves_no_part_empty() {
    let key = |i: u32| if i.is_multiple_of(2) { 5000u32 } else { i }.to_be_bytes().to_vec();
    let rows: Vec<Row> = (0..10_000).map(|i| (0, key(i), vec![0; 20])).collect();
    let mut sorted = push(&one_sequence(1 << 30, 2, 8, false), 2, &rows);
    sorted.divide_evenly(false, go_on).unwrap();
    let got = read_in_order(&sorted, 0..8, 2);
    let sizes: Vec<_> = got.chunk_by(|a, b| a.0.0 == b.0.0).map(<[_]>::len).collect();
    assert_eq!(sizes, [1250, 1250, 5000, 500, 500, 500, 500, 500]);
}

#[test]
fn bounds_divide_ties_by_their_shares() {
    // These keys differ only after the bytes that an index keeps.
    let key = |last: u8| [vec![b'k'; 300], vec![last]].concat();
    let rows: Vec<Row> = (0..12_000u32).map(|i| (0, key(b"ace"[i as usize % 3]), i.to_be_bytes().to_vec())).collect();
    let keys = [(key(b'b'), 0.5), (key(b'c'), 0.25), (key(b'c'), 1.0), (key(b'e'), 0.0)];
    for memory in [1 << 30, 100 << 10] {
        let mut sorted = push(&one_sequence(memory, 2, 6, false), 2, &rows);
        sorted.divide_at(keys.iter().map(|(key, share)| Bound { key, value: &[], share: *share }), go_on).unwrap();
        let parts: Vec<_> = (0..6).map(|part| read_in_order(&sorted, part..part + 1, 2)).collect();
        assert_eq!(parts.iter().map(Vec::len).collect::<Vec<_>>(), [4000, 1000, 3000, 0, 4000, 0]);
        let joined = parts.into_iter().flatten().map(|((_, key, value), _)| (0, key, value));
        assert!(joined.eq(in_sequence(&rows, false)));
    }
}

#[test]
fn memory_that_is_freed_while_a_divided_key_is_read_is_not_missed() {
    let shuffle = one_sequence(1 << 30, 1, 5, false);
    let mut writer = shuffle.writer();
    let key = |i: u32| if i.is_multiple_of(4) { i.wrapping_mul(0x9e37_79b9).to_be_bytes() } else { *b"same" };
    (0..100_000).for_each(|i| writer.push(0, &key(i), &[i as u8; 800]).unwrap());
    writer.finish().unwrap();
    let mut sorted = shuffle.finish().unwrap();
    sorted.divide_evenly(true, go_on).unwrap();
    sorted.read_once();
    let [second, first, rest] = [1..2, 0..1, 2..5].map(|partitions| read_in_order(&sorted, partitions, 4));
    let mut expected: Vec<_> = (0..100_000).map(|i| (key(i).to_vec(), i as u8)).collect();
    expected.sort_by(|a, b| a.0.cmp(&b.0));
    assert!([first, second, rest].into_iter().flatten().map(|((_, key, value), _)| (key, value[799])).eq(expected));
}
