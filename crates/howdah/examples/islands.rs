//! `islands LINKS OUT`: finds the groups of nodes that links connect, with a loop and two outputs.
//!
//! Each line of `LINKS` has two numbers. `OUT/members` gives each node the least node of its group, and `OUT/sizes`
//! counts the nodes of each group.

use howdah::prelude::*;

const MOST_ROUNDS: u32 = 100;

fn islands(job: &mut Job) -> Result<Plan> {
    let changed = job.counter("Nodes", "Changed");
    let links = job.lines().map(|line, out: &mut Emit<u64, u64>| {
        let [one, other] = fields(line, b' ')?;
        let (one, other) = (parse(one)?, parse(other)?);
        out.emit(one, other)?;
        out.emit(other, one)
    });
    let links = links.then();

    let first = links.clone().map(|(node, other), out: &mut Emit<u64, Min<u64>>| out.emit(node, node.min(other)));
    let first = first.shuffle().map_pairs(|node, least, out: &mut Emit<u64, u64>| out.emit(node, least));
    let labels = first.repeat_until(MOST_ROUNDS, |labels| {
        let next = links
            .join_small(labels)
            // The least label that a node is offered, and its own.
            .map_pairs(|node, (other, label), out: &mut Emit<u64, (Min<u64>, Min<u64>)>| {
                out.emit(node, (label, label))?;
                out.emit(other, (label, u64::MAX))
            })
            .shuffle()
            .map_pairs(move |node, (least, own), out: &mut Emit<u64, u64>| {
                out.count(changed, (least < own).into());
                out.emit(node, least)
            });
        (next, Until::zero(changed))
    });

    let sizes = labels.clone().map(|(_, label), out: &mut Emit<u64, Sum<u64>>| out.emit(label, 1)).shuffle();
    job.write_all([labels.output("members"), sizes.output("sizes")])
}

fn main() -> std::process::ExitCode {
    howdah::main(islands)
}
