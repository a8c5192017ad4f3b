//! Java jobs: finds Java and Hadoop's jars, starts the user's driver, and serves its tasks from the native engine.

mod cache;
mod classfile;
mod environment;
mod installation;
mod jar;
mod jdk;
mod maven;

pub use environment::Environment;
pub use installation::{DEFAULT_HADOOP_VERSION, Installation, expand_classpath};
pub use jar::{Jar, is_streaming_jar};
pub use jdk::Jdk;
pub use maven::Jars;

const STREAMING_MAIN: &str = "org.apache.hadoop.streaming.HadoopStreaming";
