//! The command lines of `-put`, `-get`, `-cp`, `-mv`, `-getmerge` and `-appendToFile`.

use std::ffi::OsString;
use std::io::{self, Write};

use howdah_core::{ErrorKind, Result};
use howdah_store::copy::{CopyOptions, Preserve, Transfer, refuse_overlap};
use howdah_store::{CreateOptions, Files, Item, Node, copy_stream, delete_drafts_on_signal};

use super::args::{Args, MANY, number};
use super::read::warn_if_hidden;
use super::shell::Shell;
use super::{destination, operand};

const MAX_THREADS: usize = 256;

/// What the flags that the commands share ask for.
fn options(shell: &Shell, args: &Args) -> Result<CopyOptions> {
    let mut options = CopyOptions {
        overwrite: args.has("f"),
        // With -d, Hadoop writes over the target in place.
        needs_write_access: args.has("d"),
        verify: !args.has("ignoreCrc"),
        replication: args.has("l").then_some(1),
        syncs: shell.syncs,
        ..CopyOptions::default()
    };
    if args.has("p") {
        options.preserve = Preserve::USUAL;
    }
    if let Some(threads) = args.value("t") {
        options.threads = Some(number::<usize>(threads)?.clamp(1, MAX_THREADS));
    }
    Ok(options)
}

/// Copies or moves `sources` to the destination `to`, and reports each failure.
fn transfer(shell: &mut Shell, options: CopyOptions, sources: &[Item], to: &Item) -> Result {
    if sources.is_empty() {
        return Ok(());
    }
    destination::check(to, sources.len(), &options)?;
    delete_drafts_on_signal();
    let mut on_failure = |error| shell.fail(&error);
    let mut transfer = Transfer::new(options, &mut on_failure);
    for source in sources {
        match destination::target_for(to, source) {
            Ok(target) => transfer.add(source, target),
            Err(error) => transfer.report(error),
        }
    }
    transfer.finish();
    Ok(())
}

/// Removes the last operand and returns it. If it is the only one, it is a source, and the destination is `.`.
fn take_destination(args: &mut Args) -> OsString {
    match args.operands.len() {
        0 | 1 => ".".into(),
        count => args.operands.remove(count - 1),
    }
}

fn local_sources(shell: &Shell, args: &Args) -> Result<Vec<Item>> {
    args.operands.iter().map(|word| operand::local(&shell.files, word)).collect()
}

pub(super) fn put(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let mut args = Args::parse(words, "f p l d t= q=", 1..=MANY)?;
    let options = options(shell, &args)?;
    let to = destination::resolve(&shell.files, &take_destination(&mut args))?;
    if args.operands == ["-"] {
        let target = destination::target_for_name(&to, "-".as_ref())?;
        delete_drafts_on_signal();
        return options.write(&target, |file| copy_stream(&mut io::stdin(), file));
    }
    let sources = local_sources(shell, &args)?;
    transfer(shell, options, &sources, &to)
}

pub(super) fn move_from_local(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let mut args = Args::parse(words, "f p l d", 1..=MANY)?;
    let to = destination::resolve(&shell.files, &take_destination(&mut args))?;
    let options = CopyOptions { moves: true, ..options(shell, &args)? };
    let sources = local_sources(shell, &args)?;
    transfer(shell, options, &sources, &to)
}

pub(super) fn get(shell: &mut Shell, words: Vec<OsString>) -> Result {
    download(shell, Args::parse(words, "f p crc ignoreCrc t= q=", 1..=MANY)?, false)
}

pub(super) fn move_to_local(shell: &mut Shell, words: Vec<OsString>) -> Result {
    download(shell, Args::parse(words, "f p crc", 1..=MANY)?, true)
}

fn download(shell: &mut Shell, mut args: Args, moves: bool) -> Result {
    shell.conf.set("howdah.local.crc", args.has("crc"));
    shell.files = Files::new(&shell.conf)?;
    let to = operand::local(&shell.files, &take_destination(&mut args))?;
    let sources = shell.expand(&args.operands)?;
    let options = CopyOptions { moves, ..options(shell, &args)? };
    transfer(shell, options, &sources, &to)
}

pub(super) fn cp(shell: &mut Shell, mut words: Vec<OsString>) -> Result {
    let listed = take_listed_attributes(&mut words);
    let mut args = Args::parse(words, "f p d t= q=", 2..=MANY)?;
    let mut options = options(shell, &args)?;
    if let Some(preserve) = listed {
        options.preserve = preserve;
    }
    let to = destination::resolve(&shell.files, &take_destination(&mut args))?;
    let sources = shell.expand(&args.operands)?;
    transfer(shell, options, &sources, &to)
}

/// Removes a flag such as `-ptop`, whose letters choose the attributes to preserve, and returns that choice.
fn take_listed_attributes(words: &mut Vec<OsString>) -> Option<Preserve> {
    for (index, word) in words.iter().enumerate() {
        if word == "--" {
            break;
        }
        let Some(letters) = word.as_encoded_bytes().strip_prefix(b"-p") else { continue };
        if !letters.is_empty() && letters.iter().all(|letter| b"top".contains(letter)) {
            let has = |letter| letters.contains(&letter);
            let preserve = Preserve {
                times: has(b't'),
                owner: has(b'o'),
                group: has(b'o'),
                mode: has(b'p'),
                ..Preserve::default()
            };
            words.remove(index);
            return Some(preserve);
        }
    }
    None
}

pub(super) fn mv(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let mut args = Args::parse(words, "", 2..=MANY)?;
    // A rename cannot leave a local mount, so sources on other mounts are copied and deleted.
    let preserve = Preserve { owner: false, group: false, ..Preserve::USUAL };
    let by_copying = CopyOptions { moves: true, preserve, ..options(shell, &args)? };
    let to = destination::resolve(&shell.files, &take_destination(&mut args))?;
    let sources = shell.expand(&args.operands)?;
    destination::check(&to, sources.len(), &by_copying)?;
    let mut on_other_mounts = Vec::new();
    shell.each_of(&sources, |shell, source| {
        let target = destination::target_for(&to, source)?;
        if !source.path.same_file_system(&target.path) {
            return Err(source.error("Does not match target filesystem"));
        }
        if target.status.is_some() {
            return Err(target.error("File exists"));
        }
        match source.fs.rename(&source.path, &target.path) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => on_other_mounts.push(source.clone()),
            Err(error) => return Err(error),
            Ok(()) => {
                shell.unsynced.add_name(&source.path);
                shell.unsynced.add_name(&target.path);
            }
        }
        Ok(())
    })?;
    transfer(shell, by_copying, &on_other_mounts, &to)
}

pub(super) fn getmerge(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let mut args = Args::parse(words, "nl skip-empty-file", 2..=MANY)?;
    let target = operand::local(&shell.files, &take_destination(&mut args))?;
    if target.is_dir() {
        return Err(target.error("Is a directory"));
    }
    let mut sources = Vec::new();
    shell.each(&args.operands, |_, item| {
        let entries = if item.status()?.is_dir { item.children()? } else { vec![item.clone()] };
        sources.extend(entries.into_iter().filter(|entry| !entry.is_dir()));
        Ok(())
    })?;
    if shell.failed {
        return Ok(());
    }
    let options = CopyOptions { overwrite: true, needs_write_access: true, ..options(shell, &args)? };
    delete_drafts_on_signal();
    options.write(&target, |file| {
        for source in &sources {
            warn_if_hidden(source);
            source.open(true)?.copy_to(file)?;
            let is_skipped = args.has("skip-empty-file") && source.status()?.len == 0;
            if args.has("nl") && !is_skipped {
                file.write_all(b"\n")?;
            }
        }
        Ok(())
    })
}

pub(super) fn append(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let mut args = Args::parse(words, "n", 2..=MANY)?;
    let target = destination::resolve(&shell.files, &take_destination(&mut args))?;
    let from_input = args.operands == ["-"];
    let sources = if from_input { Vec::new() } else { local_sources(shell, &args)? };
    // A source that cannot be opened must not leave the target with only the ones before it. A pipe opens only once.
    for source in &sources {
        if source.status()?.node != Node::Special {
            refuse_overlap(source, &target)?;
            source.open(true)?;
        }
    }
    shell.will_write(&target);
    let mut file = match target.status {
        Some(_) => target.fs.append(&target.file()?.path)?,
        None => target.fs.create(&target.path, CreateOptions::default())?,
    };
    if from_input {
        copy_stream(&mut io::stdin(), &mut file)?;
    }
    for source in &sources {
        copy_stream(&mut source.open(true)?.into_read(), &mut file)?;
    }
    file.close()
}
