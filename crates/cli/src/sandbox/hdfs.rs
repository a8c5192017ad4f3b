//! What HDFS needs before its first use.

use std::fs;
use std::path::Path;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};
use howdah_store::{Files, Path as HadoopPath};

use super::daemons::{self, Role};
use super::directory::SandboxDir;
use super::processes::Processes;
use super::site::{self, NAME_NODES, NAME_SERVICE};

/// Refuses fewer nodes than an earlier run had. Blocks could be missing, and HDFS would then never leave safe mode.
pub(super) fn check_nodes(dir: &SandboxDir, nodes: u8) -> Result {
    let mut earlier = nodes;
    while dir.join(site::of_node(site::BLOCKS, earlier + 1)).exists() {
        earlier += 1;
    }
    if earlier > nodes {
        return Err(Error::usage(format!(
            "this sandbox keeps its files on {earlier} nodes, and cannot run on {nodes}"
        ))
        .with_hint(format!("add --nodes {earlier}, or name another directory")));
    }
    Ok(())
}

/// Makes an empty file system, unless an earlier run left one.
pub(super) fn format(processes: &mut Processes, dir: &SandboxDir, failover: bool) -> Result {
    let done = dir.join("data/formatted");
    if done.exists() {
        return Ok(());
    }
    if failover {
        let [first, second] = NAME_NODES;
        let args = [&daemons::name_node_option(first), "-format", "-force", "-clusterid", NAME_SERVICE];
        processes.run("format", Role::NameNode.class(), &args)?;
        let image = |id| dir.join(format!("data/name-{id}/current"));
        copy_files(&image(first), &image(second))?;
    } else {
        processes.run("format", Role::NameNode.class(), &["-format", "-force"])?;
    }
    Ok(fs::write(done, "")?)
}

fn copy_files(from: &Path, to: &Path) -> Result {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        fs::copy(entry.path(), to.join(entry.file_name()))?;
    }
    Ok(())
}

/// What an administrator makes on a new cluster. Left to itself, the history server would close `/tmp` to others.
pub(super) fn make_directories(conf: &Configuration) -> Result {
    const SHARED: [&str; 5] =
        ["/user", "/tmp", "/tmp/hadoop-yarn", "/tmp/hadoop-yarn/staging", "/tmp/hadoop-yarn/staging/history"];
    let files = Files::new(conf)?;
    let hdfs = files.of(&files.qualify(&HadoopPath::parse("/")?)?)?;
    for directory in SHARED {
        let directory = files.qualify(&HadoopPath::parse(directory)?)?;
        hdfs.mkdirs(&directory, None)?;
        hdfs.set_permission(&directory, 0o1777)?;
    }
    hdfs.mkdirs(&hdfs.home(), None)
}
