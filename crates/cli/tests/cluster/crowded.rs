//! A cluster of two nodes with queues, a label, a type of resource and preemption, on which tests take turns.

use std::sync::LazyLock;

use howdah_core::conf::Configuration;
use howdah_testkit::sandbox::Sandbox;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

/// A queue whose containers have 2 GiB at most, and all of which may be masters.
pub const SMALL: &str = "-Dmapreduce.job.queuename=small";
/// A queue that is promised almost nothing, and so loses its containers to `default`.
pub const SPARE: &str = "-Dmapreduce.job.queuename=spare";

/// Each node has 8 GiB. The second has the label `blue`, so a job without a label has only the first.
const SETTINGS: [&str; 10] = [
    "yarn.node-labels.enabled=true",
    "yarn.node-labels.fs-store.root-dir=file://${hadoop.tmp.dir}/labels",
    "yarn.resource-types=widget",
    "yarn.nodemanager.resource-type.widget=2",
    "yarn.nodemanager.resource.cpu-vcores=8",
    "yarn.resourcemanager.scheduler.monitor.enable=true",
    "yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval=200",
    "yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill=200",
    "yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round=1",
    "yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor=1",
];

const QUEUES: [&str; 13] = [
    "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
    "root.queues=default,small,spare",
    "root.accessible-node-labels.blue.capacity=100",
    "root.default.capacity=90",
    "root.default.user-limit-factor=2",
    "root.default.accessible-node-labels.blue.capacity=100",
    "root.small.capacity=9",
    "root.small.user-limit-factor=100",
    "root.small.maximum-allocation-mb=2048",
    "root.small.maximum-am-resource-percent=1",
    "root.small.disable_preemption=true",
    "root.spare.capacity=1",
    "root.spare.user-limit-factor=100",
];

pub struct Crowded {
    pub sandbox: Sandbox,
    /// The ports of the two NodeManagers, by which a task can tell its node.
    pub plain_port: String,
    pub blue_port: String,
}

/// The cluster, which is the caller's alone until the guard is dropped.
pub fn take_turn() -> (&'static Crowded, MutexGuard<'static, ()>) {
    static CLUSTER: LazyLock<Crowded> = LazyLock::new(start);
    static TURN: Mutex<()> = Mutex::new(());
    (&CLUSTER, TURN.lock())
}

fn start() -> Crowded {
    let mut options = vec!["--nodes=2".to_owned()];
    options.extend(SETTINGS.map(|setting| format!("-D{setting}")));
    options.extend(QUEUES.map(|setting| format!("-Dyarn.scheduler.capacity.{setting}")));
    let sandbox = Sandbox::start(&options.iter().map(String::as_str).collect::<Vec<_>>());

    let conf = Configuration::load(Some(&sandbox.conf_dir())).unwrap();
    let address = conf.raw("yarn.resourcemanager.webapp.address").unwrap();
    let url = |path: &str| format!("http://{address}/ws/v1/cluster/{path}user.name={}", howdah_core::os::user_name());
    let nodes = ureq::get(url("nodes?")).call().unwrap().into_body().read_to_string().unwrap();
    let nodes: Value = serde_json::from_str(&nodes).unwrap();
    let [plain, blue] = [0, 1].map(|node| nodes["nodes"]["node"][node]["id"].as_str().unwrap().to_owned());
    let labels = json!({"nodeLabelInfo": [{"name": "blue", "exclusivity": true}]});
    ureq::post(url("add-node-labels?")).content_type("application/json").send(labels.to_string()).unwrap();
    ureq::post(url(&format!("nodes/{blue}/replace-labels?labels=blue&"))).send_empty().unwrap();

    let port = |node: &str| node.rsplit_once(':').unwrap().1.to_owned();
    Crowded { sandbox, plain_port: port(&plain), blue_port: port(&blue) }
}
