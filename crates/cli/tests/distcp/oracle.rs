//! The rules for paths and options, on howdah and on Hadoop's DistCp.

use howdah_testkit::{Outcome, Scratch, hadoop};

use crate::{contents, words};

/// Each runs on a tree of its own, for which `@` stands. `t` is a directory with files in it, and `new` is absent.
const CASES: &[&str] = &[
    "@/a @/new",
    "@/a/ @/t/",
    "@/a @/b @/new/deep",
    "@/f @/new",
    "@/f @/t",
    "@/f @/t/old",
    "@/a/1 @/t",
    "@/empty @/new",
    "-update @/a @/t",
    "-update @/a @/b @/f @/new",
    "-update @/f @/new",
    "-update @/a/* @/t",
    "-overwrite @/a @/t",
    "-update -delete @/a @/t",
    "-overwrite -delete @/b @/f @/t",
    "-update -delete -filters @/filters @/a @/t",
    "-update -filters @/one-directory @/a @/t",
    "-update -filters @/filters @/a @/c @/new",
    "-f @/list @/new",
    "-atomic @/a @/new",
    "-atomic -tmp @/work @/a @/b @/new",
    "-pt -m 2 -bandwidth 50 -strategy dynamic -skipcrccheck -update @/a @/new",
    // These fail.
    "-update @/a @/c @/new",
    "@/a/1 @/t/1 @/new",
    "@/a @/f",
    "@/a/1 @/b/3 @/f",
    "@/missing @/new",
    "@/a/z* @/new",
    "@/a",
    "-atomic @/a @/t",
    "-atomic -update @/a @/new",
    "-update -overwrite @/a @/t",
    "-delete @/a @/t",
    "-tmp @/work @/a @/new",
    "-f @/list @/a @/new",
    "-m many @/a @/new",
    "-bandwidth 0 @/a @/new",
    "-update @/clash @/t",
];

/// Makes the tree of each case, and returns the arguments of each.
fn prepare(scratch: &Scratch) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    for (number, case) in CASES.iter().enumerate() {
        let root = scratch.join(number.to_string());
        let files = ["f", "a/1", "a/_SUCCESS", "a/sub/2", "a/sub.tmp", "a/x y%#", "b/3", "c/_SUCCESS", "c/4"];
        let in_target = ["t/old", "t/keep.tmp", "t/sub/gone", "t/dir/gone", "clash/old/x"];
        for name in files.iter().chain(&in_target) {
            scratch.write(root.join(name), name);
        }
        scratch.write(root.join("t/1"), "of another length");
        scratch.write(root.join("filters"), ".*\\.tmp\n.*/_SUCCESS\n");
        scratch.write(root.join("one-directory"), ".*/a/sub\n");
        scratch.write(root.join("list"), format!("{0}/a/sub\n{0}/f\n", root.display()));
        for dir in ["empty", "a/hollow", "work"] {
            std::fs::create_dir(root.join(dir)).unwrap();
        }
        commands.push(words(&case.replace('@', root.to_str().unwrap())));
    }
    commands
}

/// The exit code and the tree that a case has left.
fn essence(scratch: &Scratch, number: usize, outcome: &Outcome) -> (i32, Vec<String>) {
    let mut tree = contents(&scratch.join(number.to_string()));
    tree.retain(|entry| !entry.starts_with("list="));
    (outcome.code, tree)
}

#[test]
fn paths_and_exit_codes_equal_hadoops() {
    let (ours, theirs) = (Scratch::new(), Scratch::new());
    let with = |first: &str, args: Vec<String>| [vec![first.to_owned()], args].concat();
    let staging = format!("-Dmapreduce.jobtracker.staging.root.dir={}", theirs.join("staging").display());
    let commands =
        prepare(&theirs).into_iter().map(|args| with("org.apache.hadoop.tools.DistCp", with(&staging, args)));
    let expected = hadoop::batch_with(&theirs, &hadoop::s3a_and_distcp(), commands);
    let mut differences = String::new();
    for (number, args) in prepare(&ours).into_iter().enumerate() {
        let (our_code, our_tree) = essence(&ours, number, &ours.run(with("distcp", args)));
        let (their_code, their_tree) = essence(&theirs, number, &expected[number]);
        if (our_code, &our_tree) != (their_code, &their_tree) {
            let only = |one: &[String], other: &[String]| {
                one.iter().filter(|entry| !other.contains(entry)).cloned().collect::<Vec<_>>()
            };
            differences += &format!("{}\n  howdah: {our_code} {:?}\n", CASES[number], only(&our_tree, &their_tree));
            differences += &format!("  Hadoop: {their_code} {:?}\n", only(&their_tree, &our_tree));
        }
    }
    assert!(differences.is_empty(), "{differences}");
}
