//! Jobs on this machine: their output, log, side files and records, and what faults do to them.

mod bad_records;
mod budget;
mod cluster;
mod command;
mod faults;
mod full_disk;
mod library_report;
mod limits;
mod log;
mod output;
mod power_cut;
mod replacing;
mod replay;
mod report;
mod safety;
mod secrets;
mod side_files;
mod spelling;
mod stopping;
mod support;
mod terminal;
mod total_order;
