//! Python virtual environments with pinned packages, or with howdah's own wheel.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use crate::{Outcome, cached, cargo, howdah_exe, refuse_if_quick};

/// The `python` of a cached virtual environment that holds `packages`, each written `name==version`.
pub fn with_packages(packages: &[&str]) -> PathBuf {
    refuse_if_quick("packages from PyPI");
    assert!(packages.iter().all(|package| package.contains("==")), "pin every package: {packages:?}");
    let environment = cached("python", packages, |directory| {
        Outcome::of(Command::new("python3").args(["-m", "venv"]).arg(directory)).success();
        Outcome::of(Command::new(directory.join("bin/pip")).args(["install", "--quiet"]).args(packages)).success();
    });
    environment.join("bin/python")
}

/// What the package's tests need besides the package.
const TEST_PACKAGES: [&str; 3] = ["pytest==8.4.2", "pyarrow==27.0.0", "ipykernel==7.4.0"];

/// The `bin` of a virtual environment in which pip has installed a wheel of this build, and what its tests need.
///
/// It is made afresh whenever anything in the wheel has changed.
pub fn with_howdah() -> &'static Path {
    static BIN: LazyLock<PathBuf> = LazyLock::new(install_wheel);
    refuse_if_quick("packages from PyPI");
    &BIN
}

/// The `PATH` of a shell in which that environment is active.
pub fn path_with_howdah() -> String {
    format!("{}:{}", with_howdah().display(), env::var("PATH").unwrap())
}

fn install_wheel() -> PathBuf {
    // Naming a test keeps the features of `cargo test`. After a run of all tests, this has nothing to compile.
    cargo::build(&["--lib", "--test", "linking"]);

    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let built = howdah_exe().with_file_name("");
    let mut sources = vec![root.join("pyproject.toml"), root.join("python/wheel_hook.py")];
    sources.extend([howdah_exe(), built.join("libhowdah_pyworker.so")]);
    sources.extend(entries(&root.join("python/howdah")).into_iter().filter(|path| path.is_file()));
    let stamps: Vec<_> = sources.iter().map(|path| (path, fs::metadata(path).unwrap().modified().unwrap())).collect();

    let directory = cached("wheel", (stamps, TEST_PACKAGES), |directory| {
        remove_older(directory);
        Outcome::of(Command::new("python3").args(["-m", "venv"]).arg(directory)).success();
        let pip = |action: &str| {
            let mut pip = Command::new(directory.join("bin/pip"));
            pip.args([action, "--quiet", "--disable-pip-version-check"]);
            pip
        };
        let wheels = directory.join("wheels");
        let mut pack = pip("wheel");
        pack.args(["--no-deps", "--wheel-dir"]).arg(&wheels).arg(&root).env("HOWDAH_WHEEL_FROM", &built);
        Outcome::of(&mut pack).success();
        Outcome::of(pip("install").arg("--no-compile").args(entries(&wheels)).args(TEST_PACKAGES)).success();
    });
    directory.join("bin")
}

/// Removes the environments of earlier builds, which take hundreds of megabytes each.
fn remove_older(current: &Path) {
    for path in entries(current.parent().unwrap()) {
        let is_environment = path.is_dir() && path.file_name().unwrap().to_string_lossy().starts_with("wheel-");
        if is_environment && path != current {
            let _ = fs::remove_file(path.with_added_extension("done"));
            fs::remove_dir_all(path).unwrap();
        }
    }
}

fn entries(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}
