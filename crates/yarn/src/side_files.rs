//! Puts `-files`, `-archives`, `-libjars` and the site's framework archive where NodeManagers can fetch them.

use howdah_core::{Context, Result};
use howdah_hdfs::name_node_of;
use howdah_runtime::spec::{SideFile, SideFileKind, StepSpec};
use howdah_store::{CreateOptions, FileStatus, FileSystem, Files, Path, copy_stream};

use super::area::PRIVATE;
use crate::staging::{CacheFile, CacheUse, is_plain_name, side_link};

pub(super) const FRAMEWORK: &str = "mapreduce.application.framework.path";

/// A file that containers need.
pub(super) struct Wanted {
    pub path: Path,
    pub link: String,
    role: CacheUse,
    /// The subdirectory of the job's that a copy goes to.
    folder: String,
}

/// The job's side files, and with `jvms` also what only Hadoop's JVMs use.
pub(super) fn wanted(spec: &StepSpec, jvms: bool) -> Result<Vec<Wanted>> {
    let mut all = Vec::new();
    for (number, side) in spec.side_files.iter().enumerate() {
        all.push(Wanted::new(number, side, side.kind.into()));
    }
    if !jvms {
        return Ok(all);
    }

    let mut for_jvms = Vec::new();
    if let Some(uri) = spec.conf.get(FRAMEWORK)?.filter(|uri| !uri.trim().is_empty()) {
        for_jvms.push((uri, CacheUse::Archive));
    }
    for uri in spec.conf.get_list("tmpjars")? {
        for_jvms.push((uri, CacheUse::Library));
    }
    // These lie in a container's directory too, so their names must not clash with those of the side files.
    let mut named = spec.side_files.clone();
    for (uri, role) in for_jvms {
        let side = SideFile::parse(uri.trim(), SideFileKind::File, &spec.files).context(|| &uri)?;
        if named.named(&side.name).is_some_and(|same| same.path == side.path) {
            continue;
        }
        named.add(side.clone())?;
        let mut wanted = Wanted::new(all.len(), &side, role);
        if role == CacheUse::Archive {
            // The site's class path names this link.
            wanted.link = side.name;
        }
        all.push(wanted);
    }
    Ok(all)
}

impl Wanted {
    fn new(number: usize, side: &SideFile, role: CacheUse) -> Self {
        let kind = match role {
            CacheUse::File => "files",
            CacheUse::Archive => "archives",
            CacheUse::Library => "libjars",
        };
        Self { path: side.path.clone(), link: side_link(number, side), role, folder: format!("{kind}/{number}") }
    }

    /// Uses the file where it is if that is the cluster's file system, and otherwise copies it under `job_dir`.
    pub fn ship(&self, files: &Files, job_dir: &Path, options: CreateOptions) -> Result<CacheFile> {
        let (source, target) = (files.of(&self.path)?, files.of(job_dir)?);
        let original = source.existing(&self.path)?;
        let name = self.path.name().to_string_lossy();
        // A federated cluster has several, behind the mount table that is its default file system.
        let federated = files.stores_behind(files.default_root()).unwrap_or_default();
        let is_federated = name_node_of(&self.path).is_some() && federated.contains(&self.path.with_path("/"));
        let is_on_cluster = self.path.same_file_system(job_dir) || is_federated;
        // A NodeManager writes the file's name into a shell script as it is.
        if is_on_cluster && !self.path.is_local() && is_plain_name(&name) {
            let public = is_public(&*source, &original)?;
            return Ok(CacheFile::new(original, self.link.clone(), self.role, public));
        }
        let plain = name.replace(|character: char| !is_plain_name(character.encode_utf8(&mut [0; 4])), "_");
        let copy = job_dir.join(&self.folder).join(plain);
        copy_tree(&*source, &original, &*target, &copy, options).context(|| format!("cannot upload {}", self.path))?;
        Ok(CacheFile::new(target.existing(&copy)?, self.link.clone(), self.role, false))
    }
}

fn copy_tree(
    source: &dyn FileSystem,
    from: &FileStatus,
    target: &dyn FileSystem,
    to: &Path,
    options: CreateOptions,
) -> Result {
    if !from.is_dir {
        let mut copy = target.create(to, options)?;
        copy_stream(&mut source.open(&from.path)?.stream(0..from.len), &mut copy)?;
        return copy.close();
    }
    from.refuse_loop()?;
    target.mkdirs(to, Some(PRIVATE))?;
    for entry in source.list(&from.path)? {
        copy_tree(source, &entry, target, &to.join(entry.path.name()), options)?;
    }
    Ok(())
}

/// Whether every user can read the file.
fn is_public(fs: &dyn FileSystem, file: &FileStatus) -> Result<bool> {
    if file.is_dir || file.mode & 0o004 == 0 {
        return Ok(false);
    }
    for dir in std::iter::successors(file.path.parent(), Path::parent) {
        if fs.existing(&dir)?.mode & 0o001 == 0 {
            return Ok(false);
        }
    }
    Ok(true)
}
