//! Holds a job to its limit on bad records, though each task sees only its own.
//!
//! An attempt that has read all its input leaves a mark in the staging directory, named `TASK-ATTEMPT-COUNT`, and then
//! adds up the marks of all tasks. Of any two attempts, the later to look sees both marks. So if the job has too many
//! bad records, some task fails at each of its attempts, and nothing is committed.

use std::collections::BTreeMap;

use howdah_core::Result;
use howdah_runtime::executor::check_bad_records;
use howdah_runtime::task::{AttemptId, TaskContext};
use howdah_store::Path;

/// The directory of the marks, in the staging directory.
const MARKS: &str = "bad-records";

/// Fails if the records that `attempt` has set aside take the job past its limit.
pub(super) fn check_whole_job(ctx: &TaskContext, staging_dir: &Path, attempt: AttemptId) -> Result {
    let count = ctx.rejected_records();
    // A later attempt leaves even a count of 0, to replace an earlier one's.
    if !ctx.sets_records_aside() || (count == 0 && attempt.number == 0) {
        return Ok(());
    }
    let dir = staging_dir.join(MARKS);
    let fs = ctx.spec().files.of(&dir)?;
    fs.mkdirs(&dir.join(format!("{}-{}-{count}", attempt.index, attempt.number)), None)?;
    let marks = fs.list(&dir)?;
    check_bad_records(ctx.spec(), total(marks.iter().filter_map(|mark| mark.path.name().to_str())), None)
}

/// Adds up the count of each task's latest attempt.
fn total<'a>(marks: impl Iterator<Item = &'a str>) -> u64 {
    let mut latest = BTreeMap::new();
    for mark in marks {
        let numbers: Vec<u64> = mark.split('-').filter_map(|number| number.parse().ok()).collect();
        if let [task, attempt, count] = numbers[..] {
            let known = latest.entry(task).or_insert((attempt, count));
            *known = (attempt, count).max(*known);
        }
    }
    latest.values().map(|&(_, count)| count).sum()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_latest_attempt_of_each_task_counts() {
        assert_eq!(super::total(["0-0-5", "0-10-1", "0-9-7", "1-0-2", "2-0-4", "2-1-0"].into_iter()), 3);
    }
}
