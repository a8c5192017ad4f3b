//! `typed_join CUSTOMERS SALES OUT`: each sale's customer, with the customer's name and the amount, by `join`.

use howdah::prelude::*;

fn typed_join(job: &mut Job) -> Result<Plan> {
    let [customers, sales, output] = job.operands("CUSTOMERS SALES OUT")?;
    let customers = job.lines_of([customers]).map(|line, out: &mut Emit<Text, Text>| {
        let [customer, name] = fields(line, b',')?;
        out.emit(customer, name)
    });
    let sales = job.lines_of([sales]).map(|line, out: &mut Emit<Text, Text>| {
        let [_, _, customer, amount] = fields(line, b',')?;
        out.emit(customer, amount)
    });
    sales
        .join(customers)
        .map_pairs(|customer, (amount, name), out: &mut Emit<Text, (Text, Text)>| out.emit(customer, (name, amount)))
        .write_to(&output)
}

fn main() -> std::process::ExitCode {
    howdah::main(typed_join)
}
