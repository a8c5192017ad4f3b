//! The DataNodes are asked to sync every block.

use howdah_testkit::{Outcome, Scratch, howdah_exe, sandbox};

/// The end of the header of a block's last packet, as strace prints it: it is the last, it is empty, and it syncs.
const SYNCING_PACKET: &str = r#"\30\1%\0\0\0\0(\1""#;

/// Runs `howdah fs` with blocks of 1 MiB, and counts its syncs.
fn syncs(scratch: &Scratch, line: &str) -> usize {
    let mut strace = scratch.command("strace");
    strace.args(["-f", "-s", "200", "-o", "trace", "-e", "trace=write,writev,sendto,sendmsg"]);
    strace.arg(howdah_exe()).args(["fs", "-Ddfs.blocksize=1048576"]).args(line.split(' '));
    Outcome::of(sandbox::shared().configure(&mut strace)).success();
    scratch.read("trace").matches(SYNCING_PACKET).count()
}

#[test]
fn each_block_is_synced_once_unless_that_is_turned_off() {
    let scratch = Scratch::new();
    let root = sandbox::shared().upload(&scratch, &[]);
    scratch.write("even", vec![0; 2 << 20]);
    scratch.write("odd", vec![0; (2 << 20) + 777]);
    assert_eq!(syncs(&scratch, &format!("-put even {root}")), 2);
    assert_eq!(syncs(&scratch, &format!("-put odd {root}")), 3);
    assert_eq!(syncs(&scratch, &format!("-appendToFile even {root}/even")), 2);
    assert_eq!(syncs(&scratch, &format!("-appendToFile even {root}/odd")), 3);
    assert_eq!(syncs(&scratch, &format!("-Dhowdah.output.sync=false -put odd {root}/quick")), 0);
    let lengths: Vec<_> = sandbox::shared().parts(&root).into_values().map(|bytes| bytes.len()).collect();
    assert_eq!(lengths, [4 << 20, (4 << 20) + 777, (2 << 20) + 777]);
}
