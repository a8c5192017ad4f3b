//! Names each shop's two best-selling items, with no reducer of its own: `best_sellers SALES ITEMS SHOPS OUT`.
//!
//! A sale is a shop's id, an item's id and an amount. The other two inputs have an id and a name. Commas separate fields.

use howdah::job::Mapped;
use howdah::prelude::*;

fn names(job: &Job, path: &str) -> Mapped<u32, Text> {
    job.lines_of([path]).map(|line, out: &mut Emit<u32, Text>| {
        let (id, name) = key_value(line, b',');
        out.emit(parse(id)?, name)
    })
}

fn best_sellers(job: &mut Job) -> Result<Plan> {
    let [sales, items, shops, output] = job.operands("SALES ITEMS SHOPS OUT")?;
    job.lines_of([sales])
        .map(|line, out: &mut Emit<u32, (u32, u64)>| {
            let [shop, item, amount] = fields(line, b',')?;
            out.emit(parse(item)?, (parse(shop)?, parse(amount)?))
        })
        .join_small(names(job, &items))
        .map_pairs(|_, ((shop, amount), item), out: &mut Emit<(u32, Text), Sum<u64>>| out.emit((shop, item), amount))
        .map_pairs(|(shop, item), total, out: &mut Emit<u32, (Text, u64)>| out.emit(shop, (item, total)))
        .top_per_key::<u64>(2, |_, (_, total)| total)
        .join(names(job, &shops))
        .map_pairs(|_, (sold, shop), out: &mut Emit<Text, (Text, u64)>| out.emit(shop, sold))
        .write_to(&output)
}

fn main() -> std::process::ExitCode {
    howdah::main(best_sellers)
}
