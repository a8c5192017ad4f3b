//! Access tokens from Microsoft Entra ID.

use std::path::PathBuf;

use howdah_core::{Error, Result};
use reqwest::RequestBuilder;

use crate::access::login::Grant;
use crate::access::services::{
    Document, METADATA_HOST, call, encode_form, login_path, metadata_client, oauth_token, probe, read_text, run,
};
use crate::access::settings::variable;
use crate::access::{Settings, connection, unsupported};

type Token = Grant<String>;

const RESOURCE: &str = "https://storage.azure.com/";
const AUTHORITY: &str = "https://login.microsoftonline.com";
/// Where Kubernetes on Azure puts a pod's token.
const FEDERATED_TOKEN_FILE: &str = "/var/run/secrets/azure/tokens/azure-identity-token";

/// Hadoop's token providers.
#[derive(Clone, Copy)]
pub(super) enum Provider {
    ClientSecret,
    UserPassword,
    RefreshToken,
    ManagedIdentity,
    WorkloadIdentity,
}

impl Provider {
    pub(super) fn of_class(class: &str) -> Option<Self> {
        match class.strip_prefix("org.apache.hadoop.fs.azurebfs.oauth2.")? {
            "ClientCredsTokenProvider" => Some(Self::ClientSecret),
            "UserPasswordTokenProvider" => Some(Self::UserPassword),
            "RefreshTokenBasedTokenProvider" => Some(Self::RefreshToken),
            "MsiTokenProvider" => Some(Self::ManagedIdentity),
            "WorkloadIdentityTokenProvider" => Some(Self::WorkloadIdentity),
            _ => None,
        }
    }

    pub(super) async fn token(self, settings: &Settings) -> Result<Token> {
        let optional = |name: &str| settings.secret(&format!("account.oauth2.{name}"));
        let required = |name: &str| settings.required(&format!("account.oauth2.{name}"));
        match self {
            // Hadoop sends a user's name and password as those of an application.
            Self::ClientSecret | Self::UserPassword => {
                let (id, secret) = match self {
                    Self::UserPassword => (required("user.name")?, required("user.password")?),
                    _ => (required("client.id")?, required("client.secret")?),
                };
                with_secret(settings, &required("client.endpoint")?, &id, &secret).await
            }
            Self::RefreshToken => {
                let url = optional("refresh.token.endpoint")?.unwrap_or(format!("{AUTHORITY}/Common/oauth2/token"));
                let (id, token) = (required("client.id")?, required("refresh.token")?);
                let fields = [("grant_type", "refresh_token"), ("client_id", &id), ("refresh_token", &token)];
                oauth_token(&connection::open(settings, &url)?, &url, &fields).await
            }
            Self::ManagedIdentity => {
                let url = optional("msi.endpoint")?.unwrap_or_else(metadata_url);
                let request = identity_request(&url, "2018-02-01", optional("client.id")?)?;
                Document::parse(&call(request).await?)?.token("access_token")
            }
            Self::WorkloadIdentity => {
                let url = token_url(optional("msi.authority")?, &required("msi.tenant")?);
                let file = optional("token.file")?.unwrap_or_else(|| FEDERATED_TOKEN_FILE.to_owned());
                with_federated_token(settings, &url, &required("client.id")?, &file).await
            }
        }
    }
}

fn token_url(authority: Option<String>, tenant: &str) -> String {
    let authority = authority.or_else(|| variable("AZURE_AUTHORITY_HOST")).unwrap_or_else(|| AUTHORITY.to_owned());
    let scheme = if authority.contains("://") { "" } else { "https://" };
    format!("{scheme}{}/{tenant}/oauth2/v2.0/token", authority.trim_end_matches('/'))
}

/// The token of an application. `proof` is the fields that show who it is.
async fn of_application(settings: &Settings, url: &str, id: &str, proof: &[(&str, &str)]) -> Result<Token> {
    let scope = format!("{RESOURCE}.default");
    let wanted = if url.contains("/oauth2/v2.0/") { ("scope", scope.as_str()) } else { ("resource", RESOURCE) };
    let fields = [&[("grant_type", "client_credentials"), ("client_id", id), wanted], proof].concat();
    oauth_token(&connection::open(settings, url)?, url, &fields).await
}

async fn with_secret(settings: &Settings, url: &str, id: &str, secret: &str) -> Result<Token> {
    of_application(settings, url, id, &[("client_secret", secret)]).await
}

async fn with_federated_token(settings: &Settings, url: &str, id: &str, file: &str) -> Result<Token> {
    let kind = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
    of_application(settings, url, id, &[("client_assertion_type", kind), ("client_assertion", &read_text(file)?)]).await
}

pub(super) async fn from_variables(settings: &Settings) -> Result<Option<Token>> {
    let application = || -> Result<(String, String)> {
        let required = |name| variable(name).ok_or_else(|| Error::usage(format!("{name} is not set")));
        Ok((token_url(None, &required("AZURE_TENANT_ID")?), required("AZURE_CLIENT_ID")?))
    };
    if let Some(secret) = variable("AZURE_CLIENT_SECRET") {
        let (url, id) = application()?;
        return with_secret(settings, &url, &id, &secret).await.map(Some);
    }
    if let Some(file) = variable("AZURE_FEDERATED_TOKEN_FILE") {
        let (url, id) = application()?;
        return with_federated_token(settings, &url, &id, &file).await.map(Some);
    }
    match variable("AZURE_CLIENT_CERTIFICATE_PATH") {
        Some(_) => Err(unsupported("AZURE_CLIENT_CERTIFICATE_PATH", "a login by certificate")
            .with_hint("log in with `az login --service-principal --certificate`, and unset the variable")),
        None => Ok(None),
    }
}

pub(super) fn az_directory() -> PathBuf {
    login_path("AZURE_CONFIG_DIR", ".azure")
}

pub(super) async fn from_az() -> Result<Option<Token>> {
    // The file stays after `az logout`, with an empty list.
    let profile = read_text(az_directory().join("azureProfile.json")).and_then(|text| Document::parse(&text));
    if !profile.is_ok_and(|profile| profile.optional("subscriptions/0/id").is_some()) {
        return Ok(None);
    }
    let printed = run("az", &["account", "get-access-token", "--resource", RESOURCE, "--output", "json"]).await?;
    Document::parse(&printed)?.token("accessToken").map(Some)
}

pub(super) fn metadata_service() -> String {
    let url = variable("AZURE_POD_IDENTITY_AUTHORITY_HOST").unwrap_or_else(|| format!("http://{METADATA_HOST}"));
    url.trim_end_matches('/').to_owned()
}

fn metadata_url() -> String {
    format!("{}/metadata/identity/oauth2/token", metadata_service())
}

fn identity_request(url: &str, version: &str, client_id: Option<String>) -> Result<RequestBuilder> {
    let mut fields = vec![("api-version", version), ("resource", RESOURCE)];
    fields.extend(client_id.as_deref().map(|id| ("client_id", id)));
    Ok(metadata_client(url)?.get(format!("{url}?{}", encode_form(&fields))).header("metadata", "true"))
}

/// The managed identity of an App Service or a Container App, else of a virtual machine.
pub(super) async fn of_machine() -> Result<Option<Token>> {
    let client_id = variable("AZURE_CLIENT_ID");
    let answer = match variable("IDENTITY_ENDPOINT").zip(variable("IDENTITY_HEADER")) {
        Some((url, proof)) => {
            Some(call(identity_request(&url, "2019-08-01", client_id)?.header("x-identity-header", proof)).await?)
        }
        None => probe(identity_request(&metadata_url(), "2018-02-01", client_id)?).await?,
    };
    answer.map(|text| Document::parse(&text)?.token("access_token")).transpose()
}
