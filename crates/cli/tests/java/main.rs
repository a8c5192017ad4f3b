//! Java jobs: `howdah jar`, `howdah CLASSNAME`, and Streaming with Java classes.

mod apache;
mod class_path;
mod cluster;
mod directories;
mod driver;
mod failures;
mod mrjob;
mod native_keys;
mod placement;
mod refusals;
mod support;
mod systems;
mod tasks;
