//! Java jobs: `howdah jar`, `howdah CLASSNAME`, and Streaming with Java classes.

mod apache;
mod cluster;
mod directories;
mod driver;
mod failures;
mod mrjob;
mod native_keys;
mod refusals;
mod support;
mod systems;
mod tasks;
