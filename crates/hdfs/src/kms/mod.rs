//! Encryption zones. The NameNode holds each file's key in encrypted form, and a key management server (KMS) decrypts
//! it for users who may read the zone. The client encrypts and decrypts the data.

mod cipher;
mod server;
mod token;
pub(crate) mod zones;

use std::sync::OnceLock;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};
use prost::Message;

use crate::rpc::{self, Credentials, Identity};
pub(crate) use cipher::Cipher;
use server::Kms;

const PROVIDER: &str = "hadoop.security.key.provider.path";

const AES_CTR: i32 = 2;
const SM4_CTR: i32 = 3;
/// The one version of the protocol that Hadoop has.
const ENCRYPTION_ZONES: i32 = 2;

/// How one file is encrypted, as the NameNode tells it.
#[derive(Clone, Message)]
#[prost(skip_debug)]
pub(crate) struct FileEncryption {
    #[prost(int32, tag = "1")]
    suite: i32,
    #[prost(int32, tag = "2")]
    protocol: i32,
    /// The file's key, encrypted with the zone's.
    #[prost(bytes, tag = "3")]
    encrypted_key: Vec<u8>,
    #[prost(bytes, tag = "4")]
    iv: Vec<u8>,
    #[prost(string, tag = "5")]
    zone_key: String,
    #[prost(string, tag = "6")]
    zone_key_version: String,
}

impl std::fmt::Debug for FileEncryption {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.zone_key_version)
    }
}

/// The way to the keys of one HDFS's files.
pub(crate) struct Keys {
    conf: Configuration,
    authority: String,
    kms: OnceLock<Kms>,
}

impl Keys {
    /// The keys of `hdfs://authority`. The KMS is looked for when the first is needed.
    pub fn new(conf: &Configuration, authority: &str) -> Self {
        Self { conf: conf.clone(), authority: authority.to_owned(), kms: OnceLock::new() }
    }

    /// Has the KMS decrypt a file's key.
    pub fn cipher(&self, name_node: &rpc::Client, file: &FileEncryption) -> Result<Cipher> {
        match (file.suite, file.protocol) {
            (AES_CTR, ENCRYPTION_ZONES) => {}
            (SM4_CTR, _) => {
                return Err(Error::msg("its encryption zone uses SM4/CTR/NoPadding, and howdah has only AES"));
            }
            _ => return Err(Error::msg("its encryption zone uses a cipher or a protocol that howdah does not know")),
        }
        Cipher::new(self.kms(name_node)?.decrypt_key(file)?, &file.iv)
    }

    fn kms(&self, name_node: &rpc::Client) -> Result<&Kms> {
        if let Some(kms) = self.kms.get() {
            return Ok(kms);
        }
        let credentials = Identity::credentials()?;
        let provider = find_provider(&self.conf, &self.authority, name_node, &credentials)?.ok_or_else(|| {
            Error::msg(format!("it is in an encryption zone, and neither the NameNode nor {PROVIDER} names a KMS"))
        })?;
        let kms = Kms::new(&provider, &self.conf, &credentials)?;
        Ok(self.kms.get_or_init(|| kms))
    }
}

/// Gives a job's `credentials` what its tasks need for the encryption zones of `hdfs://authority`: the address of the
/// KMS, if there is one, and a token for it.
pub fn add_credentials(credentials: &mut Credentials, authority: &str, conf: &Configuration, renewer: &str) -> Result {
    let name_node = rpc::Client::name_node(conf, authority)?;
    let Some(provider) = find_provider(conf, authority, &name_node, credentials)? else { return Ok(()) };
    // Other providers, such as a key store in a file, have no tokens.
    if provider.starts_with(server::SCHEME) {
        let kms = Kms::new(&provider, conf, credentials)?;
        if !kms.has_token() {
            credentials.add_token(provider.clone(), kms.new_token(renewer)?);
        }
    }
    credentials.add_secret_key(provider_alias(authority), provider.into_bytes());
    Ok(())
}

/// The name under which a job's credentials hold the key provider of a file system.
fn provider_alias(authority: &str) -> String {
    format!("dfs-kms-hdfs://{authority}")
}

#[derive(Message)]
struct ServerDefaults {
    #[prost(string, tag = "9")]
    key_provider: String,
}

#[derive(Message)]
struct ServerDefaultsAnswer {
    #[prost(message, required, tag = "1")]
    defaults: ServerDefaults,
}

/// The key provider's URI, from the same places and in the same order as in Hadoop's `HdfsKMSUtil`.
fn find_provider(
    conf: &Configuration,
    authority: &str,
    name_node: &rpc::Client,
    credentials: &Credentials,
) -> Result<Option<String>> {
    if let Some(provider) = credentials.secret_key(&provider_alias(authority)) {
        return Ok(Some(String::from_utf8_lossy(provider).into_owned()));
    }
    if !conf.get_bool("dfs.client.ignore.namenode.default.kms.uri", false)? {
        let answer: ServerDefaultsAnswer = name_node.call("getServerDefaults", &())?;
        if !answer.defaults.key_provider.is_empty() {
            return Ok(Some(answer.defaults.key_provider));
        }
    }
    let configured = conf.get_or(PROVIDER, "")?.trim().to_owned();
    Ok(if configured.is_empty() { None } else { Some(configured) })
}
