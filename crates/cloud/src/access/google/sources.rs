//! Where credentials for Google Cloud Storage come from.

use howdah_core::{Error, Result};

use crate::access::Settings;
use crate::access::login::{Grant, Login};

pub(super) fn login(settings: &Settings) -> Result<Login<Option<String>>> {
    let is_anonymous = settings.text("auth.type")?.as_deref() == Some("UNAUTHENTICATED");
    Ok(Login::new(move || async move {
        if is_anonymous { Ok(Grant::lasting(None)) } else { Err(Error::msg("no credentials for Google Cloud Storage")) }
    }))
}
