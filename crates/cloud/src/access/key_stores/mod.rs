//! The key stores that `hadoop credential create` writes.

mod jceks;

use std::collections::BTreeMap;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, ErrorKind, Result};
use howdah_store::{Files, Path};

use super::services::read_text;
use super::settings::variable;
use super::{Cloud, unsupported};
use jceks::SealedKey;

const PATH: &str = "hadoop.security.credential.provider.path";
const PASSWORD_FILE: &str = "hadoop.security.credstore.java-keystore-provider.password-file";

/// The entries of all the stores. Unsealing one is slow on purpose, so only those that are asked for are unsealed.
#[derive(Default)]
pub(super) struct KeyStores {
    password: String,
    entries: BTreeMap<String, SealedKey>,
}

impl KeyStores {
    /// Reads the stores in `first`, and then Hadoop's general ones. Of two entries with one name, the earlier counts.
    pub(super) fn open(first: Vec<String>, conf: &Configuration) -> Result<Self> {
        let mut stores = Self::default();
        for provider in [first, conf.get_list(PATH)?].concat() {
            stores.add(&provider, conf).context(|| format!("the key store {provider}"))?;
        }
        Ok(stores)
    }

    fn add(&mut self, provider: &str, conf: &Configuration) -> Result {
        let Some(path) = file_of(provider)? else { return Ok(()) };
        let bytes = match Files::new(conf)?.of(&path)?.read(&path) {
            // To Hadoop, a store that has not been written yet is an empty one.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            outcome => outcome?,
        };
        self.password = password(conf)?;
        for (alias, sealed) in jceks::entries(&bytes, &self.password)? {
            self.entries.entry(alias).or_insert(sealed);
        }
        Ok(())
    }

    pub(super) fn get(&self, key: &str) -> Result<Option<String>> {
        let Some(sealed) = self.entries.get(&key.to_lowercase()) else { return Ok(None) };
        sealed.unseal(&self.password).context(|| format!("{key} in a key store")).map(Some)
    }
}

/// The file of a provider such as `jceks://hdfs@namenode/keys.jceks` or `localjceks://file/etc/keys.jceks`.
fn file_of(provider: &str) -> Result<Option<Path>> {
    let (kind, rest) = provider.split_once("://").unwrap_or((provider, ""));
    // This kind is the secrets that a Java program has added to its own process.
    if kind == "user" {
        return Ok(None);
    }
    if !matches!(kind, "jceks" | "localjceks") {
        return Err(unsupported(PATH, format!("a store of the kind {kind}")));
    }
    let (place, path) =
        rest.split_once('/').ok_or_else(|| Error::usage("expected jceks://file/PATH or jceks://hdfs/PATH"))?;
    let (scheme, authority) = place.split_once('@').unwrap_or((place, ""));
    // A bucket could be opened only with the keys that it holds. Hadoop's connectors skip such a store too.
    if Cloud::of_scheme(scheme).is_some() {
        return Ok(None);
    }
    Path::parse(format!("{scheme}://{authority}/{path}")).map(Some)
}

fn password(conf: &Configuration) -> Result<String> {
    match (variable("HADOOP_CREDSTORE_PASSWORD"), conf.get(PASSWORD_FILE)?) {
        (Some(password), _) => Ok(password),
        // Hadoop looks for the file on its class path, which starts with the configuration directory.
        (None, Some(name)) => read_text(conf.directory().unwrap_or(".".as_ref()).join(name)),
        (None, None) => Ok("none".to_owned()),
    }
}
