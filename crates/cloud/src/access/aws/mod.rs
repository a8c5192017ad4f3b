//! Amazon S3, and servers that speak its protocol.

mod encryption;
mod endpoint;
mod machine;
mod profiles;
mod signing;
mod sources;
mod sts;

use howdah_core::Result;
use object_store::client::HttpClient;

use super::connection;
use super::{Client, Cloud, Settings, unsupported};
use encryption::Encryption;
use endpoint::Endpoint;
use signing::Signing;

pub(super) fn client(settings: Settings) -> Result<Client> {
    refuse_unsupported(&settings)?;
    let endpoint = Endpoint::of(&settings)?;
    let encryption = Encryption::of(&settings)?;
    let retry = connection::retry_config(&settings)?;
    let url = endpoint.bucket_url.clone();
    let signing = HttpClient::new(Signing::new(&settings, endpoint)?);

    let (bucket, encryption) = (settings.bucket.clone(), encryption.headers()?);
    Ok(Client { cloud: Cloud::S3, bucket, blobs: None, url, retry, settings, signing, encryption })
}

fn refuse_unsupported(settings: &Settings) -> Result {
    if settings.bucket.ends_with("--x-s3") {
        return Err(unsupported(&settings.to_string(), "a directory bucket of S3 Express"));
    }
    settings.refuse("accesspoint.arn", "an access point by its ARN, in place of its alias")?;
    settings.refuse("accesspoint.required", "access points")?;
    settings.refuse("access.grants.enabled", "S3 Access Grants")?;
    settings.refuse("custom.signers", "a signer in Java")?;
    settings.refuse("http.signer.enabled", "a signer in Java")?;
    settings.refuse("proxy.domain", "a proxy with NTLM")?;
    settings.refuse_unless(
        "signing-algorithm",
        &["AWSS3V4SignerType", "AWS4SignerType", "AWS4UnsignedPayloadSignerType"],
    )?;
    settings.refuse_unless("s3.client.factory.impl", &["org.apache.hadoop.fs.s3a.DefaultS3ClientFactory"])?;
    // These two only carry the user's ordinary credentials to a cluster.
    let plain_bindings = [
        "org.apache.hadoop.fs.s3a.auth.delegation.SessionTokenBinding",
        "org.apache.hadoop.fs.s3a.auth.delegation.FullCredentialsTokenBinding",
    ];
    settings.refuse_unless("delegation.token.binding", &plain_bindings)?;
    if settings.is_emr() {
        settings.refuse_key("fs.s3.cse.enabled", "client-side encryption")?;
        settings.refuse_key("fs.s3.authorization.roleMapping", "a role for each user or prefix")?;
    }
    Ok(())
}
