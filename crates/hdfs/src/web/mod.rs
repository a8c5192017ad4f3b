//! A blocking client of a cluster's web endpoints, with Hadoop's ways to authenticate and its settings for TLS.

mod der;
mod pkcs12;
mod tls;
mod trust_store;

use std::collections::HashMap;
use std::sync::OnceLock;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, ErrorKind, Result};
use parking_lot::Mutex;
use reqwest::header::{self, HeaderMap};
use reqwest::{RequestBuilder, StatusCode};
use serde_json::Value;
use url::Origin;
pub use url::Url;

use crate::rpc::{self, Identity};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ANSWER: usize = 8 << 20;
/// The cookie that a server gives to a user who has authenticated.
const AUTH_COOKIE: &str = "hadoop.auth=";
const TOKEN_HEADER: &str = "X-Hadoop-Delegation-Token";

/// A client for any number of servers, which may be shared between threads.
///
/// It follows no redirect and uses no proxy, so a credential reaches only the server that the caller has named.
pub struct Client {
    conf: Configuration,
    identity: Identity,
    timeout: Duration,
    plain: OnceLock<Result<reqwest::Client>>,
    /// Apart from `plain`, because only HTTPS may need the trust store to be readable.
    encrypted: OnceLock<Result<reqwest::Client>>,
    cookies: Mutex<HashMap<Origin, String>>,
}

/// What to ask a server.
pub(crate) struct Request<'a> {
    pub url: Url,
    /// With a body the request is a POST, and otherwise a GET.
    pub body: Option<&'a Value>,
    /// An encoded delegation token, to be presented in place of the user's own identity.
    pub token: Option<&'a str>,
}

struct Answer {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Client {
    /// A client whose requests may each take `timeout`. This contacts no server.
    pub fn new(conf: &Configuration, timeout: Duration) -> Result<Self> {
        Ok(Self {
            conf: conf.clone(),
            identity: Identity::of(conf)?,
            timeout,
            plain: OnceLock::new(),
            encrypted: OnceLock::new(),
            cookies: Mutex::default(),
        })
    }

    /// The page at `url`. The error is [`PermissionDenied`](ErrorKind::PermissionDenied) if the user is refused.
    pub fn get(&self, url: &str) -> Result<Vec<u8>> {
        self.send(&Request { url: Url::parse(url).context(|| url)?, body: None, token: None })
    }

    /// The body of a successful answer to `request`.
    pub(crate) fn send(&self, request: &Request) -> Result<Vec<u8>> {
        let answer = self.authenticated(request).context(|| &request.url)?;
        if answer.status.is_success() {
            return Ok(answer.body);
        }
        Err(answer.into_error(&request.url))
    }

    fn authenticated(&self, request: &Request) -> Result<Answer> {
        if let Some(token) = request.token {
            return self.exchange(self.begin(request, request.url.clone())?.header(TOKEN_HEADER, token));
        }
        // A server without Kerberos takes the user's word, and one with Kerberos ignores it.
        let mut url = request.url.clone();
        url.query_pairs_mut().append_pair("user.name", self.identity.user());
        let mut first_try = self.begin(request, url.clone())?;
        if let Some(cookie) = self.cookies.lock().get(&url.origin()) {
            first_try = first_try.header(header::COOKIE, cookie);
        }
        let mut answer = self.exchange(first_try)?;
        if answer.asks_for_kerberos() {
            let proof = self.identity.http_proof(url.host_str().unwrap_or_default()).map_err(|error| {
                Error::new(ErrorKind::PermissionDenied, format!("cannot authenticate: {}", error.message()))
                    .with_hint(rpc::authentication_hint(error.message()))
            })?;
            let proof = format!("Negotiate {}", STANDARD.encode(proof));
            answer = self.exchange(self.begin(request, url.clone())?.header(header::AUTHORIZATION, proof))?;
        }
        if let Some(cookie) = answer.auth_cookie() {
            self.cookies.lock().insert(url.origin(), cookie.to_owned());
        }
        Ok(answer)
    }

    fn begin(&self, request: &Request, url: Url) -> Result<RequestBuilder> {
        let http = if url.scheme() == "https" {
            self.encrypted.get_or_init(|| self.build(tls::trusting(&self.conf)?))
        } else {
            self.plain.get_or_init(|| self.build(tls::trusting_nobody()?))
        };
        let http = http.as_ref().map_err(Error::clone)?;
        let builder = match request.body {
            Some(body) => http.post(url).header(header::CONTENT_TYPE, "application/json").body(body.to_string()),
            None => http.get(url),
        };
        Ok(builder.header(header::ACCEPT, "application/json, text/plain"))
    }

    fn build(&self, tls: rustls::ClientConfig) -> Result<reqwest::Client> {
        reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT.min(self.timeout))
            .timeout(self.timeout)
            .build()
            .map_err(explain)
    }

    fn exchange(&self, request: RequestBuilder) -> Result<Answer> {
        rpc::block_on(rpc::runtime()?, async {
            let mut response = request.send().await.map_err(explain)?;
            let mut body = Vec::new();
            while let Some(chunk) = response.chunk().await.map_err(explain)? {
                if body.len() + chunk.len() > MAX_ANSWER {
                    return Err(Error::msg(format!("the answer is longer than {} MiB", MAX_ANSWER >> 20)));
                }
                body.extend_from_slice(&chunk);
            }
            Ok(Answer { status: response.status(), headers: response.headers().clone(), body })
        })
    }
}

impl Answer {
    fn header_values(&self, name: header::HeaderName) -> impl Iterator<Item = &str> {
        self.headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok())
    }

    fn asks_for_kerberos(&self) -> bool {
        self.status == StatusCode::UNAUTHORIZED
            && self.header_values(header::WWW_AUTHENTICATE).any(|scheme| scheme.starts_with("Negotiate"))
    }

    /// The cookie as it is sent back, without its attributes.
    fn auth_cookie(&self) -> Option<&str> {
        let cookie = self.header_values(header::SET_COOKIE).filter(|cookie| cookie.starts_with(AUTH_COOKIE)).last()?;
        cookie.split(';').next()
    }

    fn into_error(self, url: &Url) -> Error {
        let mut message = format!("{url} answered {}", self.status);
        // Hadoop's services report an exception as JSON.
        let report: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        if let Some(cause) = report["RemoteException"]["message"].as_str() {
            message += &format!(": {}", cause.trim());
        } else if let Some(target) = self.header_values(header::LOCATION).next() {
            message += &format!(", and howdah does not follow it to {target}");
        }
        match self.status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Error::new(ErrorKind::PermissionDenied, message),
            _ => Error::msg(message),
        }
    }
}

/// The innermost cause, since the outer ones say only that a request was being sent.
fn explain(error: reqwest::Error) -> Error {
    if error.is_timeout() {
        return Error::msg("the server did not answer in time");
    }
    let mut cause: &dyn std::error::Error = &error;
    while let Some(inner) = cause.source() {
        cause = inner;
    }
    let cause = cause.to_string();
    if cause.contains("UnknownIssuer") {
        return Error::msg("the server's certificate is not signed by anyone whom this machine trusts")
            .with_hint(format!("name the cluster's trust store in ssl-client.xml, as {}", trust_store::LOCATION));
    }
    Error::msg(cause)
}

#[cfg(test)]
mod tests;
