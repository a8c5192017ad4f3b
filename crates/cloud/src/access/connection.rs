//! HTTP connections: TLS, proxies, time limits and retries.

use std::time::Duration;

use howdah_core::{Error, Result};
use object_store::client::{HttpClient, HttpConnector};
use object_store::{BackoffConfig, ClientOptions, RetryConfig};
use reqwest::{Certificate, ClientBuilder, NoProxy, Proxy};
use url::Url;

use super::settings::variable;
use super::{Cloud, Settings};

/// A client that follows no redirect, because credentials must go only to the host that they are meant for.
pub(super) fn builder() -> ClientBuilder {
    // This fails only if the program has chosen a provider already.
    #[allow(deprecated, reason = "the other provider has post-quantum key exchange, but is far larger to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let agent = concat!("howdah/", env!("CARGO_PKG_VERSION"));
    ClientBuilder::new().user_agent(agent).redirect(reqwest::redirect::Policy::none()).http1_only()
}

/// A client for `url`, with the bucket's proxy, certificates and time limits.
pub(super) fn open(settings: &Settings, url: &str) -> Result<reqwest::Client> {
    let (connect, read) = match settings.cloud {
        Cloud::S3 => ("connection.establish.timeout", "connection.timeout"),
        Cloud::Gcs => ("http.connect-timeout", "http.read-timeout"),
        Cloud::Azure => ("http.connection.timeout", "http.read.timeout"),
    };
    let limit = |name, default| -> Result<Duration> {
        Ok(settings.duration(name)?.filter(|time| !time.is_zero()).unwrap_or(Duration::from_secs(default)))
    };
    let mut builder = builder().connect_timeout(limit(connect, 10)?).read_timeout(limit(read, 200)?);
    let mut needs_tls = url.starts_with("https:");
    if let Some(proxy) = proxy_url(settings)? {
        needs_tls |= proxy.scheme() == "https";
        builder = builder.proxy(Proxy::all(proxy)?.no_proxy(NoProxy::from_env()));
    }
    if needs_tls {
        builder = builder.tls_certs_merge(extra_certificates(settings.cloud)?);
    } else {
        // Reading the system's certificates takes longer than a small job.
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(|error| Error::msg(format!("cannot set up connections to {url}: {}", causes(&error))))
}

/// The proxy that Hadoop's keys name. Without one, `HTTPS_PROXY` and its kin apply.
fn proxy_url(settings: &Settings) -> Result<Option<Url>> {
    let host_name = if settings.cloud == Cloud::Gcs { "proxy.address" } else { "proxy.host" };
    let Some(host) = settings.text(host_name)? else { return Ok(None) };
    let scheme = if settings.flag("proxy.ssl.enabled", false)? { "https" } else { "http" };
    let mut url = parse_url(&settings.key(host_name), &host, scheme)?;
    // None of these setters can fail on an HTTP address.
    if let Some(port) = settings.conf.get_parsed(&settings.key("proxy.port"))? {
        let _ = url.set_port(Some(port));
    }
    if let Some(user) = settings.secret("proxy.username")? {
        let encode =
            |text: &str| percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC).to_string();
        let _ = url.set_username(&encode(&user));
        let _ = url.set_password(settings.secret("proxy.password")?.as_deref().map(encode).as_deref());
    }
    Ok(Some(url))
}

/// The authorities that the cloud's own command has been told to trust.
fn extra_certificates(cloud: Cloud) -> Result<Vec<Certificate>> {
    let name = match cloud {
        Cloud::S3 => "AWS_CA_BUNDLE",
        Cloud::Gcs => "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
        Cloud::Azure => "REQUESTS_CA_BUNDLE",
    };
    let Some(file) = variable(name) else { return Ok(Vec::new()) };
    let read = || -> Result<_> { Ok(Certificate::from_pem_bundle(&std::fs::read(&file)?)?) };
    read().map_err(|error| error.context(format!("{file} ({name})")))
}

/// An HTTP address, which may lack its scheme. `source` is the key or variable that gave it.
pub(super) fn parse_url(source: &str, text: &str, default_scheme: &str) -> Result<Url> {
    let whole = if text.contains("://") { text.to_owned() } else { format!("{default_scheme}://{text}") };
    match Url::parse(&whole) {
        Ok(url) if matches!(url.scheme(), "http" | "https") && url.query().is_none() => Ok(url),
        // The text is not shown, since it may hold a password or a signature.
        _ => Err(Error::usage(format!("{source} is not an HTTP address, such as https://host:port"))),
    }
}

/// Ten retries with waits that grow from a tenth of a second, unless Hadoop's keys say otherwise.
pub(super) fn retry_config(settings: &Settings) -> Result<RetryConfig> {
    let (limit, interval) = match settings.cloud {
        Cloud::S3 => ("retry.limit", "retry.interval"),
        Cloud::Gcs => ("http.max.retry", "retry.interval"),
        Cloud::Azure => ("io.retry.max.retries", "io.retry.min.backoff.interval"),
    };
    let first_wait = settings.duration(interval)?.unwrap_or(Duration::from_millis(100)).max(Duration::from_millis(1));
    let backoff = BackoffConfig { init_backoff: first_wait, max_backoff: first_wait * 150, base: 2.0 };
    let max_retries = settings.count(limit)?.unwrap_or(10);
    Ok(RetryConfig { backoff, max_retries, retry_timeout: Duration::from_secs(600) })
}

/// An error with all its causes. The HTTP library puts the useful words in the last one.
pub(super) fn causes(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    let mut next = error.source();
    while let Some(cause) = next {
        text = format!("{text}: {cause}");
        next = cause.source();
    }
    text
}

/// Gives the library a client of ours in place of one that it would make.
#[derive(Debug)]
pub(super) struct Ready(pub HttpClient);

impl HttpConnector for Ready {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(self.0.clone())
    }
}
