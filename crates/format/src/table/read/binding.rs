//! Finds where each wanted column comes from in one file.

use howdah_core::{Context, Error, Result};
use howdah_table::{Column, DataType, DecimalMark, Field, check_readable, find_name, in_column, list_names};

use crate::table::directories::Partition;

/// Where the values of a wanted column come from.
pub(super) enum Origin {
    /// The file's column at this place. In JSON lines, a key of the column's name.
    File(usize),
    /// A directory's name. The column holds the one value.
    Directory(Box<Column>),
    /// The file was written before the table had the column, so each value is null.
    Nowhere,
}

/// Adds the columns of `partitions` that are not among a file's own `fields`.
pub(super) fn add_partitions(fields: &mut Vec<Field>, partitions: &[Partition]) {
    for partition in partitions {
        if !fields.iter().any(|field| field.name.eq_ignore_ascii_case(&partition.name)) {
            fields.push(Field::new(&partition.name, DataType::String));
        }
    }
}

/// The origin of each of the `wanted` columns. A file that declares no `fields` may have any. Text takes any type, so
/// only a file that `has_types` is checked for them.
pub(super) fn bind(
    wanted: &[Field],
    fields: Option<&[Field]>,
    has_types: bool,
    partitions: &[Partition],
) -> Result<Vec<Origin>> {
    let own = fields.unwrap_or_default();
    let mut origins = Vec::new();
    for field in wanted {
        let origin = if let Some(place) = find_name(own.iter().map(|own| own.name.as_str()), &field.name)? {
            if has_types {
                check_readable(&own[place].data_type, &field.data_type)
                    .map_err(|error| in_column(error, &field.name))?;
            }
            Origin::File(place)
        } else if let Some(place) = find_name(partitions.iter().map(|partition| partition.name.as_str()), &field.name)?
        {
            Origin::Directory(
                value_of(&partitions[place], field).context(|| format!("the directory for {}", field.name))?,
            )
        } else if fields.is_none() {
            Origin::File(0)
        } else if field.nullable {
            Origin::Nowhere
        } else {
            let mut all = own.to_vec();
            add_partitions(&mut all, partitions);
            return Err(no_such_column(field, &all));
        };
        origins.push(origin);
    }
    Ok(origins)
}

fn value_of(partition: &Partition, wanted: &Field) -> Result<Box<Column>> {
    let mut column = Column::new(if wanted.data_type == DataType::Any { &DataType::String } else { &wanted.data_type });
    match &partition.value {
        Some(value) if !value.is_empty() || column.data_type().is_text() => {
            column.push_text(value, DecimalMark::Point)?
        }
        _ => column.push_null(),
    }
    Ok(Box::new(column))
}

pub(super) fn no_such_column(wanted: &Field, existing: &[Field]) -> Error {
    let names = list_names(existing.iter().map(|field| field.name.as_str()));
    let error = Error::bad_data(format!("there is no column {}; the columns are {names}", wanted.name));
    match existing.first() {
        Some(first) if first.name.starts_with('{') => {
            error.with_hint("if the file holds JSON lines, name the input format jsonl")
        }
        Some(_) if existing.iter().any(|field| field.name.parse::<f64>().is_ok()) => {
            error.with_hint("if the file has no header, set howdah.csv.header=false")
        }
        _ => error,
    }
}
