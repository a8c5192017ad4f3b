//! The options that come before the command.

use std::path::PathBuf;

use howdah::conf::Configuration;
use howdah::{Context, Result};

/// What every command is told.
#[derive(Clone, Debug, Default)]
pub struct Global {
    /// `--config DIR`.
    pub config: Option<PathBuf>,
    /// `--dry-run DIR`.
    pub dry_run: Option<PathBuf>,
    /// Whether howdah was called through a shim, and so prints only Hadoop's plain lines.
    pub plain: bool,
}

impl Global {
    /// Loads the site files. The directory of a dry run goes into `howdah.dry-run.dir`.
    pub fn configuration(&self) -> Result<Configuration> {
        let mut conf = Configuration::load(self.config.as_deref())?;
        if let Some(dir) = &self.dry_run {
            conf.set("howdah.dry-run.dir", &*std::path::absolute(dir).context(|| "--dry-run")?.to_string_lossy());
        }
        Ok(conf)
    }
}
