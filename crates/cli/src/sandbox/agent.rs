//! Builds the Java agent that keeps every JVM of the sandbox on loopback.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use howdah::jvm::Jdk;
use howdah::{Context, Error, Result};
use zip::write::{SimpleFileOptions, ZipWriter};

const SOURCE: &str = include_str!("SandboxAgent.java");
const CLASS: &str = "howdah/SandboxAgent.class";
/// The JDK's own classes call the agent, so it must be on the boot class path.
const MANIFEST: &str = "Manifest-Version: 1.0\nPremain-Class: howdah.SandboxAgent\nBoot-Class-Path: agent.jar\n";
/// Before this version `ServerSocket` binds in a way that the agent does not see.
const OLDEST_JAVA: u32 = 13;

/// Compiles the agent into `directory`, and returns its jar.
pub(super) fn build(jdk: &Jdk, directory: &Path) -> Result<PathBuf> {
    let javac = jdk.home().join("bin/javac");
    if jdk.version() < OLDEST_JAVA || !javac.is_file() {
        let (version, home) = (jdk.version(), jdk.home().display());
        let lack = if version < OLDEST_JAVA { format!("is Java {version}") } else { "has no javac".to_owned() };
        return Err(Error::usage(format!(
            "the sandbox needs a JDK of version {OLDEST_JAVA} or later, and {home} {lack}"
        ))
        .with_hint("install OpenJDK 17, and set JAVA_HOME to it"));
    }
    let work = tempfile::tempdir_in(directory)?;
    let source = work.path().join("SandboxAgent.java");
    fs::write(&source, SOURCE)?;
    let mut command = Command::new(&javac);
    command.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-d"]).arg(work.path()).arg(&source);
    let output = command.output().context(|| javac.display())?;
    if !output.status.success() {
        return Err(Error::msg(format!("javac failed: {}", String::from_utf8_lossy(&output.stderr).trim())));
    }

    let path = directory.join("agent.jar");
    let mut jar = ZipWriter::new(File::create(&path).context(|| path.display())?);
    for (name, bytes) in [("META-INF/MANIFEST.MF", MANIFEST.into()), (CLASS, fs::read(work.path().join(CLASS))?)] {
        jar.start_file(name, SimpleFileOptions::default())?;
        jar.write_all(&bytes)?;
    }
    jar.finish()?;
    Ok(path)
}
