//! Where credentials for Google Cloud Storage come from, and in which order.

use std::fmt;
use std::path::PathBuf;

use howdah_core::{Error, Result};
use serde_json::json;

use super::accounts::{self, Token};
use crate::access::login::{Grant, Source};
use crate::access::services::{Document, METADATA_HOST, login_path, metadata_client, probe, read_text, run};
use crate::access::settings::variable;
use crate::access::{Settings, unsupported};

const KEY_FILE: &str = "auth.service.account.json.keyfile";
const FEDERATION_FILE: &str = "auth.workload.identity.federation.credential.config.file";
const PRIVATE_KEY: &str = "auth.service.account.private.key";
const REFRESH_TOKEN: &str = "auth.refresh.token";
const IMPERSONATED: &str = "auth.impersonation.service.account";
const TOKEN_VARIABLE: &str = "CLOUDSDK_AUTH_ACCESS_TOKEN";
const FILE_VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";

pub(super) enum GoogleSource {
    /// A JSON file that the setting with this name gives.
    NamedFile(&'static str),
    /// A service account's key, given in Hadoop's settings.
    PrivateKey,
    /// A user's refresh token, given in Hadoop's settings.
    RefreshToken,
    TokenVariable,
    FileVariable,
    /// What `gcloud auth application-default login` leaves.
    DefaultFile,
    /// What `gcloud auth login` leaves.
    Gcloud,
    Metadata,
    Anonymous,
}

/// The sources that `fs.gs.auth.type` names, else the older connector's keys and then all that Google's tools try.
pub(super) fn in_order(settings: &Settings) -> Result<Vec<GoogleSource>> {
    use GoogleSource::*;
    refuse_unsupported(settings)?;
    let googles = [TokenVariable, FileVariable, DefaultFile, Gcloud, Metadata];
    let uses_service_account = settings.flag("auth.service.account.enable", true)?;
    let Some(kind) = settings.text("auth.type")? else {
        if !uses_service_account && settings.flag("auth.null.enable", false)? {
            return Ok(vec![Anonymous]);
        }
        return Ok([NamedFile(KEY_FILE), PrivateKey, RefreshToken].into_iter().chain(googles).collect());
    };
    Ok(match kind.as_str() {
        "APPLICATION_DEFAULT" => googles.into(),
        "COMPUTE_ENGINE" => vec![Metadata],
        "SERVICE_ACCOUNT_JSON_KEYFILE" => vec![NamedFile(KEY_FILE)],
        "WORKLOAD_IDENTITY_FEDERATION_CREDENTIAL_CONFIG_FILE" => vec![NamedFile(FEDERATION_FILE)],
        "USER_CREDENTIALS" => vec![RefreshToken],
        "UNAUTHENTICATED" => vec![Anonymous],
        _ => return Err(unsupported(&settings.key("auth.type"), kind)),
    })
}

fn refuse_unsupported(settings: &Settings) -> Result {
    settings.refuse("auth.access.token.provider", "tokens from a Java class")?;
    settings.refuse("auth.access.token.provider.impl", "tokens from a Java class")?;
    settings.refuse("delegation.token.binding", "tokens from a Java class")?;
    settings.refuse("authorization.handler.impl", "checks by a Java class")?;
    settings.refuse("auth.service.account.keyfile", "a P12 key file")?;
    let for_some = settings.keys(&format!("{IMPERSONATED}.for."));
    match settings.conf.iter().find(|(key, _)| for_some.iter().any(|prefix| key.starts_with(prefix))) {
        Some((key, _)) => Err(unsupported(key, "a service account for each user or group")),
        None => Ok(()),
    }
}

fn gcloud_directory() -> PathBuf {
    login_path("CLOUDSDK_CONFIG", ".config/gcloud")
}

fn default_file() -> PathBuf {
    gcloud_directory().join("application_default_credentials.json")
}

fn metadata_host() -> String {
    variable("GCE_METADATA_HOST").unwrap_or_else(|| METADATA_HOST.to_owned())
}

impl GoogleSource {
    /// The account that this source describes, in the form of Google's credential files.
    fn account(&self, settings: &Settings) -> Result<Option<Document>> {
        let file = match self {
            Self::PrivateKey => {
                let Some(key) = settings.secret(PRIVATE_KEY)? else { return Ok(None) };
                return Ok(Some(Document(json!({
                    "type": "service_account",
                    "client_email": settings.required("auth.service.account.email")?,
                    "private_key_id": settings.secret("auth.service.account.private.key.id")?,
                    "private_key": key.replace("\\n", "\n"),
                }))));
            }
            Self::RefreshToken => {
                let Some(token) = settings.secret(REFRESH_TOKEN)? else { return Ok(None) };
                return Ok(Some(Document(json!({
                    "type": "authorized_user",
                    "client_id": settings.required("auth.client.id")?,
                    "client_secret": settings.required("auth.client.secret")?,
                    "refresh_token": token,
                }))));
            }
            Self::NamedFile(name) => settings.text(name)?.map(PathBuf::from),
            Self::FileVariable => variable(FILE_VARIABLE).map(PathBuf::from),
            Self::DefaultFile => Some(default_file()).filter(|file| file.is_file()),
            Self::TokenVariable | Self::Gcloud | Self::Metadata | Self::Anonymous => None,
        };
        file.map(|file| Document::parse(&read_text(file)?)).transpose()
    }
}

impl Source for GoogleSource {
    type Credential = Option<String>;

    async fn fetch(&self, settings: &Settings) -> Result<Option<Grant<Option<String>>>> {
        let token = match (self, self.account(settings)?) {
            (_, Some(account)) => Some(accounts::token(&account, settings).await?),
            (Self::TokenVariable, _) => variable(TOKEN_VARIABLE).map(Grant::lasting),
            (Self::Gcloud, _) => from_gcloud().await?,
            (Self::Metadata, _) => from_metadata().await?,
            (Self::Anonymous, _) => return Ok(Some(Grant::lasting(None))),
            _ => None,
        };
        let Some(mut token) = token else { return Ok(None) };
        if let Some(account) = settings.text(IMPERSONATED)? {
            let service = "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts";
            let url = format!("{service}/{account}:generateAccessToken");
            token = accounts::impersonate(&token, &url, &[], settings).await?;
        }
        Ok(Some(token.map(Some)))
    }
}

async fn from_gcloud() -> Result<Option<Token>> {
    // The command takes a second to start, and on Google's machines it only asks the metadata service.
    if !gcloud_directory().join("legacy_credentials").read_dir().is_ok_and(|mut accounts| accounts.next().is_some()) {
        return Ok(None);
    }
    let printed = run("gcloud", &["config", "config-helper", "--format=json", "--min-expiry=10m"]).await?;
    let answer = Document::parse(&printed)?;
    let credential = answer.text("credential/access_token")?.to_owned();
    let expires = answer.time("credential/token_expiry")?.ok_or_else(|| Error::msg("gcloud gave no token_expiry"))?;
    Ok(Some(Grant { credential, expires: Some(expires) }))
}

async fn from_metadata() -> Result<Option<Token>> {
    let url = format!("http://{}/computeMetadata/v1/instance/service-accounts/default/token", metadata_host());
    let answer = probe(metadata_client(&url)?.get(url).header("metadata-flavor", "Google")).await?;
    answer.map(|text| Document::parse(&text)?.token("access_token")).transpose()
}

impl fmt::Display for GoogleSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NamedFile(name) => write!(f, "fs.gs.{name}"),
            Self::PrivateKey => write!(f, "fs.gs.{PRIVATE_KEY}"),
            Self::RefreshToken => write!(f, "fs.gs.{REFRESH_TOKEN}"),
            Self::TokenVariable => f.write_str(TOKEN_VARIABLE),
            Self::FileVariable => f.write_str(FILE_VARIABLE),
            Self::DefaultFile => write!(f, "{}", default_file().display()),
            Self::Gcloud => write!(f, "the login of gcloud in {}", gcloud_directory().display()),
            Self::Metadata => write!(f, "the machine's service account at {}", metadata_host()),
            Self::Anonymous => f.write_str("anonymous access"),
        }
    }
}
