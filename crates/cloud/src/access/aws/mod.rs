//! Amazon S3, and servers that speak its protocol.

mod encryption;
mod endpoint;
mod signing;
mod sources;

use std::sync::Arc;

use howdah_core::Result;
use object_store::aws::{AmazonS3Builder, AwsCredential};
use object_store::client::{HttpClient, StaticCredentialProvider};

use super::connection::{self, Ready};
use super::{Client, Cloud, Settings};
use encryption::Encryption;
use endpoint::Endpoint;
use signing::Signing;

pub(super) fn client(settings: Settings) -> Result<Client> {
    let endpoint = Endpoint::of(&settings)?;
    let encryption = Encryption::of(&settings)?;
    let retry = connection::retry_config(&settings)?;
    let url = endpoint.bucket_url.clone();
    let signing = HttpClient::new(Signing::new(&settings, endpoint)?);

    // Our client signs the library's requests too. The unused keys keep it from looking for credentials of its own.
    let unused = AwsCredential { key_id: String::new(), secret_key: String::new(), token: None };
    let builder = AmazonS3Builder::new()
        .with_bucket_name(&settings.bucket)
        .with_endpoint(&url)
        .with_virtual_hosted_style_request(true)
        .with_credentials(Arc::new(StaticCredentialProvider::new(unused)))
        .with_skip_signature(true)
        .with_disable_bulk_delete(!settings.flag("multiobjectdelete.enable", true)?)
        .with_retry(retry.clone())
        .with_http_connector(Ready(signing.clone()));
    let objects = Arc::new(encryption.configure(builder)?.build()?);
    let (bucket, encryption) = (settings.bucket.clone(), encryption.headers()?);
    Ok(Client { cloud: Cloud::S3, bucket, objects, url, retry, settings, signing, encryption })
}
