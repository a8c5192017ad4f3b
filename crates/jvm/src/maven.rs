//! Fetches jars through the user's own `mvn`, so that their mirror and proxy apply.

use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use howdah_core::{Context, Error, Result};

use super::cache;

const DEPENDENCY_PLUGIN: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1";

/// Part of each set's name in the cache. It goes up when the jars change, since a running JVM may use the old ones.
const REVISION: u32 = 4;

/// The modules that bring their libraries to the class path of Apache's release. The servers count too: jobs rely on
/// libraries that only a server names, such as `commons-lang`.
const RELEASE_MODULES: [&str; 7] = [
    "common",
    "hdfs-client",
    "yarn-server-resourcemanager",
    "yarn-server-nodemanager",
    "mapreduce-client-app",
    "mapreduce-client-jobclient",
    "mapreduce-client-shuffle",
];
/// The release has its library, `commons-csv`, on the class path from 3.5 on. Before that it would hide a job's own.
const TIMELINE_MODULE: &str = "yarn-server-timelineservice";
/// What the release has from other modules: HDFS, and the KMS, HttpFS and YARN's services, which are not published
/// for every version.
const RELEASE_LIBRARIES: [(&str, &str); 5] = [
    ("io.netty", "netty-all"),
    ("org.slf4j", "jul-to-slf4j"),
    ("com.googlecode.json-simple", "json-simple"),
    ("org.yaml", "snakeyaml"),
    ("io.swagger", "swagger-annotations"),
];

/// Hadoop 3.5.0 has no Streaming, examples or archives artifact that resolves. These run on every supported version.
const TOOLS_VERSION: &str = "3.4.2";

/// The version of Hadoop that the next two constants are for.
const TRIMMED_VERSION: &str = "3.5.0";
/// The version of Amazon's SDK that `hadoop-aws` names.
const SDK_VERSION: &str = "2.35.4";
/// What S3A uses of the SDK's bundle, which has 686 MB.
const SDK_MODULES: [&str; 5] = ["s3", "s3-transfer-manager", "sts", "apache-client", "netty-nio-client"];

/// A set of Hadoop's jars. Each library has the version that Hadoop's own build gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jars {
    /// What a driver needs: Hadoop's client, with the libraries that Apache's release has on its class path.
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

    fn modules(self, version: &str) -> Vec<&'static str> {
        match self {
            Self::Client if version < "3.5" => RELEASE_MODULES.to_vec(),
            Self::Client => [&RELEASE_MODULES[..], &[TIMELINE_MODULE]].concat(),
            // In the client, the last two would make each driver parse `hdfs-default.xml` as it starts.
            Self::Daemons => [&RELEASE_MODULES[..], &[TIMELINE_MODULE, "hdfs", "mapreduce-client-hs"]].concat(),
            Self::Tools => vec!["streaming", "mapreduce-examples", "archives"],
            Self::S3 => vec!["aws"],
            Self::Azure => vec!["azure"],
            Self::Gcs => vec!["gcp"],
            Self::DistCp => vec!["distcp"],
        }
    }

    /// The cache directory that holds this set for a version of Hadoop, fetched if need be.
    pub(super) fn directory(self, version: &str) -> Result<PathBuf> {
        let version = if self == Self::Tools { TOOLS_VERSION } else { version };
        let name = format!("{}-{REVISION}", self.name());
        cache::directory(&format!("hadoop-{version}"), &name, |directory| {
            log::info!(target: "howdah.Jars", "Fetching the {} jars of Hadoop {version} with Maven, once", self.name());
            let pom = directory.with_added_extension("xml");
            fs::write(&pom, self.pom(version))?;
            run_dependency_goal(&pom, "copy-dependencies", "outputDirectory", directory)
                .map_err(|error| error.context(format!("cannot fetch Hadoop {version}")))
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
        for module in self.modules(version) {
            dependencies += &dependency("org.apache.hadoop", &format!("hadoop-{module}"), Some(version), excluded);
        }
        if matches!(self, Self::Client | Self::Daemons) {
            for (group, artifact) in RELEASE_LIBRARIES {
                dependencies += &dependency(group, artifact, None, &[]);
            }
            // `Lz4Codec` needs it, and Hadoop leaves it to the user.
            dependencies += &dependency("at.yawk.lz4", "lz4-java", Some("1.10.4"), &[]);
        }
        if self == Self::S3 && is_trimmed {
            // Hadoop has these libraries already.
            let excluded = ["org.slf4j", "io.netty", "org.apache.httpcomponents"];
            for module in SDK_MODULES {
                dependencies += &dependency("software.amazon.awssdk", module, Some(SDK_VERSION), &excluded);
            }
        }
        // Without the import Maven takes the nearest version of each library, and those do not fit each other.
        // Inheriting would do too, but would also bring the repositories and plug-ins of Hadoop's build.
        format!(
            "<project><modelVersion>4.0.0</modelVersion><groupId>howdah</groupId><artifactId>jars</artifactId>\
             <version>1</version><packaging>pom</packaging>\n\
             <dependencyManagement><dependencies><dependency><groupId>org.apache.hadoop</groupId>\
             <artifactId>hadoop-project</artifactId><version>{version}</version><type>pom</type><scope>import</scope>\
             </dependency></dependencies></dependencyManagement>\n\
             <dependencies>\n{dependencies}</dependencies></project>\n"
        )
    }
}

/// An element of a POM. With no `version`, the library has the one that Hadoop manages.
fn dependency(group: &str, artifact: &str, version: Option<&str>, excluded_groups: &[&str]) -> String {
    let version = version.map(|version| format!("<version>{version}</version>")).unwrap_or_default();
    let exclusion = |group| format!("<exclusion><groupId>{group}</groupId><artifactId>*</artifactId></exclusion>");
    format!(
        "<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId>{version}\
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
