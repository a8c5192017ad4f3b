//! Directories, made up from the keys of a bucket.
//!
//! A directory exists if a key starts with its name and a slash, or if it has a *marker*. Hadoop's marker is an empty
//! object whose key ends in that slash, and Azure's is an empty blob with `hdi_isfolder` in its metadata.

use std::collections::BTreeMap;

use futures::future::{Either, select};
use howdah_core::{Error, ErrorKind, Result};
use howdah_store::Path;

use crate::bucket::{Bucket, in_parallel};
use crate::key;
use crate::listing::Depth;
use crate::object::Entry;

/// How the markers of Hadoop's older connectors end. They are no files of the user's.
const OLD_MARKER: &str = "_$folder$";

pub fn is_old_marker(entry: &Entry) -> bool {
    entry.len == 0 && entry.key.ends_with(OLD_MARKER)
}

pub fn not_found(path: &Path) -> Error {
    Error::new(ErrorKind::NotFound, format!("File {path} does not exist"))
}

impl Bucket {
    /// The file or directory at `path`. A key that is both counts as a file, unless that is empty: some tools mark
    /// directories so.
    pub async fn find(&self, path: &Path) -> Result<Option<Entry>> {
        let (key, prefix) = (key::of(path)?, key::prefix_of(path)?);
        // Both are asked at once, and the listing is waited for only if it matters.
        let (object, below) = if prefix.is_empty() || key.is_empty() || key.ends_with('/') || !key::fits_url(&key) {
            (Ok(None), self.list(&prefix, Depth::FirstTwo).await)
        } else {
            let (head, listing) = (Box::pin(self.head(&key)), Box::pin(self.list(&prefix, Depth::FirstTwo)));
            match select(head, listing).await {
                Either::Left((Ok(Some(head)), _)) if head.entry.len > 0 => return Ok(Some(head.entry)),
                Either::Left((object, listing)) => (object, listing.await),
                Either::Right((below, head)) => (head.await, below),
            }
        };
        let is_dir = below.as_ref().is_ok_and(|entries| !entries.is_empty() || prefix.is_empty());
        match object {
            Ok(Some(head)) if head.entry.len > 0 || head.entry.is_dir || !is_dir => Ok(Some(head.entry)),
            _ if is_dir => Ok(Some(Entry { key: prefix, is_dir, ..Entry::default() })),
            // The listing's error comes first, because an answer to HEAD has no words.
            _ => below.and(object).map(|_| None),
        }
    }

    /// The entries of `dir`, by name. A key that is both a file and a prefix gives two. A file gives itself.
    pub async fn children(&self, dir: &Path) -> Result<Vec<Entry>> {
        let prefix = key::prefix_of(dir)?;
        let listed = self.list(&prefix, Depth::Children).await?;
        if listed.is_empty() && !prefix.is_empty() {
            let found = self.find(dir).await?.ok_or_else(|| not_found(dir))?;
            return Ok(if found.is_dir { Vec::new() } else { vec![found] });
        }
        let mut children = BTreeMap::new();
        for entry in listed {
            if entry.key != prefix && !is_old_marker(&entry) {
                children.entry((self.path(&entry.key), entry.is_dir)).or_insert(entry);
            }
        }
        let is_marker = |path: &Path, file: &Entry| file.len == 0 && children.contains_key(&(path.clone(), true));
        let wanted = children.iter().filter(|((path, is_dir), entry)| *is_dir || !is_marker(path, entry));
        Ok(wanted.map(|(_, entry)| entry.clone()).collect())
    }

    pub async fn make_directory(&self, dir: &Path) -> Result {
        let above: Vec<_> = dir.ancestors().filter(|ancestor| ancestor.parent().is_some()).collect();
        // A user may be allowed to write below a prefix, and not to look at what is above it.
        let ancestors = in_parallel(&above, |ancestor| async { Ok(self.find(ancestor).await.unwrap_or(None)) });
        let (found, ancestors) = futures::try_join!(self.find(dir), ancestors)?;
        match found {
            Some(entry) if entry.is_dir => return Ok(()),
            Some(file) => return Err(self.exists(&file.key)),
            None => {}
        }
        if let Some(file) = ancestors.into_iter().flatten().find(|entry| !entry.is_dir) {
            return Err(Error::new(
                ErrorKind::Misconfigured,
                format!("Parent path is not a directory: {}", self.path(&file.key)),
            ));
        }
        self.put_marker(&key::prefix_of(dir)?).await
    }

    /// Every object that makes up `found`, the file or directory at `path`.
    async fn objects_of(&self, path: &Path, found: Entry) -> Result<Vec<Entry>> {
        if !found.is_dir {
            return Ok(vec![found]);
        }
        let (key, prefix) = (key::of(path)?, key::prefix_of(path)?);
        let mut objects = self.list(&prefix, Depth::All).await?;
        // Only a marker without a slash is not below the prefix.
        if key::is_plain(&key)
            && let Some(head) = self.head(&key).await?
            && head.entry.len == 0
        {
            objects.push(Entry { is_dir: true, ..head.entry });
        }
        Ok(objects)
    }

    /// Returns whether anything was at `path`.
    pub async fn remove(&self, path: &Path, recursive: bool) -> Result<bool> {
        if path.parent().is_none() {
            return Err(Error::new(ErrorKind::PermissionDenied, "Cannot delete the root of a bucket").context(path));
        }
        let Some(found) = self.find(path).await? else { return Ok(false) };
        if found.is_dir && !recursive {
            let prefix = key::prefix_of(path)?;
            if self.list(&prefix, Depth::FirstTwo).await?.iter().any(|entry| entry.key != prefix) {
                return Err(Error::msg("Directory is not empty").context(path));
            }
        }
        let mut objects = self.objects_of(path, found).await?;
        if !recursive {
            // A file may have come since the directory was seen to be empty.
            objects.retain(|entry| self.path(&entry.key) == *path);
        }
        self.delete_entries(objects).await?;
        self.keep_parent(path).await;
        Ok(true)
    }

    /// Copies every object, and only then deletes any. So a failure may leave some twice, but loses none.
    pub async fn rename(&self, from: &Path, to: &Path, overwrite: bool) -> Result {
        if to.starts_with(from) {
            return Err(Error::msg(format!("Cannot move {from} to {to}, which is inside it")));
        }
        let (source, target) = futures::try_join!(self.find(from), self.find(to))?;
        let source = source.ok_or_else(|| not_found(from))?;
        if target.is_some_and(|target| !overwrite || target.is_dir || source.is_dir) {
            return Err(self.exists(&key::of(to)?));
        }
        let objects = self.objects_of(from, source).await?;
        let (from_key, to_key) = (key::of(from)?, key::of(to)?);
        let copy = async |object: &Entry| {
            let new_key = format!("{to_key}{}", &object.key[from_key.len()..]);
            if !object.is_dir || object.len > 0 {
                return self.copy(object, &new_key).await;
            }
            self.put_marker(&key::prefix_of(&self.path(&new_key))?).await
        };
        in_parallel(&objects, copy).await?;
        self.delete_entries(objects).await?;
        self.keep_parent(from).await;
        Ok(())
    }

    /// A directory without a marker would vanish with its last file. As in Hadoop, failing to prevent that is no error.
    async fn keep_parent(&self, path: &Path) {
        let Some(parent) = path.parent().filter(|parent| parent.parent().is_some()) else { return };
        if let (Ok(None), Ok(prefix)) = (self.find(&parent).await, key::prefix_of(&parent)) {
            self.put_marker(&prefix).await.ok();
        }
    }
}
