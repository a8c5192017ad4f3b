//! Java jobs: finds Java and Hadoop's jars, starts the user's driver, and serves its tasks from the native engine.
//!
//! The user's classes run in a JVM, inside Hadoop's own map and reduce tasks. The bridge under `java/` takes the place
//! of Hadoop's local runner, map output collector and shuffle, and sends records to this process in large frames.

mod bridge;
mod cache;
mod classfile;
mod code;
mod compile;
mod connectors;
mod driver;
mod environment;
mod installation;
mod jar;
mod jdk;
mod maven;
mod session;
mod sources;

pub use driver::{run_class, run_jar, run_streaming};
pub use environment::Environment;
pub use installation::{DEFAULT_HADOOP_VERSION, Installation, expand_classpath};
pub use jar::{Jar, is_streaming_jar};
pub use jdk::Jdk;
pub use maven::Jars;
