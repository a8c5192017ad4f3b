//! The wheel, as pip builds and installs it, and the Python package's own tests against that installation.

use std::path::{Path, PathBuf};

use howdah_testkit::{Outcome, Scratch, python};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

#[test]
fn the_packages_tests_pass_against_the_installed_wheel() {
    let scratch = Scratch::new();
    let mut pytest = scratch.command(python::with_howdah().join("pytest"));
    pytest.args(["--quiet", "-p", "no:cacheprovider"]).arg(root().join("python/tests"));
    pytest.env("PATH", python::path_with_howdah()).env_remove("PYTHONPATH").env("PYTHONDONTWRITEBYTECODE", "1");
    let report = Outcome::of(&mut pytest).success().text();
    assert!(report.contains(" passed") && !report.contains(" skipped"), "{report}");
}

#[test]
fn a_job_needs_nothing_but_the_environment_and_is_listed_with_its_command() {
    let (scratch, bin) = (Scratch::new(), python::with_howdah());
    scratch.write("job.py", include_str!("../../templates/python/job.py"));
    scratch.write("in", "to be\nto\n");
    // No Rust, no Java and no other howdah can be found.
    let run = |program: &str, args: &[&str]| {
        let mut command = scratch.command(bin.join(program));
        Outcome::of(command.args(args).env("PATH", "/nowhere").env_remove("JAVA_HOME").env_remove("PYTHONPATH"))
            .success()
    };
    let id = run("python", &["job.py", "in", "out"]).job_id();
    assert_eq!(scratch.output("out"), "be\t1\nto\t2\n");

    let listed = run("howdah", &["job", "-list", "all"]).text();
    assert!(listed.contains(&id) && listed.contains("job.py") && listed.contains("SUCCEEDED"), "{listed}");
    let history = run("howdah", &["job", "-history", &id]).text();
    assert!(history.contains("python job.py in out\n"), "{history}");
}

#[test]
fn the_wheel_is_typed_and_serves_every_python_from_3_9() {
    let script = "from importlib.metadata import distribution
wheel = distribution('howdah')
print(wheel.version, wheel.metadata['Requires-Python'], wheel.read_text('WHEEL'), *wheel.files)";
    let shown = Outcome::of(Scratch::new().command(python::with_howdah().join("python")).args(["-c", script]));
    let shown = shown.success().text();
    assert!(shown.starts_with(concat!(env!("CARGO_PKG_VERSION"), " >=3.9 ")), "{shown}");
    for part in ["Tag: cp39-abi3-linux_", " howdah/py.typed", " howdah/_native.abi3.so", "/licenses/LICENSE"] {
        assert!(shown.contains(part), "{part} is not in {shown}");
    }
}
