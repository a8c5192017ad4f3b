//! The file that `howdah.report` names.

use std::io::Write;

use howdah_core::conf::{Configuration, Secrets};
use howdah_core::{Context, Error, Result};
use howdah_store::commit::real_path;
use howdah_store::{CreateOptions, Files, NewFile, Node, Path};

use super::report::Report;
use crate::task::MapTask;

/// The key that names the file for a run's report.
pub const REPORT: &str = "howdah.report";

pub(super) struct ReportFile {
    /// On the store that holds it, which is never a mount table.
    pub path: Path,
    files: Files,
    /// Whether something had its name when the run began.
    pub existed: bool,
    /// A device such as `/dev/stdout` cannot take back what it has been given, so it gets only the last report.
    is_device: bool,
}

impl ReportFile {
    /// The file that `conf` names, if it names one. As in `-files`, a path without a scheme is on this machine: that is
    /// where a scheduler looks, and it can be written when the cluster is down.
    pub fn named_by(conf: &Configuration) -> Result<Option<Self>> {
        let Some(text) = conf.get(REPORT)?.filter(|text| !text.is_empty()) else { return Ok(None) };
        Self::open(conf, &text).context(|| REPORT).map(Some)
    }

    fn open(conf: &Configuration, text: &str) -> Result<Self> {
        let named = Path::parse(text)?;
        // A wrong setting must not keep a local report from telling of it.
        let is_local = matches!(named.scheme(), None | Some("file"));
        let files = if is_local { Files::new(&Configuration::empty()) } else { Files::new(conf) }?;
        let path = files.resolve(&files.qualify(&named)?)?;
        let old = files.of(&path)?.status(&path)?;
        if old.as_ref().is_some_and(|old| old.is_dir) {
            return Err(Error::usage(format!("{path} is a directory")).with_hint("name a file"));
        }
        let is_device = path.is_local()
            && path.as_std().starts_with("/dev")
            && old.as_ref().is_some_and(|old| old.node != Node::Plain);
        Ok(Self { path, files, existed: old.is_some(), is_device })
    }

    /// Replaces the file in one step, so that a reader sees one whole report or another, even after a power cut.
    pub fn write(&self, mut report: Report, secrets: &Secrets) -> Result {
        if self.is_device && report.finished.is_none() {
            return Ok(());
        }
        report.mask(secrets);
        let json = serde_json::to_string_pretty(&report)? + "\n";
        self.replace_with(json.as_bytes()).context(|| format!("cannot write {REPORT}"))
    }

    fn replace_with(&self, bytes: &[u8]) -> Result {
        let fs = self.files.of(&self.path)?;
        let mut file =
            NewFile::create(fs.clone(), &self.path, CreateOptions { overwrite: true, ..Default::default() })?;
        file.write_all(bytes)?;
        file.commit_durably()?;
        match self.path.parent() {
            Some(dir) if !self.is_device => fs.sync_directory(&dir),
            _ => Ok(()),
        }
    }

    /// Fails if the file is in the directory `output`. A job that fails leaves no output, so it could leave no report.
    pub fn check_outside(&self, output: &Path) -> Result {
        if !real_path(&self.files, &self.path)?.starts_with(&real_path(&self.files, output)?) {
            return Ok(());
        }
        Err(Error::usage(format!("{REPORT}: {} is inside the output directory", self.path))
            .with_hint("put it beside the output: a report is written even when there is no output"))
    }

    /// Fails if one of `tasks` would read the file.
    pub fn check_unread(&self, tasks: &[MapTask]) -> Result {
        for range in tasks.iter().flat_map(|task| &task.split.ranges) {
            if range.path.name() == self.path.name()
                && real_path(&self.files, &range.path).ok() == Some(real_path(&self.files, &self.path)?)
            {
                return Err(Error::usage(format!("{REPORT}: {} would be read as an input of the job", self.path))
                    .with_hint("remove that file, and put the report elsewhere or start its name with _"));
            }
        }
        Ok(())
    }
}
