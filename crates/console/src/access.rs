//! Keeps requests under the roots, or on the configured cluster.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, ErrorKind, Result};
use howdah_store::{FileStatus, FileSystem, Files, Node, Path};

/// How long a request waits for a store's first answer. The stores' own clients go on trying for minutes.
const STORE_TIMEOUT: Duration = Duration::from_secs(15);

/// The files that the console may touch.
pub struct FileAccess {
    pub files: Files,
    /// Where local relative paths start, and commands run: the working directory, or if no root holds that, the first.
    pub directory: PathBuf,
    /// Without symbolic links.
    roots: Vec<PathBuf>,
    /// The roots that were given as URIs of other stores, such as buckets.
    remote_roots: Vec<Path>,
    /// The console's own directory, which holds the secrets of waiting jobs, and may lie under a root.
    private: PathBuf,
}

impl FileAccess {
    /// Fails if a local root is not a directory. No server is asked about the others.
    pub fn new(conf: &Configuration, roots: &[PathBuf], private: &std::path::Path) -> Result<Self> {
        let files = Files::new(conf)?;
        let (mut local, mut remote_roots) = (Vec::new(), Vec::new());
        for root in roots {
            let option = || format!("--root {}", root.display());
            let path = Path::parse(root).context(option)?;
            if path.scheme().is_some() && !path.is_local() {
                remote_roots.push(files.qualify(&path).context(option)?);
            } else {
                let dir = if path.is_local() { path.as_std() } else { root };
                local.push(dir.join("").canonicalize().context(option)?);
            }
        }
        let mut directory = std::env::current_dir()?;
        if let Some(first) = local.first()
            && !local.iter().any(|root| directory.starts_with(root))
        {
            directory = first.clone();
        }
        Ok(Self { files, directory, roots: local, remote_roots, private: private.canonicalize()? })
    }

    /// All the roots, the local ones first.
    pub fn roots(&self) -> impl Iterator<Item = Path> {
        self.roots.iter().map(|root| Path::local(root)).chain(self.remote_roots.iter().cloned())
    }

    /// The roots as a user would write them.
    pub fn root_names(&self) -> Vec<String> {
        let local = self.roots.iter().map(|root| root.display().to_string());
        local.chain(self.remote_roots.iter().map(Path::to_string)).collect()
    }

    /// The root of the cluster's file system, if one is configured.
    pub fn hdfs(&self) -> Option<&Path> {
        Some(self.files.default_root()).filter(|root| !root.is_local())
    }

    /// Reads a path as the command line would. It need not exist, but wherever its links lead must be allowed.
    pub fn resolve(&self, text: &str) -> Result<Path> {
        self.resolve_from(&self.directory, text)
    }

    /// Like [`resolve`](Self::resolve), for a command that runs in `directory`.
    pub fn resolve_from(&self, directory: &std::path::Path, text: &str) -> Result<Path> {
        let path = self.qualify(directory, text)?;
        if self.allows(&path) { Ok(path) } else { Err(self.explain_refusal(&path, text)) }
    }

    /// The file system of an allowed path, once it has shown that it answers.
    pub fn system(&self, path: &Path) -> Result<Arc<dyn FileSystem>> {
        if !path.is_local() {
            let (files, asked) = (self.files.clone(), path.clone());
            let (sender, answered) = mpsc::channel();
            // If no answer comes, the thread is left to wait for one.
            let ask = move || drop(sender.send(files.of(&asked).and_then(|system| system.status(&asked))));
            std::thread::Builder::new().spawn(ask)?;
            let answer = answered.recv_timeout(STORE_TIMEOUT).map_err(|_| {
                let message = format!("{} has not answered for {} s", path.with_path("/"), STORE_TIMEOUT.as_secs());
                Error::new(ErrorKind::Unreadable, message).with_hint("it may be down; nothing has been changed")
            })?;
            answer?;
        }
        self.files.of(path)
    }

    /// Like [`resolve`](Self::resolve), for something that exists and can be read from end to end.
    pub fn readable(&self, text: &str) -> Result<(Arc<dyn FileSystem>, FileStatus)> {
        let path = self.resolve(text)?;
        let system = self.system(&path)?;
        match system.existing(&path)? {
            FileStatus { node: Node::Special, .. } => Err(Error::usage(format!("{path} is a pipe or a device"))),
            FileStatus { node: Node::BrokenLink, .. } => {
                // Whether a link's target exists may be told only inside the roots.
                let target = self.files.resolve(&path)?.as_std().read_link()?;
                let holder = real_path(&self.files.resolve(&path)?.as_std().with_file_name(""))?;
                if !self.allows(&Path::local(&holder.join(&target))) {
                    return Err(self.refusal(text));
                }
                let message = format!("{path} is a link to {}, which does not exist", target.display());
                Err(Error::new(ErrorKind::NotFound, message))
            }
            status => Ok((system, status)),
        }
    }

    /// Reads the path of a name to be removed or renamed. If it is a link, that is what changes, not its target.
    pub fn resolve_name(&self, text: &str) -> Result<Path> {
        let path = self.qualify(&self.directory, text)?;
        let stored = self.files.resolve(&path)?;
        let is_link = stored.is_local() && stored.as_std().is_symlink();
        let contains_what_the_console_needs = || {
            let real = real_path(stored.as_std()).unwrap_or_default();
            self.roots.iter().chain([&self.private]).any(|kept| kept.starts_with(&real))
        };
        match path.parent() {
            Some(parent) if self.allows(&parent) && (is_link || !stored.is_local()) => Ok(path),
            Some(parent) if self.allows(&parent) && self.allows(&path) && !contains_what_the_console_needs() => {
                Ok(path)
            }
            _ if self.allows(&path) => Err(Error::new(
                ErrorKind::PermissionDenied,
                format!("the console needs {path}, and leaves it in place"),
            )),
            _ => Err(self.explain_refusal(&path, text)),
        }
    }

    /// Reads a job's input, which may be a pattern. All that it matches must be allowed.
    pub fn resolve_pattern(&self, text: &str) -> Result<Path> {
        let pattern = self.qualify(&self.directory, text)?;
        if !pattern.is_local() && self.allows(&pattern) {
            self.system(&pattern)?;
        }
        let matches = self.files.glob(&pattern).unwrap_or_default();
        if matches.is_empty() {
            return self.resolve(text);
        }
        if matches.iter().all(|found| self.allows(&found.path)) { Ok(pattern) } else { Err(self.refusal(text)) }
    }

    /// Whether a qualified path is allowed.
    pub fn allows(&self, path: &Path) -> bool {
        let is_under_root = self.remote_roots.iter().any(|root| path.starts_with(root));
        if !path.is_local() && !is_under_root && !path.same_file_system(self.files.default_root()) {
            return false;
        }
        // A mount table may link to local files, which are allowed only inside the roots.
        let Ok(path) = self.files.resolve(path) else { return false };
        if !path.is_local() {
            return true;
        }
        let inside =
            |real: PathBuf| self.roots.iter().any(|root| real.starts_with(root)) && !real.starts_with(&self.private);
        real_path(path.as_std()).is_ok_and(inside)
    }

    /// The error for a path that is not allowed. It does not tell whether anything is there.
    pub fn refusal(&self, text: &str) -> Error {
        let mut allowed = self.root_names();
        allowed.extend(self.hdfs().map(Path::to_string));
        Error::new(ErrorKind::PermissionDenied, format!("{text} leads outside the console's directories"))
            .with_hint(format!("they are {}; howdah serve --root DIR adds one", allowed.join(", ")))
    }

    /// A path is also refused if its links cannot be followed, as when a name is too long. Inside a root, that is said.
    fn explain_refusal(&self, path: &Path, text: &str) -> Error {
        if path.is_local()
            && let Err(error) = real_path(path.as_std())
            && !path.as_std().ancestors().any(|above| above.is_symlink())
            && path.ancestors().find(|above| real_path(above.as_std()).is_ok()).is_some_and(|above| self.allows(&above))
        {
            return Error::from(error).context(text);
        }
        self.refusal(text)
    }

    /// Qualifying a path, or expanding a pattern, may connect to its server. So one that is not allowed is refused first.
    fn qualify(&self, directory: &std::path::Path, text: &str) -> Result<Path> {
        let path = Path::parse(text)?;
        if !path.is_local() && path.authority().is_some() && !self.allows(&path) {
            return Err(self.refusal(text));
        }
        if path.as_std().is_relative() && self.files.default_root().is_local() {
            return Ok(Path::local(directory).join(path.as_std()));
        }
        self.files.qualify(&path)
    }
}

/// `path` with its links resolved, as far as it exists.
fn real_path(path: &std::path::Path) -> io::Result<PathBuf> {
    for existing in path.ancestors() {
        match existing.canonicalize() {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {}
            real => return Ok(real?.join(path.strip_prefix(existing).map_err(io::Error::other)?)),
        }
    }
    Err(io::ErrorKind::NotFound.into())
}
