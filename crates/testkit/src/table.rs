//! A table of days on any store, which jobs replace, and the check that kills those jobs.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::{Outcome, Scratch};

/// Both values of `howdah.output.mode` that replace.
pub const MODES: [&str; 2] = ["replace", "replace-partitions"];

/// Makes a howdah command that can reach the table's store.
type Howdah = Box<dyn Fn(&Scratch, &[String]) -> Command + Send + Sync>;

/// The output `out`, in a directory that holds nothing else. Each record is a line that starts with its directory.
pub struct Table {
    /// Where the jobs' inputs are.
    pub scratch: Scratch,
    parent: String,
    howdah: Howdah,
}

/// The content of every file in and beside a table, hidden ones too, by its path from the table's parent.
#[derive(Debug, PartialEq, Eq)]
pub struct Snapshot(pub BTreeMap<String, String>);

impl Snapshot {
    /// The sorted records that a reader sees.
    pub fn records(&self) -> Vec<String> {
        self.records_where(|path| path.starts_with("out/") && !path.contains("/_") && !path.contains("/."))
    }

    fn records_where(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let mut records = Vec::new();
        for (_, content) in self.0.iter().filter(|(path, _)| is_wanted(path)) {
            records.extend(content.lines().map(str::to_owned));
        }
        records.sort();
        records
    }

    /// Whether the table has a `_SUCCESS`.
    pub fn is_marked(&self) -> bool {
        self.0.contains_key("out/_SUCCESS")
    }
}

/// The records that [`Table::job`] writes.
pub fn records(days: &[&str], version: usize) -> Vec<String> {
    days.iter().flat_map(|day| [format!("{day} {version} a"), format!("{day} {version} b")]).collect()
}

impl Table {
    /// One in the directory `store` of its own scratch directory.
    pub fn local() -> Self {
        let scratch = Scratch::new();
        fs::create_dir(scratch.join("store")).unwrap();
        let parent = format!("file://{}", scratch.join("store").display());
        Self { scratch, parent, howdah: Box::new(|scratch, args| scratch.howdah(args)) }
    }

    /// One in the directory `parent`, which commands made by `howdah` can reach.
    pub fn at(parent: String, howdah: impl Fn(&Scratch, &[String]) -> Command + Send + Sync + 'static) -> Self {
        Self { scratch: Scratch::new(), parent, howdah: Box::new(howdah) }
    }

    /// The table's URI.
    pub fn uri(&self) -> String {
        format!("{}/out", self.parent)
    }

    /// howdah with these arguments.
    pub fn command(&self, args: &[&str]) -> Command {
        (self.howdah)(&self.scratch, &Vec::from_iter(args.iter().map(|&arg| arg.to_owned())))
    }

    /// A job that writes the [`records`] of `days` in `mode`. It runs on this machine, unless `options` say otherwise.
    pub fn job(&self, mode: &str, days: &[&str], version: usize, options: &[&str]) -> Command {
        let line = |record: &String| format!("{}\t{record}\n", record.split(' ').next().unwrap());
        let input =
            self.scratch.write(format!("in-{version}"), String::from_iter(records(days, version).iter().map(line)));
        let (input, output) = (format!("file://{}", input.display()), self.uri());
        let mode = format!("-Dhowdah.output.mode={mode}");
        let settings = [&mode, "-Dhowdah.output.by-key=true", "-Dmapreduce.framework.name=local"];
        self.command(&[&["example", "sort"], &settings[..], options, &[&input, &output]].concat())
    }

    /// Runs that [`job`](Self::job) to its end.
    pub fn write(&self, mode: &str, days: &[&str], version: usize) -> Outcome {
        Outcome::of(&mut self.job(mode, days, version, &[]))
    }

    /// Runs a job in `mode` whose mapper fails.
    #[track_caller]
    pub fn fail_to_write(&self, mode: &str) {
        let input = format!("file://{}", self.scratch.write("in-failing", "a\n").display());
        let mode = format!("-Dhowdah.output.mode={mode}");
        let settings = ["streaming", &mode, "-Dhowdah.output.by-key=true", "-Dmapreduce.framework.name=local"];
        let options = ["-input", &input, "-output", &self.uri(), "-mapper", "false"];
        Outcome::of(&mut self.command(&[&settings[..], &options].concat())).failure(1, "failed with code 1");
    }

    /// What the store holds now.
    #[track_caller]
    pub fn snapshot(&self) -> Snapshot {
        let mut files = BTreeMap::new();
        if let Some(dir) = self.parent.strip_prefix("file://") {
            read_tree(dir.as_ref(), "", &mut files);
            return Snapshot(files);
        }
        let copy = Scratch::new();
        let target = format!("file://{}", copy.join("copy").display());
        Outcome::of(&mut self.command(&["fs", "-get", &self.parent, &target])).success();
        read_tree(&copy.join("copy"), "", &mut files);
        Snapshot(files)
    }

    /// Asserts that the table has exactly these records and a `_SUCCESS`, and that no job has left anything else.
    #[track_caller]
    pub fn assert_whole(&self, expected: &[Vec<String>]) {
        let (found, mut expected) = (self.snapshot(), expected.concat());
        expected.sort();
        assert_eq!(found.records(), expected, "{found:#?}");
        assert!(found.is_marked(), "{found:#?}");
        assert!(found.0.keys().all(|path| path.starts_with("out/") && !path.contains("/.")), "{found:#?}");
    }

    /// Asserts what holds of both modes on every store. `options` say where the jobs run.
    pub fn check_both_modes(&self, options: &[&str]) {
        let write = |mode, days: &[&str], version| Outcome::of(&mut self.job(mode, days, version, options));
        self.write("create", &["dt=0", "dt=1"], 0).success();
        write("replace", &["dt=1", "dt=2"], 1).success();
        self.assert_whole(&[records(&["dt=1", "dt=2"], 1)]);

        write("replace-partitions", &["dt=2", "dt=3"], 2).success();
        let expected = [records(&["dt=1"], 1), records(&["dt=2", "dt=3"], 2)];
        self.assert_whole(&expected);

        let refused = write("replace-partitions", &["dt=1", "dt=4/hour=1", "dt=3/hour=1"], 3);
        assert!(refused.code != 0 && refused.stderr.contains("cannot replace partitions"), "{}", refused.stderr);
        self.assert_whole(&expected);
    }

    /// Runs the jobs for eight days at once, and asserts that all are in the table.
    pub fn check_backfill(&self) {
        let days = Vec::from_iter((0..8).map(|day| format!("dt={day}/hour=0")));
        let mut running = Vec::new();
        for (version, day) in days.iter().enumerate() {
            let mut job = self.job("replace-partitions", &[day], version, &[]);
            running.push(job.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
        }
        for job in running {
            Outcome::from(job.wait_with_output().unwrap()).success();
        }
        self.assert_whole(&Vec::from_iter(days.iter().enumerate().map(|(version, day)| records(&[day], version))));
    }

    /// Has `kill` start and kill jobs in `mode` until it has returned true `count` times, and checks what each leaves.
    /// Returns how many of them left the table without its `_SUCCESS`, and how many left the new data.
    pub fn check_kills(&self, mode: &str, count: usize, mut kill: impl FnMut(&mut Command) -> bool) -> (usize, usize) {
        self.write("replace", &["dt=0", "dt=1", "dt=2"], 0).success();
        let mut old = self.snapshot().records();
        let (mut killed, mut unmarked, mut replaced) = (0, 0, 0);
        for version in 1..=count * 3 {
            let days = ["dt=1", "dt=2", &format!("dt=x{}", version / 4)];
            let mut new = records(&days, version);
            if mode == "replace-partitions" {
                new.extend(old.iter().filter(|record| !days.contains(&record.split(' ').next().unwrap())).cloned());
                new.sort();
            }
            killed += usize::from(kill(&mut self.job(mode, &days, version, &[])));

            let left = self.snapshot();
            let seen = left.records();
            assert!(!left.is_marked() || seen == old || seen == new, "_SUCCESS vouches for a mixture: {left:#?}");
            let anywhere = left.records_where(|_| true);
            let has_new = new.iter().all(|record| seen.contains(record));
            assert!(has_new || old.iter().all(|record| anywhere.contains(record)), "data is lost: {left:#?}");
            unmarked += usize::from(!left.is_marked());
            replaced += usize::from(seen == new);

            // Even a job that fails makes the table whole again, and it does not take back what `_SUCCESS` has shown.
            if version % 2 == 0 && !left.is_marked() || version % 8 == 0 {
                self.fail_to_write(mode);
                let mended = self.snapshot().records();
                assert!(mended == old || mended == new, "{mended:?} after {left:#?}");
                assert!(!left.is_marked() || mended == seen, "{mended:?} after {left:#?}");
                self.assert_whole(&[mended]);
            }
            self.write(mode, &days, version).success();
            self.assert_whole(std::slice::from_ref(&new));
            old = new;
            if killed == count {
                return (unmarked, replaced);
            }
        }
        panic!("only {killed} jobs were killed");
    }
}

fn read_tree(dir: &Path, prefix: &str, files: &mut BTreeMap<String, String>) {
    for entry in fs::read_dir(dir).unwrap() {
        let path = entry.unwrap().path();
        let name = format!("{prefix}{}", path.file_name().unwrap().display());
        if path.is_dir() {
            read_tree(&path, &format!("{name}/"), files);
        } else {
            files.insert(name, String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned());
        }
    }
}

/// `command` under `strace` with `options`. The trace goes to `log`.
pub fn under_strace(command: &Command, options: &[&str], log: &Path) -> Command {
    let mut strace = Command::new("strace");
    strace.args(["-f", "-o"]).arg(log).args(options).arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => strace.env(name, value),
            None => strace.env_remove(name),
        };
    }
    strace.current_dir(command.get_current_dir().unwrap());
    strace
}

/// Kills commands just before one of their system calls, chosen from those that a first, whole run has made.
pub struct Killer {
    random: fastrand::Rng,
    /// What else `strace` is told.
    options: Vec<String>,
    /// Each call's name, and how many of that name its thread has made by then.
    points: Vec<(String, usize)>,
    log: Scratch,
}

impl Killer {
    /// Runs `command`, and notes its `calls`, which are named as `strace` takes them. `options` are for every run.
    pub fn learn(seed: u64, command: &Command, calls: &str, options: &[&str]) -> Self {
        let (log, trace) = (Scratch::new(), format!("--trace={calls}"));
        let options = [&[trace.as_str()], options].concat();
        Outcome::of(&mut under_strace(command, &options, &log.join("trace"))).success();
        let mut counts = BTreeMap::new();
        let mut points = Vec::new();
        for line in log.read("trace").lines().filter(|line| !line.contains("INJECTED")) {
            if let Some((thread, rest)) = line.split_once(' ')
                && let Some((call, _)) = rest.trim().split_once('(')
                && call.bytes().all(|byte| byte.is_ascii_alphanumeric())
            {
                let count = counts.entry((thread, call)).or_insert(0);
                *count += 1;
                points.push((call.to_owned(), *count));
            }
        }
        points.sort();
        points.dedup();
        let options = options.into_iter().map(str::to_owned).collect();
        Self { random: fastrand::Rng::with_seed(seed), options, points, log }
    }

    /// Runs `command`, and returns whether it came as far as the call at which it was to be killed.
    pub fn kill(&mut self, command: &Command) -> bool {
        let (call, number) = &self.points[self.random.usize(..self.points.len())];
        let kill = format!("--inject={call}:signal=KILL:when={number}");
        let options = Vec::from_iter(self.options.iter().chain([&kill]).map(String::as_str));
        let output = under_strace(command, &options, &self.log.join("trace")).output().unwrap();
        let is_killed = output.status.signal() == Some(libc::SIGKILL);
        assert!(is_killed || output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        is_killed
    }
}
