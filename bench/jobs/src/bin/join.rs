//! `join CUSTOMERS SALES OUT`: each sale's customer, with the customer's name and the amount.

use howdah::prelude::*;

fn join(job: &mut Job) -> Result<Plan> {
    let [customers, sales, output] = job.operands("CUSTOMERS SALES OUT")?;
    let customers = job.lines_of([customers]).map(|line, out: &mut Emit<Text, (bool, Text)>| {
        let [customer, name] = fields(line, b',')?;
        out.emit(customer, (true, name))
    });
    let sales = job.lines_of([sales]).map(|line, out: &mut Emit<Text, (bool, Text)>| {
        let [_, _, customer, amount] = fields(line, b',')?;
        out.emit(customer, (false, amount))
    });
    customers
        .union(sales)
        .reduce_with(Vec::new, |name, customer, rows, out: &mut Emit<Text, (Text, Text)>| {
            let Some((true, first)) = rows.next()? else { return Ok(()) };
            first.clone_into(name);
            while let Some((_, amount)) = rows.next()? {
                out.emit(customer, (name, amount))?;
            }
            Ok(())
        })
        .write_to(&output)
}

fn main() -> std::process::ExitCode {
    howdah::main(join)
}
