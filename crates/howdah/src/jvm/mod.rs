//! Java jobs: finds Java and Hadoop's jars, starts the user's driver, and serves its tasks from the native engine.

mod cache;
mod installation;
mod jdk;
mod maven;

pub use installation::{DEFAULT_HADOOP_VERSION, Installation, expand_classpath};
pub use jdk::Jdk;
pub use maven::Jars;
