//! From Hadoop's settings and the user's logins to a client for one bucket.
//!
//! Making a client checks the settings, and contacts no server unless they name a key store on one. Credentials are
//! looked for when the first request is sent. `docs/cloud-credentials.md` gives the order.

mod aws;
mod azure;
mod connection;
mod google;
mod key_stores;
mod login;
mod services;
mod settings;

use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};
use http::header::CONTENT_LENGTH;
use http::{HeaderMap, HeaderValue, Method};
use object_store::RetryConfig;
use object_store::azure::MicrosoftAzure;
use object_store::client::{HttpClient, HttpError, HttpRequest, HttpResponse};

pub use login::login_failure;
pub use settings::Settings;

/// Every scheme that names an object store.
pub const SCHEMES: [&str; 8] = ["s3a", "s3", "s3n", "gs", "abfs", "abfss", "wasb", "wasbs"];

/// The protocol that a bucket is reached by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cloud {
    /// Amazon S3, and servers that speak its protocol.
    S3,
    /// Google Cloud Storage.
    Gcs,
    /// Azure Blob Storage and Data Lake Storage.
    Azure,
}

impl Cloud {
    /// The cloud that a scheme stands for.
    pub fn of_scheme(scheme: &str) -> Option<Self> {
        match scheme {
            "s3a" | "s3" | "s3n" => Some(Self::S3),
            "gs" => Some(Self::Gcs),
            "abfs" | "abfss" | "wasb" | "wasbs" => Some(Self::Azure),
            _ => None,
        }
    }
}

/// What a request does with an object, which decides the encryption headers that it carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It puts an object, copies to one, or starts an upload.
    Create,
    /// It reads an object or its status, or adds to or completes an upload.
    Access,
    /// It copies from an object.
    CopySource,
}

#[derive(Default)]
struct EncryptionHeaders {
    create: HeaderMap,
    access: HeaderMap,
    copy_source: HeaderMap,
}

/// One bucket or container.
pub struct Client {
    /// The protocol.
    pub cloud: Cloud,
    /// The name of the bucket or container.
    pub bucket: String,
    /// On Azure, the library's own store, which copies blobs.
    pub blobs: Option<MicrosoftAzure>,
    /// The bucket's address, without a trailing slash.
    pub url: String,
    /// How often and how long to retry.
    pub retry: RetryConfig,
    /// Hadoop's settings for this bucket.
    pub settings: Settings,
    signing: HttpClient,
    encryption: EncryptionHeaders,
}

impl Client {
    /// A client for the root `scheme://authority/`.
    pub fn new(scheme: &str, authority: &str, conf: &Configuration) -> Result<Self> {
        let settings = Settings::new(scheme, authority, conf)?;
        match settings.cloud {
            Cloud::S3 => aws::client(settings),
            Cloud::Gcs => google::client(settings),
            Cloud::Azure => azure::client(settings),
        }
    }

    /// Signs a request and sends it once. Any status is an answer, and retrying is left to the caller.
    pub async fn send(&self, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if matches!(*request.method(), Method::PUT | Method::POST) {
            let length = request.body().content_length();
            request.headers_mut().insert(CONTENT_LENGTH, length.into());
        }
        self.signing.execute(request).await
    }

    /// The headers for server-side encryption that a request given to [`send`](Self::send) needs.
    pub fn encryption_headers(&self, purpose: Purpose) -> HeaderMap {
        match purpose {
            Purpose::Create => self.encryption.create.clone(),
            Purpose::Access => self.encryption.access.clone(),
            Purpose::CopySource => self.encryption.copy_source.clone(),
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url)
    }
}

/// The error for a setting that would change what is read or written, and that howdah cannot honour.
fn unsupported(key: &str, what: impl fmt::Display) -> Error {
    Error::usage(format!("{key} asks for {what}, which howdah does not support"))
}

/// The headers that carry a customer's key to Google or Azure. `names` are for the algorithm, the key and its hash.
fn customer_key_headers(names: [&'static str; 3], encoded_key: &str) -> Result<HeaderMap> {
    let key = BASE64_STANDARD.decode(encoded_key).ok().filter(|key| key.len() == 32);
    let key = key.ok_or_else(|| Error::usage("expected 32 bytes in Base64"))?;
    let hash = BASE64_STANDARD.encode(ring::digest::digest(&ring::digest::SHA256, &key));
    let mut headers = HeaderMap::new();
    for (name, text) in names.into_iter().zip(["AES256", encoded_key, &hash]) {
        let mut value: HeaderValue = text.parse()?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}
