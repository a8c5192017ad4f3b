//! Sums one column of a table by another, or one field of each line by another.

mod amount;
mod columns;
mod fields;

use howdah::job::excerpt;
use howdah::prelude::*;

pub const USAGE: &str = "IN OUT KEY VALUE [SEPARATOR]";

pub fn define(job: &mut Job) -> Result<Plan> {
    let mut args = job.args();
    let separator = args.pop_if(|_| job.args().len() == 5);
    let [input, output, key, value] = args.try_into().or_else(|_| job.operands(USAGE))?;
    let byte = match separator.as_deref().map(str::as_bytes) {
        None | Some(b"\\t") => b'\t',
        Some(&[byte]) => byte,
        Some(other) => {
            return Err(Error::usage(format!("the separator {} is not one ASCII character", excerpt(other))));
        }
    };
    match (key.parse::<i64>(), value.parse::<i64>()) {
        (Ok(key), Ok(value)) => fields::define(job, [&input, &output], [field_index(key)?, field_index(value)?], byte),
        _ => columns::define(job, [&input, &output], [&key, &value], separator.as_deref()),
    }
}

fn field_index(number: i64) -> Result<usize> {
    let index = usize::try_from(number).ok().and_then(|number| number.checked_sub(1));
    index.ok_or_else(|| Error::usage(format!("\"{number}\" is not a field number: they count from 1")))
}
