//! `-rm`, `-rmdir` and `-expunge`.

use std::ffi::OsString;
use std::io;

use howdah_core::{ErrorKind, Result};
use howdah_store::{Item, Path, Trash};

use super::args::{Args, MANY};
use super::operand;
use super::shell::Shell;

pub(super) fn rm(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let args = Args::parse(words, "f r R skipTrash safely", 1..=MANY)?;
    let mut items = Vec::new();
    for word in &args.operands {
        match operand::expand(&shell.files, word) {
            Err(error) if error.kind() == ErrorKind::NotFound && args.has("f") => {}
            matches => items.extend(shell.report(matches)?.unwrap_or_default()),
        }
    }
    items.retain(|item| item.status.is_some() || !args.has("f"));
    let recursive = args.has("r") || args.has("R");
    shell.each_of(&items, |shell, item| {
        if item.status()?.is_dir && !recursive {
            return Err(item.error("Is a directory"));
        }
        if item.path.parent().is_none() {
            return Err(item.error("Cannot delete the root directory"));
        }
        if !args.has("skipTrash") {
            let real = shell.files.resolve_for_trash(&item.path)?;
            let kept = Trash::new(&*shell.files.of(&real)?, &shell.conf)?.keep(&real);
            if kept.map_err(|error| error.with_hint("-skipTrash deletes it for good"))? {
                return Ok(());
            }
        }
        if args.has("safely") && !confirmed(shell, item)? {
            eprintln!("Delete aborted at user request.");
            return Ok(());
        }
        item.fs.delete(&item.path, recursive)?;
        shell.out.line("Deleted ", &item.shown);
        Ok(())
    })
}

pub(super) fn rmr(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let words = shell.deprecated("-rm -r", "-r", words);
    rm(shell, words)
}

/// Asks before a tree of many files goes.
fn confirmed(shell: &mut Shell, item: &Item) -> Result<bool> {
    let limit = shell.conf.get_size("hadoop.shell.safely.delete.limit.num.files", 100)?;
    let files = item.fs.summary(&item.path)?.files;
    if limit == 0 || files <= limit {
        return Ok(true);
    }
    shell.out.send();
    eprint!("Proceed deleting {files} files? (Y or N) ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes"))
}

pub(super) fn rmdir(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let args = Args::parse(words, "-ignore-fail-on-non-empty", 1..=MANY)?;
    shell.each(&args.operands, |_, item| {
        if !item.status()?.is_dir {
            Err(item.error("Is not a directory"))
        } else if item.children()?.is_empty() {
            item.fs.delete(&item.path, false).map(drop)
        } else if args.has("-ignore-fail-on-non-empty") {
            Ok(())
        } else {
            Err(item.error("Directory is not empty"))
        }
    })
}

pub(super) fn expunge(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let args = Args::parse(words, "immediate fs=", 0..=0)?;
    let root = shell.files.qualify(&Path::parse(args.value("fs").unwrap_or("/"))?)?;
    for store in shell.files.stores_behind(&root)? {
        Trash::new(&*shell.files.of(&store)?, &shell.conf)?.expunge(args.has("immediate"))?;
    }
    Ok(())
}
