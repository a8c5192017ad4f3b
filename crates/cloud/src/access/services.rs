//! Asking a login service, a metadata service or a command for credentials.
//!
//! What they answer is secret, so no error here quotes an answer, apart from its fields that describe a failure.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use howdah_core::{Context, Error, ErrorKind, Result};
use reqwest::header::CONTENT_TYPE;
use reqwest::{RequestBuilder, StatusCode};
use serde_json::Value;

use super::connection::{self, causes};
use super::login::Grant;
use super::settings::variable;

/// The address at which machines of all three clouds have their metadata service.
pub(super) const METADATA_HOST: &str = "169.254.169.254";
pub(super) const FORM: &str = "application/x-www-form-urlencoded";

const ATTEMPTS: u32 = 4;
const FIRST_WAIT: Duration = Duration::from_millis(100);
const ANSWER_LIMIT: Duration = Duration::from_secs(30);
/// A metadata service is on the machine's own link. Off a cloud nothing answers, and the user waits this long.
pub(super) const PROBE_LIMIT: Duration = Duration::from_secs(1);
/// One that has taken the connection is most likely there, and may have to ask for a token itself.
const PROBE_ANSWER_LIMIT: Duration = Duration::from_secs(8);

/// A client for a service on this machine or its link, which no proxy must see.
pub(super) fn metadata_client(url: &str) -> Result<reqwest::Client> {
    let builder = connection::builder().no_proxy().connect_timeout(PROBE_LIMIT);
    Ok(if url.starts_with("https:") { builder } else { builder.tls_certs_only([]) }.build()?)
}

/// A POST of an HTML form.
pub(super) fn post_form(http: &reqwest::Client, url: &str, fields: &[(&str, &str)]) -> RequestBuilder {
    http.post(url).header(CONTENT_TYPE, FORM).body(encode_form(fields))
}

pub(super) fn encode_form(fields: &[(&str, &str)]) -> String {
    url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
}

/// The body of a successful answer. Throttling, server errors and broken connections are retried.
pub(super) async fn call(request: RequestBuilder) -> Result<String> {
    let (http, request) = request.timeout(ANSWER_LIMIT).build_split();
    let request = request.map_err(|error| Error::usage(causes(&error.without_url())))?;
    let service = request.url().origin().ascii_serialization();
    let mut attempt = 1;
    loop {
        let copy = request.try_clone().expect("the body is not a stream");
        let (error, may_pass) = match answer(http.execute(copy)).await {
            Ok((status, body)) if status.is_success() => return Ok(body),
            Ok((status, body)) => {
                let may_pass = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
                let kind = if may_pass { ErrorKind::Other } else { ErrorKind::PermissionDenied };
                (Error::new(kind, format!("{service} answered {status}{}", reason(&body))), may_pass)
            }
            Err(error) => (Error::msg(format!("{service}: {}", causes(&error.without_url()))), true),
        };
        if !may_pass || attempt == ATTEMPTS {
            return Err(error);
        }
        tokio::time::sleep(FIRST_WAIT * attempt * attempt).await;
        attempt += 1;
    }
}

/// As [`call`], for a metadata service that may not be there. `None` if it is not, or has no identity to give.
pub(super) async fn probe(request: RequestBuilder) -> Result<Option<String>> {
    let Some(first) = request.try_clone() else { return call(request).await.map(Some) };
    match answer(first.timeout(PROBE_ANSWER_LIMIT).send()).await {
        Ok((status, body)) if status.is_success() => Ok(Some(body)),
        Ok((status, _)) if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
            call(request).await.map(Some)
        }
        _ => Ok(None),
    }
}

async fn answer(
    sent: impl Future<Output = reqwest::Result<reqwest::Response>>,
) -> reqwest::Result<(StatusCode, String)> {
    let response = sent.await?;
    Ok((response.status(), response.text().await?))
}

/// What a failure's body says of its cause, in OAuth's, Google's or Amazon's form.
fn reason(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let in_json = ["/error", "/error_description", "/error/message", "/message"];
    let in_json = in_json.iter().filter_map(|pointer| json.pointer(pointer)?.as_str().map(str::to_owned));
    let in_xml = ["Code", "Message"].iter().filter_map(|name| xml_text(body, name));
    in_json.chain(in_xml).map(|text| format!(": {}", text.lines().next().unwrap_or_default())).collect()
}

/// The text of the first element with this name.
pub(super) fn xml_text(xml: &str, name: &str) -> Option<String> {
    let (text, _) = xml.split_once(&format!("<{name}>"))?.1.split_once(&format!("</{name}>"))?;
    Some(quick_xml::escape::unescape(text).ok()?.into_owned())
}

/// What a command prints. Its standard input is not ours, which may be a job's data.
pub(super) async fn run(program: &str, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null());
    let output = tokio::task::spawn_blocking(move || command.output()).await?;
    let output = output.map_err(|error| Error::msg(format!("cannot run {program}: {error}")))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(Error::msg(format!("{program} ended with {}: {}", output.status, complaint.trim())));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// A file's text, trimmed.
pub(super) fn read_text(file: impl AsRef<Path>) -> Result<String> {
    let file = file.as_ref();
    // Of kind `NotFound`, the error would be taken to mean that the object is missing.
    let text = std::fs::read_to_string(file).map_err(Error::msg).context(|| file.display())?;
    Ok(text.trim_start_matches('\u{feff}').trim().to_owned())
}

/// The path that a variable names, else `default` in the home directory.
pub(super) fn login_path(variable_name: &str, default: &str) -> PathBuf {
    let home = std::env::home_dir().unwrap_or_default();
    match variable(variable_name) {
        Some(path) => path.strip_prefix("~/").map_or_else(|| PathBuf::from(&path), |rest| home.join(rest)),
        None => home.join(default),
    }
}

/// A JSON document that holds secrets.
#[derive(Clone)]
pub(super) struct Document(pub Value);

impl Document {
    pub(super) fn parse(text: &str) -> Result<Self> {
        serde_json::from_str(text).map(Self).map_err(|error| Error::msg(format!("expected JSON: {error}")))
    }

    /// The string at a path such as `credential/access_token`.
    pub(super) fn optional(&self, path: &str) -> Option<&str> {
        self.0.pointer(&format!("/{path}"))?.as_str().filter(|text| !text.is_empty())
    }

    pub(super) fn text(&self, path: &str) -> Result<&str> {
        self.optional(path).ok_or_else(|| Error::msg(format!("the JSON has no {path}")))
    }

    /// A time in the form of RFC 3339.
    pub(super) fn time(&self, path: &str) -> Result<Option<SystemTime>> {
        self.optional(path).map(parse_time).transpose()
    }

    /// A count of seconds. Microsoft's services write some as strings.
    fn seconds(&self, name: &str) -> Option<Duration> {
        let seconds = self.0[name].as_u64().or_else(|| self.optional(name)?.parse().ok())?;
        Some(Duration::from_secs(seconds.min(u32::MAX.into())))
    }

    /// The token in the field `name`, which lasts as OAuth's `expires_in` or Microsoft's `expires_on` says.
    pub(super) fn token(&self, name: &str) -> Result<Grant<String>> {
        /// Tokens last an hour, but one from a cache may be nearly spent.
        const IF_UNKNOWN: Duration = Duration::from_secs(300);
        let expires = match (self.seconds("expires_on"), self.seconds("expires_in")) {
            (Some(since_epoch), _) => SystemTime::UNIX_EPOCH + since_epoch,
            (None, left) => SystemTime::now() + left.unwrap_or(IF_UNKNOWN),
        };
        Ok(Grant { credential: self.text(name)?.to_owned(), expires: Some(expires) })
    }
}

pub(super) fn parse_time(text: &str) -> Result<SystemTime> {
    let time: jiff::Timestamp = text.parse().context(|| "the time at which the credentials expire")?;
    Ok(SystemTime::UNIX_EPOCH + Duration::from_secs(time.as_second().try_into().unwrap_or(0)))
}

/// The access token that an OAuth service gives for a form.
pub(super) async fn oauth_token(http: &reqwest::Client, url: &str, fields: &[(&str, &str)]) -> Result<Grant<String>> {
    Document::parse(&call(post_form(http, url, fields)).await?)?.token("access_token")
}
