//! Hadoop's connectors for object stores: their jars, and the defaults that make them act as howdah's own stores do.

use std::env;
use std::path::PathBuf;

use howdah_core::Result;
use howdah_core::conf::Configuration;
use serde::Deserialize;

use super::installation::{jar_in, jars_in};
use super::{Installation, Jars};

/// The name under which `java/howdah/Connectors.java` looks for [`defaults`].
pub(super) const DEFAULTS_FILE: &str = "howdah-default.xml";

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Connector {
    S3,
    Azure,
    Gcs,
}

impl Connector {
    /// Those of the user's Hadoop if it has them, else those that Maven fetches for its version.
    pub(super) fn jars(self, hadoop: &Installation) -> Result<Vec<PathBuf>> {
        // The connector comes first. Each other name is a library that it may need.
        let (set, names): (_, &[&str]) = match self {
            Self::S3 => (Jars::S3, &["hadoop-aws-", "bundle-", "aws-java-sdk-", "analyticsaccelerator-", "wildfly-"]),
            Self::Azure => (Jars::Azure, &["hadoop-azure-3", "azure-", "wildfly-"]),
            Self::Gcs => (Jars::Gcs, &["hadoop-gcp-"]),
        };
        if let Some(tools) = hadoop.home().map(|home| home.join("share/hadoop/tools/lib")) {
            let has = |name: &str| jar_in(&tools, name).is_some();
            // Apache's newer archives leave Amazon's SDK out.
            if has(names[0]) && (set != Jars::S3 || has("bundle-") || has("aws-java-sdk-")) {
                let is_wanted = |jar: &PathBuf| {
                    names.iter().any(|name| jar.file_name().unwrap_or_default().to_string_lossy().starts_with(name))
                };
                return Ok(jars_in(&tools).into_iter().filter(is_wanted).collect());
            }
        }
        Ok(jars_in(&set.directory(hadoop.version())?))
    }
}

/// Settings that take the place of Hadoop's defaults. None is one that `site` has.
pub(super) fn defaults(site: &Configuration, hadoop: &Installation) -> Configuration {
    let amazons_chain = if hadoop.version() < "3.4" {
        "com.amazonaws.auth.DefaultAWSCredentialsProviderChain"
    } else {
        "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider"
    };
    let hadoops_keys = "org.apache.hadoop.fs.s3a.TemporaryAWSCredentialsProvider,\
                        org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider";
    let mut pairs = vec![
        ("fs.s3a.aws.credentials.provider", format!("{hadoops_keys},{amazons_chain}")),
        // Hadoop's default copies every byte twice more, and shows each file as it goes.
        ("fs.s3a.committer.name", "magic".to_owned()),
    ];
    if site.raw("fs.s3.impl").is_none() {
        let factory = "org.apache.hadoop.fs.s3a.commit.S3ACommitterFactory";
        pairs.push(("fs.s3.impl", "org.apache.hadoop.fs.s3a.S3AFileSystem".to_owned()));
        pairs.push(("mapreduce.outputcommitter.factory.scheme.s3", factory.to_owned()));
    }
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    if site.raw("fs.s3a.endpoint").is_none()
        && let Some(endpoint) = variable("AWS_ENDPOINT_URL_S3").or_else(|| variable("AWS_ENDPOINT_URL"))
    {
        pairs.extend([("fs.s3a.endpoint", endpoint), ("fs.s3a.path.style.access", "true".to_owned())]);
        pairs.extend(variable("AWS_REGION").map(|region| ("fs.s3a.endpoint.region", region)));
    }
    if !site.iter().any(|(key, _)| key.starts_with("fs.gs.auth.") || key.starts_with("google.cloud.auth.")) {
        pairs.push(("fs.gs.auth.type", "APPLICATION_DEFAULT".to_owned()));
    }
    Configuration::from_pairs(pairs.into_iter().filter(|(key, _)| site.raw(key).is_none()))
}
