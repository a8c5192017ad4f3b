//! What a person sees of a job on a terminal.

use std::fs::File;
use std::io::Read;
use std::os::fd::FromRawFd;

use howdah_testkit::Scratch;
use regex::Regex;

use crate::support::{with_input, words};

const SLOW: &str = "-input in -output out -mapper \"sh -c 'sleep 1; cat'\"";

/// What a command writes to a terminal.
fn on_a_terminal(scratch: &Scratch, line: &str) -> String {
    let (mut ours, mut theirs) = (0, 0);
    // SAFETY: `openpty` fills in two new descriptors, which nothing else owns; the other arguments may be null.
    let (mut screen, terminal) = unsafe {
        assert_eq!(libc::openpty(&mut ours, &mut theirs, std::ptr::null_mut(), std::ptr::null(), std::ptr::null()), 0);
        (File::from_raw_fd(ours), File::from_raw_fd(theirs))
    };
    rustix::fs::fcntl_setfl(&screen, rustix::fs::OFlags::NONBLOCK).unwrap();
    let mut child = scratch.howdah(words(line)).env("TERM", "xterm").stderr(terminal).spawn().unwrap();
    let mut shown = Vec::new();
    // A terminal holds little, so it is read while the command runs. It has no end of file: each reading stops with an
    // error.
    howdah_testkit::sandbox::eventually("the command to end", || {
        let status = child.try_wait().unwrap();
        let _ = screen.read_to_end(&mut shown);
        status
    });
    String::from_utf8(shown).unwrap()
}

/// The lines that stay on the screen, without ids, times and the scratch directory.
fn left_on_screen(scratch: &Scratch, shown: &str) -> Vec<String> {
    let varying = Regex::new(r"job_\d+_\d+|\d[\d.]* s\b|^[\d-]+ [\d:,]+").unwrap();
    let last_written = |line: &str| line.rsplit("\x1b[2K").next().unwrap().to_owned();
    let lines = shown.lines().map(last_written).map(|line| line.replace(scratch.path().to_str().unwrap(), ""));
    lines.map(|line| varying.replace_all(&line, "…").into_owned()).collect()
}

#[test]
fn a_person_gets_a_bar_and_a_summary() {
    let scratch = with_input();
    let mapper = "sh -c 'echo reporter:counter:Shop,Refunds,1200 >&2; sleep 1; cat'";
    // The old name of this key brings an INFO line before the job is known.
    let line = format!("streaming -D mapred.map.tasks=1 -input in -output out -mapper \"{mapper}\" -reducer 'head -2'");
    let shown = on_a_terminal(&scratch, &line);
    assert!(shown.contains('░'), "{shown}");
    let expected = [
        "Succeeded in … on this machine, as …",
        "  Output    file:/out",
        "  Records   3 in, 2 out",
        "  Counters  Shop: Refunds = 1,200",
    ];
    assert_eq!(left_on_screen(&scratch, &shown), expected);
}

#[test]
fn several_steps_have_one_summary() {
    let scratch = with_input();
    let expected = [
        "Succeeded in … on this machine, in 2 steps; the last was …",
        "  Output    file:/out",
        "  Records   3 in, 2 out",
    ];
    assert_eq!(left_on_screen(&scratch, &on_a_terminal(&scratch, "example grep in out [a-z]")), expected);
}

#[test]
fn the_summary_names_a_skewed_key_and_rejected_records() {
    let scratch = Scratch::new();
    scratch.write("keys", "hot\x1b\n".repeat(99_000) + &"cold\n".repeat(11_000));
    let shown = on_a_terminal(&scratch, "example sort keys sorted");
    assert!(shown.contains(r#"Skew      the key "hot\u{1b}" has 90% of the reducers' 110,000 records"#), "{shown}");

    scratch.write("in", "good\nbad\n");
    let mapper = "sh -c 'echo reporter:reject:2,unfit >&2; head -1'";
    let settings = "-D howdah.bad-records.max=1 -D mapreduce.job.maps=1";
    let shown = on_a_terminal(&scratch, &format!("streaming {settings} -input in -output out -mapper \"{mapper}\""));
    assert!(shown.contains("Rejected  1, kept in the output's _rejects"), "{shown}");
}

#[test]
fn a_failure_keeps_its_evidence_and_warnings_show() {
    let scratch = with_input();
    let mapper = "sh -c 'echo the tea is $((6 * 7)) >&2; exit 3'";
    let shown =
        on_a_terminal(&scratch, &format!("streaming -D howdah.wrokers=1 -input in -output out -mapper \"{mapper}\""));
    for expected in ["WARN", "howdah.wrokers", "code 3", "the tea is 42", "/in:0+", "-replay"] {
        assert!(shown.contains(expected), "{expected}: {shown}");
    }
    assert!(!shown.contains("INFO") && !shown.contains("Succeeded"), "{shown}");
}

#[test]
fn wrappers_and_those_who_ask_get_hadoops_lines() {
    for start in ["jar hadoop-streaming.jar", "--loglevel INFO streaming"] {
        let shown = on_a_terminal(&with_input(), &format!("{start} {SLOW}"));
        assert!(!shown.contains('\x1b') && !shown.contains("Succeeded in"), "{shown}");
        assert!(shown.contains("mapreduce.Job:  map 100% reduce 100%") && shown.contains("Counters: "), "{shown}");
    }
    let scratch = with_input();
    let quiet = on_a_terminal(&scratch, "--loglevel WARN example sort in out");
    assert!(left_on_screen(&scratch, &quiet).concat().is_empty() && scratch.join("out").exists(), "{quiet}");
}
