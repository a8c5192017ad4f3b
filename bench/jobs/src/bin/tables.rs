//! `tables QUERY IN… OUT`: jobs on tables of orders.

use howdah::prelude::*;

#[derive(Row)]
struct Order<'a> {
    id: i64,
    day: Date,
    customer: &'a str,
    amount: i64,
    note: &'a str,
}

#[derive(Row)]
struct Sale<'a> {
    customer: &'a str,
    amount: i64,
}

fn sum(job: &Job, orders: &str) -> Result<Plan> {
    job.rows_of::<Sale>([orders])
        .map(|sale, out: &mut Emit<&str, Sum<i64>>| out.emit(sale.customer, sale.amount))
        .shuffle()
        .write()
}

#[derive(Row)]
struct Measures {
    day: Date,
    amount: i64,
    c29: i64,
}

fn daily(job: &Job, orders: &str) -> Result<Plan> {
    job.rows_of::<Measures>([orders])
        .map(|row, out: &mut Emit<Date, (Sum<i64>, Max<i64>)>| out.emit(row.day, (row.amount, row.c29)))
        .shuffle()
        .write()
}

#[derive(Row)]
struct Customer<'a> {
    customer: &'a str,
    name: &'a str,
}

#[derive(Row)]
struct Purchase<'a> {
    id: i64,
    customer: &'a str,
    amount: i64,
}

#[derive(Clone, Copy, Datum, Row)]
struct Named<'a> {
    id: i64,
    name: &'a str,
    amount: i64,
}

fn join(job: &Job, customers: &str, orders: &str) -> Result<Plan> {
    let names =
        job.rows_of::<Customer>([customers]).map(|row, out: &mut Emit<&str, &str>| out.emit(row.customer, row.name));
    job.rows_of::<Purchase>([orders])
        .map(|row, out: &mut Emit<&str, (i64, i64)>| out.emit(row.customer, (row.id, row.amount)))
        .join_small(names)
        .map_pairs(|_, ((id, amount), name), out: &mut Emit<(), Named<'static>>| {
            out.emit((), Named { id, name, amount })
        })
        .write_rows()
}

fn define(job: &mut Job) -> Result<Plan> {
    match job.args().iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["sum", orders, _] => sum(job, orders),
        ["daily", orders, _] => daily(job, orders),
        ["convert", orders, _] => job.rows_of::<Order>([orders]).write_rows(),
        ["join", customers, orders, _] => join(job, customers, orders),
        _ => Err(Error::usage("the query is sum, daily, convert or join")),
    }
}

fn main() -> std::process::ExitCode {
    howdah::main(define)
}
