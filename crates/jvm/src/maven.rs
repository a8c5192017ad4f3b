//! Fetches jars through the user's own `mvn`, so that their mirror and proxy apply.

use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use howdah_core::{Context, Error, Result};

use super::cache;
use super::installation::jar_in;

const DEPENDENCY_PLUGIN: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1";

/// Hadoop 3.5.0 has no Streaming, examples or archives artifact that resolves. These run on every supported version.
const TOOLS_VERSION: &str = "3.4.2";

/// The version of Hadoop that the next three constants are for.
const TRIMMED_VERSION: &str = "3.5.0";
/// Hadoop's own version of Jackson. Maven picks an older `jackson-core`, with which committers cannot write JSON.
const JACKSON_VERSION: &str = "2.18.6";
/// The version of Amazon's SDK that `hadoop-aws` names.
const SDK_VERSION: &str = "2.35.4";
/// What S3A uses of the SDK's bundle, which has 686 MB.
const SDK_MODULES: [&str; 5] = ["s3", "s3-transfer-manager", "sts", "apache-client", "netty-nio-client"];

/// A set of Hadoop's jars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jars {
    /// What a driver needs, with all dependencies.
    Client,
    /// What HDFS, YARN, the history server and containers need, with all dependencies. It includes the client.
    Daemons,
    /// The Streaming jar, Apache's examples and the tool that makes archives, without dependencies.
    Tools,
    /// The connector for S3. Like the next three, it is used together with the client.
    S3,
    /// The connector for Azure.
    Azure,
    /// The connector for Google Cloud Storage.
    Gcs,
    /// Hadoop's own DistCp.
    DistCp,
}

impl Jars {
    fn name(self) -> &'static str {
        match self {
            Self::Client => "client",
            Self::Daemons => "daemons",
            Self::Tools => "tools",
            Self::S3 => "s3",
            Self::Azure => "azure",
            Self::Gcs => "gcs",
            Self::DistCp => "distcp",
        }
    }

    fn artifacts(self) -> &'static [&'static str] {
        match self {
            Self::Client => &["common", "hdfs-client", "mapreduce-client-jobclient"],
            Self::Daemons => &[
                "common",
                "hdfs",
                "hdfs-client",
                "yarn-server-resourcemanager",
                "yarn-server-nodemanager",
                "yarn-server-timelineservice",
                "mapreduce-client-app",
                "mapreduce-client-jobclient",
                "mapreduce-client-shuffle",
                "mapreduce-client-hs",
            ],
            Self::Tools => &["streaming", "mapreduce-examples", "archives"],
            Self::S3 => &["aws"],
            Self::Azure => &["azure"],
            Self::Gcs => &["gcp"],
            Self::DistCp => &["distcp"],
        }
    }

    /// The cache directory that holds this set for a version of Hadoop, fetched if need be.
    pub(super) fn directory(self, version: &str) -> Result<PathBuf> {
        let version = if self == Self::Tools { TOOLS_VERSION } else { version };
        // A set whose jars change gets a new name, since a running JVM may be using the old ones.
        let name = match self {
            Self::Client if version == TRIMMED_VERSION => "client-2",
            Self::Tools => "tools-2",
            _ => self.name(),
        };
        cache::directory(&format!("hadoop-{version}"), name, |directory| {
            log::info!(target: "howdah.Jars", "Fetching the {} jars of Hadoop {version} with Maven, once", self.name());
            let pom = directory.with_added_extension("xml");
            fs::write(&pom, self.pom(version))?;
            run_dependency_goal(&pom, "copy-dependencies", "outputDirectory", directory)
                .map_err(|error| error.context(format!("cannot fetch Hadoop {version}")))?;
            // Hadoop 3.3 pulls in two bindings for SLF4J, which then complains at every start.
            if let Some((old, _)) = jar_in(directory, "slf4j-log4j12").zip(jar_in(directory, "slf4j-reload4j")) {
                fs::remove_file(old)?;
            }
            Ok(())
        })
    }

    fn pom(self, version: &str) -> String {
        let is_trimmed = version == TRIMMED_VERSION;
        let excluded: &[&str] = match self {
            Self::Client | Self::Daemons => &[],
            Self::Tools | Self::DistCp => &["*"],
            Self::S3 if is_trimmed => &["org.slf4j", "software.amazon.awssdk"],
            Self::S3 | Self::Azure | Self::Gcs => &["org.slf4j"],
        };
        let mut dependencies = String::new();
        for artifact in self.artifacts() {
            dependencies += &dependency("org.apache.hadoop", &format!("hadoop-{artifact}"), version, excluded);
        }
        if matches!(self, Self::Client | Self::Daemons) {
            // `Lz4Codec` needs it, and Hadoop's artifacts leave it to the distribution.
            dependencies += &dependency("at.yawk.lz4", "lz4-java", "1.10.4", &[]);
        }
        if self == Self::Client && is_trimmed {
            dependencies += &dependency("com.fasterxml.jackson.core", "jackson-core", JACKSON_VERSION, &[]);
        }
        if self == Self::S3 && is_trimmed {
            // Hadoop has these libraries already.
            let excluded = ["org.slf4j", "io.netty", "org.apache.httpcomponents"];
            for module in SDK_MODULES {
                dependencies += &dependency("software.amazon.awssdk", module, SDK_VERSION, &excluded);
            }
        }
        format!(
            "<project><modelVersion>4.0.0</modelVersion><groupId>howdah</groupId><artifactId>jars</artifactId>\
             <version>1</version><packaging>pom</packaging><dependencies>\n{dependencies}</dependencies></project>\n"
        )
    }
}

fn dependency(group: &str, artifact: &str, version: &str, excluded_groups: &[&str]) -> String {
    let exclusion = |group| format!("<exclusion><groupId>{group}</groupId><artifactId>*</artifactId></exclusion>");
    format!(
        "<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>\
         <exclusions>{}</exclusions></dependency>\n",
        excluded_groups.iter().map(exclusion).collect::<String>()
    )
}

/// The libraries that the Maven project around a directory such as `target/classes` needs at run time, but for
/// Hadoop's own. Maven is asked again only when a `pom.xml` has changed or a library has gone.
pub(super) fn runtime_libraries(classes: &Path) -> Result<Vec<PathBuf>> {
    const LIST: &str = "classpath";
    let poms = classes.ancestors().skip(2).map(|directory| directory.join("pom.xml"));
    let poms: Vec<_> = poms.take_while(|pom| pom.is_file()).collect();
    let Some(pom) = poms.first() else { return Ok(Vec::new()) };
    let stamps: Vec<_> = poms.iter().map(|pom| cache::stamp(pom)).collect();
    let resolve = |directory: &Path| {
        log::info!(target: "howdah.Jars", "Asking Maven for the libraries of {}", pom.display());
        run_dependency_goal(pom, "build-classpath", "mdep.outputFile", &directory.join(LIST)).context(|| pom.display())
    };
    let entry = cache::entry("projects", stamps, resolve)?;
    let read = || -> Vec<PathBuf> {
        let list = fs::read_to_string(entry.path.join(LIST)).unwrap_or_default();
        let is_hadoops = |jar: &PathBuf| jar.to_string_lossy().contains("/org/apache/hadoop/");
        std::env::split_paths(list.trim())
            .filter(|jar| jar.extension() == Some("jar".as_ref()) && !is_hadoops(jar))
            .collect()
    };
    if !read().iter().all(|jar| jar.exists()) {
        resolve(&entry.path)?;
    }
    Ok(read())
}

/// Runs a goal of Maven's dependency plug-in over the runtime scope, with `property` naming where its result goes.
fn run_dependency_goal(pom: &Path, goal: &str, property: &str, result: &Path) -> Result {
    let mut destination = OsString::from(format!("-D{property}="));
    destination.push(result);
    let output = Command::new("mvn")
        .args(["--batch-mode", "--quiet", "--file"])
        .arg(pom)
        .args([&format!("{DEPENDENCY_PLUGIN}:{goal}"), "-DincludeScope=runtime"])
        .arg(destination)
        .stdin(Stdio::null())
        .output()
        .map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::msg("Maven (mvn) is not on the PATH")
                .with_hint("install Maven, or set HADOOP_HOME to a Hadoop installation"),
            _ => Error::from(error).context("mvn"),
        })?;
    if output.status.success() {
        return Ok(());
    }
    let report = String::from_utf8_lossy(if output.stdout.len() > 16 { &output.stdout } else { &output.stderr });
    let cause = report.lines().find(|line| line.contains("ERROR")).unwrap_or(report.trim());
    Err(Error::msg(format!("mvn ended with {}: {cause}", output.status))
        .with_hint("Maven reads its mirror and proxy from ~/.m2/settings.xml"))
}
