//! Sums one field by another.

use howdah::job::excerpt;
use howdah::prelude::*;

use super::decimal::Decimal;

pub const USAGE: &str = "IN OUT KEY VALUE [SEPARATOR]";

pub fn define(job: &mut Job) -> Result<Plan> {
    let mut args = job.args();
    let separator = args.pop_if(|_| job.args().len() == 5);
    let [input, output, key, value] = args.try_into().or_else(|_| job.operands(USAGE))?;
    let (key, value) = (field_index(&key)?, field_index(&value)?);
    let separator = match separator.as_deref().map(str::as_bytes) {
        None | Some(b"\\t") => b'\t',
        Some(&[byte]) => byte,
        Some(other) => {
            return Err(Error::usage(format!("the separator {} is not one ASCII character", excerpt(other))));
        }
    };
    job.lines_of([input])
        .map(move |line, out: &mut Emit<Text, Decimal>| {
            let (mut name, mut amount, mut count) = (&line[..0], &line[..0], 0);
            for field in split(line, separator).take(key.max(value) + 1) {
                name = if count == key { field } else { name };
                amount = if count == value { field } else { amount };
                count += 1;
            }
            match Decimal::parse(amount) {
                Some(amount) if count > key => out.emit(name, amount),
                _ => explain(line, separator, (key, value), amount),
            }
        })
        .shuffle()
        .write_to(&output)
}

fn field_index(number: &str) -> Result<usize> {
    let index = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
    index.ok_or_else(|| Error::usage(format!("{number:?} is not a field number: they count from 1")))
}

/// Says what is wrong with a row, unless it is only empty.
#[cold]
fn explain(line: &[u8], separator: u8, (key, value): (usize, usize), amount: &[u8]) -> Result {
    let (count, wanted) = (split(line, separator).count(), key.max(value) + 1);
    if split(line, separator).all(|field| field.trim_ascii().is_empty()) {
        Ok(())
    } else if count < wanted {
        let cause =
            format!("{} has {count} of {wanted} fields separated by {:?}", excerpt(line), char::from(separator));
        Err(Error::msg(cause).with_hint("the last argument names the separator"))
    } else {
        Err(Error::msg(format!("field {} is not a number: {}", value + 1, excerpt(amount))))
    }
}
