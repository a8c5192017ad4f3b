//! Jobs on a real HDFS and YARN, submitted by a client that has no Java.

mod client;
mod dry_run;
mod examples;
mod failures;
mod hadoops_client;
mod library;
mod mrjob;
mod streaming;
mod submission;
