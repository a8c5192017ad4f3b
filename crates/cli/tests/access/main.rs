//! Settings and credentials for object stores, against real servers and mocks of the clouds' login services.

mod aws;
mod azure;
mod fixtures;
mod google;
mod java;
mod key_stores;
mod leaks;
mod mock;
mod oracle;
mod s3_settings;
mod support;
