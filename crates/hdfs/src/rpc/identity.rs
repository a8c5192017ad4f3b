//! Who this process is to a cluster, and the settings that the transport reads.

use std::collections::HashMap;
use std::env;
use std::path::Path;
use std::sync::Arc;

use hadoop_native::security::gssapi::SpnegoSession;
use hadoop_native::security::user::{Credentials, User};
use hadoop_native::security::{ClientAuth, KerberosCredentials};
use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result};

/// Given to the transport as its configuration directory, so that it reads no file: its loader knows neither
/// includes nor variables.
pub(crate) const NO_CONFIGURATION_DIRECTORY: &str = "/dev/null";

const AUTHENTICATION: &str = "hadoop.security.authentication";

/// The user's name and credentials, from the same environment variables as in Hadoop.
#[derive(Clone, Debug)]
pub struct Identity {
    user: String,
    secure: bool,
    /// The name to state on connecting. With Kerberos only a proxy user is stated.
    pub(crate) effective_user: Option<String>,
    /// The principal and its keytab, when the ticket cache is not used.
    pub(crate) keytab: Option<(String, String)>,
}

impl Identity {
    /// Works out the identity. This reads the Kerberos ticket cache, and contacts no server.
    pub fn of(conf: &Configuration) -> Result<Self> {
        let secure = is_secure(conf)?;
        let proxy = variable("HADOOP_PROXY_USER");
        // A container may run under the NodeManager's account, which names the job's user in $USER.
        let contained = variable("USER").filter(|_| in_container());
        if !secure {
            let stated = proxy.or_else(|| variable("HADOOP_USER_NAME")).or(contained);
            let user = User::get_user_info(stated, false).effective_user.unwrap_or_default();
            return Ok(Self { effective_user: Some(user.clone()), user, secure, keytab: None });
        }
        let keytab = keytab()?;
        // The cluster's `auth_to_local` rules may give another name than the principal's first component.
        let mapped = conf.get_parsed("howdah.kerberos.short-name")?;
        let user = proxy.clone().or(contained).or(mapped).or_else(|| {
            let login = match &keytab {
                Some((principal, _)) => User::get_user_info_from_principal(principal, None),
                None => User::get_user_info(None, true),
            };
            login.real_user.or(login.effective_user)
        });
        Ok(Self { user: user.unwrap_or_default(), secure, effective_user: proxy, keytab })
    }

    /// The short name that owns the user's files and jobs.
    pub fn user(&self) -> &str {
        &self.user
    }

    /// Whether the cluster uses Kerberos, so that tasks need delegation tokens.
    pub fn is_secure(&self) -> bool {
        self.secure
    }

    /// The tokens and secrets in `HADOOP_TOKEN_FILE_LOCATION`, which YARN sets for every container.
    pub fn credentials() -> Result<Credentials> {
        let Some(file) = env::var_os("HADOOP_TOKEN_FILE_LOCATION").filter(|file| !file.is_empty()) else {
            return Ok(Credentials::new());
        };
        Credentials::read_token_file(Path::new(&file))
            .context(|| format!("cannot read the token file {} (HADOOP_TOKEN_FILE_LOCATION)", file.display()))
    }

    /// The SPNEGO token that proves the user's Kerberos identity to the web server on `host`.
    pub fn http_proof(&self, host: &str) -> Result<Vec<u8>> {
        Ok(SpnegoSession::with_auth("HTTP", host, self.login()?)?.step(None)?)
    }

    pub(super) fn login(&self) -> Result<Option<Arc<ClientAuth>>> {
        let (principal, keytab) = self.keytab.clone().unzip();
        Ok(KerberosCredentials::new(principal, keytab, None)?.map(ClientAuth::new))
    }
}

/// Whether this process runs in a YARN container.
pub(super) fn in_container() -> bool {
    variable("CONTAINER_ID").is_some() && variable("NM_HOST").is_some()
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_secure(conf: &Configuration) -> Result<bool> {
    match conf.get_or(AUTHENTICATION, "simple")?.trim().to_ascii_lowercase().as_str() {
        "simple" => Ok(false),
        "kerberos" => Ok(true),
        other => {
            Err(Error::usage(format!("{AUTHENTICATION}={other} is not supported")).with_hint("use simple or kerberos"))
        }
    }
}

fn keytab() -> Result<Option<(String, String)>> {
    let Some(keytab) = variable("KRB5KEYTAB") else { return Ok(None) };
    let principal = variable("KRB5PRINCIPAL").ok_or_else(|| {
        Error::usage("KRB5KEYTAB is set and KRB5PRINCIPAL is not").with_hint("name the principal to log in as")
    })?;
    std::fs::File::open(&keytab).context(|| format!("cannot read the keytab {keytab} (KRB5KEYTAB)"))?;
    Ok(Some((principal, keytab)))
}

/// The expanded settings that `hadoop-native` reads. Refuses those that it cannot honour.
pub(crate) fn native_settings(conf: &Configuration) -> Result<HashMap<String, String>> {
    const PREFIXES: [&str; 5] = ["dfs.", "ipc.client.", "hadoop.security.", "hadoop.rpc.", "fs.permissions."];
    // Hadoop waits 20 s for each of 45 tries. A server that takes five to accept a connection is not there.
    let mut settings = HashMap::from([("ipc.client.connect.timeout".to_owned(), "5000".to_owned())]);
    for (key, _) in conf.iter().filter(|(key, _)| PREFIXES.iter().any(|prefix| key.starts_with(prefix))) {
        if let Some(value) = conf.get(key)?.filter(|value| !value.trim().is_empty()) {
            settings.insert(key.to_owned(), value.trim().to_owned());
        }
    }
    let secure = is_secure(conf)?;
    settings.insert(AUTHENTICATION.into(), if secure { "kerberos" } else { "simple" }.into());
    if !secure {
        // Hadoop ignores the protection level without Kerberos; the transport would refuse to connect.
        settings.remove("hadoop.rpc.protection");
    }
    const MECHANISM: &str = "hadoop.security.sasl.mechanism";
    if let Some(mechanism) = settings.get(MECHANISM).filter(|mechanism| *mechanism != "DIGEST-MD5") {
        return Err(Error::usage(format!("{MECHANISM}={mechanism} is not supported: tokens are proved by DIGEST-MD5")));
    }
    Ok(settings)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(pairs: &[(&str, &str)]) -> Result<HashMap<String, String>> {
        native_settings(&Configuration::from_pairs(pairs.iter().copied()))
    }

    #[test]
    fn settings_reach_the_transport_expanded_and_trimmed() {
        let settings = settings(&[("n", "2"), ("dfs.replication", " ${n}\n"), (AUTHENTICATION, "SIMPLE")]).unwrap();
        assert_eq!(settings["dfs.replication"], "2");
        assert_eq!(settings[AUTHENTICATION], "simple");
        assert!(!settings.contains_key("n"));
    }

    #[test]
    fn a_setting_gives_the_name_that_a_principal_maps_to() {
        let conf = Configuration::from_pairs([(AUTHENTICATION, "kerberos"), ("howdah.kerberos.short-name", "ann")]);
        let identity = Identity::of(&conf).unwrap();
        assert_eq!((identity.user(), identity.is_secure(), &identity.effective_user), ("ann", true, &None));
    }

    #[test]
    fn unsupported_authentication_is_refused_by_name() {
        for (key, value) in [(AUTHENTICATION, "certificate"), ("hadoop.security.sasl.mechanism", "SCRAM-SHA-256")] {
            let error = settings(&[(key, value)]).unwrap_err();
            assert!(error.message().starts_with(&format!("{key}={value} is not supported")), "{error}");
        }
    }
}
