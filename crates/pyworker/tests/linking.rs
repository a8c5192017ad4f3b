//! What lets one wheel serve every Python. A test in this directory also makes `cargo test` build the module, which the
//! tests of the wheel then reuse.

use std::env;
use std::process::Command;

#[test]
fn the_module_needs_no_libpython() {
    let module = env::current_exe().unwrap().with_file_name("libhowdah_pyworker.so");
    let listed = Command::new("ldd").arg(&module).output().unwrap();
    let libraries = String::from_utf8_lossy(&listed.stdout);
    assert!(libraries.contains("libc.so") && !libraries.contains("libpython"), "{listed:?}");
}
