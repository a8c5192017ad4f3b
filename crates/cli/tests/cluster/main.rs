//! Jobs on a real HDFS and YARN, submitted by a client that has no Java.
//!
//! The NodeManager enforces its limits on memory, so every job here also shows that it stays within them.

mod bad_records;
mod calls;
mod cleanup;
mod client;
mod commits;
mod crowded;
mod dry_run;
mod examples;
mod failures;
mod hadoops_client;
mod har;
mod held;
mod library;
mod local_output;
mod manners;
mod memory;
mod mrjob;
mod pipelines;
mod python;
mod replacing;
mod report;
mod secrets;
mod settings;
mod streaming;
mod submission;
mod tables;
mod total_order;
mod troubles;
