//! `repeat` and `repeat_until`.

use std::collections::BTreeMap;

use howdah::ErrorKind;
use howdah::job::Mapped;
use howdah::prelude::*;

use crate::{Define, WAYS, numbers, refused, run_with};

fn plus(data: Dataset<u64, ()>, amount: u64) -> Mapped<u64, ()> {
    data.map(move |(number, ()), out| out.emit(number + amount, ()))
}

#[test]
fn a_loop_runs_its_rounds_and_no_more() {
    for rounds in [0, 1, 2, 200] {
        let out = howdah::test(|job| numbers(job).then().repeat(rounds, |data| plus(data, 1)).write()).run("5\n0");
        assert_eq!(out.unwrap().text, format!("{}\n{rounds}\n", 5 + rounds));
    }
}

#[test]
fn loops_nest_and_follow_each_other_and_datasets_outlast_them() {
    let define: Define = |job| {
        let first = numbers(job).then();
        let nested = first.clone().repeat(3, |outer| {
            let inner = plus(outer.clone(), 100).then().repeat(2, |inner| plus(inner, 1).union(first.clone().into()));
            Mapped::from(inner).union(outer.into())
        });
        let unchanged = nested.repeat(2, |data| data);
        Mapped::from(unchanged).union(first.into()).write()
    };
    let mut expected = vec![7];
    for _ in 0..3 {
        let mut inner: Vec<u64> = expected.iter().map(|number| number + 100).collect();
        for _ in 0..2 {
            inner = inner.iter().map(|number| number + 1).chain([7]).collect();
        }
        expected = [inner, expected].concat();
    }
    expected.push(7);
    let lines: String = expected.iter().map(|number| format!("{number}\n")).collect();
    assert_eq!(howdah::test(define).run("7").unwrap().text, lines);
}

/// Gives each node the least node that can be reached from it, with a lookup and a counter.
fn least_reachable(job: &mut Job) -> Result<Plan> {
    let changed = job.counter("Nodes", "Changed");
    let links = job.lines().map(|line, out: &mut Emit<u64, u64>| {
        let [from, to] = fields(line, b' ')?;
        out.emit(parse(to)?, parse(from)?)
    });
    let links = links.then();
    let nodes = links.clone().map(|(to, from), out: &mut Emit<u64, u64>| {
        out.emit(to, to)?;
        out.emit(from, from)
    });
    let labels = nodes.distinct().repeat_until(1000, |labels| {
        let own = labels
            .clone()
            .map(|(node, label), out: &mut Emit<u64, (Min<u64>, Min<u64>)>| out.emit(node, (label, label)));
        let offers = links.join_small(labels).map_pairs(|_, (from, label), out| out.emit(from, (label, u64::MAX)));
        let next = own.union(offers).shuffle().map_pairs(move |node, (least, own), out| {
            out.count(changed, (least < own).into());
            out.emit(node, least)
        });
        (next, Until::zero(changed))
    });
    labels.write()
}

#[test]
fn a_counter_ends_a_loop_with_the_result_of_a_plain_program() {
    let mut random = fastrand::Rng::with_seed(18);
    let links: Vec<_> = (0..900).map(|_| (random.u64(..600), random.u64(..600))).collect();
    let mut labels: BTreeMap<u64, u64> = links.iter().flat_map(|&(from, to)| [(from, from), (to, to)]).collect();
    while let Some(&(from, to)) = links.iter().find(|(from, to)| labels[to] < labels[from]) {
        labels.insert(from, labels[&to]);
    }
    let input: String = links.iter().map(|(from, to)| format!("{from} {to}\n")).collect();
    let expected: String = labels.iter().map(|(node, label)| format!("{node}\t{label}\n")).collect();
    for settings in WAYS {
        assert_eq!(run_with(settings, least_reachable, &input).text, expected, "{settings:?}");
    }
    assert_eq!(howdah::test(least_reachable).run("").unwrap().text, "");
}

fn counting_to_ten(limit: u32) -> impl FnOnce(&mut Job) -> Result<Plan> {
    move |job| {
        let counted = numbers(job).then().repeat_until(limit, |data| {
            let next = plus(data, 1).then();
            let least = next.clone().map(|(number, ()), out: &mut Emit<(), Min<u64>>| out.emit((), number)).shuffle();
            (next, Until::all(least, |(), least| least >= 10))
        });
        counted.write()
    }
}

#[test]
fn a_value_ends_a_loop_unless_the_limit_comes_first() {
    assert_eq!(howdah::test(counting_to_ten(3)).run("7\n20").unwrap().text, "10\n23\n");
    assert_eq!(howdah::test(counting_to_ten(3)).run("50").unwrap().text, "51\n");
    let error = howdah::test(counting_to_ten(2)).run("7\n20").unwrap_err();
    assert!(error.kind() == ErrorKind::UserCode && error.message().contains("limit of 2 rounds"), "{error}");
    refused(howdah::test(counting_to_ten(0)).run("7"), "at least one round");
}

#[test]
fn what_a_loop_cannot_do_is_refused() {
    let cases: [(Define, &str); 5] = [
        (
            |job| {
                let mut leaked = None;
                let last = numbers(job).then().repeat(2, |data| leaked.insert(plus(data, 1).then()).clone());
                Mapped::from(last).union(leaked.unwrap().into()).write()
            },
            "reads step 2 outside the loop",
        ),
        (
            |job| {
                let mut inside = None;
                let last = numbers(job).then().repeat(2, |data| {
                    inside = Some(data.clone().output("each"));
                    data
                });
                job.write_all([inside.unwrap(), last.output("last")])
            },
            "output each inside a loop",
        ),
        (
            |job| numbers(job).then().repeat(2, |_| numbers(job)).write(),
            "the data of each round of loop 1, which never",
        ),
        (
            |job| {
                let _unused = numbers(job).then().repeat(2, |data| data);
                numbers(job).write()
            },
            "lays out loop 1, which never reaches",
        ),
        (
            |job| {
                let long = job.counter("Group", &"n".repeat(64));
                numbers(job).then().repeat_until(2, |data| (data, Until::zero(long))).write()
            },
            "too long for Hadoop",
        ),
    ];
    for (define, message) in cases {
        refused(howdah::test(define).run("1"), message);
    }
}

#[test]
fn a_dataset_goes_when_no_later_step_needs_it() {
    /// Adds a line that lists the steps whose files exist.
    fn list_steps(data: Dataset<Text, ()>) -> Mapped<Text, ()> {
        data.map_task(|lines, out| {
            let scratch = lines.path().unwrap().as_std().ancestors().nth(2).unwrap();
            let mut steps = Vec::new();
            for entry in std::fs::read_dir(scratch)? {
                steps.extend(entry?.file_name().to_string_lossy().strip_prefix("step-").map(str::to_owned));
            }
            steps.sort();
            while let Some((line, ())) = lines.next()? {
                out.emit(line, ())?;
            }
            out.emit(steps.join(" ").as_bytes(), ())
        })
    }
    let define: Define = |job| {
        let lines = || job.lines().map(|line, out: &mut Emit<Text, ()>| out.emit(line, ())).then();
        let (kept, first) = (lines(), lines());
        let last =
            first.repeat(3, |data| list_steps(data).left_join_small(kept).map_pairs(|line, _, out| out.emit(line, ())));
        list_steps(last).write()
    };
    // The tasks of a test run here in any case, but a job for a cluster keeps its datasets in plain directories.
    let out = howdah::test(define).set("mapreduce.framework.name", "yarn").run("start").unwrap();
    assert_eq!(out.text, "start\n1 2\n1 3\n1 4\n5\n");
}
