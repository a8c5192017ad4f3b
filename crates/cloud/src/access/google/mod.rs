//! Google Cloud Storage, through its XML API.

mod sources;

use std::sync::Arc;

use async_trait::async_trait;
use howdah_core::Result;
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue};
use object_store::client::{
    HttpClient, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService, StaticCredentialProvider,
};
use object_store::gcp::{GcpCredential, GoogleCloudStorageBuilder};

use super::connection::{self, Ready, parse_url};
use super::login::Login;
use super::settings::variable;
use super::{Client, Cloud, EncryptionHeaders, Settings};

pub(super) fn client(settings: Settings) -> Result<Client> {
    let service = service_url(&settings)?;
    let retry = connection::retry_config(&settings)?;
    let signing = HttpClient::new(Signing {
        http: connection::open(&settings, &service)?,
        login: sources::login(&settings)?,
        headers: HeaderMap::new(),
    });
    // Our client signs the library's requests too. The unused token keeps it from looking for credentials of its own.
    let builder = GoogleCloudStorageBuilder::new()
        .with_bucket_name(&settings.bucket)
        .with_base_url(&service)
        .with_credentials(Arc::new(StaticCredentialProvider::new(GcpCredential { bearer: String::new() })))
        .with_skip_signature(true)
        .with_retry(retry.clone())
        .with_http_connector(Ready(signing.clone()));
    Ok(Client {
        cloud: Cloud::Gcs,
        bucket: settings.bucket.clone(),
        objects: Arc::new(builder.build()?),
        url: format!("{service}/{}", settings.bucket),
        retry,
        settings,
        signing,
        encryption: EncryptionHeaders::default(),
    })
}

fn service_url(settings: &Settings) -> Result<String> {
    let url = match (settings.text("storage.root.url")?, variable("STORAGE_EMULATOR_HOST")) {
        (Some(text), _) => parse_url(&settings.key("storage.root.url"), &text, "https")?,
        (None, Some(text)) => parse_url("STORAGE_EMULATOR_HOST", &text, "http")?,
        (None, None) => return Ok("https://storage.googleapis.com".to_owned()),
    };
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

#[derive(Debug)]
struct Signing {
    http: reqwest::Client,
    /// The token is `None` for anonymous access.
    login: Login<Option<String>>,
    /// What every request carries.
    headers: HeaderMap,
}

#[async_trait]
impl HttpService for Signing {
    async fn call(&self, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        request.headers_mut().extend(self.headers.clone());
        if let Some(token) = &*self.login.current().await? {
            let value = HeaderValue::try_from(format!("Bearer {token}"));
            let value = value.map_err(|error| HttpError::new(HttpErrorKind::InvalidRequest, error))?;
            request.headers_mut().insert(AUTHORIZATION, value);
        }
        self.http.call(request).await
    }
}
