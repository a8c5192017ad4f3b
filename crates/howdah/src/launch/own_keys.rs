//! Noticing a misspelt key of howdah's own.

use crate::conf::Configuration;

/// What may follow `howdah.`. One that ends in a dot stands for all that start with it.
const KNOWN: &[&str] = &[
    "archive.max-size",
    "args",
    "container",
    "container.many.input",
    "container.single.max-input",
    "container.single.max-tasks",
    "dry-run.dir",
    "example.",
    "executable",
    "input.",
    "java.check-input",
    "java.isolate-tasks",
    "java.stock-runner",
    "kerberos.short-name",
    "local.crc",
    "memory",
    "output.by-key",
    "program",
    "record.max-size",
    "side-files.ready",
    "splits.max",
    "step",
    "streaming.client-directory",
    "streaming.combiner.class",
    "streaming.echo-stderr",
    "streaming.env.",
    "streaming.mapper.class",
    "streaming.reducer.class",
    "workers",
];

pub(super) fn warn_of_unknown(conf: &Configuration) {
    for (key, _) in conf.iter().filter(|(key, _)| is_unknown(key)) {
        log::warn!(target: "howdah.Launcher", "{key} is not a setting of howdah's, so it has no effect; check its spelling");
    }
}

fn is_unknown(key: &str) -> bool {
    let covers = |known: &str, name: &str| name == known || known.ends_with('.') && name.starts_with(known);
    key.strip_prefix("howdah.").is_some_and(|name| !KNOWN.iter().any(|known| covers(known, name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_documented_key_is_known() {
        let rows =
            include_str!("../../../../docs/configuration.md").lines().filter(|row| row.starts_with("| `howdah."));
        let keys: Vec<_> = rows.filter_map(|row| row.split('`').nth(1)).collect();
        assert!(keys.len() > 5 && is_unknown("howdah.memroy"));
        assert_eq!(keys.into_iter().find(|key| is_unknown(key)), None);
    }
}
