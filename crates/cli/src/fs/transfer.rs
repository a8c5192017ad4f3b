//! Copies or moves trees. A file gets its name only when whole, and a source goes only after that.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use howdah::fs::{CreateOptions, FileStatus, NewFile, Node, Path};
use howdah::{Error, Result};

use super::drafts;
use super::item::Item;
use super::shell::Shell;

/// The attributes that a copy takes from its source.
#[derive(Clone, Copy, Default)]
pub(super) struct Keep {
    pub times: bool,
    pub owner: bool,
    pub mode: bool,
}

impl Keep {
    pub(super) const ALL: Self = Self { times: true, owner: true, mode: true };

    fn apply(self, source: &FileStatus, target: &Item) -> Result {
        if self.times {
            target.fs.set_times(&target.path, Some(source.modified), Some(source.accessed))?;
        }
        if self.mode {
            target.fs.set_permission(&target.path, source.mode)?;
        }
        if self.owner {
            target.fs.set_owner(&target.path, Some(&source.owner), Some(&source.group))?;
        }
        Ok(())
    }
}

pub(super) struct Transfer {
    pub overwrite: bool,
    pub keep: Keep,
    pub verify: bool,
    pub replication: Option<u32>,
    pub threads: usize,
    /// Whether sources are deleted once copied.
    pub moves: bool,
}

/// One file or directory to copy.
struct Pair {
    source: Item,
    target: Item,
    /// Whether it was reached through a link. A move deletes the link, and not what is behind it.
    is_borrowed: bool,
}

/// What is left to do once the directories are made.
#[derive(Default)]
struct Work {
    files: Vec<Pair>,
    targets: HashSet<Path>,
    /// Parents before children.
    directories: Vec<Pair>,
}

/// Where a source called `name` goes if it is sent `to` a file or into a directory.
pub(super) fn target_of(name: &OsStr, to: &Item) -> Result<Item> {
    if to.is_dir() || to.status.is_none() && to.is_spelt_as_dir() { to.child(name) } else { Ok(to.clone()) }
}

impl Transfer {
    pub(super) fn run(&self, shell: &mut Shell, sources: &[Item], to: &Item) -> Result {
        self.check_destination(sources.len(), to)?;
        let mut work = Work::default();
        shell.each_of(sources, |shell, source| {
            let mut target = self.target(source, to)?;
            if !work.targets.insert(target.path.clone()) {
                // Two sources of one name: the second must find the first in place.
                self.copy_files(shell, &std::mem::take(&mut work.files))?;
                target = self.target(source, to)?;
                if self.moves {
                    return Err(target.error("File exists"));
                }
            }
            let mut pending = vec![Pair { source: source.clone(), target, is_borrowed: false }];
            while let Some(pair) = pending.pop() {
                let inside = self.plan(pair, &mut work);
                pending.extend(shell.report(inside)?.into_iter().flatten().rev());
            }
            Ok(())
        })?;
        self.copy_files(shell, &work.files)?;
        for pair in work.directories.iter().rev() {
            let outcome = self.finish_directory(pair, !shell.failed);
            shell.report(outcome)?;
        }
        Ok(())
    }

    /// Several sources need a directory. One needs a free name in an existing directory.
    pub(super) fn check_destination(&self, sources: usize, to: &Item) -> Result {
        match &to.status {
            _ if to.is_dir() || sources == 0 => Ok(()),
            _ if sources > 1 => to.status().and_then(|_| Err(to.error("Is not a directory"))),
            Some(_) => self.check(to),
            None => to.require_parent(),
        }
    }

    /// Fails if a file may not be written at `target`.
    pub(super) fn check(&self, target: &Item) -> Result {
        let is_taken = target.status.is_some() && (target.is_dir() || !self.overwrite);
        if is_taken { Err(target.error("File exists")) } else { Ok(()) }
    }

    /// Where `source` goes. That must not be inside it.
    pub(super) fn target(&self, source: &Item, to: &Item) -> Result<Item> {
        let target = target_of(source.status()?.path.name(), to)?;
        if source.is_dir() {
            refuse_overlap(source, &target)?;
        }
        Ok(target)
    }

    /// Queues a file, or makes a directory and returns what goes into it.
    fn plan(&self, pair: Pair, work: &mut Work) -> Result<Vec<Pair>> {
        let Pair { source, target, .. } = &pair;
        if !source.is_dir() {
            self.check(target)?;
            if source.is_found && source.status()?.node == Node::Special {
                return Err(source.error("Is not a regular file"));
            }
            if self.moves {
                refuse_overlap(source, target)?;
            }
            work.files.push(pair);
            return Ok(Vec::new());
        }
        refuse_overlap(source, target)?;
        let entries = source.children()?;
        match &target.status {
            Some(_) if self.moves => return Err(target.error("File exists")),
            Some(status) if !status.is_dir => return Err(target.error("Is not a directory")),
            Some(_) => {}
            None => target.fs.mkdirs(&target.path, self.keep.mode.then_some(source.status()?.mode | 0o700))?,
        }
        let is_borrowed = pair.is_borrowed || source.is_link();
        let inside = entries.into_iter().map(|source| {
            let name = source.path.name();
            let target = if target.status.is_some() { target.child(name)? } else { target.new_child(name) };
            Ok(Pair { source, target, is_borrowed })
        });
        let inside = inside.collect();
        work.directories.push(pair);
        inside
    }

    fn copy_files(&self, shell: &mut Shell, files: &[Pair]) -> Result {
        let next = AtomicUsize::new(0);
        let failures = || -> Vec<(usize, Error)> {
            let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            claimed
                .take_while(|&at| at < files.len())
                .filter_map(|at| Some((at, self.copy(&files[at]).err()?)))
                .collect()
        };
        let mut failures = thread::scope(|scope| {
            let others: Vec<_> = (1..self.threads.min(files.len())).map(|_| scope.spawn(failures)).collect();
            let own = failures();
            let others = others
                .into_iter()
                .flat_map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            others.chain(own).collect::<Vec<_>>()
        });
        failures.sort_by_key(|&(at, _)| at);
        let mut failed = failures.into_iter().peekable();
        // Sources go only now, as a link among them may lead to another.
        for (at, Pair { source, is_borrowed, .. }) in files.iter().enumerate() {
            shell.report(match failed.next_if(|&(index, _)| index == at) {
                Some((_, error)) => Err(error),
                None if self.moves && !is_borrowed && source.status()?.node != Node::Special => {
                    source.fs.delete(&source.path, false)
                }
                None => Ok(false),
            })?;
        }
        Ok(())
    }

    fn copy(&self, Pair { source, target, .. }: &Pair) -> Result {
        let (status, content) = (source.status()?, source.open(self.verify)?);
        self.write(target, self.keep.mode.then_some(status.mode), |file| content.copy_to(file))?;
        self.keep.apply(status, target)?;
        let is_unchanged =
            |now: FileStatus| status.node == Node::Special || (now.len, now.modified) == (status.len, status.modified);
        if self.moves && !is_unchanged(source.fs.existing(&source.path)?) {
            return Err(source.error("Changed while it was copied, so it is not deleted"));
        }
        Ok(())
    }

    /// Writes `target` through `fill`: all of it or nothing, even if the process is told to stop.
    pub(super) fn write(&self, target: &Item, mode: Option<u32>, fill: impl FnOnce(&mut NewFile) -> Result) -> Result {
        let options =
            CreateOptions { overwrite: self.overwrite, mode, replication: self.replication, block_size: None };
        drafts::watch();
        let mut file = NewFile::create(target.fs.clone(), &target.path, options)?;
        let _registered = file.draft().map(|draft| drafts::register(target.fs.clone(), draft));
        fill(&mut file)?;
        if self.moves {
            file.sync()?;
        }
        file.commit()
    }

    /// A moved directory is deleted only if it is empty by now, so whatever was not copied stays.
    fn finish_directory(&self, Pair { source, target, is_borrowed }: &Pair, all_copied: bool) -> Result {
        self.keep.apply(source.status()?, target)?;
        if self.moves && !is_borrowed && (all_copied || !source.is_link() && source.children()?.is_empty()) {
            source.fs.delete(&source.path, false)?;
        }
        Ok(())
    }
}

/// Fails if `target` is `source` or lies in it, even by way of links.
fn refuse_overlap(source: &Item, target: &Item) -> Result {
    let (from, to) = (resolved(&source.path), resolved(&target.path));
    if from == to {
        Err(Error::msg(format!("`{source}' to `{}': are identical", target.path)))
    } else if to.starts_with(&from) {
        Err(Error::msg(format!("`{source}' to `{target}': is a subdirectory of itself")))
    } else {
        Ok(())
    }
}

fn resolved(path: &Path) -> Path {
    let local = path.as_std();
    let real = |above: &std::path::Path| Some(above.canonicalize().ok()?.join(local.strip_prefix(above).ok()?));
    let real = path.is_local().then(|| local.ancestors().find_map(real)).flatten();
    real.map_or_else(|| path.clone(), |real| path.with_path(real))
}
