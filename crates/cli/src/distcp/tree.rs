//! Walks a tree in the order in which an object store lists its keys, so that any two trees can be merged.

use std::iter::Peekable;
use std::sync::Arc;

use howdah_core::{Error, Result};
use howdah_store::{FileStatus, FileSystem, FlatListing, Item};

/// A file or a directory, and its place in the walk.
#[derive(Clone)]
pub struct Entry {
    /// Its path below the top. That of a directory ends in a slash, so `a-b` comes between `a` and `a/`.
    pub key: Vec<u8>,
    pub item: Item,
}

impl Entry {
    /// `item`, as an entry of the directory whose key is `parent`.
    pub fn new(parent: &[u8], item: Item) -> Self {
        Self { key: [parent, item.path.name().as_encoded_bytes(), slash(item.is_dir())].concat(), item }
    }

    /// The entries of `dir`, whose key is `key`, in order.
    pub fn all_in(dir: &Item, key: &[u8]) -> Result<Vec<Self>> {
        Ok(entries_of(dir, key)?.collect())
    }
}

/// The entries of `dir` in order. Each is made only when it is taken, as it needs twice the memory of its status.
fn entries_of(dir: &Item, key: &[u8]) -> Result<impl Iterator<Item = Entry> + use<>> {
    dir.status()?.refuse_loop()?;
    let mut listed = dir.fs.list(&dir.path)?;
    listed.sort_by_cached_key(|status| [status.path.name().as_encoded_bytes(), slash(status.is_dir)].concat());
    let (fs, key) = (dir.fs.clone(), key.to_owned());
    Ok(listed.into_iter().map(move |status| Entry::new(&key, Item::found(&fs, status))))
}

/// What a key ends in.
fn slash(is_dir: bool) -> &'static [u8] {
    if is_dir { b"/" } else { b"" }
}

/// How directories are listed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// With all that is below them at once, where the store can do that.
    Flat,
    ByDirectory,
}

/// A walk. What is below a directory follows it only if the directory is [entered](Self::enter) at once.
pub struct Tree {
    /// What is left of each directory that the walk is in.
    levels: Vec<Level>,
    listing: Listing,
    peeked: Option<Entry>,
    /// The key of the directory that was taken last, if it has not been entered.
    passed_over: Option<Vec<u8>>,
    /// Whether a server has listed its keys in another order, as SeaweedFS does. The walk has ended there.
    pub is_out_of_order: bool,
}

enum Level {
    Listed(Box<dyn Iterator<Item = Entry>>),
    Flat(Box<Flat>),
}

impl Tree {
    /// A walk that starts with `entries`, which are in order.
    pub fn of(entries: Vec<Entry>, listing: Listing) -> Self {
        let levels = vec![Level::Listed(Box::new(entries.into_iter()))];
        Self { levels, listing, peeked: None, passed_over: None, is_out_of_order: false }
    }

    /// A walk of what is in `dir`.
    pub fn inside(dir: &Item, listing: Listing) -> Result<Self> {
        let mut tree = Self::of(Vec::new(), listing);
        tree.enter(&Entry { key: Vec::new(), item: dir.clone() })?;
        Ok(tree)
    }

    /// Has the walk go on inside `dir`, which has just been taken.
    pub fn enter(&mut self, dir: &Entry) -> Result {
        self.passed_over = None;
        if matches!(self.levels.last(), Some(Level::Flat(_))) {
            return Ok(());
        }
        let flat = if self.listing == Listing::Flat { dir.item.fs.list_flat(&dir.item.path) } else { None };
        self.levels.push(match flat {
            Some(listing) => Level::Flat(Box::new(Flat::new(dir, listing)?)),
            None => Level::Listed(Box::new(entries_of(&dir.item, &dir.key)?)),
        });
        Ok(())
    }

    /// The key of the next entry. After an error the walk can go on, without what could not be listed.
    pub fn peek(&mut self) -> Result<Option<&[u8]>> {
        while self.peeked.is_none()
            && let Some(level) = self.levels.last_mut()
        {
            let next = match level {
                Level::Listed(entries) => entries.next(),
                Level::Flat(flat) => {
                    let Ok(next) = flat.next() else {
                        self.go_on_by_directories()?;
                        continue;
                    };
                    self.is_out_of_order |= flat.is_out_of_order;
                    next
                }
            };
            match next {
                None if self.is_out_of_order => self.levels.clear(),
                None => drop(self.levels.pop()),
                Some(entry) if self.passed_over.as_ref().is_some_and(|dir| entry.key.starts_with(dir)) => {}
                entry => self.peeked = entry,
            }
        }
        Ok(self.peeked.as_ref().map(|entry| &entry.key[..]))
    }

    /// Takes up a flat listing where it has failed. It may have met a key such as `a//b`, for which only the listing
    /// of a directory has a name. Any other cause shows again.
    fn go_on_by_directories(&mut self) -> Result {
        let Some(Level::Flat(flat)) = self.levels.pop() else { return Ok(()) };
        self.listing = Listing::ByDirectory;
        let mut above_last = Some(Entry { key: flat.top_key, item: Item::found(&flat.fs, flat.top) });
        while let Some(dir) = above_last {
            let mut done = Entry::all_in(&dir.item, &dir.key)?;
            let rest = done.split_off(done.partition_point(|entry| entry.key <= flat.last));
            self.levels.push(Level::Listed(Box::new(rest.into_iter())));
            above_last = done.pop().filter(|entry| entry.item.is_dir() && flat.last.starts_with(&entry.key));
        }
        Ok(())
    }

    /// The next entry.
    pub fn take(&mut self) -> Result<Option<Entry>> {
        self.peek()?;
        let entry = self.peeked.take();
        self.passed_over = entry.as_ref().filter(|entry| entry.item.is_dir()).map(|dir| dir.key.clone());
        Ok(entry)
    }
}

/// A store's flat listing, with the directories that it only implies.
struct Flat {
    listing: Peekable<FlatListing>,
    fs: Arc<dyn FileSystem>,
    top: FileStatus,
    top_key: Vec<u8>,
    /// The key of the last entry that was given out.
    last: Vec<u8>,
    /// An entry that waits until the directories above it have been given out.
    waiting: Option<Entry>,
    is_out_of_order: bool,
}

impl Flat {
    fn new(dir: &Entry, listing: FlatListing) -> Result<Self> {
        Ok(Self {
            listing: listing.peekable(),
            fs: dir.item.fs.clone(),
            top: dir.item.status()?.clone(),
            top_key: dir.key.clone(),
            last: dir.key.clone(),
            waiting: None,
            is_out_of_order: false,
        })
    }

    fn next(&mut self) -> Result<Option<Entry>> {
        let mut entry = match self.waiting.take() {
            Some(entry) => entry,
            None => match self.fetch()? {
                Some(entry) => entry,
                None => return Ok(None),
            },
        };
        // The first slash after what it shares with the last key ends the name of a directory that is new.
        let shared = entry.key.iter().zip(&self.last).take_while(|(a, b)| a == b).count();
        if let Some(end) = entry.key[shared..].iter().position(|&byte| byte == b'/')
            && shared + end + 1 < entry.key.len()
        {
            let key = entry.key[..=shared + end].to_vec();
            let path = self.top.path.join(super::as_name(&key[self.top_key.len()..]));
            let dir = Entry { key, item: Item::found(&self.fs, FileStatus { path, ..self.top.clone() }) };
            self.waiting = Some(std::mem::replace(&mut entry, dir));
        }
        self.last.clone_from(&entry.key);
        Ok(Some(entry))
    }

    fn fetch(&mut self) -> Result<Option<Entry>> {
        while let Some(status) = self.listing.next() {
            let status = status?;
            let Ok(below) = status.path.as_std().strip_prefix(self.top.path.as_std()) else {
                return Err(Error::msg(format!("the listing of {} holds {}", self.top.path, status.path)));
            };
            // The marker of the top directory is no entry of it.
            if below.as_os_str().is_empty() || self.is_marker_without_slash(&status)? {
                continue;
            }
            let key = [&self.top_key, below.as_os_str().as_encoded_bytes(), slash(status.is_dir)].concat();
            if key <= self.last {
                self.is_out_of_order = true;
                break;
            }
            return Ok(Some(Entry { key, item: Item::found(&self.fs, status) }));
        }
        Ok(None)
    }

    /// Some tools mark a directory with an empty object of its name, which the listing cannot tell from a file.
    fn is_marker_without_slash(&mut self, file: &FileStatus) -> Result<bool> {
        let Some(Ok(next)) = self.listing.peek().filter(|_| !file.is_dir && file.len == 0) else { return Ok(false) };
        let [name, next] = [file, next].map(|status| status.path.as_std().as_os_str().as_encoded_bytes());
        let may_have_entries =
            next.strip_prefix(name).is_some_and(|rest| rest.first().is_none_or(|&byte| byte <= b'/'));
        Ok(may_have_entries && self.fs.status(&file.path)?.is_some_and(|status| status.is_dir))
    }
}
