//! The application that the ResourceManager is asked to run.

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result, wire};
use howdah_runtime::spec::StepSpec;
use howdah_store::Path;
use regex::Regex;

use super::messages::{Acl, Application, Launch, LinkedFile, LocalResource, Priority, Url};
use crate::remote::messages::ApplicationId;
use crate::remote::parse_priority;
use crate::staging::sharing::JOB_LABEL;
use crate::staging::{CacheFile, CacheUse};

/// All but where and how the master is launched, so that a wrong setting is found before anything is uploaded.
pub(super) fn describe(spec: &StepSpec, id: ApplicationId) -> Result<Application> {
    let conf = &spec.conf;
    let [view, modify] = acls(conf)?;
    Ok(Application {
        id,
        name: spec.name.clone(),
        queue: queue(conf)?,
        priority: optional(conf, "mapreduce.job.priority")?
            .map(|text| parse_priority(&text))
            .transpose()?
            .map(|level| Priority { level }),
        master: Launch {
            acls: vec![Acl { access: Acl::VIEW, who: view }, Acl { access: Acl::MODIFY, who: modify }],
            token_settings: token_settings(conf)?,
            ..Launch::default()
        },
        cancel_tokens_when_complete: conf.get_bool("mapreduce.job.complete.cancel.delegation.tokens", true)?,
        max_attempts: max_attempts(conf)?,
        kind: "MAPREDUCE".to_owned(),
        tags: conf.get_list("mapreduce.job.tags")?,
        reservation: optional(conf, "mapreduce.job.reservation.id")?.map(|text| reservation(&text)).transpose()?,
        node_label: optional(conf, JOB_LABEL)?,
        master_requests: Vec::new(),
    })
}

pub(super) fn queue(conf: &Configuration) -> Result<String> {
    conf.get_or("mapreduce.job.queuename", "default")
}

/// Who may view the job, and who may modify it. One space means nobody but its owner.
pub(super) fn acls(conf: &Configuration) -> Result<[String; 2]> {
    Ok([conf.get_or("mapreduce.job.acl-view-job", " ")?, conf.get_or("mapreduce.job.acl-modify-job", " ")?])
}

/// How many masters may fail before the job does, if the cluster allows so many.
fn max_attempts(conf: &Configuration) -> Result<i32> {
    Ok(conf.get_parsed("mapreduce.am.max-attempts")?.unwrap_or(2))
}

/// The most masters that YARN lets fail, as far as the settings tell. The ResourceManager may have a lower limit.
pub(super) fn allowed_failures(conf: &Configuration) -> Result<usize> {
    let clusters_default = conf.get_parsed::<usize>("yarn.resourcemanager.am.max-attempts")?;
    let clusters_limit = conf.get_parsed("yarn.resourcemanager.am.global.max-attempts")?.or(clusters_default);
    let asked = usize::try_from(max_attempts(conf)?).ok().filter(|&attempts| attempts > 0).or(clusters_default);
    Ok(asked.unwrap_or(usize::MAX).min(clusters_limit.unwrap_or(usize::MAX)))
}

/// The settings that the ResourceManager needs to renew tokens of another cluster, as Hadoop serializes settings.
fn token_settings(conf: &Configuration) -> Result<Option<Vec<u8>>> {
    const KEY: &str = "mapreduce.job.send-token-conf";
    let Some(pattern) = optional(conf, KEY)? else { return Ok(None) };
    let whole_key = Regex::new(&format!("^(?:{pattern})$")).map_err(|error| Error::usage(format!("{KEY}: {error}")))?;
    let keys: Vec<&str> = conf.iter().map(|(key, _)| key).filter(|key| whole_key.is_match(key)).collect();
    let mut bytes = Vec::new();
    wire::write_vlong(&mut bytes, keys.len() as i64);
    for key in keys {
        wire::write_bytes(&mut bytes, key.as_bytes());
        wire::write_bytes(&mut bytes, conf.get_quietly(key)?.unwrap_or_default().as_bytes());
        // The list of the files that the value came from, which is absent.
        bytes.extend((-1i32).to_be_bytes());
    }
    Ok(Some(bytes))
}

fn optional(conf: &Configuration, key: &str) -> Result<Option<String>> {
    Ok(conf.get(key)?.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()))
}

/// A reservation's id has the fields of an application's.
fn reservation(text: &str) -> Result<ApplicationId> {
    let parse = || {
        let (cluster, id) = text.strip_prefix("reservation_")?.split_once('_')?;
        Some(ApplicationId { id: id.parse().ok()?, cluster_timestamp: cluster.parse().ok()? })
    };
    parse().ok_or_else(|| Error::usage(format!("mapreduce.job.reservation.id is {text:?}, not reservation_<n>_<n>")))
}

/// What the NodeManager needs to fetch `file`. One that only this job uses is dropped from the node when the job ends.
pub(super) fn linked_file(file: &CacheFile, job_dir: &Path) -> LinkedFile {
    let visibility = match file.public {
        true => LocalResource::PUBLIC,
        false if file.path.starts_with(job_dir) => LocalResource::APPLICATION,
        false => LocalResource::PRIVATE,
    };
    let kind = if file.role == CacheUse::Archive { LocalResource::ARCHIVE } else { LocalResource::FILE };
    let resource =
        LocalResource { url: url(&file.path), size: file.len as i64, modified: file.modified, kind, visibility };
    LinkedFile { link: file.link.clone(), file: resource }
}

fn url(path: &Path) -> Url {
    let with_port =
        path.authority().and_then(|it| it.rsplit_once(':')).and_then(|(host, port)| Some((host, port.parse().ok()?)));
    Url {
        scheme: path.scheme().unwrap_or_default().to_owned(),
        host: with_port.map(|(host, _)| host).or(path.authority()).map(str::to_owned),
        port: with_port.map_or(-1, |(_, port)| port),
        file: path.as_std().display().to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_keys_that_match_whole_are_sent_for_tokens() {
        let conf = [("mapreduce.job.send-token-conf", "a|b.*"), ("a", "${c}"), ("ab", "no"), ("bb", "2"), ("c", "1")];
        let sent = token_settings(&Configuration::from_pairs(conf)).unwrap().unwrap();
        assert_eq!(sent, b"\x02\x01a\x011\xff\xff\xff\xff\x02bb\x012\xff\xff\xff\xff");
    }

    #[test]
    fn a_name_service_has_no_port() {
        let parts = |text| {
            let Url { host, port, file, .. } = url(&Path::parse(text).unwrap());
            (host.unwrap_or_default(), port, file)
        };
        assert_eq!(parts("hdfs://nn:8020/a b"), ("nn".into(), 8020, "/a b".into()));
        assert_eq!(parts("hdfs://ns/a"), ("ns".into(), -1, "/a".into()));
        assert_eq!(parts("file:/a"), (String::new(), -1, "/a".into()));
    }
}
