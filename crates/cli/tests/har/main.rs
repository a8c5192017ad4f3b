//! Hadoop archives: making them with `archive`, and reading them through `har:`.

mod damage;
mod jobs;
mod oracle;
mod reading;
mod writing;

use howdah_testkit::{Outcome, Scratch};

/// The words of a command line. `@` stands for the working directory, so `har://@/x.har` is an archive in it.
fn words(scratch: &Scratch, line: &str) -> Vec<String> {
    let dir = scratch.path().to_str().unwrap();
    shlex::split(line).unwrap().iter().map(|word| word.replace('@', dir)).collect()
}

#[track_caller]
fn run(scratch: &Scratch, line: &str) -> Outcome {
    scratch.run(words(scratch, line))
}

/// A directory `in` with awkward names, an empty file and an empty directory.
fn tree() -> Scratch {
    let scratch = Scratch::new();
    for name in ["plain", "a b+c", "100%", "%41", "é世🐘", "~*'(x)", "sub dir/one", "sub dir/deep/two"] {
        scratch.write(format!("in/{name}"), format!("the text of {name}\n"));
    }
    scratch.write("in/empty", "");
    std::fs::create_dir(scratch.join("in/nothing")).unwrap();
    scratch
}

/// The [`tree`], and its archive `x.har`.
fn archived_tree() -> Scratch {
    let scratch = tree();
    run(&scratch, "archive -archiveName x.har -p in .").success();
    scratch
}

/// Writes `x.har` from the text of its index. Its one part holds ten digits.
fn write_archive(scratch: &Scratch, version: u32, index: &str) {
    scratch.write("x.har/part-0", "0123456789");
    scratch.write("x.har/_index", index);
    scratch.write("x.har/_masterindex", format!("{version} \n0 9 0 {} \n", index.len()));
}

/// All the names in a directory, hidden ones too, sorted.
fn names(scratch: &Scratch, dir: &str) -> Vec<String> {
    let entries = std::fs::read_dir(scratch.join(dir)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}
