//! The calls on pairs give on a cluster what a naive program gives.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use howdah_testkit::Outcome;

use crate::client::{Client, MANY};
use crate::library::example;

#[test]
fn a_small_join_a_ranking_and_a_join_run_in_many_containers() {
    let client = Client::new();
    let mut random = fastrand::Rng::with_seed(1);
    let mut totals = BTreeMap::<u32, BTreeMap<String, u64>>::new();
    for file in ["sales/a", "sales/b"] {
        let mut sales = String::new();
        for _ in 0..2000 {
            let (shop, item, amount) = (random.u32(..40), random.u32(..30), random.u64(1..3));
            sales += &format!("{shop},{item},{amount}\n");
            // The other shops and items have no name.
            if shop < 35 && item < 25 {
                *totals.entry(shop).or_default().entry(format!("item-{item}")).or_default() += amount;
            }
        }
        client.scratch.write(file, sales);
    }
    client.scratch.write("items", String::from_iter((0..25).map(|id| format!("{id},item-{id}\n"))));
    client.scratch.write("shops", String::from_iter((0..35).map(|id| format!("{id},shop-{id}\n"))));
    client.run(&["fs", "-put", "sales", "items", "shops", "@"]).success();

    let mut expected = String::new();
    for (shop, items) in totals {
        let mut items = Vec::from_iter(items);
        items.sort_by_key(|(name, total)| (Reverse(*total), name.clone()));
        for (name, total) in &items[..2] {
            expected += &format!("shop-{shop}\t{name}\t{total}\n");
        }
    }

    let mut application = example(&client, "best_sellers");
    application.arg(MANY).args(["@/sales", "@/items", "@/shops", "@/out"].map(|path| client.path(path)));
    let outcome = Outcome::of(client.sandbox.configure(&mut application)).success();
    assert!(outcome.stderr.contains("runs on YARN"), "{}", outcome.stderr);
    assert_eq!(String::from_utf8_lossy(&client.parts("out")["part-r-00000"]), expected);
}
