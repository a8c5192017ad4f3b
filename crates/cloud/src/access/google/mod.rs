//! Google Cloud Storage, through its XML API.

mod accounts;
mod signing;
mod sources;

use howdah_core::Result;
use object_store::client::HttpClient;

use super::connection::{self, parse_url};
use super::settings::variable;
use super::{Client, Cloud, EncryptionHeaders, Settings};
use signing::Signing;

pub(super) fn client(settings: Settings) -> Result<Client> {
    let service = service_url(&settings)?;
    let retry = connection::retry_config(&settings)?;
    let url = format!("{service}/{}", settings.bucket);
    let signing = HttpClient::new(Signing::new(&settings, &url)?);
    Ok(Client {
        cloud: Cloud::Gcs,
        bucket: settings.bucket.clone(),
        blobs: None,
        url,
        retry,
        settings,
        signing,
        // The signing client adds them itself.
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
