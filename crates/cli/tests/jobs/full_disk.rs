//! Jobs and copies that meet a full disk. The result is whole or absent, no source is lost, the message names the cause,
//! and the same command succeeds once there is room.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use howdah_testkit::{Outcome, Scratch, howdah_exe};

use crate::support::{Held, assert_nothing_runs, finish, job_id, names, spawn, with_input, words};

const FULL: &str = "No space left on device";

/// A tmpfs of 16 MiB and 64 names at `disk` in a scratch directory. It is mounted in a namespace of its own, which needs
/// no privilege, and only the commands made here see it.
struct Disk<'a> {
    scratch: &'a Scratch,
    /// Keeps the namespace alive until its standard input is closed.
    holder: Child,
}

impl<'a> Disk<'a> {
    fn mount(scratch: &'a Scratch) -> Self {
        Self::mount_by(scratch, "mount -t tmpfs -o size=16m,nr_inodes=64 tmpfs disk")
    }

    fn mount_by(scratch: &'a Scratch, mount: &str) -> Self {
        fs::create_dir(scratch.join("disk")).unwrap();
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--mount", "sh", "-c", &format!("{mount} && echo mounted && read -r _")]);
        let mut holder =
            unshare.current_dir(scratch.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answer = BufReader::new(holder.stdout.take().unwrap()).lines().next();
        let disk = Self { scratch, holder };
        assert!(answer.is_some(), "this test needs a kernel that lets this user make user and mount namespaces");
        disk
    }

    /// Where the test itself finds `name` on the disk.
    fn join(&self, name: &str) -> PathBuf {
        PathBuf::from(format!("/proc/{}/cwd/disk", self.holder.id())).join(name)
    }

    /// Takes all the space but `room` bytes.
    fn fill(&self, room: u64) {
        let mut ballast = File::create(self.join("ballast")).unwrap();
        let error = io::copy(&mut io::repeat(0).take(32 << 20), &mut ballast).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::StorageFull);
        ballast.set_len(ballast.metadata().unwrap().len() - room).unwrap();
    }

    /// Takes all the names but `room`.
    fn fill_names(&self, room: usize) {
        fs::create_dir(self.join("ballast")).unwrap();
        let name = |number| self.join(&format!("ballast/{number}"));
        let made = (0..100).take_while(|&number| File::create(name(number)).is_ok()).count();
        (made - room..made).for_each(|number| fs::remove_file(name(number)).unwrap());
    }

    fn make_room(&self) {
        let ballast = self.join("ballast");
        if ballast.is_dir() { fs::remove_dir_all(ballast) } else { fs::remove_file(ballast) }.unwrap();
    }

    fn howdah(&self, line: &str) -> Command {
        let mut command = self.scratch.command("nsenter");
        command.args(words(&format!("--target {} --user --mount --wd --preserve-credentials", self.holder.id())));
        command.arg(howdah_exe()).args(words(line));
        command
    }

    #[track_caller]
    fn run(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.howdah(line))
    }

    /// Runs a command that must fail for want of room, and leave nothing on the disk.
    #[track_caller]
    fn assert_refuses(&self, line: &str) {
        let log = self.run(line).failure(1, FULL).failure(1, "/work/disk").stderr;
        assert!(!log.contains("_COPYING_"), "{log}");
        assert_eq!(names(self.join("")), ["ballast"], "{line}");
        self.make_room();
    }
}

impl Drop for Disk<'_> {
    fn drop(&mut self) {
        // This closes its standard input first.
        self.holder.wait().unwrap();
    }
}

/// 3 MB of sorted lines.
fn records() -> String {
    (0..30_000).map(|n| format!("{n:05}\t{n:093}\n")).collect()
}

/// Runs both kinds of job with too little space, with too few names, and then with room.
fn run_out_of_room(options: &str, output: &str, names_left: usize) {
    let (scratch, input) = (Scratch::new(), records());
    scratch.write("in", input.split_inclusive('\n').rev().collect::<String>());
    let disk = Disk::mount(&scratch);
    let published = disk.join("..").join(output);
    for job in [
        format!("example sort {options} in {output}"),
        format!("streaming {options} -input in -output {output} -mapper cat -reducer cat"),
    ] {
        for room in [0, 1 << 20] {
            disk.fill(room);
            disk.assert_refuses(&job);
        }
        for room in 0..=names_left {
            disk.fill_names(room);
            disk.assert_refuses(&job);
        }
        assert_eq!(names(scratch.path()), ["disk", "in"]);
        assert_nothing_runs(&scratch);
        disk.run(&job).success();
        assert!(scratch.output(&published) == input, "the output is wrong");
        fs::remove_dir_all(&published).unwrap();
        assert_eq!(names(disk.join("")), [""; 0]);
    }
}

#[test]
fn a_job_fills_its_output_disk() {
    // With six names a job gets as far as its `_SUCCESS`.
    run_out_of_room("", "disk/out", 6);
}

#[test]
fn a_job_that_fills_the_disk_keeps_the_output_that_it_was_to_replace() {
    let scratch = with_input();
    let disk = Disk::mount(&scratch);
    disk.run("example sort -D howdah.output.mode=replace in disk").failure(2, "it is a mount point");
    disk.run("example wordcount in disk/out").success();
    let old = scratch.output(disk.join("out"));
    for room in 0.. {
        assert_eq!(scratch.output(disk.join("out")), old);
        disk.fill_names(room);
        let outcome = disk.run("example sort -D howdah.output.mode=replace in disk/out");
        disk.make_room();
        assert_eq!(names(disk.join("")), ["out"]);
        if outcome.code == 0 {
            break;
        }
        outcome.failure(1, FULL);
    }
    assert_eq!(scratch.output(disk.join("out")), "a\t2\nb\t1\nb\t3\n");
}

#[test]
fn a_job_fills_its_spill_disk() {
    run_out_of_room("-D howdah.memory=2m -D mapreduce.cluster.local.dir=disk", "out", 3);
}

#[test]
fn a_full_home_costs_a_job_its_record_and_not_its_output() {
    let scratch = with_input();
    let disk = Disk::mount(&scratch);
    let run = |line: &str| Outcome::of(disk.howdah(line).env("HOWDAH_HOME", "disk"));
    disk.fill(0);
    run("example sort in out").failure(0, "This job will have no record").failure(0, FULL);
    assert_eq!(scratch.output("out"), "a\t2\nb\t1\nb\t3\n");
    let background = "streaming -input in -output later -mapper cat -background";
    run(background).failure(5, FULL);
    assert_eq!([names(disk.join("jobs")), names(scratch.path())], [&[][..], &["disk", "in", "out"]]);

    disk.make_room();
    run(&format!("job -attach {}", job_id(&run(background).success()))).success();
    assert_eq!(scratch.output("later"), scratch.output("out"));
}

#[test]
fn a_home_that_fills_during_a_job_still_gets_its_final_state() {
    let scratch = with_input();
    let (disk, held) = (Disk::mount(&scratch), Held(&scratch));
    let job = spawn(disk.howdah(&held.line("x")).env("HOWDAH_HOME", "disk"));
    held.await_mapper("x");
    disk.fill(0);
    held.release();
    let id = job_id(&finish(job).failure(0, "is incomplete").failure(0, FULL));
    assert_eq!(scratch.output("out"), "x\t\n");
    let status = Outcome::of(disk.howdah(&format!("job -status {id}")).env("HOWDAH_HOME", "disk")).success().text();
    assert!(status.contains("Job state: SUCCEEDED"), "{status}");
}

#[test]
fn a_copy_or_a_move_fills_the_disk() {
    for command in ["-put", "-cp", "-get -crc", "-mv", "-moveFromLocal", "-moveToLocal"] {
        let scratch = Scratch::new();
        for name in ["from/file", "from/tree/a", "from/tree/sub/z"] {
            scratch.write(name, name);
        }
        scratch.write("from/tree/sub/big", vec![b'x'; 2 << 20]);
        let (disk, sources) = (Disk::mount(&scratch), scratch.parts("from"));
        let line = format!("fs {command} from/file from/tree disk");
        // No file fits, only the small ones do, and not even the directories do.
        for fill in [|disk: &Disk| disk.fill(0), |disk: &Disk| disk.fill(1 << 20), |disk: &Disk| disk.fill_names(1)] {
            fill(&disk);
            disk.assert_refuses(&line);
            assert!(scratch.parts("from") == sources, "{command} lost a source");
        }
        disk.run(&line).success();
        assert!(scratch.parts(disk.join("")) == sources, "{command} made a wrong copy");
        assert_eq!(names(scratch.join("from")).is_empty(), command.starts_with("-m"));
    }
}

#[test]
fn a_file_that_cannot_be_replaced_stays_as_it_was() {
    let scratch = Scratch::new();
    scratch.write("new", vec![b'x'; 2 << 20]);
    let disk = Disk::mount(&scratch);
    fs::write(disk.join("old"), "old").unwrap();
    disk.fill(1 << 20);
    for command in ["-put -f", "-getmerge", "-moveFromLocal -f"] {
        disk.run(&format!("fs {command} new disk/old")).failure(1, &format!("disk/old: {FULL}"));
        assert_eq!(names(disk.join("")), ["ballast", "old"]);
        assert_eq!((scratch.read(disk.join("old")), scratch.read("new").len()), ("old".into(), 2 << 20));
    }
}

#[test]
fn mv_copies_between_two_mounts_of_one_disk() {
    let scratch = with_input();
    fs::create_dir(scratch.join("volume")).unwrap();
    Disk::mount_by(&scratch, "mount --bind volume disk").run("fs -mv in disk").success();
    assert_eq!((scratch.read("volume/in").len(), scratch.join("in").exists()), (12, false));
}
