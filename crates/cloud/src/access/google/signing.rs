//! Adds the token, the paying project and the customer's key to each request for Google Cloud Storage.

use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use howdah_core::{Context, Error, Result};
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use object_store::client::{HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService};

use super::sources;
use crate::access::login::Login;
use crate::access::{Settings, connection, customer_key_headers};

#[derive(Debug)]
pub(super) struct Signing {
    http: reqwest::Client,
    /// The token is `None` for anonymous access.
    login: Login<Option<String>>,
    /// How the address of every object starts.
    objects_url: String,
    key_headers: HeaderMap,
    source_key_headers: HeaderMap,
    /// The project that pays, if the bucket's owner does not.
    payer: Option<HeaderValue>,
    pays: AtomicBool,
}

impl Signing {
    pub(super) fn new(settings: &Settings, bucket_url: &str) -> Result<Self> {
        let key_headers = |names| match settings.secret("encryption.key")? {
            Some(key) => customer_key_headers(names, &key).context(|| settings.key("encryption.key")),
            None => Ok(HeaderMap::new()),
        };
        let mode = settings.text("requester.pays.mode")?.unwrap_or_default().to_ascii_uppercase();
        let pays = match mode.as_str() {
            "" | "DISABLED" | "AUTO" => false,
            "ENABLED" => true,
            "CUSTOM" => settings.conf.get_list("fs.gs.requester.pays.buckets")?.contains(&settings.bucket),
            _ => return Err(Error::usage("fs.gs.requester.pays.mode must be DISABLED, AUTO, CUSTOM or ENABLED")),
        };
        let payer = match settings.text("requester.pays.project.id")? {
            _ if !pays && mode != "AUTO" => None,
            Some(project) => Some(project.parse()?),
            None => Some(settings.required("project.id").context(|| "fs.gs.requester.pays.mode")?.parse()?),
        };
        Ok(Self {
            http: connection::open(settings, bucket_url)?,
            login: Login::new(sources::in_order(settings)?, settings),
            objects_url: format!("{bucket_url}/"),
            key_headers: key_headers([
                "x-goog-encryption-algorithm",
                "x-goog-encryption-key",
                "x-goog-encryption-key-sha256",
            ])?,
            source_key_headers: key_headers([
                "x-goog-copy-source-encryption-algorithm",
                "x-goog-copy-source-encryption-key",
                "x-goog-copy-source-encryption-key-sha256",
            ])?,
            payer,
            pays: pays.into(),
        })
    }

    fn is_for_contents(&self, request: &HttpRequest) -> bool {
        let url = request.uri().to_string();
        let key = url.strip_prefix(&self.objects_url).and_then(|rest| rest.split('?').next());
        request.method() != Method::DELETE && key.is_some_and(|key| !key.is_empty())
    }
}

#[async_trait]
impl HttpService for Signing {
    async fn call(&self, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if let Some(token) = &*self.login.current().await? {
            let value = HeaderValue::try_from(format!("Bearer {token}"));
            let value = value.map_err(|error| HttpError::new(HttpErrorKind::InvalidRequest, error))?;
            request.headers_mut().insert(AUTHORIZATION, value);
        }
        if !self.key_headers.is_empty() && self.is_for_contents(&request) {
            request.headers_mut().extend(self.key_headers.clone());
            if request.headers().contains_key("x-goog-copy-source") {
                request.headers_mut().extend(self.source_key_headers.clone());
            }
        }
        let Some(payer) = &self.payer else { return self.http.call(request).await };
        if !self.pays.load(Ordering::Relaxed) {
            // A bucket whose requesters pay answers 400 to a request that names no project.
            let response = self.http.call(request.clone()).await?;
            if response.status() != StatusCode::BAD_REQUEST {
                return Ok(response);
            }
        }
        request.headers_mut().insert("x-goog-user-project", payer.clone());
        let response = self.http.call(request).await?;
        self.pays.fetch_or(response.status() != StatusCode::BAD_REQUEST, Ordering::Relaxed);
        Ok(response)
    }
}
