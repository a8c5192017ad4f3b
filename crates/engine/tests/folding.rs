//! Fold tables against a plain count, through each of their paths.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fastrand::Rng;
use howdah_engine::{FoldKey, Folder, Folds, Least, Shuffle, ShuffleOptions};

fn folds(memory: usize, workers: usize) -> Folds<u64> {
    Shuffle::new(ShuffleOptions { memory, workers, partitions: 1, sort_values: false, spill_dirs: Vec::new() })
        .folds(workers)
}

fn fold(sum: &mut u64, more: u64, _: FoldKey) -> io::Result<()> {
    *sum += more;
    Ok(())
}

/// What became of some records.
struct Outcome {
    /// How many keys there were, and how many times one left a table.
    keys: u64,
    spills: u64,
    /// Whether some worker passed keys on to the shards.
    shared: bool,
}

/// Folds `records` on each worker, and checks every key's sum. A key is a number below `keys`, padded with zeros to the
/// length that `len` gives it.
fn check(memory: usize, workers: usize, records: u64, keys: u32, len: fn(u32) -> usize) -> Outcome {
    let table = || Vec::from_iter((0..keys).map(|_| AtomicU64::new(0)));
    let (folds, expected, got, spills) = (folds(memory, workers), table(), table(), AtomicU64::new(0));
    let spill = |key: &[u8], sum| {
        let number = u32::from_le_bytes(key[..4].try_into().unwrap());
        assert!(key.len() == len(number) && key.last().is_some_and(|&last| last == 0));
        got[number as usize].fetch_add(sum, Relaxed);
        spills.fetch_add(1, Relaxed);
        Ok(())
    };
    let work = |(seed, mut folder): (u64, Folder<u64>)| {
        let (mut random, mut key, mut shared) = (Rng::with_seed(seed), [0; 3000], false);
        for amount in 1..=records {
            let number = random.u32(..keys);
            key[..4].copy_from_slice(&number.to_le_bytes());
            expected[number as usize].fetch_add(amount, Relaxed);
            folder.add(&key[..len(number)], amount, fold, spill).unwrap();
            shared |= !folder.keys_repeat_soon();
        }
        folder.finish(fold, spill).unwrap();
        shared
    };
    let folders: Vec<_> = (0..workers as u64).map(|seed| (seed, folds.folder().unwrap())).collect();
    let shared = std::thread::scope(|scope| {
        let threads: Vec<_> = folders.into_iter().map(|folder| scope.spawn(move || work(folder))).collect();
        threads.into_iter().filter_map(|thread| thread.join().unwrap().then_some(())).count() > 0
    });
    assert!(got.iter().zip(&expected).all(|(got, expected)| got.load(Relaxed) == expected.load(Relaxed)));
    Outcome {
        keys: expected.iter().filter(|sum| sum.load(Relaxed) > 0).count() as u64,
        spills: spills.into_inner(),
        shared,
    }
}

/// Short keys, long ones, and those on either side of the boundary.
fn mixed(number: u32) -> usize {
    [5, 15, 16, 40][number as usize % 4]
}

#[test]
fn few_keys_stay_with_their_worker_and_leave_it_once() {
    let outcome = check(1 << 30, 3, 200_000, 20_000, mixed);
    assert!(!outcome.shared && outcome.spills <= 3 * outcome.keys);
}

#[test]
fn many_keys_are_shared_and_nearly_all_leave_once() {
    let outcome = check(1 << 30, 3, 1_500_000, 1_500_000, mixed);
    assert!(outcome.shared && outcome.spills < outcome.keys / 4 * 5, "{} of {}", outcome.spills, outcome.keys);
}

#[test]
fn keys_that_hardly_repeat_pass_the_tables_by() {
    let outcome = check(1 << 30, 2, 1_000_000, 20_000_000, |_| 5);
    assert!(outcome.shared && outcome.spills > outcome.keys);
}

#[test]
fn nothing_is_lost_at_any_budget_or_key_length() {
    let lengths: [fn(u32) -> usize; 3] = [|_| 8, mixed, |number| 2030 + number as usize % 30];
    for (memory, len) in [0, 1 << 20, 16 << 20].into_iter().flat_map(|memory| lengths.map(|len| (memory, len))) {
        for (workers, keys) in [(1, 1), (1, 5000), (3, 100_000)] {
            check(memory, workers, 30_000, keys, len);
        }
    }
}

#[test]
fn a_folder_that_is_dropped_holds_up_no_other() {
    let (folds, mut spilled) = (folds(1 << 20, 2), Vec::new());
    let (failed, mut folder) = (folds.folder().unwrap(), folds.folder().unwrap());
    (0..2).for_each(|_| folder.add(b"", 2, fold, |_, _| unreachable!()).unwrap());
    std::thread::scope(|scope| {
        scope.spawn(|| drop(failed));
        let keep = |key: &[u8], sum| {
            spilled.push((key.to_vec(), sum));
            Ok(())
        };
        folder.finish(fold, keep).unwrap();
    });
    assert_eq!(spilled, [(Vec::new(), 4)]);
}

/// The most bytes of keys and states that one of 32 workers holds back, when no key repeats.
fn most_held<const STATE: usize>(memory: usize, key_len: usize) -> usize {
    let options = ShuffleOptions { memory, workers: 32, partitions: 1, sort_values: false, spill_dirs: Vec::new() };
    let mut folder = Shuffle::new(options).folds(32).folder().unwrap();
    let (mut key, mut spilled, mut most) = (vec![0; key_len], 0, 0);
    for added in 1..20_000usize {
        key[..4].copy_from_slice(&(added as u32).to_le_bytes());
        let spill = |_: &[u8], _| {
            spilled += 1;
            io::Result::Ok(())
        };
        folder.add(&key, [0u8; STATE], |_, _, _| unreachable!(), spill).unwrap();
        most = most.max(added - spilled);
    }
    assert!(!folder.keys_repeat_soon());
    most * (key_len + STATE)
}

#[test]
fn long_keys_and_large_states_wait_within_the_budget() {
    let memory = 4 << 20;
    assert!(most_held::<8>(memory, 1000) < memory);
    assert!(most_held::<1000>(memory, 8) < memory);
}

#[test]
fn a_table_of_least_values_that_drops_nothing_is_bypassed() {
    let mut least = folds(1 << 30, 1).least(1).unwrap();
    let spills = AtomicU64::new(0);
    let spill = |_: &[u8], _: &[u8]| {
        spills.fetch_add(1, Relaxed);
        io::Result::Ok(())
    };
    let records = 1_300_000;
    for number in 0..records {
        least.add(&u64::to_be_bytes(number), b"value", spill).unwrap();
    }
    let early = spills.load(Relaxed);
    least.add(b"next", b"value", spill).unwrap();
    assert_eq!(spills.load(Relaxed), early + 1);
    least.finish(spill).unwrap();
    assert_eq!(spills.into_inner(), records + 1);
}

#[test]
fn the_least_values_of_many_keys_survive_the_shards() {
    for (memory, wanted) in [(1 << 30, 1), (1 << 30, 2), (48 << 20, 2)] {
        let folds = folds(memory, 2);
        let work = |seed, mut least: Least| {
            let (mut random, mut added, mut spilled) = (Rng::with_seed(seed), Vec::new(), Vec::new());
            let mut spill = |key: &[u8], value: &[u8]| {
                spilled.push((u32::from_le_bytes(key[..4].try_into().unwrap()), value.to_vec()));
                io::Result::Ok(())
            };
            for _ in 0..300_000 {
                let (number, mut key) = (random.u32(..90_000), [0; 40]);
                key[..4].copy_from_slice(&number.to_le_bytes());
                let value = random.u128(..).to_le_bytes()[..random.usize(..=16)].to_vec();
                least.add(&key[..4 + number as usize % 30], &value, &mut spill).unwrap();
                added.push((number, value));
            }
            least.finish(spill).unwrap();
            (added, spilled)
        };
        let (first, second) = (folds.least(wanted).unwrap(), folds.least(wanted).unwrap());
        let (first, second) = std::thread::scope(|scope| {
            let other = scope.spawn(|| work(1, second));
            (work(0, first), other.join().unwrap())
        });

        let least_of = |records: Vec<(u32, Vec<u8>)>| {
            let mut values = vec![Vec::new(); 90_000];
            for (number, value) in records {
                values[number as usize].push(value);
            }
            for values in &mut values {
                values.sort();
                values.truncate(wanted);
            }
            values
        };
        let spilled = [first.1, second.1].concat();
        assert!(spilled.len() < 500_000 || memory < 1 << 30, "{} values were spilled", spilled.len());
        assert!(least_of(spilled) == least_of([first.0, second.0].concat()));
    }
}
