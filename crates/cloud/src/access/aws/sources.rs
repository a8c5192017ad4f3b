//! Where credentials for S3 come from, and in which order.

use std::fmt;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use howdah_core::{Error, Result};
use object_store::aws::AwsCredential;

use super::profiles::{Profiles, chosen_profile};
use super::sts::{Role, Sts};
use super::{machine, profiles};
use crate::access::login::{self, Grant, Source};
use crate::access::services::Document;
use crate::access::settings::variable;
use crate::access::{Settings, unsupported};

pub(super) type Keys = Grant<AwsCredential>;

const PROVIDERS: &str = "aws.credentials.provider";
const ROLE_PROVIDERS: &str = "assumed.role.credentials.provider";

pub(super) enum AwsSource {
    /// Hadoop's keys, if they include a session token.
    SessionKeys,
    /// Hadoop's keys, without any session token.
    PlainKeys,
    Variables,
    WebIdentity,
    /// A profile, and a file in place of `~/.aws/credentials`.
    Profile(String, Option<String>),
    Container,
    Instance,
    Anonymous,
    /// Hadoop's role, and the sources of the keys that assume it.
    AssumedRole(Vec<AwsSource>),
}

/// The sources that the settings list, else all that Hadoop and Amazon's own tools try.
pub(super) fn in_order(settings: &Settings) -> Result<Vec<AwsSource>> {
    listed(settings, PROVIDERS)
}

fn amazons_chain() -> Vec<AwsSource> {
    use AwsSource::*;
    vec![Variables, WebIdentity, Profile(chosen_profile(), None), Container, Instance]
}

fn listed(settings: &Settings, name: &str) -> Result<Vec<AwsSource>> {
    use AwsSource::*;
    let key = settings.key(name);
    let classes = settings.conf.get_list(&key)?;
    // EMR tries its custom provider first, and then the usual ones.
    let is_whole = !classes.is_empty() && key.starts_with("fs.s3a.");
    let mappings = settings.conf.get_list(&settings.key("aws.credentials.provider.mapping"))?;
    let mut sources = Vec::new();
    for class in &classes {
        let mut pairs = mappings.iter().filter_map(|mapping| mapping.split_once('='));
        let class = pairs.find(|(from, _)| from.trim() == class).map_or(class.as_str(), |(_, to)| to.trim());
        let packages = ["org.apache.hadoop.fs.s3a.", "com.amazonaws.auth.", "software.amazon.awssdk."];
        let is_known = packages.iter().any(|package| class.starts_with(package));
        match class.rsplit('.').next().filter(|_| is_known).unwrap_or_default() {
            "TemporaryAWSCredentialsProvider" => sources.push(SessionKeys),
            "SimpleAWSCredentialsProvider" => sources.push(PlainKeys),
            "EnvironmentVariableCredentialsProvider" => sources.push(Variables),
            "WebIdentityTokenCredentialsProvider"
            | "WebIdentityTokenFileCredentialsProvider"
            | "StsWebIdentityTokenFileCredentialsProvider" => sources.push(WebIdentity),
            "ProfileCredentialsProvider" => sources.push(Profile(chosen_profile(), None)),
            "ProfileAWSCredentialsProvider" => {
                let profile = settings.text("auth.profile.name")?.unwrap_or_else(chosen_profile);
                sources.push(Profile(profile, settings.text("auth.profile.file")?));
            }
            "ContainerCredentialsProvider" => sources.push(Container),
            "InstanceProfileCredentialsProvider" | "SharedInstanceProfileCredentialsProvider" => sources.push(Instance),
            "IAMInstanceCredentialsProvider" | "EC2ContainerCredentialsProviderWrapper" => {
                sources.extend([Container, Instance]);
            }
            "DefaultAWSCredentialsProviderChain" | "DefaultCredentialsProvider" => sources.extend(amazons_chain()),
            "AnonymousAWSCredentialsProvider" | "AnonymousCredentialsProvider" => sources.push(Anonymous),
            "AssumedRoleCredentialProvider" if name == PROVIDERS => {
                sources.push(AssumedRole(listed(settings, ROLE_PROVIDERS)?));
            }
            _ => return Err(unsupported(&key, format!("the Java class {class}"))),
        }
    }
    if !is_whole {
        sources.extend([SessionKeys, PlainKeys]);
        sources.extend(amazons_chain());
    }
    Ok(sources)
}

impl Source for AwsSource {
    type Credential = Option<AwsCredential>;

    async fn fetch(&self, settings: &Settings) -> Result<Option<Grant<Self::Credential>>> {
        let keys = match self {
            Self::SessionKeys => match settings.secret("session.token")? {
                Some(token) => lasting(settings.secret("access.key")?, settings.secret("secret.key")?, Some(token)),
                None => None,
            },
            Self::PlainKeys => lasting(settings.secret("access.key")?, settings.secret("secret.key")?, None),
            Self::Variables => from_variables(),
            Self::WebIdentity => from_web_identity(settings).await?,
            Self::Profile(name, file) => profiles::keys(&Profiles::load(file.as_deref())?, name, settings).await?,
            Self::Container => machine::container_keys().await?,
            Self::Instance => machine::instance_keys().await?,
            Self::Anonymous => return Ok(Some(Grant::lasting(None))),
            Self::AssumedRole(sources) => Some(assume_hadoops_role(sources, settings).await?),
        };
        Ok(keys.map(|keys| keys.map(Some)))
    }
}

impl fmt::Display for AwsSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SessionKeys => f.write_str("fs.s3a.session.token"),
            Self::PlainKeys => f.write_str("fs.s3a.access.key and fs.s3a.secret.key"),
            Self::Variables => f.write_str("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"),
            Self::WebIdentity => f.write_str("AWS_WEB_IDENTITY_TOKEN_FILE and AWS_ROLE_ARN"),
            Self::Profile(name, file) => {
                let [config, credentials] = Profiles::files(file.as_deref());
                write!(f, "the profile {name} in {} and {}", credentials.display(), config.display())
            }
            Self::Container => f.write_str("the container's role (AWS_CONTAINER_CREDENTIALS_…)"),
            Self::Instance if machine::is_metadata_disabled() => {
                f.write_str("the instance's role (turned off by AWS_EC2_METADATA_DISABLED)")
            }
            Self::Instance => write!(f, "the instance's role at {}", machine::metadata_url()),
            Self::Anonymous => f.write_str("anonymous access"),
            Self::AssumedRole(_) => f.write_str("the role in fs.s3a.assumed.role.arn"),
        }
    }
}

/// Keys that do not say when they expire, if both parts are there.
pub(super) fn lasting(key_id: Option<String>, secret_key: Option<String>, token: Option<String>) -> Option<Keys> {
    Some(Grant::lasting(AwsCredential { key_id: key_id?, secret_key: secret_key?, token }))
}

/// Keys in the JSON of a metadata service or of a `credential_process`.
pub(super) fn from_json(text: &str) -> Result<Keys> {
    let json = Document::parse(text)?;
    let credential = AwsCredential {
        key_id: json.text("AccessKeyId")?.to_owned(),
        secret_key: json.text("SecretAccessKey")?.to_owned(),
        token: json.optional("SessionToken").or(json.optional("Token")).map(str::to_owned),
    };
    Ok(Grant { credential, expires: json.time("Expiration")? })
}

pub(super) fn from_variables() -> Option<Keys> {
    let key_id = variable("AWS_ACCESS_KEY_ID").or_else(|| variable("AWS_ACCESS_KEY"));
    let secret_key = variable("AWS_SECRET_ACCESS_KEY").or_else(|| variable("AWS_SECRET_KEY"));
    lasting(key_id, secret_key, variable("AWS_SESSION_TOKEN"))
}

async fn from_web_identity(settings: &Settings) -> Result<Option<Keys>> {
    let Some((file, arn)) = variable("AWS_WEB_IDENTITY_TOKEN_FILE").zip(variable("AWS_ROLE_ARN")) else {
        return Ok(None);
    };
    let role = Role { arn, session_name: variable("AWS_ROLE_SESSION_NAME"), ..Role::default() };
    Sts::of(settings)?.assume_with_web_identity(&role, &file).await.map(Some)
}

/// The future is boxed because it searches sources in turn.
fn assume_hadoops_role<'a>(sources: &'a [AwsSource], settings: &'a Settings) -> BoxFuture<'a, Result<Keys>> {
    let assume = async move {
        let duration = settings.duration_in("assumed.role.session.duration", Duration::from_secs(1))?;
        let role = Role {
            arn: settings.required("assumed.role.arn")?,
            session_name: settings.text("assumed.role.session.name")?,
            seconds: duration.map(|duration| duration.as_secs().to_string()),
            external_id: settings.text("assumed.role.external.id")?,
            policy: settings.text("assumed.role.policy")?,
        };
        let own = login::search(sources, settings).await?.credential;
        let own = own.ok_or_else(|| Error::usage("a role cannot be assumed anonymously"))?;
        Sts::of(settings)?.assume(&role, &own).await
    };
    assume.boxed()
}
