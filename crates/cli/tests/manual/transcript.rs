//! Checks a transcript of a shell: commands after `$ `, each followed by what it prints on standard output.
//!
//! A command goes on after a line that ends in `\`. In the output, `…` stands for any text. Spaces and tabs at the end
//! of a line are not compared, since a page cannot show them.

use std::env;

use howdah_testkit::{Outcome, Scratch, howdah_exe};
use regex::Regex;

/// The `PATH`, with this build of howdah first, and then the library's examples.
pub fn path_with_howdah() -> String {
    format!("{0}:{0}/examples:{1}", howdah_exe().parent().unwrap().display(), env::var("PATH").unwrap())
}

/// Runs each command in a shell of its own. It must succeed, and print what the transcript shows.
pub fn check(scratch: &Scratch, transcript: &str) {
    check_on_path(scratch, transcript, &path_with_howdah());
}

/// The same, with another `PATH`.
pub fn check_on_path(scratch: &Scratch, transcript: &str, path: &str) {
    let mut steps: Vec<(String, String)> = Vec::new();
    for line in transcript.lines() {
        if let Some(command) = line.strip_prefix("$ ") {
            steps.push((command.to_owned(), String::new()));
            continue;
        }
        let (command, shown) = steps.last_mut().expect("a transcript starts with a command");
        if command.ends_with('\\') {
            *command += &format!("\n{line}");
        } else {
            *shown += &format!("{line}\n");
        }
    }

    for (command, shown) in steps {
        let outcome = Outcome::of(scratch.command("bash").args(["-ec", &command]).env("PATH", path));
        assert_eq!(outcome.code, 0, "{command}\n{}", outcome.stderr);
        let pattern = regex::escape(&trim_lines(&shown)).replace('…', ".*");
        let printed = trim_lines(&outcome.text());
        let is_as_shown = Regex::new(&format!("(?s)^{pattern}$")).unwrap().is_match(&printed);
        assert!(is_as_shown, "{command}\nprinted:\n{printed}\nand not:\n{shown}");
    }
}

fn trim_lines(text: &str) -> String {
    let lines: Vec<_> = text.trim_end().lines().map(str::trim_end).collect();
    lines.join("\n")
}
