//! Refuses files in encryption zones, whose keys only a key management server can give.

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};
use prost::Message;

use crate::rpc;

#[derive(Clone, Message)]
pub(crate) struct FileEncryption {}

pub(crate) enum Cipher {}

impl Cipher {
    pub fn apply(&self, _offset: u64, _bytes: &mut [u8]) {
        match *self {}
    }
}

pub(crate) struct Keys;

impl Keys {
    pub fn new(_conf: &Configuration, _authority: &str) -> Self {
        Self
    }

    pub fn cipher(&self, _name_node: &rpc::Client, _file: &FileEncryption) -> Result<Cipher> {
        Err(Error::msg("it is in an HDFS encryption zone, which howdah does not support"))
    }
}
