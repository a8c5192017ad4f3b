//! The manual holds true: its commands print what it shows, its Rust compiles, and its links lead somewhere.
//!
//! A `console` block is a transcript, which is run. A block with a file name after its language is saved under that
//! name first. An `sh` block needs something that these tests lack, such as a cluster, unless a test here names its page.

mod transcript;

use std::fs;
use std::path::{Path, PathBuf};

use howdah_testkit::{Outcome, Scratch, example_exe, python};
use regex::Regex;

/// The pages whose transcripts need the Python package.
const PYTHON_PAGES: [&str; 4] = ["README.md", "docs/python.md", "docs/python-idioms.md", "docs/templates.md"];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn pages() -> Vec<PathBuf> {
    let mut pages = vec![root().join("README.md"), root().join("CONTRIBUTING.md")];
    for entry in fs::read_dir(root().join("docs")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(path);
        }
    }
    pages
}

/// A fenced block of a page.
struct Block {
    language: String,
    file_name: Option<String>,
    text: String,
}

fn blocks(page: &Path) -> Vec<Block> {
    let text = fs::read_to_string(page).unwrap();
    let fence = Regex::new(r"(?s)```(\w+)(?: (\S+))?\n(.*?)```").unwrap();
    let block = |found: regex::Captures| Block {
        language: found[1].to_owned(),
        file_name: found.get(2).map(|name| name.as_str().to_owned()),
        text: found[3].to_owned(),
    };
    fence.captures_iter(&text).map(block).collect()
}

/// A directory with the one file of the repository that the pages read.
fn with_licence() -> Scratch {
    let scratch = Scratch::new();
    fs::copy(root().join("LICENSE"), scratch.join("LICENSE")).unwrap();
    scratch
}

/// Runs a script with this build of howdah on the `PATH`, and returns what it printed.
fn run(scratch: &Scratch, script: &str) -> String {
    let mut shell = scratch.cargo_shell(&format!("set -e\n{script}"));
    Outcome::of(shell.env("PATH", transcript::path_with_howdah())).success().text()
}

#[test]
fn the_readmes_commands_run() {
    let scratch = with_licence();
    let mut script = String::new();
    for block in blocks(&root().join("README.md")) {
        match block.language.as_str() {
            "sh" => script += &block.text,
            "console" if !block.text.starts_with("$ python") => transcript::check(&scratch, &block.text),
            _ => {}
        }
    }
    // These two are what built this executable and what runs this test.
    run(&scratch, &script.replace("cargo run --release --", "howdah").replace("scripts/test", ""));
    assert!(scratch.read("counts/part-r-00000").contains("\nLicensor\t8\n"));
    let listed = run(&scratch, "howdah job -list all");
    assert_eq!(listed.matches("SUCCEEDED").count(), 2, "{listed}");
}

#[test]
fn each_pages_transcripts_print_what_they_show() {
    example_exe("visits");
    let mut checked = 0;
    for page in pages() {
        if !PYTHON_PAGES.iter().any(|name| page == root().join(name)) {
            checked += check_transcripts(&page, &transcript::path_with_howdah());
        }
    }
    assert!(checked >= 20, "only {checked} transcripts were found");
}

#[test]
fn the_python_pages_print_what_they_show() {
    for page in PYTHON_PAGES {
        assert!(check_transcripts(&root().join(page), &python::path_with_howdah()) > 0, "{page} has no transcript");
    }
}

/// Saves a page's files and runs its transcripts, in order. Returns how many transcripts it has.
fn check_transcripts(page: &Path, path: &str) -> usize {
    let scratch = with_licence();
    let mut checked = 0;
    for block in blocks(page) {
        if let Some(name) = &block.file_name {
            scratch.write(name, &block.text);
        }
        if block.language == "console" {
            transcript::check_on_path(&scratch, &block.text, path);
            checked += 1;
        }
    }
    checked
}

#[test]
fn the_tutorial_prints_what_it_shows() {
    check_rust("docs/writing-jobs.md");
}

#[test]
fn the_page_on_pipelines_prints_what_it_shows() {
    check_rust("docs/pipelines.md");
}

#[test]
fn the_page_on_calls_prints_what_it_shows() {
    check_rust("docs/calls.md");
}

#[test]
fn the_page_on_rows_prints_what_it_shows() {
    check_rust("docs/rows.md");
}

#[test]
fn the_page_on_web_logs_shows_the_program_that_it_runs() {
    let shown = blocks(&root().join("docs/web-logs.md")).into_iter().find(|block| block.language == "rust");
    assert_eq!(shown.unwrap().text, fs::read_to_string(root().join("crates/howdah/examples/visits.rs")).unwrap());
}

/// Runs the scripts and the tests of a page whose Rust blocks, joined, are the `main.rs` of a project that it makes.
fn check_rust(page: &str) {
    let mut script = String::new();
    let mut source = String::new();
    let mut shown = String::new();
    for block in blocks(&root().join(page)) {
        match block.language.as_str() {
            "sh" => script += &block.text,
            "rust" => {
                source += &block.text;
                script += &format!("cat > src/main.rs <<'END'\n{source}END\n");
            }
            _ => shown += &block.text,
        }
    }
    let printed = run(&Scratch::new(), &format!("{script}cargo test --release"));
    assert!(!shown.is_empty() && printed.contains(&shown), "{printed}");
    let tests = source.matches("#[test]").count();
    assert!(printed.contains(&format!("ok. {tests} passed")), "{printed}");
}

#[test]
fn links_lead_to_files_and_headings() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    for page in pages() {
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
