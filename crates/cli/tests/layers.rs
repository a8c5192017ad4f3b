//! The crates depend on each other one way only, and so do the engine's modules.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// Each crate, and the crates that it may depend on. `docs/architecture.md` says what each is for.
const CRATES: &[(&str, &[&str])] = &[
    ("engine", &[]),
    ("derive", &[]),
    ("core", &["engine"]),
    ("store", &["core"]),
    ("hdfs", &["core", "store"]),
    ("cloud", &["core", "store"]),
    ("table", &["engine", "core"]),
    ("format", &["core", "store", "table"]),
    ("runtime", &["engine", "core", "store", "format"]),
    ("streaming", &["engine", "core", "store", "format", "runtime"]),
    ("jvm", &["engine", "core", "store", "format", "runtime"]),
    ("yarn", &["core", "store", "hdfs", "format", "runtime"]),
    ("howdah", &["engine", "derive", "core", "store", "cloud", "table", "format", "runtime", "yarn"]),
    ("pywire", &[]),
    ("pyworker", &["pywire"]),
    ("python", &["core", "table", "format", "runtime", "pywire"]),
    ("console", &["core", "store", "format", "runtime", "jvm", "yarn"]),
];

/// A module of the engine may import those before it.
const ENGINE_MODULES: &str =
    "bytes threads budget record index run radix sort fold merge store sorted balance divide sequencer ranges shuffle";

fn crates_dir() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| sources(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|extension| extension == "rs").then_some(path)),
    }
}

#[test]
fn no_crate_depends_on_a_higher_layer() {
    let dependency = Regex::new(r"(?m)^howdah-(\w+)").unwrap();
    for (name, allowed) in CRATES {
        let manifest = fs::read_to_string(crates_dir().join(name).join("Cargo.toml")).unwrap();
        let without_tests = manifest.split("[dev-dependencies]").next().unwrap();
        for found in dependency.captures_iter(without_tests) {
            assert!(allowed.contains(&&found[1]), "{name} must not depend on {}", &found[1]);
        }
    }
}

#[test]
fn no_module_of_the_engine_imports_a_higher_layer() {
    let root = crates_dir().join("engine/src");
    let order: Vec<_> = ENGINE_MODULES.split(' ').collect();
    let import = Regex::new(r"\bcrate::(\w+|\{[^;]*)").unwrap();
    let inner_path = Regex::new(r"::(\w+|\{[^}]*\})").unwrap();
    for file in sources(root.clone()).into_iter().filter(|file| !file.ends_with("src/lib.rs")) {
        let module = Path::new(file.strip_prefix(&root).unwrap().iter().next().unwrap()).file_stem().unwrap();
        let place = order.iter().position(|name| module == *name).unwrap_or_else(|| panic!("{module:?} has no layer"));
        let text = fs::read_to_string(&file).unwrap();
        let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        for found in import.captures_iter(&code) {
            let names = inner_path.replace_all(&found[1], "");
            let above = names.split([' ', ',', '{', '}']).find(|name| order[place + 1..].contains(name));
            assert_eq!(above, None, "{} imports a higher layer", file.display());
        }
    }
}
