//! The keys that ask for a container's resources by type, such as `mapreduce.map.resource.yarn.io/gpu`.

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};

/// What the keys of each kind of container start with.
pub(crate) const MASTER: &str = "yarn.app.mapreduce.am.resource.";
pub(crate) const MAP: &str = "mapreduce.map.resource.";
pub(crate) const REDUCE: &str = "mapreduce.reduce.resource.";

const MEMORY: [&str; 2] = ["memory-mb", "memory"];
const CORES: &str = "vcores";
/// The master's older keys have the same prefix, and are no types.
const OLDER_KEYS: [&str; 2] = ["mb", "cpu-vcores"];

/// So much of one type of resource.
pub(crate) struct Amount {
    pub key: String,
    pub name: String,
    pub value: u64,
    /// Empty for the type's own unit.
    pub unit: String,
}

impl Amount {
    fn from_conf(conf: &Configuration, prefix: &str, name: &str) -> Result<Option<Self>> {
        let key = format!("{prefix}{name}");
        let Some(text) = conf.get(&key)? else { return Ok(None) };
        let text = text.trim();
        let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let unit = unit.trim_start();
        match digits.parse::<i64>() {
            Ok(value) if factor(unit).is_some() => {
                Ok(Some(Self { key, name: name.to_owned(), value: value.cast_unsigned(), unit: unit.to_owned() }))
            }
            _ => Err(Error::usage(format!(
                "{key} is {text:?}: it must be a number, with a unit such as Mi or G or none"
            ))),
        }
    }

    /// The amount as a whole number of `unit`, which is also that of an amount without one. It must be 1 at least.
    fn in_units_of(&self, unit: &str) -> Result<u64> {
        let own = if self.unit.is_empty() { unit } else { &self.unit };
        let converted = self.value as f64 * factor(own).unwrap_or(1.0) / factor(unit).unwrap_or(1.0);
        if !(1.0..=f64::from(i32::MAX)).contains(&converted) {
            return Err(Error::usage(format!(
                "{} is {}{}, which no container can have",
                self.key, self.value, self.unit
            )));
        }
        Ok(converted as u64)
    }
}

/// The memory that the keys under `prefix` ask for, in MiB.
pub(super) fn memory(conf: &Configuration, prefix: &str) -> Result<Option<u64>> {
    match (Amount::from_conf(conf, prefix, MEMORY[0])?, Amount::from_conf(conf, prefix, MEMORY[1])?) {
        (Some(one), Some(other)) => Err(Error::usage(format!("only one of {} and {} may be set", one.key, other.key))),
        (one, other) => one.or(other).map(|amount| amount.in_units_of("Mi")).transpose(),
    }
}

/// Whether the job itself, and not the site, has asked for memory under `prefix`.
pub(super) fn job_sets_memory(conf: &Configuration, prefix: &str) -> bool {
    MEMORY.iter().any(|name| is_set_by_job(conf, &format!("{prefix}{name}")))
}

pub(super) fn is_set_by_job(conf: &Configuration, key: &str) -> bool {
    conf.raw(key).is_some() && conf.origin(key).is_none()
}

pub(super) fn cores(conf: &Configuration, prefix: &str) -> Result<Option<u64>> {
    Amount::from_conf(conf, prefix, CORES)?.map(|amount| amount.in_units_of("")).transpose()
}

/// What the keys under `prefix` ask for besides memory and cores.
pub(crate) fn others(conf: &Configuration, prefix: &str) -> Result<Vec<Amount>> {
    let mut amounts = Vec::new();
    for (key, _) in conf.iter() {
        let Some(name) = key.strip_prefix(prefix) else { continue };
        if !MEMORY.contains(&name) && name != CORES && !OLDER_KEYS.contains(&name) {
            amounts.extend(Amount::from_conf(conf, prefix, name)?.filter(|amount| amount.value > 0));
        }
    }
    Ok(amounts)
}

/// What one of YARN's units stands for.
fn factor(unit: &str) -> Option<f64> {
    const DECIMAL: [&str; 10] = ["p", "n", "u", "m", "", "k", "M", "G", "T", "P"];
    const BINARY: [&str; 5] = ["Ki", "Mi", "Gi", "Ti", "Pi"];
    if let Some(place) = BINARY.iter().position(|name| *name == unit) {
        return Some(1024f64.powi(place as i32 + 1));
    }
    DECIMAL.iter().position(|name| *name == unit).map(|place| 1000f64.powi(place as i32 - 4))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_read_in_yarns_units() {
        let read = |text| memory(&Configuration::from_pairs([("mapreduce.map.resource.memory", text)]), MAP);
        for (text, mebibytes) in [("300", 300), ("3Gi", 3072), ("3 G", 2861), ("2048Ki", 2)] {
            assert_eq!(read(text).unwrap(), Some(mebibytes), "{text}");
        }
        for text in ["3g", "-1", "1.5Gi", "0", "5m", "9Pi", "Gi"] {
            assert!(read(text).unwrap_err().message().starts_with("mapreduce.map.resource.memory is"), "{text}");
        }
    }
}
