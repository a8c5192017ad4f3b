//! What a round does and which faults strike it, drawn from a seed.

use std::fmt::{self, Display};
use std::time::Duration;

use fastrand::Rng;

use crate::cluster::NODES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Program {
    /// The built-in word count.
    Rust,
    Streaming,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layout {
    /// For Hadoop's client, an uber job.
    OneContainer,
    ManyContainers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    Put,
    Get,
    Job(Program, Layout),
}

pub const OPERATIONS: [Operation; 6] = [
    Operation::Put,
    Operation::Get,
    Operation::Job(Program::Rust, Layout::OneContainer),
    Operation::Job(Program::Rust, Layout::ManyContainers),
    Operation::Job(Program::Streaming, Layout::OneContainer),
    Operation::Job(Program::Streaming, Layout::ManyContainers),
];

/// A point in an operation's progress.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Moment {
    /// So many percent of a put or a get have passed through its pipe.
    Percent(usize),
    /// The client has begun, and is staging the job.
    Submission,
    /// A master has started that no earlier fault has met.
    Master,
    Map,
    Reduce,
    /// The reducer has just been let go.
    Commit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    DataNode,
    /// With its containers.
    NodeManager,
    /// The master of each client's job.
    Master,
    ResourceManager,
    /// A node's link to every other host.
    Link,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// It stays dead while the operation goes on.
    Kill,
    /// It is killed and started again at once.
    Restart,
    /// It is frozen, or the link is cut, for so long, or else while the operation goes on.
    Silence(Option<Duration>),
}

#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub moment: Moment,
    /// How long after the moment it strikes.
    pub delay: Duration,
    pub target: Target,
    pub action: Action,
    /// The node, from 1. For a NodeManager or a link it is a choice among the nodes that howdah's job is using.
    pub node: u8,
}

/// One operation, which both clients carry out at once, and its faults in order.
#[derive(Clone, Debug)]
pub struct Plan {
    pub operation: Operation,
    pub faults: Vec<Fault>,
    /// Whether the job may have only one master, so that it fails if that is lost.
    pub has_one_attempt: bool,
}

/// What a cluster allows.
#[derive(Clone, Copy)]
pub struct Conditions {
    pub has_links: bool,
    /// Whether the ResourceManager remembers its jobs when it restarts.
    pub has_recovery: bool,
}

impl Plan {
    pub fn draw(rng: &mut Rng, operation: Operation, conditions: Conditions) -> Self {
        let Operation::Job(program, layout) = operation else {
            return Self { operation, faults: transfer_faults(rng, conditions), has_one_attempt: false };
        };
        if program == Program::Streaming && rng.u8(..8) == 0 {
            let moment = rng.choice([Moment::Map, Moment::Reduce]).unwrap();
            let fault = Fault { action: Action::Kill, ..Fault::draw(rng, moment, Target::Master) };
            return Self { operation, faults: vec![fault], has_one_attempt: true };
        }
        Self { operation, faults: job_faults(rng, program, layout, conditions), has_one_attempt: false }
    }
}

fn transfer_faults(rng: &mut Rng, conditions: Conditions) -> Vec<Fault> {
    let mut faults = Vec::new();
    for quarter in 0..4 {
        let moment = Moment::Percent(quarter * 25 + rng.usize(1..=25));
        let target = if conditions.has_links && rng.u8(..3) == 0 { Target::Link } else { Target::DataNode };
        faults.push(Fault::draw(rng, moment, target));
    }
    faults
}

/// Each target is struck at most once, so that no two nodes are without a DataNode, or a NodeManager, together.
fn job_faults(rng: &mut Rng, program: Program, layout: Layout, conditions: Conditions) -> Vec<Fault> {
    let mut targets = vec![Target::Master, Target::ResourceManager];
    if conditions.has_links && rng.u8(..3) == 0 {
        targets.push(Target::Link);
    } else {
        targets.extend([Target::DataNode, Target::NodeManager]);
    }
    rng.shuffle(&mut targets);

    let mut moments = match (program, layout) {
        // Such a job ends before a fault at its submission has been healed, so it would meet no later one.
        (Program::Rust, Layout::OneContainer) if rng.u8(..4) == 0 => vec![Moment::Submission],
        (Program::Rust, Layout::OneContainer) => vec![Moment::Master, Moment::Master],
        (Program::Rust, Layout::ManyContainers) => {
            vec![Moment::Submission, Moment::Master, Moment::Map, Moment::Reduce]
        }
        (Program::Streaming, _) => {
            vec![Moment::Submission, Moment::Master, Moment::Map, Moment::Reduce, Moment::Commit]
        }
    };
    while moments.len() > targets.len() {
        moments.remove(rng.usize(..moments.len()));
    }
    // There is no master yet during the submission.
    if moments[0] == Moment::Submission && targets[0] == Target::Master {
        targets.swap(0, 1);
    }

    let mut faults = Vec::new();
    for (moment, target) in moments.into_iter().zip(targets) {
        let fault = Fault::draw(rng, moment, target);
        faults.push(fault);
        let is_killed = !matches!(fault.action, Action::Silence(_));
        if target == Target::ResourceManager && is_killed && !conditions.has_recovery {
            break;
        }
    }
    faults
}

impl Fault {
    fn draw(rng: &mut Rng, moment: Moment, target: Target) -> Self {
        let brief = Action::Silence(Some(Duration::from_millis(rng.u64(500..4000))));
        let lasting = Action::Silence(None);
        let actions = match target {
            Target::DataNode | Target::NodeManager => {
                vec![Action::Kill, Action::Kill, Action::Restart, Action::Restart, brief, lasting]
            }
            // It is YARN that restarts a master.
            Target::Master => vec![Action::Kill, Action::Kill, Action::Kill, brief, lasting],
            // Nothing can end without the ResourceManager. The longer silence outlasts the nodes' usual expiry.
            Target::ResourceManager => {
                vec![Action::Restart, Action::Restart, brief, Action::Silence(Some(LONG_SILENCE))]
            }
            Target::Link => vec![brief, lasting],
        };
        let delay = Duration::from_millis(rng.u64(..60));
        Self { moment, delay, target, action: rng.choice(actions).unwrap(), node: rng.u8(1..=NODES) }
    }

    /// Such as `freeze DataNode`.
    pub fn kind(&self) -> String {
        let verb = match self.action {
            Action::Kill => "kill",
            Action::Restart => "restart",
            Action::Silence(_) if self.target == Target::Link => "cut",
            Action::Silence(_) => "freeze",
        };
        format!("{verb} {:?}", self.target)
    }
}

const LONG_SILENCE: Duration = Duration::from_secs(9);

impl Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::Put => "put".to_owned(),
            Self::Get => "get".to_owned(),
            Self::Job(program, Layout::OneContainer) => format!("{program:?} job, one container"),
            Self::Job(program, Layout::ManyContainers) => format!("{program:?} job, many containers"),
        })
    }
}
