//! Keeps two tasks from writing output files of one name. Hadoop's commit would keep one of them, in silence.
//!
//! A task *registers* each name that is not its own by rule, as `NAME/TASK` in a directory that all tasks share.

use howdah_core::{Error, Result};
use howdah_runtime::task::{AttemptId, TaskKind};
use howdah_store::{FileSystem, Path};

/// Registers the files in `dir`, the attempt's directory, and fails if another task has one of their names.
pub(super) fn register(fs: &dyn FileSystem, attempt: AttemptId, dir: &Path) -> Result {
    // Hadoop makes `dir` as `_temporary/MASTER/_temporary/ATTEMPT`, and removes the outer `_temporary` at the end.
    register_tree(fs, attempt, dir, &dir.join(format!("../../../{}-names", attempt.job)))
}

fn register_tree(fs: &dyn FileSystem, attempt: AttemptId, dir: &Path, register: &Path) -> Result {
    for entry in fs.list(dir)? {
        let name = entry.path.name();
        let place = register.join(name);
        if entry.is_dir {
            entry.refuse_loop()?;
            register_tree(fs, attempt, &entry.path, &place)?;
        } else if !is_numbered_for(&name.to_string_lossy(), attempt) {
            fs.mkdirs(&place.join(attempt.task()), None)?;
            if fs.list(&place)?.len() > 1 {
                return Err(Error::user_code(format!("two tasks wrote an output file called {}", name.display()))
                    .with_hint("put $mapreduce_task_id in the name of each file that a task writes"));
            }
        }
    }
    Ok(())
}

/// Whether `name` is that of the task's own part, or has the task's kind and number as a named output does.
fn is_numbered_for(name: &str, attempt: AttemptId) -> bool {
    let stem = name.split('.').next().unwrap_or(name);
    let letter = if attempt.kind == TaskKind::Map { 'm' } else { 'r' };
    stem == format!("part-{:05}", attempt.index) || stem.ends_with(&format!("-{letter}-{:05}", attempt.index))
}
