//! What all requests share.

use std::fs::File;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result, os};
use howdah_runtime::history;
use howdah_runtime::spec::Framework;
use howdah_yarn::find::Jobs;
use serde_json::{Value, json};

use crate::access::FileAccess;
use crate::catalog::Catalog;
use crate::download::Tickets;
use crate::request::Place;
use crate::runs::Runs;
use crate::text::Decoders;
use crate::upload::Uploads;
use crate::{Host, Settings};

/// Runs and uploads are kept for as long as job records.
pub const KEPT_FOR: Duration = Duration::from_secs(history::MAX_AGE_DAYS * 24 * 3600);

/// The name under which the console logs.
pub const LOGGER: &str = "howdah.Console";

/// The running console.
pub struct Console {
    pub conf: Configuration,
    /// The directory that `--config` named, which jobs must be told.
    pub config_dir: Option<PathBuf>,
    /// Where the configuration sends jobs.
    pub place: Place,
    /// This executable.
    pub howdah: PathBuf,
    pub host: Host,
    pub access: FileAccess,
    pub jobs: Jobs,
    pub catalog: Catalog,
    pub runs: Runs,
    pub uploads: Uploads,
    pub tickets: Tickets,
    pub decoders: Decoders,
    _lock: File,
}

impl Console {
    /// Takes over the queue that an earlier console left, and starts the threads that last as long as the process.
    pub fn start(settings: Settings, host: Host) -> Result<&'static Self> {
        let conf = settings.conf;
        let home = history::home()?;
        let dir = home.join("console");
        let lock = os::create_private_dir(&dir).and_then(|()| os::create_private_file(&dir.join("lock")));
        let lock = lock.context(|| dir.display())?;
        lock.try_lock().map_err(|_| {
            Error::msg(format!("another console is running on {}", home.display()))
                .with_hint("use that one, or give this one a HOWDAH_HOME of its own")
        })?;
        // A command may run in another directory, where a relative name would lead elsewhere.
        let inherited = std::env::var_os("HADOOP_CONF_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        let config_dir = settings.config_dir.or(inherited.filter(|dir| dir.is_relative()));
        let howdah = std::env::current_exe()?;
        let console: &Self = Box::leak(Box::new(Self {
            config_dir: config_dir.map(std::path::absolute).transpose()?,
            place: if Framework::from_conf(&conf)? == Framework::Yarn { Place::Cluster } else { Place::Local },
            access: FileAccess::new(&conf, &settings.roots, &dir)?,
            jobs: Jobs::new(conf.clone())?,
            catalog: Catalog::new(history::JobHistory::under(&home)),
            runs: Runs::open(dir.join("runs"), howdah.clone(), settings.parallel.get(), settings.queue.get())?,
            uploads: Uploads::open(&dir.join("uploads"), settings.upload_limit)?,
            tickets: Tickets::default(),
            decoders: Decoders::default(),
            howdah,
            host,
            conf,
            _lock: lock,
        }));
        thread::spawn(|| console.runs.dispatch());
        thread::spawn(|| console.clean_up_hourly());
        Ok(console)
    }

    /// Reads the job records ahead of the first request, then removes old runs and uploads once an hour.
    fn clean_up_hourly(&self) {
        if let Err(error) = self.catalog.recorded() {
            log::warn!(target: LOGGER, "{error}");
        }
        loop {
            if let Err(error) = self.runs.prune().and_then(|()| self.uploads.prune()) {
                log::warn!(target: LOGGER, "{error}");
            }
            thread::sleep(Duration::from_secs(3600));
        }
    }

    /// What the pages need to know first.
    pub fn info(&self) -> Value {
        json!({
            "version": self.host.version,
            "user": os::user_name(),
            "host": os::host_name(),
            "configuration": self.conf.source(),
            "roots": self.access.roots().map(|root| root.to_string()).collect::<Vec<_>>(),
            "directory": self.access.directory,
            "hdfs": self.access.hdfs().map(ToString::to_string),
            "place": self.place,
            "examples": self.host.examples,
            "upload_limit": self.uploads.limit,
        })
    }
}

/// Hexadecimal digits for `N` bytes that cannot be guessed.
pub fn random_hex<const N: usize>() -> Result<String> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(Error::msg)?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}
