//! Builds the Java side for one Java and one Hadoop, and the command that starts a JVM on it.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use howdah_core::conf::Configuration;
use howdah_core::{ErrorKind, Result, os};

use super::code::Code;
use super::compile::write_all;
use super::session::{Exit, Jvms, Reporting, Session};
use super::sources::{FALLBACK_RESOURCES, LEADING_RESOURCES, SOURCES};
use super::{Environment, Installation, cache, expand_classpath};

const JAR: &str = "howdah.jar";
const DEFAULTS: &str = "defaults";
const ARCHIVE: &str = "classes.jsa";

/// Tasks make short-lived objects. Reusing a small space for them beats touching fresh pages, as in the Java suite of
/// the benchmark.
const YOUNG_BYTES_PER_CORE: u64 = 32 << 20;

/// Twenty times the usual counts before a method is optimised. What runs for each record still gets there at once. By
/// default the optimiser spends up to half of a short job's time on code that only sets the job up.
const LATE_OPTIMISING: [&str; 4] = [
    "-XX:Tier4InvocationThreshold=100000",
    "-XX:Tier4MinInvocationThreshold=12000",
    "-XX:Tier4CompileThreshold=300000",
    "-XX:Tier4BackEdgeThreshold=800000",
];

/// A worker runs one task, so it needs few threads for collecting and compiling.
const WORKER_CORES: usize = 2;

/// The packages of the JDK whose objects `Snapshot.java` can put back as they were.
const OPENED: [&str; 6] =
    ["java.io", "java.nio", "java.util", "java.util.concurrent", "java.util.concurrent.atomic", "sun.util.calendar"];

/// The compiled bridge, and the class-data archive that lets a JVM start on it quickly.
pub(super) struct Bridge {
    compiled: cache::Entry,
    archived: Option<cache::Entry>,
    /// The bridge and Hadoop's jars. The archive serves any class path that starts with these.
    shared: Vec<PathBuf>,
    /// Hadoop's test jars hold configuration files, and so must follow the user's.
    test_jars: Vec<PathBuf>,
}

impl Bridge {
    /// From the cache, where it is built the first time.
    pub fn prepare(hadoop: &Installation) -> Result<Self> {
        let name = |jar: &PathBuf| jar.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (test_jars, mut jars): (Vec<_>, Vec<_>) =
            expand_classpath(hadoop.classpath()).into_iter().partition(|jar| name(jar).ends_with("-tests.jar"));
        // Most classes are found in these.
        jars.sort_by_cached_key(|jar| !name(jar).starts_with("hadoop-"));
        let java = hadoop.java();
        let stamps: Vec<_> = jars.iter().chain([&java]).map(|file| cache::stamp(file)).collect();
        let compiled = cache::entry("bridges", (SOURCES, LEADING_RESOURCES, FALLBACK_RESOURCES, stamps), |into| {
            compile(hadoop, &jars, into)
        })?;
        let jar = compiled.path.join(JAR);
        let mut bridge = Self { compiled, archived: None, shared: [vec![jar.clone()], jars].concat(), test_jars };
        if hadoop.jdk().version() >= 13 {
            bridge.archived = Some(cache::entry("archives", cache::stamp(&jar), |into| bridge.archive(hadoop, into))?);
        }
        Ok(bridge)
    }

    /// Runs a tiny job, and has the JVM archive its classes. Without an archive jobs only start more slowly.
    fn archive(&self, hadoop: &Installation, into: &Path) -> Result {
        let classpath = env::join_paths(self.shared.iter().chain([&self.compiled.path.join(DEFAULTS)]))?;
        let [mut driver, worker] = [(); 2].map(|()| {
            let mut java = Command::new(hadoop.java());
            java.args(java_options(hadoop))
                .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp"])
                .arg(&classpath);
            java
        });
        driver.arg(option("-XX:ArchiveClassesAtExit=", &into.join(ARCHIVE)));
        driver.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let session = Session::new(&Configuration::empty(), hadoop, Reporting::Off)?;
        if session.run(Jvms { driver, worker }, &Code::default(), &[], "howdah.Training", &[])? != Exit::Code(0) {
            log::warn!(target: "howdah.Jars", "This Java cannot archive classes, so jobs will start more slowly");
            let _ = fs::remove_file(into.join(ARCHIVE));
        }
        Ok(())
    }

    /// The commands for a driver and its workers. `defaults` are options that the user's own override.
    pub fn jvms(&self, environment: &Environment, defaults: &[&str]) -> Result<Jvms> {
        let mut worker = self.command(environment, WORKER_CORES, defaults)?;
        worker.arg(format!("-XX:ActiveProcessorCount={WORKER_CORES}"));
        Ok(Jvms { driver: self.command(environment, os::cores(), defaults)?, worker })
    }

    fn command(&self, environment: &Environment, cores: usize, defaults: &[&str]) -> Result<Command> {
        let hadoop = environment.installation();
        let mut java = environment.java();
        java.args(java_options(hadoop)).arg("-XX:-UsePerfData").args(LATE_OPTIMISING).args(defaults);
        if let Some(archive) = self.archived.as_ref().map(|entry| entry.path.join(ARCHIVE)).filter(|file| file.exists())
        {
            java.arg(option("-XX:SharedArchiveFile=", &archive)).args(["-Xlog:cds=off", "-Xlog:cds+dynamic=off"]);
        }
        let users = environment.java_options()?;
        let implicit = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"].map(|name| environment.text(name));
        let all = || users.iter().chain(implicit.iter().flatten()).flat_map(|options| options.split_whitespace());
        // Java refuses two collectors.
        if !all().any(|option| option.starts_with("-XX:+Use") && option.ends_with("GC")) {
            java.arg("-XX:+UseParallelGC");
            if !all().any(|option| option.starts_with("-Xm") || option.contains("New") || option.contains("RAM")) {
                let young = (cores as u64 * YOUNG_BYTES_PER_CORE).min(os::free_memory() / 16);
                java.arg(format!("-XX:MaxNewSize={}m", (young >> 20).max(8)));
            }
        }
        let own = self.shared.iter().cloned().chain(environment.conf_dir().map(Path::to_owned));
        let mut classpath = environment.with_user_entries(own.chain(self.test_jars.iter().cloned()).collect());
        classpath.push(self.compiled.path.join(DEFAULTS));
        java.args(users).arg("-cp").arg(env::join_paths(classpath)?);
        Ok(java)
    }
}

/// The options that Hadoop and the bridge need.
fn java_options(hadoop: &Installation) -> Vec<String> {
    let mut options: Vec<_> = hadoop.java_options().iter().map(|option| option.to_string()).collect();
    if hadoop.jdk().version() >= 9 {
        options.extend(OPENED.map(|package| format!("--add-opens=java.base/{package}=ALL-UNNAMED")));
    }
    options
}

/// An option that ends in a path.
pub(super) fn option(prefix: &str, path: &Path) -> OsString {
    [prefix.as_ref(), path.as_os_str()].into_iter().collect()
}

fn compile(hadoop: &Installation, jars: &[PathBuf], into: &Path) -> Result {
    let jdk = hadoop.jdk();
    let version = hadoop.version();
    log::info!(target: "howdah.Jars", "Preparing for Hadoop {version} on Java {}, once", jdk.version());
    write_all(&into.join(DEFAULTS), FALLBACK_RESOURCES)?;
    jdk.build_jar(SOURCES, LEADING_RESOURCES, jars, &into.join(JAR)).map_err(|error| match error.kind() {
        ErrorKind::Other => (error.context(format!("howdah's Java side does not fit Hadoop {version}")))
            .with_hint("it needs Hadoop 3.2 or later; set HOWDAH_HADOOP_VERSION=3.3.6 to have such a client fetched"),
        _ => error,
    })
}
