//! Apache's examples jar gives what it gives on stock Hadoop.

use howdah_testkit::{Outcome, Scratch, hadoop};

use crate::support::{assert_same, jar, with_words};

const JOIN: &str = "-r 1 -inFormat org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat \
                    -outFormat org.apache.hadoop.mapreduce.lib.output.TextOutputFormat \
                    -outKey org.apache.hadoop.io.Text left.txt right.txt";

fn ours(scratch: &Scratch, line: &str) -> Outcome {
    Outcome::of(&mut jar(scratch, hadoop::examples_jar(), &line.replace('@', "howdah"))).success()
}

/// Runs each `(example, its class, arguments)` on both, in order. In the arguments `@` stands for which of them it is.
fn both(scratch: &Scratch, cases: &[(&str, &str, &str)]) -> Vec<(Outcome, Outcome)> {
    let lines: Vec<_> = (cases.iter())
        .map(|(_, class, args)| format!("org.apache.hadoop.examples.{class} {}", args.replace('@', "stock")))
        .collect();
    let stock = hadoop::batch_with(scratch, &[hadoop::examples_jar()], lines.iter().map(|line| line.split(' ')));
    let pair = |((name, _, args), stock): (&(&str, &str, &str), Outcome)| {
        (ours(scratch, &format!("{name} {args}")), stock.success())
    };
    cases.iter().zip(stock).map(pair).collect()
}

#[test]
fn wordcount_and_secondarysort() {
    let scratch = with_words();
    let mut random = fastrand::Rng::with_seed(1);
    let pairs: String = (0..2000).map(|_| format!("{} {}\n", random.i32(-40..40), random.i32(..))).collect();
    scratch.write("pairs.txt", pairs);
    for (name, input, sorter) in
        [("wordcount", "in", "native engine"), ("secondarysort", "pairs.txt", "sorted in Java")]
    {
        let line = format!("{name} -Dmapreduce.job.reduces=3 {input} {name}.@");
        let stock = format!("{} {}", hadoop::examples_jar().display(), line.replace('@', "stock"));
        let ours = ours(&scratch, &line);
        assert_same(&scratch, name, &ours, &hadoop::jar(&scratch, stock.split(' ')).success());
        assert!(ours.stderr.contains(sorter), "{}", ours.stderr);
    }
}

#[test]
fn pi_grep_wordmean_and_join() {
    let scratch = with_words();
    scratch.write("left.txt", "a\t1\nb\t2\nd\t3\n");
    scratch.write("right.txt", "a\tx\nc\ty\nd\tz\n");
    let join = format!("{JOIN} join.@");
    let cases = [
        ("pi", "QuasiMonteCarlo", "2 100"),
        ("grep", "Grep", "in grep.@ w1[0-9]+"),
        ("wordmean", "WordMean", "in wordmean.@"),
        ("join", "Join", &join),
    ];
    let [pi, _, mean, join] = &both(&scratch, &cases)[..] else { unreachable!() };
    for (ours, stock) in [pi, mean] {
        assert_eq!(ours.text().lines().last().unwrap(), stock.text().lines().last().unwrap());
    }
    assert_same(&scratch, "wordmean", &mean.0, &mean.1);
    assert_same(&scratch, "join", &join.0, &join.1);

    // Words of one count are the values of one key, whose order Hadoop leaves open.
    let (ours, stock) = (scratch.output("grep.howdah"), scratch.output("grep.stock"));
    let counts = |text: &str| text.lines().map(|line| line.split('\t').next().unwrap().to_owned()).collect::<Vec<_>>();
    let lines = |text: &str| text.lines().map(str::to_owned).collect::<std::collections::BTreeSet<_>>();
    assert!(counts(&stock).len() > 50);
    assert_eq!((counts(&ours), lines(&ours)), (counts(&stock), lines(&stock)));
}

#[test]
fn teragen_terasort_and_teravalidate() {
    let scratch = Scratch::new();
    let cases = [
        ("teragen", "terasort.TeraGen", "20000 teragen.@"),
        ("terasort", "terasort.TeraSort", "-Dmapreduce.job.reduces=3 teragen.@ terasort.@"),
        ("teravalidate", "terasort.TeraValidate", "terasort.@ teravalidate.@"),
    ];
    for ((name, ..), (ours, stock)) in cases.iter().zip(both(&scratch, &cases)) {
        assert_same(&scratch, name, &ours, &stock);
    }
    assert!(scratch.output("teravalidate.howdah").starts_with("checksum\t"));
}
