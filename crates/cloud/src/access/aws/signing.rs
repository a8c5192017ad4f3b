//! Signs each request for S3, and follows the bucket to its region.

use std::collections::BTreeMap;

use async_trait::async_trait;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use howdah_core::{Context, Error, Result};
use http::{HeaderMap, Method};
use object_store::aws::{AwsAuthorizer, AwsCredential};
use object_store::client::{HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService};
use parking_lot::Mutex;

use super::endpoint::{Endpoint, amazon_host};
use super::sources;
use crate::access::login::Login;
use crate::access::{Settings, connection};

#[derive(Debug)]
pub(super) struct Signing {
    http: reqwest::Client,
    /// The credential is `None` for anonymous access.
    login: Login<Option<AwsCredential>>,
    /// The region in the addresses that callers give.
    first_region: String,
    region: Mutex<String>,
    follows_region: bool,
    requester_pays: bool,
    /// What each new object is given, apart from its encryption.
    creation_headers: HeaderMap,
}

impl Signing {
    pub(super) fn new(settings: &Settings, endpoint: Endpoint) -> Result<Self> {
        Ok(Self {
            http: connection::open(settings, &endpoint.bucket_url)?,
            login: Login::new(sources::in_order(settings)?, settings),
            region: Mutex::new(endpoint.region.clone()),
            first_region: endpoint.region,
            follows_region: settings.flag("cross.region.access.enabled", true)?,
            requester_pays: settings.flag("requester.pays.enabled", false)?,
            creation_headers: creation_headers(settings)?,
        })
    }

    async fn send_to(&self, region: &str, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if region != self.first_region {
            let (old, new) = (amazon_host("", &self.first_region), amazon_host("", region));
            let host = request.uri().host().unwrap_or_default();
            let moved = request.uri().to_string().replacen(host, &host.replace(&old, &new), 1);
            *request.uri_mut() = moved.parse().map_err(invalid)?;
        }
        if creates_object(&request) {
            request.headers_mut().extend(self.creation_headers.clone());
        }
        if let Some(credential) = &*self.login.current().await? {
            // Hashing an object's bytes would cost more than sending them, and S3 does not ask for it.
            let is_upload = request.method() == Method::PUT || request.body().as_bytes().is_none();
            let authorizer = AwsAuthorizer::new(credential, "s3", region)
                .with_sign_payload(!is_upload)
                .with_request_payer(self.requester_pays);
            authorizer.try_authorize(&mut request, None).map_err(invalid)?;
        }
        self.http.call(request).await
    }
}

#[async_trait]
impl HttpService for Signing {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let region = self.region.lock().clone();
        let response = self.send_to(&region, request.clone()).await?;
        match region_of_redirect(&response) {
            Some(actual) if self.follows_region && actual != region => {
                *self.region.lock() = actual.clone();
                self.send_to(&actual, request).await
            }
            _ => Ok(response),
        }
    }
}

fn creation_headers(settings: &Settings) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    let mut add = |header: &'static str, name: &str, convert: fn(&str) -> Result<String>| -> Result {
        if let Some(text) = settings.text(name)? {
            let value = convert(&text).and_then(|value| Ok(value.parse()?)).context(|| settings.key(name))?;
            headers.insert(header, value);
        }
        Ok(())
    };
    add("x-amz-acl", "acl.default", |name| Ok(canned_acl(name)))?;
    add("x-amz-storage-class", "create.storage.class", |name| Ok(name.to_ascii_uppercase()))?;
    add("content-encoding", "object.content.encoding", |name| Ok(name.to_owned()))?;
    add("x-amz-server-side-encryption-context", "encryption.context", encryption_context)?;
    Ok(headers)
}

/// S3's word for a name such as `BucketOwnerFullControl`.
fn canned_acl(name: &str) -> String {
    let mut word = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !word.is_empty() {
            word.push('-');
        }
        word.push(letter.to_ascii_lowercase());
    }
    word
}

/// Turns `a=1,b=2` into JSON in Base64.
fn encryption_context(list: &str) -> Result<String> {
    let mut pairs = BTreeMap::new();
    for item in list.split(',').filter(|item| !item.trim().is_empty()) {
        let (name, value) = item.split_once('=').ok_or_else(|| Error::usage("expected NAME=VALUE,NAME=VALUE"))?;
        pairs.insert(name.trim(), value.trim());
    }
    Ok(BASE64_STANDARD.encode(serde_json::to_vec(&pairs)?))
}

fn region_of_redirect(response: &HttpResponse) -> Option<String> {
    if !matches!(response.status().as_u16(), 301 | 307 | 400) {
        return None;
    }
    let region = response.headers().get("x-amz-bucket-region")?.to_str().ok()?;
    let is_name = !region.is_empty() && region.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    is_name.then(|| region.to_owned())
}

/// Whether it is a put, a copy or the start of an upload.
fn creates_object(request: &HttpRequest) -> bool {
    match request.uri().query().unwrap_or_default() {
        "" => request.method() == Method::PUT,
        "uploads" | "uploads=" => request.method() == Method::POST,
        _ => false,
    }
}

fn invalid(error: impl std::error::Error + Send + Sync + 'static) -> HttpError {
    HttpError::new(HttpErrorKind::InvalidRequest, error)
}
