//! Notices a misspelt key, which Hadoop ignores in silence.

use super::warn_once;
use super::{Configuration, deprecated};

/// The keys of Hadoop's MapReduce and Streaming, sorted.
const HADOOP_KEYS: &str = include_str!("keys.txt");

/// How those keys start. Users' own keys may start in the same way, so only a near miss is reported.
const HADOOP_PREFIXES: [&str; 5] = ["mapreduce.", "mapred.", "stream.", "textinputformat.", "yarn.app.mapreduce."];

/// The keys that users set.
const HOWDAH_KEYS: &[&str] = &[
    "howdah.archive.max-size",
    "howdah.bad-records.max",
    "howdah.container",
    "howdah.container.many.input",
    "howdah.container.single.max-input",
    "howdah.container.single.max-tasks",
    "howdah.csv.decimal-mark",
    "howdah.csv.header",
    "howdah.csv.max-row-size",
    "howdah.csv.null",
    "howdah.csv.quotes",
    "howdah.csv.separator",
    "howdah.csv.skip-lines",
    "howdah.executable",
    "howdah.input.as-text",
    "howdah.input.columns",
    "howdah.input.encoding",
    "howdah.input.row",
    "howdah.java.check-input",
    "howdah.java.isolate-tasks",
    "howdah.java.jvm-per-task",
    "howdah.java.stock-runner",
    "howdah.kerberos.short-name",
    "howdah.local.crc",
    "howdah.memory",
    "howdah.output.by-key",
    "howdah.output.mode",
    "howdah.output.partition-by",
    "howdah.output.row",
    "howdah.output.schema",
    "howdah.output.sync",
    "howdah.output.total-order",
    "howdah.python",
    "howdah.python.pdb",
    "howdah.outputs",
    "howdah.record.max-size",
    "howdah.report",
    "howdah.show-variables",
    "howdah.splits.max",
    "howdah.streaming.copy-unshipped",
    "howdah.streaming.echo-stderr",
    "howdah.workers",
];

/// The keys that howdah sets itself, to describe a job to its tasks. One that ends in a dot is a prefix.
const INTERNAL_KEYS: &[&str] = &[
    "howdah.args",
    "howdah.dry-run.dir",
    "howdah.input.temporary",
    "howdah.outputs.",
    "howdah.program",
    "howdah.python.plan",
    "howdah.step",
    "howdah.streaming.client-directory",
    "howdah.streaming.combiner.class",
    "howdah.streaming.env.",
    "howdah.streaming.mapper.class",
    "howdah.streaming.reducer.class",
];

/// The most letters that may be added, dropped, changed or swapped in a near miss.
const MAX_EDITS: usize = 2;

impl Configuration {
    /// Warns of each key that is nearly a real one, and of each under `howdah.` that is not a real one.
    pub fn warn_of_misspelt_keys(&self) {
        for (key, _) in self.iter() {
            if let Some(complaint) = complaint(key) {
                let origin = self.origin(key).map(|file| format!("{file}: ")).unwrap_or_default();
                warn_once(format!("{origin}{complaint}"));
            }
        }
    }
}

fn complaint(key: &str) -> Option<String> {
    let is_howdahs = key.starts_with("howdah.");
    if !is_howdahs && !starts_like_a_real_key(key) || is_known(key) {
        return None;
    }
    match nearest(key) {
        Some(real) => Some(format!("{key} is not a setting, so it has no effect. Did you mean {real}?")),
        None if is_howdahs => Some(format!("{key} is not a setting of howdah's, so it has no effect")),
        None => None,
    }
}

/// This spares the hundreds of other keys in a site's files the search for a near miss.
fn starts_like_a_real_key(key: &str) -> bool {
    let first_word = key.split('.').next().unwrap_or_default().to_ascii_lowercase();
    let is_near = |prefix: &str| strsim::osa_distance(&first_word, prefix.trim_end_matches('.')) <= MAX_EDITS;
    HADOOP_PREFIXES.iter().any(|prefix| key.starts_with(prefix) || is_near(prefix)) || is_near("howdah.")
}

fn is_known(key: &str) -> bool {
    let is_internal = |known: &&str| key == *known || (known.ends_with('.') && key.starts_with(known));
    real_keys().any(|real| real == key) || INTERNAL_KEYS.iter().any(is_internal)
}

fn real_keys() -> impl Iterator<Item = &'static str> {
    HOWDAH_KEYS.iter().copied().chain(HADOOP_KEYS.lines()).chain(deprecated::all_old_names())
}

/// The current name of the real key that is nearest to `key`, if any is near.
fn nearest(key: &str) -> Option<&'static str> {
    let typed = comparable(key);
    let mut best: Option<(usize, &str)> = None;
    for real in real_keys() {
        let candidate = comparable(real);
        if candidate.len().abs_diff(typed.len()) > MAX_EDITS {
            continue;
        }
        let edits = strsim::osa_distance(&typed, &candidate);
        if edits <= MAX_EDITS && best.is_none_or(|(fewest, _)| edits < fewest) {
            best = Some((edits, real));
        }
    }
    best.map(|(_, real)| deprecated::current_name(real))
}

/// Evens out the slips that are no matter of single letters: letter case, and the old prefix for the new one.
fn comparable(key: &str) -> String {
    key.to_ascii_lowercase().replacen("mapred.", "mapreduce.", 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_documented_key_is_known() {
        let pages = [include_str!("../../../../docs/configuration.md"), include_str!("../../../../docs/tables.md")];
        let rows = pages.into_iter().flat_map(str::lines).filter(|row| row.starts_with("| `howdah."));
        let keys: Vec<_> = rows.filter_map(|row| row.split('`').nth(1)).collect();
        assert_eq!(keys.len(), HOWDAH_KEYS.len());
        assert_eq!(keys.into_iter().find_map(complaint), None);
    }

    #[test]
    fn a_near_miss_gets_the_current_name() {
        for (typed, real) in [
            ("mapreduce.job.reducers", "mapreduce.job.reduces"),
            ("mapreduce.reduce.tasks", "mapreduce.job.reduces"),
            ("mapred.job.reduces", "mapreduce.job.reduces"),
            ("mapreuce.job.queueName", "mapreduce.job.queuename"),
            ("stream.num.map.output.key.field", "stream.num.map.output.key.fields"),
            ("howdah.memroy", "howdah.memory"),
            ("howdah.input.as_text", "howdah.input.as-text"),
            ("hodwah.workers", "howdah.workers"),
        ] {
            let complaint = complaint(typed).unwrap_or_default();
            assert!(complaint.ends_with(&format!("Did you mean {real}?")), "{typed}: {complaint}");
        }
    }

    #[test]
    fn other_peoples_keys_pass_and_unknown_ones_of_howdahs_do_not() {
        for key in ["mapreduce.job.tags", "mapreduce.our.own", "my.threshold", "dfs.replication"] {
            assert_eq!(complaint(key), None);
        }
        assert!(complaint("howdah.turbo").is_some());
    }
}
