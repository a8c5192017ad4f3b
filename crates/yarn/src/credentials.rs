//! The secrets that travel with a job: its shuffle's key and, with Kerberos, a token for each file system it uses
//! and for its KMS.

use std::collections::{BTreeSet, HashSet};

use howdah_core::{Context, Result};
use howdah_hdfs::name_node_of;
use howdah_hdfs::rpc::{Client, Credentials, Identity};
use howdah_runtime::spec::StepSpec;
use howdah_store::Path;

/// Where the NodeManagers write on the user's behalf, and what the job declares that it will open by itself.
const OTHER_PLACES: [&str; 3] =
    ["mapreduce.job.hdfs-servers", "yarn.nodemanager.remote-app-log-dir", "mapreduce.jobhistory.intermediate-done-dir"];
/// A client that runs in a container holds these for that container, and a new job must not present them.
const NOT_PASSED_ON: [&str; 2] = ["YARN_AM_RM_TOKEN", "mapreduce.job"];

/// `paths` are all that the job reads or writes.
pub(super) fn gather<'a>(
    spec: &StepSpec,
    resource_manager: &Client,
    paths: impl Iterator<Item = &'a Path>,
) -> Result<Credentials> {
    let mut credentials = Identity::credentials()?;
    if let Some(file) = spec.conf.get("mapreduce.job.credentials.binary")? {
        credentials.merge(Credentials::read_token_file(Path::parse(&file)?.as_std()).context(|| &file)?);
    }
    for token in credentials.tokens().to_vec().iter().filter(|token| NOT_PASSED_ON.contains(&token.kind())) {
        credentials.remove_token(token.alias());
    }
    let mut key = vec![0; 8];
    getrandom::fill(&mut key).map_err(howdah_core::Error::msg)?;
    credentials.add_secret_key("MapReduceShuffleToken", key);

    if resource_manager.identity().is_secure() {
        let mut places: Vec<_> = paths.cloned().collect();
        places.push(spec.files.default_root().clone());
        let mut keys = OTHER_PLACES.map(str::to_owned).to_vec();
        for format in spec.conf.get_list("yarn.log-aggregation.file-formats")? {
            keys.push(format!("yarn.log-aggregation.{format}.remote-app-log-dir"));
        }
        for key in keys {
            for place in spec.conf.get_list(&key)? {
                places.push(Path::parse(place)?);
            }
        }
        let mut authorities = BTreeSet::new();
        for root in places.iter().map(|place| place.with_path("/")).collect::<HashSet<_>>() {
            // A path without a host is on the default file system, which is among the places.
            if root.authority().is_some() || root == *spec.files.default_root() {
                authorities.extend(spec.files.stores_behind(&root)?.iter().filter_map(name_node_of).map(str::to_owned));
            }
        }
        let renewer = resource_manager.principal().unwrap_or_default();
        let not_renewed = spec.conf.get_list("mapreduce.job.hdfs-servers.token-renewal.exclude")?;
        for authority in authorities {
            let is_renewed = !not_renewed.iter().any(|host| authority.split(':').next() == Some(host));
            let renewer = if is_renewed { &renewer } else { "" };
            if let Some(token) = howdah_hdfs::delegation_token(&authority, &spec.conf, renewer)? {
                credentials.add_token(token.service().to_owned(), token);
            }
            howdah_hdfs::add_kms_credentials(&mut credentials, &authority, &spec.conf, renewer)
                .context(|| format!("cannot get a token for the KMS of hdfs://{authority}"))?;
        }
    }
    Ok(credentials)
}
