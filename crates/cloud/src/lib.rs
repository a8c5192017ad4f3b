//! S3, Google Cloud Storage and Azure as stores.

pub mod access;
