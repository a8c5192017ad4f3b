//! Azure Blob Storage and Data Lake Storage, both through the Blob API.

mod connection_string;
mod identity;
mod sources;

use std::sync::Arc;

use async_trait::async_trait;
use howdah_core::{Context, Result};
use object_store::CredentialProvider;
use object_store::azure::{AzureAuthorizer, AzureCredential, MicrosoftAzureBuilder};
use object_store::client::{HttpClient, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService};

use super::connection::{self, Ready, parse_url};
use super::login::Login;
use super::{Client, Cloud, EncryptionHeaders, Settings, customer_key_headers};
use connection_string::ConnectionString;

const ENCRYPTION_KEY: &str = "encryption.encoded.client-provided-key";

pub(super) fn client(settings: Settings) -> Result<Client> {
    settings.refuse("encryption.context.provider.type", "encryption keys from a Java class")?;
    settings.refuse("enable.delegation.token", "delegation tokens from a Java class")?;
    let account = account_name(&settings).to_owned();
    let service = service_url(&settings)?;
    let http = connection::open(&settings, &service)?;
    let login = Arc::new(Login::new(sources::in_order(&settings)?, &settings));
    let retry = connection::retry_config(&settings)?;
    let mut builder = MicrosoftAzureBuilder::new()
        .with_account(&account)
        .with_container_name(&settings.bucket)
        .with_endpoint(service.clone())
        .with_credentials(login.clone())
        .with_retry(retry.clone())
        .with_http_connector(Ready(HttpClient::new(http.clone())));
    let mut encryption = EncryptionHeaders::default();
    if let Some(key) = settings.secret(ENCRYPTION_KEY)? {
        let names = ["x-ms-encryption-algorithm", "x-ms-encryption-key", "x-ms-encryption-key-sha256"];
        encryption.create = customer_key_headers(names, &key).context(|| settings.key(ENCRYPTION_KEY))?;
        encryption.access = encryption.create.clone();
        builder = builder.with_encryption_key(key);
    }
    Ok(Client {
        cloud: Cloud::Azure,
        bucket: settings.bucket.clone(),
        blobs: Some(builder.build()?),
        url: format!("{service}/{}", settings.bucket),
        retry,
        settings,
        signing: HttpClient::new(Signing { http, login, account }),
        encryption,
    })
}

fn account_name(settings: &Settings) -> &str {
    settings.account_host.split(['.', ':']).next().unwrap_or_default()
}

/// The address of the account's Blob service, without a trailing slash.
fn service_url(settings: &Settings) -> Result<String> {
    let is_secure = matches!(&*settings.scheme, "abfss" | "wasbs") || settings.flag("always.use.https", true)?;
    let scheme = if is_secure { "https" } else { "http" };
    let url = match settings.text("abfs.endpoint")? {
        Some(text) => {
            let mut url = parse_url(&settings.key("abfs.endpoint"), &text, scheme)?;
            // A server that has no name of its own for each account takes the account as the first part of the path.
            if url.path() == "/" {
                url.set_path(account_name(settings));
            }
            url
        }
        None => match ConnectionString::of(settings).and_then(|string| string.get("BlobEndpoint")) {
            Some(text) => parse_url(connection_string::VARIABLE, &text, scheme)?,
            None => parse_url(&settings.to_string(), &settings.account_host.replacen(".dfs.", ".blob.", 1), scheme)?,
        },
    };
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

#[async_trait]
impl CredentialProvider for Login<AzureCredential> {
    type Credential = AzureCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AzureCredential>> {
        self.current().await.map_err(|failure| object_store::Error::Generic { store: "Azure", source: failure.into() })
    }
}

#[derive(Debug)]
struct Signing {
    http: reqwest::Client,
    login: Arc<Login<AzureCredential>>,
    account: String,
}

#[async_trait]
impl HttpService for Signing {
    async fn call(&self, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let credential = self.login.current().await?;
        let signed = AzureAuthorizer::new(&credential, &self.account).try_authorize(&mut request);
        signed.map_err(|error| HttpError::new(HttpErrorKind::InvalidRequest, error))?;
        self.http.call(request).await
    }
}
