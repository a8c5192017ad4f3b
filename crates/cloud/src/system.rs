//! A bucket as a [`FileSystem`].

use std::any::Any;
use std::sync::Arc;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result, os};
use howdah_store::{CreateOptions, FileStatus, FileSystem, Files, FlatListing, Path, ReadFile, WriteFile};

use crate::access::Cloud;
use crate::bucket::Bucket;
use crate::download::Object;
use crate::listing::{Depth, Pages};
use crate::object::{Condition, Entry, fresh_mark};
use crate::runtime::block_on;
use crate::tree::{is_old_marker, not_found};
use crate::upload::NewObject;
use crate::{key, memory};

/// How the names of S3's directory buckets end, whose listings are in no order.
const DIRECTORY_BUCKET: &str = "--x-s3";

#[derive(Clone)]
struct BucketFileSystem(Arc<Bucket>);

pub fn connect(root: &Path, conf: &Configuration) -> Result<Arc<dyn FileSystem>> {
    let bucket = Bucket::new(root, conf)?;
    Ok(Arc::new(BucketFileSystem(bucket)))
}

/// The bucket that holds `path`.
pub fn bucket_of(files: &Files, path: &Path) -> Result<Arc<Bucket>> {
    let fs = files.of(path)?;
    match (&*fs as &dyn Any).downcast_ref::<BucketFileSystem>() {
        Some(BucketFileSystem(bucket)) => Ok(bucket.clone()),
        None => Err(Error::msg(format!("{path} is not in a bucket"))),
    }
}

impl BucketFileSystem {
    /// As in Hadoop, everything belongs to the user, and all may read and write it.
    fn describe(&self, entry: Entry) -> FileStatus {
        let path = self.0.path(&entry.key);
        let (owner, modified) = (os::user_name().to_owned(), entry.modified);
        let file = FileStatus::of_object(path, entry.len, entry.version);
        let file = FileStatus { block_size: self.0.block_size, modified, group: owner.clone(), owner, ..file };
        if !entry.is_dir {
            return file;
        }
        // A directory has no time that changes with its content. As in Hadoop it is always new, so none is taken for
        // abandoned.
        let modified = os::now_millis() as i64;
        FileStatus { is_dir: true, modified, len: 0, block_size: 0, replication: 0, mode: 0o777, version: None, ..file }
    }

    /// The entries of one page of a flat listing below `prefix`.
    fn describe_page(&self, prefix: &str, page: Result<Vec<Entry>>) -> Vec<Result<FileStatus>> {
        let entries = match page {
            Ok(entries) => entries,
            Err(error) => return vec![Err(error)],
        };
        let mut described = Vec::new();
        for entry in entries {
            if entry.key == prefix || is_old_marker(&entry) {
                continue;
            }
            if key::is_plain(&entry.key[prefix.len()..]) {
                described.push(Ok(self.describe(entry)));
            } else {
                described.push(Err(Error::msg(format!("the key {:?} in {} is no path", entry.key, self.0.root))));
            }
        }
        described
    }

    /// The key of a file that is to be written at `path`.
    fn key_to_write(path: &Path) -> Result<String> {
        let key = key::of(path)?;
        if key.is_empty() || key.ends_with('/') {
            return Err(Error::msg("Is a directory").context(path));
        }
        Ok(key)
    }
}

impl FileSystem for BucketFileSystem {
    fn status(&self, path: &Path) -> Result<Option<FileStatus>> {
        Ok(block_on(self.0.find(path))?.map(|entry| self.describe(entry)))
    }

    fn list(&self, dir: &Path) -> Result<Vec<FileStatus>> {
        Ok(block_on(self.0.children(dir))?.into_iter().map(|entry| self.describe(entry)).collect())
    }

    fn list_flat(&self, dir: &Path) -> Option<FlatListing> {
        // A marker on Azure has no slash, so it does not come just before its directory's files.
        if self.0.cloud() == Cloud::Azure || self.0.client.bucket.ends_with(DIRECTORY_BUCKET) {
            return None;
        }
        let (fs, prefix) = (self.clone(), key::prefix_of(dir).ok()?);
        let pages = Pages::new(self.0.clone(), prefix.clone());
        Some(Box::new(pages.flat_map(move |page| fs.describe_page(&prefix, page))))
    }

    fn open(&self, path: &Path) -> Result<Arc<dyn ReadFile>> {
        let key = key::of(path)?;
        let head = if key.is_empty() { None } else { block_on(self.0.head(&key))? };
        match head {
            Some(head) => self.open_known(&self.describe(head.entry)),
            None if block_on(self.0.list(&key::prefix_of(path)?, Depth::FirstTwo))?.is_empty() => Err(not_found(path)),
            None => Err(Error::msg("Is a directory").context(path)),
        }
    }

    fn open_known(&self, file: &FileStatus) -> Result<Arc<dyn ReadFile>> {
        if file.is_dir {
            return Err(Error::msg("Is a directory").context(&file.path));
        }
        let key = key::of(&file.path)?;
        Ok(Arc::new(Object { bucket: self.0.clone(), key, len: file.len, version: file.version.clone() }))
    }

    fn create(&self, path: &Path, options: CreateOptions) -> Result<Box<dyn WriteFile>> {
        Ok(Box::new(NewObject::new(self.0.clone(), Self::key_to_write(path)?, options.overwrite)))
    }

    fn creates_atomically(&self) -> bool {
        true
    }

    fn mkdirs(&self, dir: &Path, _mode: Option<u32>) -> Result {
        block_on(self.0.make_directory(dir))
    }

    fn delete(&self, path: &Path, recursive: bool) -> Result<bool> {
        block_on(self.0.remove(path, recursive))
    }

    fn delete_files(&self, files: &[Path]) -> Result {
        let keys = files.iter().map(Self::key_to_write).collect::<Result<_>>()?;
        block_on(self.0.delete_keys(keys))
    }

    fn rename(&self, from: &Path, to: &Path) -> Result {
        block_on(self.0.rename(from, to, false))
    }

    fn replace(&self, from: &Path, to: &Path) -> Result {
        block_on(self.0.rename(from, to, true))
    }

    fn copy_on_server(&self, file: &FileStatus, to: &Path, overwrite: bool) -> Result<bool> {
        // Another bucket may have another server, login or key for encryption.
        if !file.path.same_file_system(to) {
            return Ok(false);
        }
        let source =
            Entry { key: key::of(&file.path)?, len: file.len, version: file.version.clone(), ..Entry::default() };
        let to = Self::key_to_write(to)?;
        block_on(self.0.check_beforehand(&to, Condition::allowing_overwrite(overwrite), &fresh_mark()))?;
        block_on(self.0.copy(&source, &to))?;
        Ok(true)
    }

    // A bucket keeps no permissions, owners or chosen times. Hadoop's connector for S3 accepts them too.

    fn set_permission(&self, _path: &Path, _mode: u32) -> Result {
        Ok(())
    }

    fn set_owner(&self, _path: &Path, _owner: Option<&str>, _group: Option<&str>) -> Result {
        Ok(())
    }

    fn set_times(&self, _path: &Path, _modified: Option<i64>, _accessed: Option<i64>) -> Result {
        Ok(())
    }

    fn checksum(&self, path: &Path) -> Result<Option<(String, Vec<u8>)>> {
        self.existing(path)?;
        Ok(None)
    }

    fn abort_uploads(&self, file: &Path) -> Result {
        let key = Self::key_to_write(file)?;
        for upload in block_on(self.0.unfinished_uploads(&key))?.iter().filter(|upload| upload.key == key) {
            block_on(self.0.abort(upload))?;
        }
        Ok(())
    }

    fn parallel_files(&self) -> usize {
        32
    }

    fn clock_lead(&self) -> Option<i64> {
        *self.0.clock_lead.lock()
    }

    fn limit_buffers(&self, budget: usize, spill_dir: &std::path::Path) -> usize {
        memory::limit_to_share_of(budget, spill_dir)
    }
}
