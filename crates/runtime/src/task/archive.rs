//! Unpacking zip, jar, tar and tgz files, with nothing written outside the target and a limit on expansion.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use flate2::bufread::MultiGzDecoder;
use howdah_core::{Context, Error, ErrorKind, Result, os};
use zip::read::ZipFile;
use zip::{ExtraField, ZipArchive};

use super::Cancel;
use super::copy::{Stoppable, set_mode_and_time};
use crate::spec::ARCHIVE_SIZE;
/// Unless [`ARCHIVE_SIZE`] is set, an archive may grow to this many bytes, or by [`MAX_RATIO`] if that is more.
const ALWAYS_ALLOWED: u64 = 1 << 30;
const MAX_RATIO: u64 = 100;
const MAX_ENTRIES: u64 = 1_000_000;
/// The `tar` crate reads long names and other extended headers into memory.
const MAX_HEADER: u64 = 1 << 20;
/// No system takes a longer target of a symbolic link.
const MAX_LINK: u64 = 4096;

/// The formats that a NodeManager unpacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `.zip` and `.jar`.
    Zip,
    /// `.tar`.
    Tar,
    /// `.tar.gz` and `.tgz`.
    TarGz,
}

impl Format {
    /// The format that a file's name promises.
    pub fn of(archive: &Path) -> Result<Self> {
        let name = archive.to_string_lossy().to_ascii_lowercase();
        let suffixes = [
            (".zip", Self::Zip),
            (".jar", Self::Zip),
            (".tar", Self::Tar),
            (".tar.gz", Self::TarGz),
            (".tgz", Self::TarGz),
        ];
        let found = suffixes.into_iter().find_map(|(suffix, format)| name.ends_with(suffix).then_some(format));
        found.ok_or_else(|| Error::usage("the name of an archive must end in .zip, .jar, .tar, .tar.gz or .tgz"))
    }

    /// Unpacks `archive` into the directory `into`, which is made if missing, unless the job is stopped first.
    /// Without a `size_limit`, the archive's own size gives one.
    pub fn unpack(self, archive: &Path, into: &Path, size_limit: Option<u64>, cancel: &Cancel) -> Result {
        let file = File::open(archive)?;
        let default = file.metadata()?.len().saturating_mul(MAX_RATIO).max(ALWAYS_ALLOWED);
        let mut allowance = Allowance { limit: size_limit.unwrap_or(default), bytes: 0, entries: 0 };
        os::create_private_dir(into)?;
        let file = BufReader::new(file);
        let result = match self {
            Self::Zip => unzip(file, &into.canonicalize()?, &mut allowance, cancel),
            Self::Tar => untar(Stoppable { stream: file, cancel }, into, &mut allowance),
            Self::TarGz => untar(Stoppable { stream: MultiGzDecoder::new(file), cancel }, into, &mut allowance),
        };
        // The `tar` crate makes a stop look like a fault of the archive.
        cancel.check().and(result.map_err(|error| error.or_kind(ErrorKind::BadData)))
    }
}

struct Allowance {
    limit: u64,
    bytes: u64,
    entries: u64,
}

impl Allowance {
    fn admit(&mut self, size: u64) -> Result {
        self.bytes = self.bytes.saturating_add(size);
        self.entries += 1;
        check_count(self.entries)?;
        if self.bytes > self.limit {
            return Err(Error::msg(format!("the archive unpacks to more than {} bytes", self.limit))
                .with_hint(format!("raise {ARCHIVE_SIZE} if that is expected")));
        }
        Ok(())
    }
}

fn check_count(entries: u64) -> Result {
    if entries > MAX_ENTRIES {
        return Err(Error::msg(format!("the archive has more than {MAX_ENTRIES} entries")));
    }
    Ok(())
}

fn escapes(name: &[u8]) -> Error {
    Error::msg(format!("the entry {:?} would lie outside the archive's directory", String::from_utf8_lossy(name)))
}

/// `into` is a real path. The crate's own `extract` refuses links that lead out, and cannot be stopped.
fn unzip(file: BufReader<File>, into: &Path, allowance: &mut Allowance, cancel: &Cancel) -> Result {
    let mut zip = ZipArchive::new(file)?;
    check_count(zip.len() as u64)?;
    let mut names = Vec::new();
    for index in 0..zip.len() {
        cancel.check()?;
        let entry = zip.by_index_raw(index)?;
        names.push(entry.enclosed_name().ok_or_else(|| escapes(entry.name_raw()))?);
        allowance.admit(entry.size())?;
    }
    for (index, name) in names.iter().enumerate() {
        cancel.check()?;
        let place = || format!("the entry {:?}", name.display().to_string());
        let mut entry = zip.by_index(index).context(place)?;
        unzip_entry(&mut entry, name, into, cancel).context(place)?;
    }
    Ok(())
}

fn unzip_entry(entry: &mut ZipFile<'_, impl Read>, name: &Path, into: &Path, cancel: &Cancel) -> Result {
    if entry.is_dir() {
        return make_directories(into, name).map(drop);
    }
    let (Some(parent), Some(base)) = (name.parent(), name.file_name()) else {
        return Err(Error::msg("it is not the name of a file"));
    };
    let path = make_directories(into, parent)?.join(base);
    // An earlier entry of this name is replaced, and never written through.
    if path.symlink_metadata().is_ok() {
        fs::remove_file(&path)?;
    }
    if entry.is_symlink() {
        let mut target = Vec::new();
        entry.take(MAX_LINK).read_to_end(&mut target)?;
        return Ok(symlink(OsStr::from_bytes(&target), path)?);
    }
    let size = entry.size();
    let mut file = File::create_new(path)?;
    let mut content = Stoppable { stream: entry.take(size.saturating_add(1)), cancel };
    if io::copy(&mut content, &mut file)? > size {
        return Err(Error::msg("it is larger than the size that the archive states"));
    }
    set_mode_and_time(&file, entry.unix_mode().unwrap_or(0o644) | 0o400, time_of(entry))
}

/// Makes the directory `name` under `into`, and returns its real path. A link on the way must stay inside.
fn make_directories(into: &Path, name: &Path) -> Result<PathBuf> {
    let mut path = into.to_owned();
    for component in name.components() {
        path.push(component);
        if path.is_symlink() || component == Component::ParentDir {
            path = path.canonicalize()?;
        }
        if !path.starts_with(into) {
            return Err(Error::msg("it would lie outside the archive's directory"));
        }
        if !path.is_dir() {
            fs::create_dir(&path)?;
        }
    }
    Ok(path)
}

/// An entry's time, if it has one that does not depend on a time zone.
fn time_of(entry: &ZipFile<'_, impl Read>) -> SystemTime {
    for field in entry.extra_data_fields() {
        if let ExtraField::ExtendedTimestamp(times) = field
            && let Some(seconds) = times.mod_time()
        {
            return UNIX_EPOCH + Duration::from_secs(seconds.into());
        }
    }
    SystemTime::now()
}

fn untar(stream: impl Read, into: &Path, allowance: &mut Allowance) -> Result {
    let readable = std::cell::Cell::new(MAX_HEADER);
    let mut tar = tar::Archive::new(Metered { stream, readable: &readable });
    for entry in tar.entries()? {
        let mut entry = entry?;
        allowance.admit(entry.size())?;
        readable.set(entry.size().saturating_add(MAX_HEADER));
        if !entry.unpack_in(into).map_err(with_causes)? {
            return Err(escapes(&entry.path_bytes()));
        }
        keep_writable(&mut entry, into)?;
    }
    // A gzip stream's checksum is at its very end, after the archive's padding.
    readable.set(allowance.limit);
    io::copy(&mut tar.into_inner(), &mut io::sink())?;
    Ok(())
}

/// A directory comes before what is in it, so it must stay writable whatever its mode in the archive.
fn keep_writable(entry: &mut tar::Entry<'_, impl Read>, into: &Path) -> Result {
    use std::os::unix::fs::PermissionsExt;
    let dir = into.join(".").join(entry.path()?.strip_prefix("/").unwrap_or(&entry.path()?));
    if entry.header().entry_type().is_dir() && !dir.is_symlink() {
        fs::set_permissions(dir, fs::Permissions::from_mode(0o755))?;
    }
    Ok(())
}

/// The `tar` crate's own message names only the entry.
fn with_causes(error: io::Error) -> Error {
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    let causes: Vec<_> = chain.map(ToString::to_string).collect();
    // As a foreign error the text is classified, so a full disk is still known for one.
    io::Error::other(causes.join(": ")).into()
}

/// A stream that fails rather than give more than it is allowed to.
struct Metered<'a, R> {
    stream: R,
    readable: &'a std::cell::Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.stream.read(buffer)?;
        let left = self.readable.get().checked_sub(read as u64);
        self.readable.set(left.ok_or_else(|| io::Error::other("a header of the archive is larger than 1 MiB"))?);
        Ok(read)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use tar::EntryType::{self, Directory, GNULongName, Link, Regular, Symlink};

    use super::*;

    /// Each entry is a type, a name, and a content or link target. Names are not checked, as the crate's builder would.
    fn tar_of(entries: &[(EntryType, &str, &str)]) -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        for &(kind, name, text) in entries {
            let mut header = tar::Header::new_gnu();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            let (content, target) = if matches!(kind, Symlink | Link) { ("", text) } else { (text, "") };
            header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
            header.set_entry_type(kind);
            header.set_mode(0o555);
            header.set_size(content.len() as u64);
            header.set_cksum();
            builder.append(&header, content.as_bytes()).unwrap();
        }
        builder.into_inner().unwrap()
    }

    /// Each entry is a name, and a content or `-> TARGET`.
    fn zip_of(entries: &[(&str, &str)]) -> Vec<u8> {
        let (mut writer, options) =
            (zip::ZipWriter::new(io::Cursor::new(Vec::new())), zip::write::SimpleFileOptions::default());
        for &(name, text) in entries {
            if let Some(target) = text.strip_prefix("-> ") {
                writer.add_symlink(name, target, options).unwrap();
            } else {
                writer.start_file(name, options).unwrap();
                writer.write_all(text.as_bytes()).unwrap();
            }
        }
        writer.finish().unwrap().into_inner()
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    /// Unpacks with a limit of 10 KiB, asserts that nothing outside changed, and returns the content of `d/f`.
    fn unpacked(name: &str, bytes: &[u8]) -> Result<String> {
        let root = tempfile::tempdir().unwrap();
        let [archive, precious, into] = [name, "precious", "into"].map(|name| root.path().join(name));
        fs::write(&archive, bytes).unwrap();
        fs::write(&precious, "mine").unwrap();
        let result = Format::of(&archive)?.unpack(&archive, &into, Some(10 << 10), &Cancel::new());
        assert_eq!(fs::read_to_string(precious).unwrap(), "mine");
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 3);
        result.map(|()| fs::read_to_string(into.join("d/f")).unwrap())
    }

    #[test]
    fn unpacks_each_format() {
        let tar = tar_of(&[(Directory, "./", ""), (Directory, "d/", ""), (Regular, "d/g", "x"), (Symlink, "d/f", "g")]);
        for (name, bytes) in [("a.TGZ", gzip(&tar)), ("a.tar", tar), ("a.jar", zip_of(&[("d/f", "x")]))] {
            assert_eq!(unpacked(name, &bytes).unwrap(), "x");
        }
    }

    #[test]
    fn a_zip_keeps_its_links_and_never_writes_through_one_that_leads_out() {
        let inside = zip_of(&[("real/g", "x"), ("d", "-> real"), ("d/f", "-> g"), ("sh", "-> /bin/sh")]);
        assert_eq!(unpacked("a.zip", &inside).unwrap(), "x");
        assert_eq!(unpacked("a.zip", &zip_of(&[("d/f", "-> ../../precious")])).unwrap(), "mine");
        assert_eq!(unpacked("a.zip", &zip_of(&[("d/f", "-> ../../precious"), ("./d/f", "x")])).unwrap(), "x");
        for name in ["up/precious", "up/new/file"] {
            let error = unpacked("a.zip", &zip_of(&[("up", "-> .."), (name, "x")])).unwrap_err();
            assert!(error.message().contains("outside") && error.message().contains(name), "{error}");
        }
    }

    #[test]
    fn a_stopped_job_unpacks_nothing() {
        let (root, cancel) = (tempfile::tempdir().unwrap(), Cancel::new());
        cancel.kill("stopped");
        let tar = tar_of(&[(Regular, "f", "x")]);
        for (format, bytes) in [(Format::TarGz, gzip(&tar)), (Format::Tar, tar), (Format::Zip, zip_of(&[("f", "x")]))] {
            let [archive, into] = ["archive", "into"].map(|name| root.path().join(name));
            fs::write(&archive, bytes).unwrap();
            let error = format.unpack(&archive, &into, None, &cancel).unwrap_err();
            assert_eq!((error.kind(), fs::read_dir(into).unwrap().count()), (howdah_core::ErrorKind::Cancelled, 0));
        }
    }

    #[test]
    fn no_entry_escapes() {
        for (name, bytes) in [
            ("a.zip", zip_of(&[("../precious", "x")])),
            ("a.tar", tar_of(&[(Regular, "../precious", "x")])),
            ("a.tar", tar_of(&[(Symlink, "up", ".."), (Regular, "up/precious", "x")])),
            ("a.tar", tar_of(&[(Link, "same", "../precious"), (Regular, "same", "x")])),
        ] {
            let error = unpacked(name, &bytes).unwrap_err();
            assert!(error.message().contains("outside"), "{error}");
        }
    }

    #[test]
    fn refuses_what_is_too_large_or_damaged() {
        let large = "x".repeat(2 << 20);
        let mut understated = zip_of(&[("d/f", &large)]);
        let size = (large.len() as u32).to_le_bytes();
        while let Some(at) =
            memchr::memmem::find(&understated, &size).filter(|&at| at < 30 || at > understated.len() - 99)
        {
            understated[at..at + 4].copy_from_slice(&[1, 0, 0, 0]);
        }
        let whole = gzip(&tar_of(&[(Regular, "d/f", "x")]));
        for (name, bytes, message) in [
            ("a.zip", zip_of(&[("d/f", &large)]), "more than 10240 bytes"),
            ("a.zip", understated, "size"),
            ("a.tgz", gzip(&tar_of(&[(Regular, "d/f", &large)])), "more than 10240 bytes"),
            ("a.tgz", gzip(&tar_of(&[(GNULongName, "x", &large)])), "larger than 1 MiB"),
            ("a.tgz", whole[..whole.len() - 4].to_vec(), "end of file"),
        ] {
            let error = unpacked(name, &bytes).unwrap_err();
            assert!(error.message().contains(message), "{message:?} is not in {error}");
        }
    }
}
