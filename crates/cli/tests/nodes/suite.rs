//! The long suite. `scripts/cluster-faults` passes its options in `HOWDAH_FAULTS_` variables.

use std::path::PathBuf;
use std::{env, fs};

use crate::clients::Clients;
use crate::cluster::{self, Cluster};
use crate::hosts::Hosts;
use crate::plan::{Conditions, OPERATIONS, Plan};
use crate::report::Report;
use crate::{job, locality, round, transfer};

fn option(name: &str) -> Option<String> {
    env::var(format!("HOWDAH_FAULTS_{name}")).ok()
}

/// A new directory for the logs of the rounds that go wrong.
pub fn logs_dir() -> PathBuf {
    tempfile::TempDir::with_prefix("howdah-faults-").unwrap().keep().canonicalize().unwrap()
}

#[test]
#[ignore = "takes a quarter of an hour: run scripts/cluster-faults"]
fn seeded_faults() {
    let seed = option("SEED").map_or(1, |seed| seed.parse().expect("a number as the seed"));
    let wanted: u32 = option("COUNT").map_or(100, |count| count.parse().expect("a number of faults"));
    let expiry = option("EXPIRY").map_or(20, |seconds| seconds.parse().expect("a number of seconds"));
    let only = option("ONLY").unwrap_or_default();
    let has_links = option("HOSTS").is_some();
    let mut operations = OPERATIONS.to_vec();
    operations.retain(|operation| operation.to_string().contains(&only));
    assert!(!operations.is_empty(), "no operation's name holds {only:?}");

    println!("seed {seed}, {wanted} faults, on {}", if has_links { "three hosts" } else { "a sandbox of three nodes" });
    let cluster: Box<dyn Cluster> =
        if has_links { Box::new(Hosts::start(expiry)) } else { Box::new(cluster::start_sandbox(expiry, &[])) };
    let clients = Clients::new(cluster.as_ref());
    transfer::upload_source(&clients);
    job::upload_input(&clients);
    let are_tasks_near = !has_links || locality::measure(&clients);

    let (mut rng, mut report, logs) = (fastrand::Rng::with_seed(seed), Report::new(), logs_dir());
    let mut deck = Vec::new();
    while report.total.faults < wanted {
        if !report.has_recovery && report.total.faults >= wanted / 2 {
            cluster.set_recovery(true);
            report.has_recovery = true;
        }
        // Each operation has its turn before any has another.
        if deck.is_empty() {
            deck.clone_from(&operations);
            rng.shuffle(&mut deck);
        }
        // A generator for each round keeps the later rounds the same if one draws more or fewer numbers.
        let conditions = Conditions { has_links, has_recovery: report.has_recovery };
        let plan = Plan::draw(&mut rng.fork(), deck.pop().unwrap(), conditions);
        round::play(&clients, &plan, &logs, &mut report);
        assert!(report.total.rounds <= 3 * wanted, "the faults keep missing howdah's operations");
    }
    report.print_tables();
    let _ = fs::remove_dir(logs);
    report.assert_passed();
    assert!(are_tasks_near, "too few of howdah's map tasks ran near their blocks");
}
