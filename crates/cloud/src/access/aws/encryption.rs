//! Server-side encryption.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use howdah_core::{Error, Result};
use http::{HeaderName, HeaderValue};
use md5::{Digest, Md5};

use crate::access::{EncryptionHeaders, Settings, unsupported};

pub(super) enum Encryption {
    /// Whatever the bucket does by default.
    Default,
    /// The server holds the key. `algorithm` is the value of S3's header.
    Managed { algorithm: &'static str, key_id: Option<String> },
    /// Each request carries the key.
    CustomerKey(Vec<u8>),
}

impl Encryption {
    pub(super) fn of(settings: &Settings) -> Result<Self> {
        let key = under_either_name(settings, "encryption.key", "server-side-encryption.key")?.map(|(_, key)| key);
        let named = under_either_name(settings, "encryption.algorithm", "server-side-encryption-algorithm")?;
        let Some((algorithm_key, algorithm)) = named else {
            if settings.is_emr() && settings.conf.get_bool("fs.s3.enableServerSideEncryption", false)? {
                return Ok(Self::Managed { algorithm: if key.is_some() { "aws:kms" } else { "AES256" }, key_id: key });
            }
            return Ok(Self::Default);
        };
        match algorithm.to_ascii_uppercase().as_str() {
            "AES256" => Ok(Self::Managed { algorithm: "AES256", key_id: None }),
            "SSE-KMS" => Ok(Self::Managed { algorithm: "aws:kms", key_id: key }),
            "DSSE-KMS" => Ok(Self::Managed { algorithm: "aws:kms:dsse", key_id: key }),
            "SSE-C" => match BASE64_STANDARD.decode(key.unwrap_or_default()) {
                Ok(key) if key.len() == 32 => Ok(Self::CustomerKey(key)),
                _ => Err(Error::usage(format!("SSE-C needs 32 bytes in Base64 as {}", settings.key("encryption.key")))),
            },
            "CSE-KMS" | "CSE-CUSTOM" => {
                Err(unsupported(&algorithm_key, format!("client-side encryption ({algorithm})")))
            }
            _ => Err(Error::usage(format!(
                "{algorithm_key} is {algorithm:?}: expected AES256, SSE-KMS, DSSE-KMS or SSE-C"
            ))),
        }
    }

    pub(super) fn headers(&self) -> Result<EncryptionHeaders> {
        let mut headers = EncryptionHeaders::default();
        match self {
            Self::Default => {}
            Self::Managed { algorithm, key_id } => {
                headers.create.insert("x-amz-server-side-encryption", HeaderValue::from_static(algorithm));
                if let Some(id) = key_id {
                    headers.create.insert("x-amz-server-side-encryption-aws-kms-key-id", id.parse()?);
                }
            }
            Self::CustomerKey(key) => {
                let (key, digest) = (BASE64_STANDARD.encode(key), BASE64_STANDARD.encode(Md5::digest(key)));
                for (part, text) in [("algorithm", "AES256"), ("key", &key), ("key-md5", &digest)] {
                    let mut value: HeaderValue = text.parse()?;
                    value.set_sensitive(true);
                    let name =
                        |prefix| HeaderName::try_from(format!("{prefix}-server-side-encryption-customer-{part}"));
                    headers.create.insert(name("x-amz")?, value.clone());
                    headers.access.insert(name("x-amz")?, value.clone());
                    headers.copy_source.insert(name("x-amz-copy-source")?, value);
                }
            }
        }
        Ok(headers)
    }
}

/// The key in force and its value, for a setting with two names. The bucket's own key wins under either name.
fn under_either_name(settings: &Settings, newer: &str, older: &str) -> Result<Option<(String, String)>> {
    let mut keys = [settings.keys(newer), settings.keys(older)].concat();
    keys.sort_by_key(|key| !key.starts_with("fs.s3a.bucket."));
    settings.first_secret(keys)
}
