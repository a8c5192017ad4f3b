//! Where credentials for Azure come from, and in which order.

use std::fmt;

use howdah_core::{Error, Result};
use object_store::azure::{AzureAccessKey, AzureCredential, split_sas};

use super::connection_string::{self, ConnectionString};
use super::{account_name, identity};
use crate::access::login::{Grant, Source};
use crate::access::services::run;
use crate::access::settings::variable;
use crate::access::{Settings, unsupported};

const PROVIDER: &str = "account.oauth.provider.type";
const KEY_PROVIDER: &str = "account.keyprovider";
const KEY_PROVIDERS: [&str; 4] = [
    "org.apache.hadoop.fs.azure.SimpleKeyProvider",
    "org.apache.hadoop.fs.azure.ShellDecryptionKeyProvider",
    "org.apache.hadoop.fs.azurebfs.services.SimpleKeyProvider",
    "org.apache.hadoop.fs.azurebfs.services.ShellDecryptionKeyProvider",
];

pub(super) enum AzureSource {
    AccountKey,
    Signature,
    /// One of Hadoop's token providers.
    OAuth(identity::Provider),
    ConnectionString,
    StorageVariables,
    /// An application's secret or federated token, given in variables.
    ClientVariables,
    /// What `az login` leaves.
    Az,
    ManagedIdentity,
}

/// The source that `fs.azure.account.auth.type` names, else Hadoop's keys and then all that Azure's tools try.
pub(super) fn in_order(settings: &Settings) -> Result<Vec<AzureSource>> {
    use AzureSource::*;
    settings.refuse_unless(KEY_PROVIDER, &KEY_PROVIDERS)?;
    let Some(kind) = settings.text("account.auth.type")? else {
        return Ok(vec![
            AccountKey,
            Signature,
            ConnectionString,
            StorageVariables,
            ClientVariables,
            Az,
            ManagedIdentity,
        ]);
    };
    let source = match kind.as_str() {
        "SharedKey" => AccountKey,
        "SAS" => {
            let fixed = "org.apache.hadoop.fs.azurebfs.services.FixedSASTokenProvider";
            settings.refuse_unless("sas.token.provider.type", &[fixed])?;
            Signature
        }
        "OAuth" => {
            settings.refuse("account.oauth2.client.assertion.provider.type", "tokens from a Java class")?;
            let class = settings.required(PROVIDER)?;
            let refusal = || unsupported(&settings.key(PROVIDER), format!("the Java class {class}"));
            OAuth(identity::Provider::of_class(&class).ok_or_else(refusal)?)
        }
        _ => return Err(unsupported(&settings.key("account.auth.type"), format!("{kind} logins by a Java class"))),
    };
    Ok(vec![source])
}

impl Source for AzureSource {
    type Credential = AzureCredential;

    async fn fetch(&self, settings: &Settings) -> Result<Option<Grant<AzureCredential>>> {
        let token = match self {
            Self::AccountKey => return key_or_signature(account_key(settings).await?, None),
            Self::Signature => {
                // The second name is the older connector's.
                return key_or_signature(None, settings.secret("sas.fixed.token")?.or(settings.secret("sas")?));
            }
            Self::ConnectionString => {
                let Some(string) = ConnectionString::of(settings) else { return Ok(None) };
                return key_or_signature(string.get("AccountKey"), string.get("SharedAccessSignature"));
            }
            Self::StorageVariables => {
                let account = variable("AZURE_STORAGE_ACCOUNT").or_else(|| variable("AZURE_STORAGE_ACCOUNT_NAME"));
                if account.is_some_and(|account| account != account_name(settings)) {
                    return Ok(None);
                }
                let key = variable("AZURE_STORAGE_KEY").or_else(|| variable("AZURE_STORAGE_ACCOUNT_KEY"));
                return key_or_signature(key, variable("AZURE_STORAGE_SAS_TOKEN"));
            }
            Self::OAuth(provider) => Some(provider.token(settings).await?),
            Self::ClientVariables => identity::from_variables(settings).await?,
            Self::Az => identity::from_az().await?,
            Self::ManagedIdentity => identity::of_machine().await?,
        };
        Ok(token.map(|token| token.map(AzureCredential::BearerToken)))
    }
}

/// HDInsight stores the key encrypted, and names a program that decrypts it.
async fn account_key(settings: &Settings) -> Result<Option<String>> {
    let Some(key) = settings.secret("account.key")? else { return Ok(None) };
    if !settings.text(KEY_PROVIDER)?.is_some_and(|class| class.ends_with(".ShellDecryptionKeyProvider")) {
        return Ok(Some(key));
    }
    let script = settings.required("shellkeyprovider.script")?;
    let words: Vec<&str> = script.split_whitespace().chain([key.as_str()]).collect();
    Ok(Some(run(words[0], &words[1..]).await?.trim().to_owned()))
}

/// The library's errors are replaced, since they quote a part of the secret.
fn key_or_signature(key: Option<String>, signature: Option<String>) -> Result<Option<Grant<AzureCredential>>> {
    let credential = match (key, signature) {
        (Some(key), _) => {
            let key = AzureAccessKey::try_new(&key).map_err(|_| Error::usage("the key is not in Base64"))?;
            AzureCredential::AccessKey(key)
        }
        (None, Some(signature)) => {
            let fields = split_sas(&signature).map_err(|_| Error::usage("expected a signature such as sv=…&sig=…"))?;
            AzureCredential::SASToken(fields)
        }
        (None, None) => return Ok(None),
    };
    Ok(Some(Grant::lasting(credential)))
}

impl fmt::Display for AzureSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AccountKey => f.write_str("fs.azure.account.key"),
            Self::Signature => f.write_str("fs.azure.sas.fixed.token"),
            Self::OAuth(_) => write!(f, "fs.azure.{PROVIDER}"),
            Self::ConnectionString => f.write_str(connection_string::VARIABLE),
            Self::StorageVariables => f.write_str("AZURE_STORAGE_KEY and AZURE_STORAGE_SAS_TOKEN"),
            Self::ClientVariables => f.write_str("AZURE_CLIENT_SECRET and AZURE_FEDERATED_TOKEN_FILE"),
            Self::Az => write!(f, "the login of az in {}", identity::az_directory().display()),
            Self::ManagedIdentity => write!(f, "the machine's managed identity at {}", identity::metadata_service()),
        }
    }
}
