//! `components EDGES OUT`: each node, with the least node that it is connected to.
//!
//! In each round, the nodes whose label has just changed offer it to their neighbours.

use howdah::prelude::*;

const MOST_ROUNDS: u32 = 1000;

fn components(job: &mut Job) -> Result<Plan> {
    let changed = job.counter("Nodes", "Changed");
    // Each node, with its neighbours as four bytes each.
    let neighbours = job
        .lines()
        .map(|line, out: &mut Emit<u32, u32>| {
            let [one, other] = fields(line, b'\t')?;
            let (one, other) = (parse(one)?, parse(other)?);
            out.emit(one, other)?;
            out.emit(other, one)
        })
        .reduce_with(Vec::new, |list, node, others, out: &mut Emit<u32, Text>| {
            list.clear();
            while let Some(other) = others.next()? {
                list.extend(other.to_le_bytes());
            }
            out.emit(node, list)
        })
        .then();

    // Each node's label, and whether that is new.
    let first = neighbours.clone().map(|(node, _), out: &mut Emit<u32, (u32, bool)>| out.emit(node, (node, true)));
    let labels = first.then().repeat_until(MOST_ROUNDS, |labels| {
        let next = neighbours
            .join_small(labels)
            // The least label on offer, and the node's own.
            .map_pairs(|node, (list, (label, is_new)), out: &mut Emit<u32, (Min<u32>, Min<u32>)>| {
                if is_new {
                    for &other in list.as_chunks().0 {
                        let other = u32::from_le_bytes(other);
                        // No node's label is greater than the node itself.
                        if label < other {
                            out.emit(other, (label, u32::MAX))?;
                        }
                    }
                }
                out.emit(node, (label, label))
            })
            .shuffle()
            .map_pairs(move |node, (least, own), out: &mut Emit<u32, (u32, bool)>| {
                out.count(changed, (least < own).into());
                out.emit(node, (least, least < own))
            });
        (next, Until::zero(changed))
    });
    labels.map(|(node, (label, _)), out: &mut Emit<u32, u32>| out.emit(node, label)).write()
}

fn main() -> std::process::ExitCode {
    howdah::main(components)
}
