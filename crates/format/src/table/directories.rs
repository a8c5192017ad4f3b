//! Columns that stand in the names of directories, as in `dt=2024-01-31/country=NO/`.

use howdah_core::Result;
use howdah_store::Path;
use howdah_table::Column;

/// What Hive and Spark write for a null.
const NULL: &[u8] = b"__HIVE_DEFAULT_PARTITION__";

/// A column that has one value for all the files below a directory.
pub(super) struct Partition {
    pub name: String,
    pub value: Option<Vec<u8>>,
}

/// Whether a directory's name gives a column.
pub(crate) fn is_partition(directory: &Path) -> bool {
    split(directory.name().as_encoded_bytes()).is_some()
}

fn split(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let at = memchr::memchr(b'=', name).filter(|&at| at > 0)?;
    Some((&name[..at], &name[at + 1..]))
}

/// The columns that the directories above `file` give, from the top. Of two with one name, the nearer counts.
pub(super) fn partitions_of(file: &Path) -> Vec<Partition> {
    let mut partitions: Vec<Partition> = Vec::new();
    for directory in file.as_std().parent().into_iter().flatten() {
        let Some((name, value)) = split(directory.as_encoded_bytes()) else { continue };
        let name = percent_encoding::percent_decode(name).decode_utf8_lossy().into_owned();
        partitions.retain(|outer| outer.name != name);
        partitions.push(Partition {
            name,
            value: (value != NULL).then(|| percent_encoding::percent_decode(value).collect()),
        });
    }
    partitions
}

/// Appends the name of the directory for one value of the column `name`. `scratch` is a buffer to reuse.
pub(super) fn print_directory(
    name: &str,
    column: &Column,
    row: usize,
    scratch: &mut Vec<u8>,
    out: &mut Vec<u8>,
) -> Result {
    escape(name.as_bytes(), out);
    out.push(b'=');
    if column.is_null(row) {
        out.extend_from_slice(NULL);
    } else if matches!(column.data_type(), howdah_table::DataType::Timestamp { .. }) {
        scratch.clear();
        column.timestamp(row).print(b' ', scratch);
        escape(scratch, out);
    } else {
        // Spark refuses a directory without a value, so as there an empty string becomes a null.
        let text = column.text(row, scratch)?;
        escape(if text.is_empty() { NULL } else { text }, out);
    }
    Ok(())
}

/// Escapes the characters that Hive escapes.
fn escape(text: &[u8], out: &mut Vec<u8>) {
    for &byte in text {
        if byte.is_ascii_control() || b"\"#%'*/:=?\\{[]^".contains(&byte) {
            out.extend_from_slice(percent_encoding::percent_encode_byte(byte).as_bytes());
        } else {
            out.push(byte);
        }
    }
}
