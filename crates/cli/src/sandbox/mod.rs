//! `howdah sandbox`: a real HDFS and YARN that only this machine can reach.

mod agent;
mod cluster;
mod control;
mod daemons;
mod directory;
mod hdfs;
mod processes;
mod site;

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, Args, FromArgMatches, Parser, value_parser};
use howdah_core::conf::Configuration;
use howdah_core::{ErrorKind, Result};
use howdah_jvm::{DEFAULT_HADOOP_VERSION, Installation, Jars};

use crate::Global;
use cluster::Cluster;
use control::{Listener, RequestOptions};
use directory::SandboxDir;
use processes::Processes;

/// Run a real HDFS and YARN on loopback, until Ctrl-C
#[derive(Parser)]
pub struct Arguments {
    /// Where its configuration, data and logs go. A sandbox that was there before keeps its files
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// The version of Hadoop, fetched with Maven the first time
    #[arg(long, value_name = "VERSION", default_value = DEFAULT_HADOOP_VERSION)]
    hadoop: String,
    #[command(flatten)]
    shape: Shape,
    /// Add a setting to the sandbox's configuration
    #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = setting)]
    settings: Vec<(String, String)>,
    #[command(flatten)]
    request: RequestOptions,
}

// Which daemons run. A doc comment here would replace the command's own in its help.
#[derive(Args, Clone, Copy)]
struct Shape {
    /// The number of nodes, each with a DataNode and a NodeManager
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..=32))]
    nodes: u8,
    /// Run no YARN; jobs then run on this machine, with their files on HDFS
    #[arg(long)]
    hdfs_only: bool,
    /// Run two NameNodes and two ResourceManagers; when the active one of a pair ends, the other takes over
    #[arg(long)]
    failover: bool,
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("expected KEY=VALUE")
}

/// Runs the sandbox until a signal stops it, or passes a request to one that is running.
pub fn run(_global: &Global, matches: &ArgMatches) -> Result<ExitCode> {
    let arguments = Arguments::from_arg_matches(matches)?;
    if let Some(request) = arguments.request.request() {
        control::send(&arguments.directory, &request)?;
        return Ok(ExitCode::SUCCESS);
    }
    match serve(&arguments) {
        Err(error) if error.kind() != ErrorKind::Cancelled => Err(error),
        _ => Ok(ExitCode::SUCCESS),
    }
}

fn serve(arguments: &Arguments) -> Result {
    let shape = arguments.shape;
    let hadoop = Installation::cached(&arguments.hadoop, Jars::Daemons)?;
    let kind = format!("Hadoop {}{}", hadoop.version(), if shape.failover { " with failover" } else { "" });
    let dir = SandboxDir::claim(&arguments.directory, &kind)?;
    hdfs::check_nodes(&dir, shape.nodes)?;
    let listener = Listener::bind(&dir)?;
    log::info!(target: "howdah.Sandbox", "Starting {kind}; its logs are in {}", dir.path_text("logs"));
    let agent = agent::build(hadoop.jdk(), &dir.join("lib"))?;

    let mut classpath = vec![dir.join("conf")];
    for entry in env::split_paths(&env::var_os("HADOOP_CLASSPATH").unwrap_or_default()) {
        if !entry.as_os_str().is_empty() {
            classpath.push(std::path::absolute(entry)?);
        }
    }
    classpath.extend_from_slice(hadoop.classpath());
    let mut container_options = vec![format!("-javaagent:{}", agent.display())];
    container_options.extend(hadoop.java_options().iter().map(ToString::to_string));
    container_options.extend(env::var("JAVA_TOOL_OPTIONS"));
    let node_options = site::write(&site::SiteSettings {
        dir: &dir,
        shape,
        classpath: classpath.iter().map(|entry| entry.to_string_lossy()).collect::<Vec<_>>().join(","),
        container_options: container_options.join(" "),
        overrides: &arguments.settings,
    })?;
    let conf = Configuration::load(Some(&dir.join("conf")))?;

    classpath.push(dir.join("lib"));
    let processes = Processes::new(&dir, &hadoop, &classpath, agent)?;
    let mut cluster = Cluster::new(processes, daemons::list(shape, &node_options));
    cluster.start(&dir, &conf, shape)?;
    let mut ready = "Ready".to_owned();
    if !shape.hdfs_only {
        let suffix = if shape.failover { format!(".{}", site::RESOURCE_MANAGERS[0]) } else { String::new() };
        let is_https = conf.get_or("yarn.http.policy", "")?.trim().eq_ignore_ascii_case("HTTPS_ONLY");
        let (scheme, key) = if is_https { ("https", "webapp.https.address") } else { ("http", "webapp.address") };
        if let Some(pages) = conf.get(&format!("yarn.resourcemanager.{key}{suffix}"))? {
            ready = format!("Ready, with YARN's pages at {scheme}://{pages}/");
        }
    }
    log::info!(target: "howdah.Sandbox", "{ready}. Stop it with Ctrl-C. To use it:");
    writeln!(io::stdout(), "export HADOOP_CONF_DIR={}", dir.path_text("conf"))?;
    cluster.watch(&listener)
}
