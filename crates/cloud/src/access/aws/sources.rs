//! Where credentials for S3 come from.

use howdah_core::{Error, Result};
use object_store::aws::AwsCredential;

use crate::access::Settings;
use crate::access::login::{Grant, Login};
use crate::access::settings::variable;

pub(super) fn login(settings: &Settings) -> Result<Login<Option<AwsCredential>>> {
    let key_id = settings.secret("access.key")?.or_else(|| variable("AWS_ACCESS_KEY_ID"));
    let secret_key = settings.secret("secret.key")?.or_else(|| variable("AWS_SECRET_ACCESS_KEY"));
    Ok(Login::new(move || {
        let keys = key_id.clone().zip(secret_key.clone());
        async move {
            let (key_id, secret_key) = keys.ok_or_else(|| Error::msg("no credentials for S3"))?;
            Ok(Grant::lasting(Some(AwsCredential { key_id, secret_key, token: None })))
        }
    }))
}
