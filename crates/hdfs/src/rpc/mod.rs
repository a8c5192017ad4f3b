//! Hadoop RPC from blocking code: who we are, where the servers are, and calls that survive a failover.
//!
//! `hadoop-native` does the framing and SASL. This module knows no service's calls.

mod address;
mod client;
mod failure;
mod identity;
mod runtime;
mod service;
mod token;

pub use hadoop_native::security::user::{Credentials, SerializedFormat, Token};

pub use address::{name_service, resource_manager_pages};
pub use client::Client;
pub(crate) use client::pause;
pub use failure::Exception;
pub(crate) use failure::authentication_hint;
pub use identity::Identity;
pub(crate) use identity::{NO_CONFIGURATION_DIRECTORY, native_settings};
pub(crate) use runtime::{block_on, runtime};
pub use token::TokenMessage;
