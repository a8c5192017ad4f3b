//! The connection string that Azure's own tools take from a variable.

use super::account_name;
use crate::access::Settings;
use crate::access::settings::variable;

pub(super) const VARIABLE: &str = "AZURE_STORAGE_CONNECTION_STRING";

/// Fields such as `AccountName=a;AccountKey=b`.
pub(super) struct ConnectionString(String);

impl ConnectionString {
    /// The one in the environment, if it is for this account.
    pub(super) fn of(settings: &Settings) -> Option<Self> {
        let string = Self(variable(VARIABLE)?);
        // One that holds a signature names its account only in its address.
        let account = string.get("AccountName").or_else(|| {
            let endpoint = string.get("BlobEndpoint")?;
            Some(endpoint.split_once("://")?.1.split('.').next()?.to_owned())
        })?;
        (account == account_name(settings)).then_some(string)
    }

    pub(super) fn get(&self, name: &str) -> Option<String> {
        let mut fields = self.0.split(';').filter_map(|field| field.split_once('='));
        fields.find(|(found, _)| found.trim().eq_ignore_ascii_case(name)).map(|(_, value)| value.trim().to_owned())
    }
}
