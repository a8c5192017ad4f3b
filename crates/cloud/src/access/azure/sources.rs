//! Where credentials for Azure come from.

use howdah_core::{Error, Result};
use object_store::azure::{AzureAccessKey, AzureCredential};

use crate::access::Settings;
use crate::access::login::{Grant, Login};

pub(super) fn login(settings: &Settings) -> Result<Login<AzureCredential>> {
    let key = settings.secret("account.key")?;
    Ok(Login::new(move || {
        let key = key.clone();
        async move {
            let key = key.ok_or_else(|| Error::msg("no credentials for Azure"))?;
            Ok(Grant::lasting(AzureCredential::AccessKey(AzureAccessKey::try_new(&key)?)))
        }
    }))
}
