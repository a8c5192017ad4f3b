//! Hadoop's keys for one bucket, with their overrides.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};

use super::key_stores::KeyStores;
use super::{Cloud, unsupported};

/// The settings that Amazon's EMR has its own name for, after `fs.s3.` or `fs.s3n.`.
const EMR_NAMES: [(&str, &str); 7] = [
    ("access.key", "awsAccessKeyId"),
    ("secret.key", "awsSecretAccessKey"),
    ("endpoint", "endpoint"),
    ("acl.default", "canned.acl"),
    ("requester.pays.enabled", "useRequesterPaysHeader"),
    ("aws.credentials.provider", "customAWSCredentialsProvider"),
    ("encryption.key", "serverSideEncryption.kms.keyId"),
];

/// The settings of one bucket. A name is a key without its cloud's prefix, such as `block.size`.
#[derive(Clone)]
pub struct Settings {
    pub(super) cloud: Cloud,
    pub(super) scheme: String,
    /// The name of the bucket or container.
    pub(super) bucket: String,
    /// The host name of the storage account on Azure, and empty elsewhere.
    pub(super) account_host: String,
    pub(super) conf: Arc<Configuration>,
    key_stores: Arc<KeyStores>,
}

impl Settings {
    pub(super) fn new(scheme: &str, authority: &str, conf: &Configuration) -> Result<Self> {
        let cloud = Cloud::of_scheme(scheme).ok_or_else(|| Error::usage(format!("{scheme} is no object store")))?;
        let (bucket, account_host) = match (cloud, authority.split_once('@')) {
            (Cloud::Azure, Some(parts)) => parts,
            (Cloud::Azure, None) => {
                let error = Error::usage(format!("{scheme}://{authority} names no container"));
                return Err(error.with_hint(format!("Write {scheme}://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH")));
            }
            (_, Some(_)) => {
                let error = Error::usage(format!("a path that starts with {scheme}:// must not hold credentials"));
                return Err(error.with_hint("Put them in core-site.xml or in the environment"));
            }
            (_, None) => (authority, ""),
        };
        // Both names become part of a URL, where other characters could lead to another host.
        let is_name = |text: &str, more: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || more.contains(c));
        if bucket.is_empty() || !is_name(bucket, "-._$") || !is_name(account_host, "-.:") {
            return Err(Error::usage(format!("{scheme}://{authority} does not name a bucket")));
        }
        let mut settings = Self {
            cloud,
            scheme: scheme.into(),
            bucket: bucket.into(),
            account_host: account_host.into(),
            conf: Arc::new(conf.clone()),
            key_stores: Arc::default(),
        };
        let own_stores = conf.get_list(&settings.key("security.credential.provider.path"))?;
        settings.key_stores = Arc::new(KeyStores::open(own_stores, conf)?);
        Ok(settings)
    }

    /// Whether the path has a scheme that EMR's own connector serves.
    pub(super) fn is_emr(&self) -> bool {
        self.cloud == Cloud::S3 && self.scheme != "s3a"
    }

    /// The keys that can hold a setting, the most particular first.
    pub(super) fn keys(&self, name: &str) -> Vec<String> {
        let Self { bucket, account_host, .. } = self;
        match self.cloud {
            Cloud::S3 => {
                let mut keys =
                    vec![format!("fs.s3a.bucket.{bucket}.fs.s3a.{name}"), format!("fs.s3a.bucket.{bucket}.{name}")];
                if let Some((_, emr_name)) = EMR_NAMES.iter().find(|(known, _)| *known == name && self.is_emr()) {
                    keys.extend([format!("fs.s3.{emr_name}"), format!("fs.s3n.{emr_name}")]);
                }
                keys.push(format!("fs.s3a.{name}"));
                keys
            }
            Cloud::Gcs => vec![format!("fs.gs.{name}"), format!("google.cloud.{name}")],
            Cloud::Azure => vec![
                format!("fs.azure.{name}.{bucket}.{account_host}"),
                format!("fs.azure.{name}.{account_host}"),
                format!("fs.azure.{name}"),
            ],
        }
    }

    /// The key in force for a setting: the override for this bucket if there is one, else the general key.
    pub fn key(&self, name: &str) -> String {
        let prefix = match self.cloud {
            Cloud::S3 => "fs.s3a",
            Cloud::Gcs => "fs.gs",
            Cloud::Azure => "fs.azure",
        };
        let set = self.keys(name).into_iter().find(|key| self.conf.raw(key).is_some());
        set.unwrap_or_else(|| format!("{prefix}.{name}"))
    }

    /// The trimmed value. An empty one counts as none.
    pub(super) fn text(&self, name: &str) -> Result<Option<String>> {
        self.text_of_key(&self.key(name))
    }

    pub(super) fn text_of_key(&self, key: &str) -> Result<Option<String>> {
        let value = self.conf.get(key)?.unwrap_or_default();
        Ok(Some(value.trim().to_owned()).filter(|value| !value.is_empty()))
    }

    /// A value that Hadoop also looks for in its key stores. Under each key, they come before the configuration.
    pub(super) fn secret(&self, name: &str) -> Result<Option<String>> {
        Ok(self.first_secret(self.keys(name))?.map(|(_, value)| value))
    }

    /// The first of `keys` that is set, and its value. A blank override turns the general setting off.
    pub(super) fn first_secret(&self, keys: Vec<String>) -> Result<Option<(String, String)>> {
        let allows_clear_text = self.conf.get_bool("hadoop.security.credential.clear-text-fallback", true)?;
        for key in keys {
            if let Some(stored) = self.key_stores.get(&key)? {
                return Ok(Some((key, stored.trim().to_owned())));
            }
            if allows_clear_text && self.conf.raw(&key).is_some() {
                return Ok(self.text_of_key(&key)?.map(|value| (key, value)));
            }
        }
        Ok(None)
    }

    /// A [`secret`](Self::secret) that must be there.
    pub(super) fn required(&self, name: &str) -> Result<String> {
        self.secret(name)?.ok_or_else(|| Error::usage(format!("{} is not set", self.key(name))))
    }

    /// Fails if a setting has any value but `false`. `what` says what it would ask for.
    pub(super) fn refuse(&self, name: &str, what: &str) -> Result {
        self.refuse_key(&self.key(name), what)
    }

    pub(super) fn refuse_key(&self, key: &str, what: &str) -> Result {
        match self.text_of_key(key)? {
            Some(value) if !value.eq_ignore_ascii_case("false") => Err(unsupported(key, what)),
            _ => Ok(()),
        }
    }

    /// Fails if a setting has any value but those that mean what howdah does anyway.
    pub(super) fn refuse_unless(&self, name: &str, harmless: &[&str]) -> Result {
        match self.text(name)? {
            Some(value) if !harmless.contains(&value.as_str()) => Err(unsupported(&self.key(name), value)),
            _ => Ok(()),
        }
    }

    pub(super) fn flag(&self, name: &str, default: bool) -> Result<bool> {
        self.conf.get_bool(&self.key(name), default)
    }

    pub(super) fn count(&self, name: &str) -> Result<Option<usize>> {
        self.conf.get_parsed(&self.key(name))
    }

    /// A time such as `500ms` or `2m`. A bare number is milliseconds.
    pub(super) fn duration(&self, name: &str) -> Result<Option<Duration>> {
        self.duration_in(name, Duration::from_millis(1))
    }

    /// A time in which a bare number has the given unit.
    pub(super) fn duration_in(&self, name: &str, unit: Duration) -> Result<Option<Duration>> {
        if self.text(name)?.is_none() {
            return Ok(None);
        }
        self.conf.get_duration(&self.key(name), unit)
    }
}

/// Shows the bucket's root.
impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.cloud {
            Cloud::Azure => write!(f, "{}://{}@{}", self.scheme, self.bucket, self.account_host),
            _ => write!(f, "{}://{}", self.scheme, self.bucket),
        }
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// An environment variable. An empty one counts as none.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
