//! Where NodeManagers put a job's aggregated logs.

use howdah_core::Result;
use howdah_core::conf::Configuration;
use howdah_runtime::task::JobId;
use howdah_store::Path;

/// Every directory that may hold them; none if logs are not aggregated. NodeManagers write the first of the listed
/// formats, but the job may have run under other settings or another version.
pub(super) fn of_job(conf: &Configuration, job: JobId, user: &str) -> Result<Vec<Path>> {
    if !conf.get_bool("yarn.log-aggregation-enable", false)? {
        return Ok(Vec::new());
    }
    let mut formats = conf.get_list("yarn.log-aggregation.file-formats")?;
    if formats.is_empty() {
        formats.push("TFile".to_owned());
    }
    let general_root = conf.get_or("yarn.nodemanager.remote-app-log-dir", "/tmp/logs")?;
    let general_suffix = conf.get_or("yarn.nodemanager.remote-app-log-dir-suffix", "logs")?.trim().to_owned();
    let bucket = job.sequence % 10_000;
    let mut directories = Vec::new();
    for format in formats {
        let own = |setting: &str| -> Result<Option<String>> {
            let value = conf.get(&format!("yarn.log-aggregation.{format}.{setting}"))?;
            Ok(value.map(|value| value.trim().to_owned()).filter(|value| !value.is_empty()))
        };
        let root = Path::parse(own("remote-app-log-dir")?.as_deref().unwrap_or(general_root.trim()))?.join(user);
        let suffixes = match own("remote-app-log-dir-suffix")? {
            Some(suffix) => vec![suffix],
            // Today's suffix has the format's name. Earlier versions had a fixed one for each of the two formats.
            None => vec![
                format!("{general_suffix}-{}", format.to_lowercase()),
                format!("{general_suffix}-ifile"),
                general_suffix.clone(),
            ],
        };
        for suffix in suffixes {
            // Hadoop 3.3 brought the buckets.
            for parent in [root.join(format!("bucket-{suffix}/{bucket:04}")), root.join(&suffix)] {
                let directory = parent.join(job.application());
                if !directories.contains(&directory) {
                    directories.push(directory);
                }
            }
        }
    }
    Ok(directories)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_has_its_own_keys_and_both_layouts() {
        let mut conf = Configuration::from_pairs([
            ("yarn.log-aggregation.file-formats", "IndexedFormat, TFile"),
            ("yarn.nodemanager.remote-app-log-dir", "/general"),
            ("yarn.nodemanager.remote-app-log-dir-suffix", "kept"),
            ("yarn.log-aggregation.TFile.remote-app-log-dir", "/own"),
            ("yarn.log-aggregation.IndexedFormat.remote-app-log-dir-suffix", "indexed"),
        ]);
        let job = "job_1_10002".parse().unwrap();
        assert_eq!(of_job(&conf, job, "ann").unwrap(), []);
        conf.set("yarn.log-aggregation-enable", true);
        let found = of_job(&conf, job, "ann").unwrap();
        for parent in [
            "/general/ann/bucket-indexed/0002",
            "/general/ann/indexed",
            "/own/ann/bucket-kept-tfile/0002",
            "/own/ann/kept",
        ] {
            assert!(found.contains(&Path::parse(format!("{parent}/application_1_10002")).unwrap()), "{found:?}");
        }
    }
}
