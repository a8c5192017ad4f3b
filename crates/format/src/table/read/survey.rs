//! Looks at the columns of a job's files before it starts.

use howdah_core::os::Threads;
use howdah_core::{Context, Error, Result};
use howdah_store::{FileStatus, Files};
use howdah_table::{DataType, Field, find_name, print_fields};

use super::binding::{add_partitions, bind, no_such_column};
use super::{COLUMNS, TableInput, settings};
use crate::input::InputFile;
use crate::split::FileRange;
use crate::table::directories::partitions_of;

/// Of more files than this, only so many are looked at if they show all that is needed. Opening the others would delay
/// the job, and each is checked when it is read.
const SAMPLE: usize = 128;

/// How many files are looked at before their columns are merged, which bounds the memory.
const GROUP: usize = 1024;

/// The columns that the files so far have.
#[derive(Default)]
struct Found {
    /// All of them, in the order in which they were first met.
    fields: Vec<Field>,
    /// Those of the last file that had any.
    last: Vec<Field>,
    do_files_differ: bool,
    /// Whether a file has only shown the keys of its first rows.
    is_incomplete: bool,
}

/// See [`TableInput::check`].
pub(super) fn check(input: &TableInput, files: &Files, listed: &[&FileStatus]) -> Result<Option<Vec<Field>>> {
    let Some(wanted) = &input.columns else {
        let found = survey(input, files, listed)?;
        if found.is_incomplete && input.settings.prints_fields {
            return Err(Error::usage(format!(
                "JSON lines have no order of columns, which {}=tsv needs",
                settings::ROW
            ))
            .with_hint(format!("name the columns, as in -D '{COLUMNS}={}'", print_fields(&found.fields))));
        }
        return Ok((found.do_files_differ && !found.is_incomplete).then_some(found.fields));
    };
    let mut sample: Vec<_> = listed.iter().copied().step_by(listed.len().div_ceil(SAMPLE).max(1)).collect();
    sample.extend(listed.last().filter(|_| sample.len() < listed.len()));
    let mut found = survey(input, files, &sample)?;
    if found.missing(wanted).is_some() && !found.is_incomplete && sample.len() < listed.len() {
        found = survey(input, files, listed)?;
    }
    match found.missing(wanted) {
        // A later row of JSON may have the key.
        Some(field) if found.is_incomplete && field.nullable => {
            log::warn!(target: "input.FileInputFormat", "In the first rows {}", no_such_column(field, &found.fields));
            Ok(None)
        }
        Some(field) => Err(no_such_column(field, &found.fields).context(&listed[0].path)),
        None => Ok(None),
    }
}

fn survey(input: &TableInput, files: &Files, listed: &[&FileStatus]) -> Result<Found> {
    let mut found = Found::default();
    for group in listed.chunks(GROUP) {
        let threads = Threads::up_to(files.of(&group[0].path)?.parallel_files());
        for (fields, is_declared) in
            threads.try_map(group, |file| look_at(input, files, file).context(|| &file.path))?
        {
            found.add(fields, is_declared);
        }
    }
    Ok(found)
}

/// The columns of a file and its directories, and whether it declares them.
fn look_at(input: &TableInput, files: &Files, status: &FileStatus) -> Result<(Vec<Field>, bool)> {
    let mut file = InputFile::open(files, &FileRange::of(status, 0, status.len), false)?;
    let (mut fields, is_declared) = input.own_fields(&mut file)?;
    if fields.is_empty() {
        return Ok((fields, true));
    }
    let partitions = partitions_of(file.path());
    let wanted = input.columns.as_deref().unwrap_or(&fields);
    bind(wanted, is_declared.then_some(&fields), !input.kind_of(&file)?.is_text(), &partitions)?;
    add_partitions(&mut fields, &partitions);
    Ok((fields.into_iter().map(|field| Field::new(field.name, DataType::Any)).collect(), is_declared))
}

impl Found {
    fn add(&mut self, fields: Vec<Field>, is_declared: bool) {
        self.is_incomplete |= !is_declared;
        if fields.is_empty() || fields == self.last {
            return;
        }
        self.do_files_differ = !self.last.is_empty();
        let is_first = self.fields.is_empty();
        let new: Vec<_> = fields.iter().filter(|field| is_first || !self.has(field)).cloned().collect();
        self.fields.extend(new);
        self.last = fields;
    }

    fn has(&self, wanted: &Field) -> bool {
        !matches!(find_name(self.fields.iter().map(|field| field.name.as_str()), &wanted.name), Ok(None))
    }

    /// A column that no file has is most likely misspelt, even if it may be null.
    fn missing<'a>(&self, wanted: &'a [Field]) -> Option<&'a Field> {
        wanted.iter().find(|field| !self.fields.is_empty() && !self.has(field))
    }
}
