//! HDFS and other clients' jobs, on a real sandbox, with Hadoop's own client as the oracle.

mod checksums;
mod committing;
mod erasure_coding;
mod failing_nodes;
mod files;
mod following;
mod lost_answers;
mod removal;
mod replacing;
mod syncing;
mod unreachable;

use howdah_core::conf::Configuration;
use howdah_testkit::sandbox;

/// The sandbox's configuration, with `hdfs:` paths made usable in this process.
fn configuration() -> Configuration {
    howdah_yarn::register();
    Configuration::load(Some(&sandbox::shared().conf_dir())).unwrap()
}

fn noise(length: u64) -> Vec<u8> {
    let mut bytes = vec![0; length as usize];
    fastrand::Rng::with_seed(length).fill(&mut bytes);
    bytes
}
