//! The client's settings for HDFS, under Hadoop's keys.

use std::time::Duration;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};

use crate::datanode::{Crc, Protection};

/// What Hadoop adds to a time-out for each node of a pipeline, so that the node nearest to a silent one notices first.
const EXTENSION_FOR_EACH_NODE: Duration = Duration::from_secs(5);
/// A quarter of the DataNodes' default time-out, which applies whatever the client's is.
const LONGEST_HEARTBEAT: Duration = Duration::from_secs(15);
/// Stands for a time-out of 0, which means none.
const NO_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);
pub(crate) const REPLACEMENT: &str = "dfs.client.block.write.replace-datanode-on-failure";

/// Where a field is `None`, the NameNode's default applies.
pub(crate) struct Settings {
    pub umask: u32,
    pub block_size: Option<u64>,
    pub replication: Option<u32>,
    pub crc: Option<Crc>,
    pub bytes_per_checksum: Option<u64>,
    /// Whether a file's checksum is one CRC of all its bytes, rather than a digest of its blocks' digests.
    pub has_composite_checksums: bool,
    /// Whether the DataNodes are asked to sync what is written.
    pub syncs: bool,
    pub packet_size: usize,
    pub packets_in_flight: usize,
    pub uses_host_names: bool,
    /// The weakest protection that is accepted from a DataNode, if SASL is to be used.
    pub protection: Option<Protection>,
    /// How long a DataNode may be silent.
    pub socket_timeout: Duration,
    pub restart_timeout: Duration,
    /// The longest time for which a DataNode that has failed is avoided.
    pub exclusion: Duration,
    /// How many more blocks are asked for when the nodes of a new one fail.
    pub block_retries: u32,
    /// How long the NameNode may take to hear of a block from its DataNodes.
    pub report_patience: Duration,
    /// How many times a reader asks again where a block is, and the unit of its pauses.
    pub read_retries: u32,
    pub read_pause: Duration,
    pub replacement: Replacement,
}

/// When a node that drops out of a pipeline is replaced.
pub(crate) struct Replacement {
    policy: Policy,
    /// Whether a write goes on after any failure to replace the node.
    pub is_best_effort: bool,
    /// With this many nodes left, a write goes on though the cluster has no spare one. 0 stands for never.
    pub enough_nodes: usize,
}

enum Policy {
    Never,
    Default,
    Always,
}

impl Replacement {
    fn new(conf: &Configuration) -> Result<Self> {
        let key = format!("{REPLACEMENT}.policy");
        let is_enabled = conf.get_bool(&format!("{REPLACEMENT}.enable"), true)?;
        let policy = match conf.get_or(&key, "DEFAULT")?.trim().to_ascii_uppercase().as_str() {
            _ if !is_enabled => Policy::Never,
            "NEVER" | "DISABLE" => Policy::Never,
            "DEFAULT" => Policy::Default,
            "ALWAYS" => Policy::Always,
            other => return Err(unknown(&key, other, "DEFAULT, ALWAYS or NEVER")),
        };
        Ok(Self {
            policy,
            is_best_effort: conf.get_bool(&format!("{REPLACEMENT}.best-effort"), false)?,
            enough_nodes: count(conf, &format!("{REPLACEMENT}.min-replication"), 0)? as usize,
        })
    }

    /// Whether a pipeline that is down to `nodes` needs another.
    pub fn is_needed(&self, replication: usize, nodes: usize, is_append: bool) -> bool {
        match self.policy {
            _ if nodes >= replication => false,
            Policy::Never => false,
            Policy::Default => replication >= 3 && (nodes <= replication / 2 || is_append),
            Policy::Always => true,
        }
    }
}

impl Settings {
    pub fn new(conf: &Configuration, is_secure: bool) -> Result<Self> {
        let socket_timeout = timeout(conf, "dfs.client.socket-timeout", 60_000)?;
        // Hadoop doubles its pause at each retry. Ours are shorter and more, and go on for at least as long.
        let first_pause = millis(conf, "dfs.client.block.write.locateFollowingBlock.initial.delay.ms", 400)?;
        let retries = count(conf, "dfs.client.block.write.locateFollowingBlock.retries", 5)?;
        let report_patience = (first_pause * (1 << retries.min(12))).max(Duration::from_secs(60));
        let restart_timeout = conf.get_duration("dfs.client.datanode-restart.timeout", Duration::from_secs(1))?;
        Ok(Self {
            umask: umask(conf)?,
            block_size: conf.get_optional_size("dfs.blocksize")?,
            replication: conf.get_parsed("dfs.replication")?,
            crc: crc(conf)?,
            bytes_per_checksum: conf.get_optional_size("dfs.bytes-per-checksum")?,
            has_composite_checksums: has_composite_checksums(conf)?,
            syncs: howdah_store::wants_sync(conf)?,
            packet_size: count(conf, "dfs.client-write-packet-size", 64 << 10)?.clamp(512, 4 << 20) as usize,
            packets_in_flight: count(conf, "dfs.client.write.max-packets-in-flight", 80)?.max(1) as usize,
            uses_host_names: conf.get_bool("dfs.client.use.datanode.hostname", false)?,
            protection: if is_secure { protection(conf)? } else { None },
            socket_timeout,
            restart_timeout: restart_timeout.unwrap_or(Duration::from_secs(30)),
            exclusion: millis(conf, "dfs.client.write.exclude.nodes.cache.expiry.interval.millis", 600_000)?,
            block_retries: count(conf, "dfs.client.block.write.retries", 3)?,
            report_patience,
            read_retries: count(conf, "dfs.client.max.block.acquire.failures", 3)?,
            read_pause: millis(conf, "dfs.client.retry.window.base", 3000)?,
            replacement: Replacement::new(conf)?,
        })
    }

    /// How often a pipeline with nothing to carry shows its nodes that the client is alive.
    pub fn heartbeat_interval(&self) -> Duration {
        (self.socket_timeout / 4).min(LONGEST_HEARTBEAT)
    }

    /// How long the first node of a pipeline may be silent.
    pub fn pipeline_timeout(&self, nodes: usize) -> Duration {
        self.socket_timeout + EXTENSION_FOR_EACH_NODE * nodes as u32
    }
}

fn unknown(key: &str, value: &str, choices: &str) -> Error {
    Error::usage(format!("{key}={value} is not supported")).with_hint(format!("use {choices}"))
}

fn count(conf: &Configuration, key: &str, default: i64) -> Result<u32> {
    Ok(conf.get_int(key, default)?.clamp(0, i32::MAX.into()) as u32)
}

fn millis(conf: &Configuration, key: &str, default: i64) -> Result<Duration> {
    Ok(Duration::from_millis(count(conf, key, default)?.into()))
}

fn timeout(conf: &Configuration, key: &str, default: i64) -> Result<Duration> {
    let timeout = millis(conf, key, default)?;
    Ok(if timeout.is_zero() { NO_TIMEOUT } else { timeout })
}

fn crc(conf: &Configuration) -> Result<Option<Crc>> {
    const KEY: &str = "dfs.checksum.type";
    match conf.get_or(KEY, "")?.trim().to_ascii_uppercase().as_str() {
        "" => Ok(None),
        "NULL" => Ok(Some(Crc::Null)),
        "CRC32" => Ok(Some(Crc::Crc32)),
        "CRC32C" => Ok(Some(Crc::Crc32c)),
        other => Err(unknown(KEY, other, "CRC32C, CRC32 or NULL")),
    }
}

fn has_composite_checksums(conf: &Configuration) -> Result<bool> {
    const KEY: &str = "dfs.checksum.combine.mode";
    match conf.get_or(KEY, "")?.trim().to_ascii_uppercase().as_str() {
        "" | "MD5MD5CRC" => Ok(false),
        "COMPOSITE_CRC" => Ok(true),
        other => Err(unknown(KEY, other, "MD5MD5CRC or COMPOSITE_CRC")),
    }
}

fn protection(conf: &Configuration) -> Result<Option<Protection>> {
    const KEY: &str = "dfs.data.transfer.protection";
    let mut accepted = Vec::new();
    for name in conf.get_list(KEY)? {
        accepted.push(match name.to_ascii_lowercase().as_str() {
            "authentication" => Protection::Authentication,
            "integrity" => Protection::Integrity,
            "privacy" => Protection::Privacy,
            other => return Err(unknown(KEY, other, "authentication, integrity or privacy")),
        });
    }
    Ok(accepted.into_iter().min())
}

fn umask(conf: &Configuration) -> Result<u32> {
    const KEY: &str = "fs.permissions.umask-mode";
    let value = conf.get_or(KEY, "")?;
    parse_umask(value.trim()).ok_or_else(|| unknown(KEY, &value, "a mask such as 022 or u=rwx,g=rx,o="))
}

/// An octal mask names the bits to clear, and a symbolic one those to keep.
fn parse_umask(text: &str) -> Option<u32> {
    if text.is_empty() {
        return Some(0o022);
    }
    if let Ok(mask) = u32::from_str_radix(text, 8) {
        return (mask <= 0o777).then_some(mask);
    }
    let mut kept = 0;
    for clause in text.split(',').map(str::trim).filter(|clause| !clause.is_empty()) {
        let (classes, rest) = clause.split_at(clause.find(['=', '+', '-'])?);
        let (operator, rights) = rest.split_at(1);
        let classes = bits(classes, &[('u', 0o700), ('g', 0o070), ('o', 0o007), ('a', 0o777)])?;
        let classes = if classes == 0 { 0o777 } else { classes };
        let rights = bits(rights, &[('r', 0o444), ('w', 0o222), ('x', 0o111)])? & classes;
        kept = match operator {
            "=" => kept & !classes | rights,
            "+" => kept | rights,
            _ => kept & !rights,
        };
    }
    Some(0o777 & !kept)
}

fn bits(letters: &str, meanings: &[(char, u32)]) -> Option<u32> {
    let mut bits = 0;
    for letter in letters.chars() {
        bits |= meanings.iter().find(|(known, _)| *known == letter)?.1;
    }
    Some(bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_umask_is_octal_or_symbolic() {
        for (text, mask) in [("", 0o022), ("0027", 0o027), ("u=rwx,g=rx,o=", 0o027), ("a=rx", 0o222), ("u+rwx", 0o077)]
        {
            assert_eq!(parse_umask(text), Some(mask), "{text}");
        }
        for text in ["1777", "089", "u=z", "rwx"] {
            assert_eq!(parse_umask(text), None, "{text}");
        }
    }

    #[test]
    fn by_default_a_node_is_replaced_once_half_are_gone_or_in_an_append() {
        let default = Replacement::new(&Configuration::empty()).unwrap();
        assert!(!default.is_needed(3, 2, false) && !default.is_needed(2, 1, true) && !default.is_needed(3, 3, true));
        assert!(default.is_needed(3, 1, false) && default.is_needed(3, 2, true) && default.is_needed(10, 5, false));
    }
}
