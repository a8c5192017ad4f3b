//! `pagerank EDGES OUT`: each page's rank after ten rounds, in millionths of the rank that all start with.

use howdah::prelude::*;

const ROUNDS: u32 = 10;
const FIRST_RANK: u64 = 1_000_000;

fn pagerank(job: &mut Job) -> Result<Plan> {
    // Each page that has links, with their targets as four bytes each.
    let links = job
        .lines()
        .map(|line, out: &mut Emit<u32, u32>| {
            let [from, to] = fields(line, b'\t')?;
            out.emit(parse(from)?, parse(to)?)
        })
        .reduce_with(Vec::new, |list, page, targets, out: &mut Emit<u32, Text>| {
            list.clear();
            while let Some(target) = targets.next()? {
                list.extend(target.to_le_bytes());
            }
            out.emit(page, list)
        })
        .then();

    let first = links.clone().map(|(page, _), out: &mut Emit<u32, u64>| out.emit(page, FIRST_RANK)).then();
    let ranks = first.repeat(ROUNDS, |ranks| {
        links
            .join_small(ranks)
            .map_pairs(|page, (list, rank), out: &mut Emit<u32, Sum<u64>>| {
                let (targets, _) = list.as_chunks();
                let share = rank / targets.len() as u64;
                for &target in targets {
                    out.emit(u32::from_le_bytes(target), share)?;
                }
                // A page keeps a rank even if nothing links to it.
                out.emit(page, 0)
            })
            .shuffle()
            .map_pairs(|page, shares, out: &mut Emit<u32, u64>| out.emit(page, (15 * FIRST_RANK + 85 * shares) / 100))
    });
    ranks.write()
}

fn main() -> std::process::ExitCode {
    howdah::main(pagerank)
}
