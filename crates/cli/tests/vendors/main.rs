//! howdah under the settings that vendors' clusters give their clients, and through mount tables.

mod console;
mod distributions;
mod mount_tables;
#[expect(dead_code, reason = "the console's own suite uses the rest")]
#[path = "../console/server.rs"]
mod server;
mod settings;
mod site;
