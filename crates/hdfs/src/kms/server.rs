//! Calls to a KMS, which may run on several hosts that are all alike.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use howdah_core::conf::Configuration;
use howdah_core::{Error, ErrorKind, Result};
use serde_json::{Value, json};

use super::{FileEncryption, PROVIDER, token};
use crate::rpc::{Credentials, Identity, Token};
use crate::web::{self, Request, Url};

pub(super) const SCHEME: &str = "kms://";
const TOKEN_KIND: &str = "kms-dt";

pub(super) struct Kms {
    /// Its URI, such as `kms://https@a;b:9600/kms`.
    provider: String,
    /// The root of each host's API.
    hosts: Vec<Url>,
    /// The index of the host that is asked first: the one that answered last.
    preferred: AtomicUsize,
    web: web::Client,
    /// The encoded delegation token that this process holds for it.
    token: Option<String>,
    /// The user for whom the one with the Kerberos ticket acts.
    proxy_user: Option<String>,
    tries: usize,
    first_pause: Duration,
    longest_pause: Duration,
}

impl Kms {
    pub fn new(provider: &str, conf: &Configuration, credentials: &Credentials) -> Result<Self> {
        let hosts = parse_hosts(provider).ok_or_else(|| {
            Error::msg(format!("the key provider {provider} ({PROVIDER}) is not supported"))
                .with_hint("howdah gets the keys of encryption zones from a KMS, such as kms://https@a;b:9600/kms")
        })?;
        let setting = |name: &str, default: u64| -> Result<u64> {
            Ok(conf.get_parsed(&format!("hadoop.security.kms.client.{name}"))?.unwrap_or(default))
        };
        // To Hadoop a time-out of 0 is none.
        let timeout = match setting("timeout", 60)? {
            0 => u32::MAX.into(),
            seconds => seconds,
        };
        let retries = setting("failover.max.retries", hosts.len() as u64)? as usize;
        let identity = Identity::of(conf)?;
        Ok(Self {
            provider: provider.to_owned(),
            // Processes start at different hosts, which spreads the load.
            preferred: AtomicUsize::new(std::process::id() as usize % hosts.len()),
            web: web::Client::new(conf, Duration::from_secs(timeout))?,
            token: find_token(credentials, provider, &hosts).map(token::encode),
            proxy_user: if identity.is_secure() { identity.effective_user } else { None },
            tries: hosts.len().max(retries.saturating_add(1)),
            first_pause: Duration::from_millis(setting("failover.sleep.base.millis", 100)?),
            longest_pause: Duration::from_millis(setting("failover.sleep.max.millis", 2000)?),
            hosts,
        })
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    /// The key with which the file's data is encrypted.
    pub fn decrypt_key(&self, file: &FileEncryption) -> Result<Vec<u8>> {
        let body = json!({
            "name": file.zone_key,
            "iv": STANDARD.encode(&file.iv),
            "material": STANDARD.encode(&file.encrypted_key),
        });
        let answer =
            self.call(&["keyversion", &file.zone_key_version, "_eek"], &[("eek_op", "decrypt")], Some(&body))?;
        // Hadoop's KMS answers in Base64's alphabet for URLs, but its client takes the usual one too.
        let material = answer["material"].as_str().map(|text| text.trim().replace('+', "-").replace('/', "_"));
        let key = material.and_then(|text| URL_SAFE_NO_PAD.decode(text.trim_end_matches('=')).ok());
        key.ok_or_else(|| Error::msg(format!("the answer of {} holds no key", self.provider)))
    }

    /// A delegation token for the user, which `renewer` may keep alive.
    pub fn new_token(&self, renewer: &str) -> Result<Token> {
        let answer = self.call(&[""], &[("op", "GETDELEGATIONTOKEN"), ("renewer", renewer)], None)?;
        let token = answer["Token"]["urlString"].as_str().and_then(|text| token::decode(text, &self.provider));
        token.ok_or_else(|| Error::msg(format!("the answer of {} holds no delegation token", self.provider)))
    }

    /// Goes round the hosts until one answers. A refusal is an answer, since all hosts would give it.
    fn call(&self, path: &[&str], query: &[(&str, &str)], body: Option<&Value>) -> Result<Value> {
        let first = self.preferred.load(Relaxed);
        let mut pause = self.first_pause;
        let mut failures = vec![None; self.hosts.len()];
        for attempt in 0..self.tries {
            if attempt >= self.hosts.len() {
                std::thread::sleep(pause.min(self.longest_pause));
                pause = pause.saturating_mul(2);
            }
            let index = (first + attempt) % self.hosts.len();
            let request = Request { url: self.url(index, path, query), body, token: self.token.as_deref() };
            match self.web.send(&request) {
                Ok(answer) => {
                    self.preferred.store(index, Relaxed);
                    // The parser's own error could quote a key.
                    let not_json = |_| Error::msg(format!("the answer of {} is not JSON", request.url));
                    return serde_json::from_slice(&answer).map_err(not_json);
                }
                Err(error) if error.kind() == ErrorKind::PermissionDenied => return Err(error),
                Err(error) => failures[index] = Some(error),
            }
        }
        let causes: Vec<_> = failures.iter().flatten().map(Error::message).collect();
        let error = Error::msg(format!("cannot use the KMS: {}", causes.join("; ")));
        match failures.iter().flatten().find_map(Error::hint) {
            Some(hint) => Err(error.with_hint(hint)),
            None => Err(error),
        }
    }

    fn url(&self, host: usize, path: &[&str], query: &[(&str, &str)]) -> Url {
        let mut url = self.hosts[host].clone();
        url.path_segments_mut().expect("an HTTP URL has a path").extend(path);
        url.query_pairs_mut().extend_pairs(query);
        // A token names its user already.
        if let Some(user) = &self.proxy_user
            && self.token.is_none()
        {
            url.query_pairs_mut().append_pair("doAs", user);
        }
        url
    }
}

/// The root of the API on each host of `kms://SCHEME@HOST;HOST:PORT/PATH`.
fn parse_hosts(provider: &str) -> Option<Vec<Url>> {
    let (scheme, rest) = provider.strip_prefix(SCHEME)?.split_once('@')?;
    if !["http", "https"].contains(&scheme) {
        return None;
    }
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (hosts, port) = authority.split_at(authority.rfind(':').unwrap_or(authority.len()));
    let path = path.trim_end_matches('/');
    let parse =
        |host: &str| if host.is_empty() { None } else { Url::parse(&format!("{scheme}://{host}{port}{path}/v1")).ok() };
    hosts.split(';').map(parse).collect()
}

/// Hadoop names a token after the provider's URI. Before version 3.2 it named one after a host's address.
fn find_token<'a>(credentials: &'a Credentials, provider: &str, hosts: &[Url]) -> Option<&'a Token> {
    let tokens: Vec<_> = credentials.tokens().iter().filter(|token| token.kind() == TOKEN_KIND).collect();
    if let Some(token) = tokens.iter().find(|token| token.service() == provider) {
        return Some(token);
    }
    let is_named = |host: &Url, service: &str| {
        let addresses = host.socket_addrs(|| None).unwrap_or_default();
        host.authority() == service || addresses.iter().any(|address| address.to_string() == service)
    };
    tokens.into_iter().find(|token| hosts.iter().any(|host| is_named(host, token.service())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_provider_lists_hosts_that_share_a_port() {
        let parse =
            |provider| parse_hosts(provider).map(|hosts| hosts.into_iter().map(String::from).collect::<Vec<_>>());
        assert_eq!(parse("kms://https@a;b:9600/kms/").unwrap(), ["https://a:9600/kms/v1", "https://b:9600/kms/v1"]);
        assert_eq!(parse("kms://http@a").unwrap(), ["http://a/v1"]);
        for wrong in ["jceks://file/keys", "kms://a:9600/kms", "kms://ftp@a", "kms://http@/kms", "kms://http@a:x/kms"] {
            assert_eq!(parse(wrong), None, "{wrong}");
        }
    }
}
