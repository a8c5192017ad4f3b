//! The configuration keys that matter for following a job, as one typed value for each concern.

use std::sync::OnceLock;
use std::time::Duration;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};
use howdah_hdfs::{rpc, web};
use howdah_store::{Files, Path};

use crate::staging::places;

const WEB_TIMEOUT: Duration = Duration::from_secs(60);

/// A cluster's settings. Each concern is read when it is first needed, so that a bad value for logs, say, does not
/// keep anybody from submitting or killing a job.
pub(super) struct Settings {
    conf: Configuration,
    files: Files,
    may_ask_master: OnceLock<Result<bool>>,
    kill_grace: OnceLock<Result<Duration>>,
    history: OnceLock<Result<HistoryDirectories>>,
    web: OnceLock<Result<WebServices>>,
}

/// Where the history files of ended jobs are.
pub(super) struct HistoryDirectories {
    /// Where application masters leave them, in a directory for each user.
    pub intermediate: Path,
    /// Where a history server moves them.
    pub done: Path,
}

/// How YARN's web services are reached.
pub(super) struct WebServices {
    /// The `host:port` of each ResourceManager. The logs on a node can be read even if these are not known.
    pub resource_managers: Result<Vec<String>>,
    /// `http` or `https`.
    pub scheme: &'static str,
    pub client: web::Client,
}

impl Settings {
    pub fn new(conf: &Configuration) -> Result<Self> {
        Ok(Self {
            conf: conf.clone(),
            files: Files::new(conf)?,
            may_ask_master: OnceLock::new(),
            kill_grace: OnceLock::new(),
            history: OnceLock::new(),
            web: OnceLock::new(),
        })
    }

    /// The whole configuration, from which RPC clients take their addresses and security.
    pub fn conf(&self) -> &Configuration {
        &self.conf
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    /// Whether clients may connect to application masters. Sites turn that off where a firewall is in the way.
    pub fn may_ask_master(&self) -> Result<bool> {
        once(&self.may_ask_master, || Ok(!self.conf.get_bool("mapreduce.job.am-access-disabled", false)?)).copied()
    }

    /// How long an application master gets to end its job, before the ResourceManager is told to kill it.
    pub fn kill_grace(&self) -> Result<Duration> {
        let read = || {
            let millis = self.conf.get_int("yarn.app.mapreduce.am.hard-kill-timeout-ms", 10_000)?;
            Ok(Duration::from_millis(millis.try_into().unwrap_or(0)))
        };
        once(&self.kill_grace, read).copied()
    }

    pub fn history(&self) -> Result<&HistoryDirectories> {
        once(&self.history, || {
            let default_done = places::root(&self.conf, &self.files)?.join("history/done");
            Ok(HistoryDirectories {
                intermediate: places::history_inbox(&self.conf, &self.files)?,
                done: self.directory("mapreduce.jobhistory.done-dir", &default_done.to_string())?,
            })
        })
    }

    pub fn web(&self) -> Result<&WebServices> {
        once(&self.web, || {
            let is_https = self.conf.get_or("yarn.http.policy", "")?.trim().eq_ignore_ascii_case("HTTPS_ONLY");
            Ok(WebServices {
                resource_managers: rpc::resource_manager_pages(&self.conf, is_https),
                scheme: if is_https { "https" } else { "http" },
                client: web::Client::new(&self.conf, WEB_TIMEOUT)?,
            })
        })
    }

    /// The directory that `key` names, qualified.
    fn directory(&self, key: &str, default: &str) -> Result<Path> {
        self.files.qualify(&Path::parse(self.conf.get_or(key, default)?.trim())?)
    }
}

fn once<T>(cell: &OnceLock<Result<T>>, read: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get_or_init(read).as_ref().map_err(Error::clone)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(pairs: &[(&str, &str)]) -> Settings {
        Settings::new(&Configuration::from_pairs(pairs.iter().copied())).unwrap()
    }

    #[test]
    fn a_bad_value_fails_only_its_own_concern() {
        let settings = settings(&[("yarn.app.mapreduce.am.hard-kill-timeout-ms", "soon")]);
        assert!(settings.kill_grace().unwrap_err().message().contains("hard-kill-timeout-ms"));
        assert!(settings.may_ask_master().unwrap());
        assert_eq!(settings.web().unwrap().scheme, "http");
    }
}
