//! The map tasks in the plan's file, laid out so that a container reads only its own.
//!
//! After the plan's own line comes the *index*: a line of fixed width for each group of tasks, which says how far
//! beyond the index's start the group is. Then each group has a line of JSON.

use std::io::{BufRead, Seek, SeekFrom, Write};

use howdah_core::{Error, Result};
use howdah_runtime::task::MapTask;

/// The length of a line of the index, with its line feed.
const ENTRY: usize = 16;

/// Appends the index and the groups to `file`. A group lists indices of `tasks`.
pub(super) fn write(file: &mut Vec<u8>, tasks: &[MapTask], groups: &[Vec<u32>]) -> Result {
    let mut lines = Vec::new();
    for group in groups {
        writeln!(file, "{:width$}", groups.len() * ENTRY + lines.len(), width = ENTRY - 1)?;
        let members: Vec<&MapTask> = group.iter().map(|&index| &tasks[index as usize]).collect();
        serde_json::to_writer(&mut lines, &members)?;
        lines.push(b'\n');
    }
    file.extend(lines);
    Ok(())
}

/// Reads the group `number` from a `file` that stands at the start of the index.
pub(super) fn read(file: &mut (impl BufRead + Seek), number: usize) -> Result<Vec<MapTask>> {
    let start = file.stream_position()?;
    let mut line_at = |offset: usize| -> Result<String> {
        let mut line = String::new();
        file.seek(SeekFrom::Start(start + offset as u64))?;
        file.read_line(&mut line)?;
        Ok(line)
    };
    let offset = line_at(number * ENTRY)?.trim().parse().map_err(Error::msg)?;
    Ok(serde_json::from_str(&line_at(offset)?)?)
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use howdah_format::split::Split;

    use super::*;

    #[test]
    fn a_group_is_read_without_any_other() {
        let tasks = MapTask::number((0..5).map(|rank| Split { rank, ..Split::default() }).collect());
        let groups = [vec![3], vec![0, 4], vec![1, 2]];
        let mut bytes = Vec::new();
        write(&mut bytes, &tasks, &groups).unwrap();
        let indices = |bytes: &[u8], number| {
            let group = read(&mut Cursor::new(bytes), number)?;
            Ok::<Vec<_>, Error>(group.iter().map(|task| task.index).collect())
        };
        for (number, group) in groups.iter().enumerate() {
            assert_eq!(&indices(&bytes, number).unwrap(), group);
        }

        bytes[groups.len() * ENTRY] = b'?';
        bytes.truncate(bytes.len() - 5);
        assert!(indices(&bytes, 0).is_err() && indices(&bytes, 2).is_err());
        assert_eq!(indices(&bytes, 1).unwrap(), [0, 4]);
    }
}
