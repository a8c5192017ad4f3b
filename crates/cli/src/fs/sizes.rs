//! `-du`, `-count` and `-df`.

use std::ffi::OsString;

use howdah_core::Result;
use howdah_store::{Item, Summary, har};

use super::args::{Args, MANY};
use super::layout::{size, table};
use super::operand::uri_start;
use super::shell::Shell;

fn summary(item: &Item, args: &Args) -> Result<Summary> {
    let status = item.status()?;
    if args.has("x") && !item.path.is_local() {
        return Err(item.error("howdah cannot leave snapshots out of a total (-x)"));
    }
    // Hadoop counts no replicas in an archive.
    if status.is_dir || har::is_har(&item.path) {
        return item.fs.summary(&item.path);
    }
    let space = status.len.saturating_mul(status.replication.into());
    Ok(Summary { files: 1, len: status.len, space, ..Summary::default() })
}

pub(super) fn du(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let args = Args::parse(words, "s h v x", 0..=MANY)?;
    let header = ["SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS", "FULL_PATH_NAME"].map(OsString::from);
    let mut rows = Vec::new();
    if args.has("v") {
        rows.push(header);
    }
    shell.each(&args.operands_or("."), |shell, item| {
        let entries = if item.is_dir() && !args.has("s") { item.children()? } else { vec![item.clone()] };
        shell.each_of(&entries, |_, entry| {
            let Summary { len, space, .. } = summary(entry, &args)?;
            rows.push([size(len, args.has("h")).into(), size(space, args.has("h")).into(), entry.shown.clone()]);
            Ok(())
        })
    })?;
    table(&mut shell.out, &rows, 3);
    Ok(())
}

pub(super) fn dus(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let words = shell.deprecated("du -s", "-s", words);
    du(shell, words)
}

/// The heading and the width of each column that `-count` can print. The first four are about quotas.
const COUNT_COLUMNS: [(&str, usize); 7] = [
    ("QUOTA", 12),
    ("REM_QUOTA", 15),
    ("SPACE_QUOTA", 15),
    ("REM_SPACE_QUOTA", 15),
    ("DIR_COUNT", 12),
    ("FILE_COUNT", 12),
    ("CONTENT_SIZE", 18),
];

pub(super) fn count(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let args = Args::parse(words, "q h v u x", 1..=MANY)?;
    let shown = if args.has("u") {
        0..4
    } else if args.has("q") {
        0..7
    } else {
        4..7
    };
    let row = |cells: [String; 7]| {
        let mut text = String::new();
        for column in shown.clone() {
            let (_, width) = COUNT_COLUMNS[column];
            text += &format!("{:>width$} ", cells[column]);
        }
        text
    };
    if args.has("v") {
        shell.out.line(&row(COUNT_COLUMNS.map(|(heading, _)| heading.to_owned())), "PATHNAME".as_ref());
    }
    let human = args.has("h");
    shell.each(&args.operands, |shell, item| {
        let all = summary(item, &args)?;
        let (names, names_left) = quota_cells(all.quota, all.directories + all.files, human);
        let (space, space_left) = quota_cells(all.space_quota, all.space, human);
        let [directories, files, len] = [all.directories, all.files, all.len].map(|number| size(number, human));
        shell.out.line(&row([names, names_left, space, space_left, directories, files, len]), &item.shown);
        Ok(())
    })
}

/// A quota, and how much of it is left, which may be negative.
fn quota_cells(quota: Option<u64>, used: u64, human: bool) -> (String, String) {
    let Some(quota) = quota else { return ("none".into(), "inf".into()) };
    let sign = if used > quota { "-" } else { "" };
    (size(quota, human), format!("{sign}{}", size(quota.abs_diff(used), human)))
}

pub(super) fn df(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let args = Args::parse(words, "h", 0..=MANY)?;
    let mut rows = vec![["Filesystem", "Size", "Used", "Available", "Use%"].map(OsString::from)];
    shell.each(&args.operands_or("/"), |_, item| {
        let capacity = item.fs.capacity(&item.status()?.path)?;
        let name = uri_start(&item.path) + if item.path.is_local() { "/" } else { "" };
        let [total, used, available] =
            [capacity.total, capacity.used, capacity.available].map(|n| size(n, args.has("h")));
        let share = (100.0 * capacity.used as f64 / capacity.total.max(1) as f64).round();
        rows.push([name, total, used, available, format!("{share}%")].map(OsString::from));
        Ok(())
    })?;
    if rows.len() > 1 {
        table(&mut shell.out, &rows, 1);
    }
    Ok(())
}
