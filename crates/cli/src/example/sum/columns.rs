//! Sums one column of a table by another.

use howdah::conf::protect;
use howdah::prelude::*;
use howdah::table::{DataType, Field, TableKind, print_fields};

use super::amount::Amount;

#[derive(Row)]
struct Entry<'a> {
    key: Option<&'a [u8]>,
    value: Option<Decimal>,
}

pub fn define(job: &mut Job, [input, output]: [&str; 2], names: [&str; 2], separator: Option<&str>) -> Result<Plan> {
    if let Some(separator) = separator {
        job.conf_mut().set("howdah.csv.separator", separator);
    }
    let named_format = job.conf().get("mapreduce.job.outputformat.class")?;
    if named_format.map_or(TableKind::of_suffix(output.as_ref()), |name| TableKind::named(&name)).is_some() {
        let total = if names[0] == names[1] { "sum" } else { names[1] };
        let columns = [Field::new(names[0], DataType::String), Field::new(total, DataType::Decimal(None))];
        job.conf_mut().set_default("howdah.output.schema", protect(print_fields(&columns)));
    }
    job.rows_named::<Entry>([input], &names)
        .map(|entry, out: &mut Emit<Text, Amount>| match Amount::new(entry.value.unwrap_or_default()) {
            Some(amount) => out.emit(entry.key.unwrap_or_default(), amount),
            None => Err(Error::msg("the value needs more than 35 digits")),
        })
        .shuffle()
        .write_to(output)
}
