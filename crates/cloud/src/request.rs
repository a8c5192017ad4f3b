//! Sending a request, and sending it again after throttling, a server's error or a cut connection.

use std::fmt::Display;
use std::time::{Duration, Instant};

use bytes::Bytes;
use howdah_core::{Error, ErrorKind, Result, os};
use http::{HeaderMap, Method, StatusCode};
use object_store::client::{HttpError, HttpErrorKind, HttpRequestBody, HttpResponse};
use object_store::{PutPayload, RetryConfig};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::access::{self, Purpose};
use crate::bucket::{Bucket, LOGGER};
use crate::{key, xml};

/// Signatures are computed over URLs in which everything else is escaped.
const QUERY_ESCAPES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
pub const KEY_ESCAPES: &AsciiSet = &QUERY_ESCAPES.remove(b'/');

/// The codes of errors that pass, although their status does not say so.
const PASSING_CODES: [&str; 7] = [
    "BadDigest",
    "ConditionalRequestConflict",
    "IncompleteBody",
    "InternalError",
    "OperationAborted",
    "RequestTimeout",
    "SlowDown",
];

/// A request that can be sent any number of times.
#[derive(Clone)]
pub struct Request {
    method: Method,
    /// It is empty in a request about the whole bucket.
    key: String,
    /// The key or prefix that an error names.
    subject: String,
    query: Vec<String>,
    headers: Vec<(String, String)>,
    encryption: Vec<Purpose>,
    body: Option<PutPayload>,
}

impl Request {
    pub fn new(method: Method, key: &str) -> Self {
        Self { key: key.to_owned(), ..Self::to_bucket(method, key) }
    }

    /// A request that is addressed to the bucket itself, and is about the keys at `subject`.
    pub fn to_bucket(method: Method, subject: &str) -> Self {
        let subject = subject.to_owned();
        Self { method, key: String::new(), subject, query: vec![], headers: vec![], encryption: vec![], body: None }
    }

    pub fn query(mut self, name: &str, value: impl Display) -> Self {
        self.query.push(format!("{name}={}", utf8_percent_encode(&value.to_string(), QUERY_ESCAPES)));
        self
    }

    pub fn header(mut self, name: impl Into<String>, value: impl Display) -> Self {
        self.headers.push((name.into(), value.to_string()));
        self
    }

    /// Adds the headers that the bucket's server-side encryption needs for `purpose`.
    pub fn encrypted(mut self, purpose: Purpose) -> Self {
        self.encryption.push(purpose);
        self
    }

    pub fn body(self, body: impl Into<PutPayload>) -> Self {
        Self { body: Some(body.into()), ..self }
    }
}

/// A server's whole answer.
pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// Present if the server has not done what was asked.
    refusal: Option<Refusal>,
}

struct Refusal {
    code: String,
    error: Error,
}

impl Answer {
    /// Fails, in the server's words, if it has refused the request.
    pub fn accepted(self) -> Result<Self> {
        match self.refusal {
            Some(refusal) => Err(refusal.error),
            None => Ok(self),
        }
    }

    /// The server's name for its error; empty if it has given none.
    pub fn code(&self) -> &str {
        self.refusal.as_ref().map_or("", |refusal| &refusal.code)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.headers, name)
    }

    /// Whether the same request may well succeed later.
    fn is_passing_failure(&self) -> bool {
        matches!(self.status.as_u16(), 408 | 429 | 500 | 502..=504) || PASSING_CODES.contains(&self.code())
    }

    /// The refusal that this answer is known to be.
    pub fn into_failure(self) -> Failure {
        let is_passing = self.is_passing_failure();
        let error = self.refusal.map_or_else(|| Error::msg(self.status), |refusal| refusal.error);
        if is_passing { Failure::Passing(error) } else { Failure::Lasting(error) }
    }
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// A date as HTTP writes it, in milliseconds since 1970.
pub fn parse_http_date(text: &str) -> Option<i64> {
    let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
    Some(date.as_millisecond())
}

/// Why one try at a request has brought nothing.
pub enum Failure {
    /// It is worth another try.
    Passing(Error),
    Lasting(Error),
}

/// The growing waits between the tries at one request.
pub struct Backoff<'a> {
    config: &'a RetryConfig,
    retries: usize,
    next_wait: Duration,
    first_failure: Option<Instant>,
}

impl<'a> Backoff<'a> {
    pub fn new(bucket: &'a Bucket) -> Self {
        let config = &bucket.client.retry;
        Self { config, retries: 0, next_wait: config.backoff.init_backoff, first_failure: None }
    }

    /// Waits until it is time for the next try, or gives the error if there is to be none.
    pub async fn wait_after(&mut self, failure: Failure) -> Result {
        let error = match failure {
            Failure::Passing(error) => error,
            Failure::Lasting(error) => return Err(error),
        };
        let failing_for = self.first_failure.get_or_insert_with(Instant::now).elapsed();
        if self.retries >= self.config.max_retries || failing_for > self.config.retry_timeout {
            return Err(error.reworded(format!("{} (after {} retries)", error.message(), self.retries)));
        }
        // Requests that were throttled together must not all come back together.
        let wait = self.next_wait.mul_f64(0.75 + fastrand::f64() / 2.0);
        log::debug!(target: LOGGER, "Trying again in {wait:?}: {error}");
        tokio::time::sleep(wait).await;
        self.retries += 1;
        self.next_wait = self.next_wait.mul_f64(self.config.backoff.base).min(self.config.backoff.max_backoff);
        Ok(())
    }
}

impl Bucket {
    /// Sends `request` until the server has given an answer that will not change, which may be a refusal.
    pub async fn send(&self, request: &Request) -> Result<Answer> {
        let _connection = self.connections.acquire().await?;
        let mut backoff = Backoff::new(self);
        loop {
            let answered = match self.send_once(request).await {
                Ok(response) => self.read_answer(request, response).await,
                Err(failure) => Err(failure),
            };
            let failure = match answered {
                Ok(answer) if answer.is_passing_failure() => answer.into_failure(),
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            backoff.wait_after(failure).await?;
        }
    }

    /// Sends `request`, and returns as soon as the headers of the response have come.
    pub async fn send_once(&self, request: &Request) -> Result<HttpResponse, Failure> {
        let built =
            self.build(request).map_err(|error| Failure::Lasting(error.context(self.path(&request.subject))))?;
        let response = self.client.send(built).await.map_err(|error| self.transport_failure(request, &error))?;
        if let Some(date) = header(response.headers(), "date").and_then(parse_http_date) {
            *self.clock_lead.lock() = Some(date - os::now_millis() as i64);
        }
        Ok(response)
    }

    fn build(&self, request: &Request) -> Result<http::Request<HttpRequestBody>> {
        if !key::fits_url(&request.key) {
            let cause = format!("no URL leads to the key {:?}, because it has . or .. as a segment", request.key);
            return Err(Error::msg(cause));
        }
        let mut url = self.client.url.clone();
        if !request.key.is_empty() {
            url.push('/');
            url.extend(utf8_percent_encode(&request.key, KEY_ESCAPES));
        }
        if !request.query.is_empty() {
            url = format!("{url}?{}", request.query.join("&"));
        }
        let mut builder = http::Request::builder().method(&request.method).uri(url);
        for (name, value) in &request.headers {
            builder = builder.header(name, value);
        }
        let mut built = builder.body(request.body.clone().map_or_else(HttpRequestBody::empty, Into::into))?;
        for &purpose in &request.encryption {
            built.headers_mut().extend(self.client.encryption_headers(purpose));
        }
        Ok(built)
    }

    pub async fn read_answer(&self, request: &Request, response: HttpResponse) -> Result<Answer, Failure> {
        let (head, body) = response.into_parts();
        let body = body.bytes().await.map_err(|error| self.transport_failure(request, &error))?;
        let mut answer = Answer { status: head.status, headers: head.headers, body, refusal: None };
        // Copying and completing take long, so S3 sends the status 200 first, and may still fail.
        let may_fail_late = request.method != Method::GET && !answer.body.is_empty();
        if !answer.status.is_success() || may_fail_late {
            answer.refusal = self.refusal_in(request, &answer);
        }
        Ok(answer)
    }

    fn refusal_in(&self, request: &Request, answer: &Answer) -> Option<Refusal> {
        let document = xml::parse(&answer.body).ok();
        let root = document.as_ref().map(|it| it.root_element()).filter(|root| root.tag_name().name() == "Error");
        if answer.status.is_success() && root.is_none() {
            return None;
        }
        let code = root.and_then(|root| xml::text(root, "Code")).or(answer.header("x-ms-error-code")).unwrap_or("");
        let mut cause = format!("the server answered {}", answer.status);
        if !code.is_empty() {
            cause = format!("{cause} ({code})");
        }
        if let Some(message) = root.and_then(|root| xml::text(root, "Message")?.lines().next()) {
            cause = format!("{cause}: {message}");
        }
        let kind = match answer.status.as_u16() {
            401 | 403 => ErrorKind::PermissionDenied,
            404 => ErrorKind::NotFound,
            507 => ErrorKind::StorageFull,
            _ => ErrorKind::Other,
        };
        Some(Refusal { code: code.to_owned(), error: Error::new(kind, cause).context(self.path(&request.subject)) })
    }

    pub fn transport_failure(&self, request: &Request, error: &HttpError) -> Failure {
        if let Some(no_login) = access::login_failure(error) {
            return Failure::Lasting(no_login);
        }
        // Only the innermost error says what has happened, such as a refused connection.
        let mut cause: &dyn std::error::Error = error;
        while let Some(inner) = cause.source() {
            cause = inner;
        }
        let message = format!("{}: no answer from {}: {cause}", self.path(&request.subject), self.client.url);
        match error.kind() {
            HttpErrorKind::InvalidRequest => Failure::Lasting(Error::msg(message)),
            _ => Failure::Passing(Error::msg(message)),
        }
    }
}
