//! The manual holds true: its commands run, and its links lead somewhere.

use std::path::{Path, PathBuf};
use std::{env, fs};

use howdah_testkit::{Outcome, Scratch, howdah_exe};
use regex::Regex;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The fenced blocks of a page, each with its language.
fn blocks(page: &str) -> Vec<(String, String)> {
    let text = fs::read_to_string(root().join(page)).unwrap();
    let fence = Regex::new(r"(?s)```(\w+)\n(.*?)```").unwrap();
    fence.captures_iter(&text).map(|block| (block[1].to_owned(), block[2].to_owned())).collect()
}

/// Runs a script with this build of howdah on the `PATH`, and returns what it printed.
fn run(scratch: &Scratch, script: &str) -> String {
    let path = format!("{}:{}", howdah_exe().parent().unwrap().display(), env::var("PATH").unwrap());
    Outcome::of(scratch.cargo_shell(&format!("set -e\n{script}")).env("PATH", path)).success().text()
}

#[test]
fn the_readmes_commands_run() {
    let scratch = Scratch::new();
    fs::copy(root().join("LICENSE"), scratch.join("LICENSE")).unwrap();
    let script: String =
        blocks("README.md").into_iter().filter(|(language, _)| language == "sh").map(|block| block.1).collect();
    // These two are what built this executable and what runs this test.
    let printed = run(&scratch, &script.replace("cargo run --release --", "howdah").replace("scripts/test", ""));
    assert!(scratch.read("counts/part-r-00000").contains("\nLicensor\t8\n"));
    assert!(printed.lines().next().unwrap().contains(" the"), "{printed}");
    assert_eq!(printed.matches("SUCCEEDED").count(), 2, "{printed}");
}

#[test]
fn the_tutorial_prints_what_it_shows() {
    let (mut script, mut shown) = (String::new(), String::new());
    for (language, text) in blocks("docs/writing-jobs.md") {
        match language.as_str() {
            "sh" => script += &text,
            "rust" => script += &format!("cat > src/main.rs <<'END'\n{text}END\n"),
            _ => shown += &text,
        }
    }
    let printed = run(&Scratch::new(), &script);
    assert!(printed.contains("1 passed") && !shown.is_empty() && printed.ends_with(&shown), "{printed}");
}

#[test]
fn links_lead_to_files_and_headings() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let pages =
        fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path()).chain([root().join("README.md")]);
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            assert!(target.exists(), "{} links to {}", page.display(), &found[0]);
            let Some(anchor) = found.get(2) else { continue };
            let slug =
                |heading: &str| heading.trim().to_lowercase().replace(' ', "-").replace(['`', ',', '\'', ':'], "");
            let text = fs::read_to_string(&target).unwrap();
            let mut headings =
                text.lines().filter(|line| line.starts_with('#')).map(|line| slug(line.trim_start_matches('#')));
            assert!(headings.any(|heading| heading == anchor.as_str()), "{} links to {}", page.display(), &found[0]);
        }
    }
}
