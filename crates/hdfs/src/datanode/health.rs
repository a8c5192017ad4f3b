//! The DataNodes that have failed this process lately.
//!
//! The NameNode goes on offering a dead node for ten minutes. Without this memory, every file would pay a time-out to
//! find that out again.

use std::fmt::{self, Display};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::messages::DataNode;
use crate::settings::Settings;

const SHORTEST_SUSPICION: Duration = Duration::from_secs(5);

/// Each node, and until when it is avoided.
static SUSPECTS: Mutex<Vec<(DataNode, Instant)>> = Mutex::new(Vec::new());

/// Avoids `node` for a hundred times as long as its failure took to show. A node that refuses connections costs
/// little to try again, and may soon be back. A silent one costs a whole time-out.
pub(crate) fn suspect(node: &DataNode, cost: Duration, settings: &Settings) {
    let period = (cost * 100).max(SHORTEST_SUSPICION).min(settings.exclusion);
    forgive(node);
    SUSPECTS.lock().push((node.clone(), Instant::now() + period));
}

/// Stops avoiding `node`.
pub(crate) fn forgive(node: &DataNode) {
    SUSPECTS.lock().retain(|(suspect, _)| !suspect.is(node));
}

pub(crate) fn is_suspect(node: &DataNode) -> bool {
    suspects().iter().any(|suspect| suspect.is(node))
}

pub(crate) fn suspects() -> Vec<DataNode> {
    let mut suspects = SUSPECTS.lock();
    suspects.retain(|(_, until)| Instant::now() < *until);
    suspects.iter().map(|(node, _)| node.clone()).collect()
}

/// The nodes that have failed at one block, with the last thing that each did.
#[derive(Default)]
pub(crate) struct Causes(Vec<(DataNode, String)>);

impl Causes {
    pub fn add(&mut self, node: &DataNode, cause: impl Display) {
        self.0.retain(|(earlier, _)| !earlier.is(node));
        self.0.push((node.clone(), cause.to_string()));
    }

    pub fn add_all(&mut self, others: &Self) {
        for (node, cause) in &others.0 {
            self.add(node, cause);
        }
    }

    pub fn nodes(&self) -> Vec<DataNode> {
        self.0.iter().map(|(node, _)| node.clone()).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Display for Causes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("the NameNode knows of no live DataNode that has it");
        }
        let causes: Vec<_> = self.0.iter().map(|(node, cause)| format!("DataNode {node}: {cause}")).collect();
        f.write_str(&causes.join("; "))
    }
}
