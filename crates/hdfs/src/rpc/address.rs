//! Where a cluster's servers listen, and which setting says so.

use std::fmt::{self, Display};
use std::net::ToSocketAddrs;

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, Result};

const NAME_NODE_PORT: u16 = 8020;

/// One server.
#[derive(Clone, Debug)]
pub(super) struct Address {
    /// `host:port`.
    pub(super) socket: String,
    /// What chose it, for messages: `key in file`.
    pub(super) origin: String,
}

impl Address {
    pub(super) fn new(value: &str, default_port: u16, origin: String) -> Self {
        let value = value.trim();
        let has_port = value.rsplit_once(':').is_some_and(|(_, port)| !port.ends_with(']'));
        Self { socket: if has_port { value.to_owned() } else { format!("{value}:{default_port}") }, origin }
    }

    /// The address in `key`, if that is set.
    pub(super) fn from_key(conf: &Configuration, key: &str, default_port: u16) -> Result<Option<Self>> {
        let value = conf.get(key)?.filter(|value| !value.trim().is_empty());
        Ok(value.map(|value| Self::new(&value, default_port, origin(conf, key))))
    }

    /// Hadoop's default for a server that nothing names: this machine.
    pub(super) fn unset(conf: &Configuration, key: &str, port: u16) -> Self {
        Self::new("0.0.0.0", port, format!("the default, as {key} is not set in {}", conf.source()))
    }

    pub(super) fn host(&self) -> &str {
        self.socket.rsplit_once(':').map_or(&self.socket, |(host, _)| host)
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.socket, self.origin)
    }
}

fn origin(conf: &Configuration, key: &str) -> String {
    conf.origin(key).map_or_else(|| key.to_owned(), |file| format!("{key} in {file}"))
}

/// Every ResourceManager's address for the service that `key` configures.
pub(super) fn resource_managers(conf: &Configuration, key: &str, port: u16) -> Result<Vec<Address>> {
    const IDS: &str = "yarn.resourcemanager.ha.rm-ids";
    let find = |suffix: &str| match Address::from_key(conf, &format!("{key}{suffix}"), port)? {
        None => Address::from_key(conf, &format!("yarn.resourcemanager.hostname{suffix}"), port),
        found => Ok(found),
    };
    if !conf.get_bool("yarn.resourcemanager.ha.enabled", false)? {
        return Ok(vec![find("")?.unwrap_or_else(|| Address::unset(conf, key, port))]);
    }
    let ids = conf.get_list(IDS)?;
    if ids.is_empty() {
        return Err(Error::usage(format!("yarn.resourcemanager.ha.enabled is true, and {IDS} is not set")));
    }
    let missing = |id| Error::usage(format!("{} names {id}, and {key}.{id} is not set", origin(conf, IDS)));
    ids.iter().map(|id| find(&format!(".{id}"))?.ok_or_else(|| missing(id))).collect()
}

/// The `host:port` of every ResourceManager's web service, for HTTPS or for plain HTTP.
pub fn resource_manager_pages(conf: &Configuration, is_https: bool) -> Result<Vec<String>> {
    let addresses = if is_https {
        resource_managers(conf, "yarn.resourcemanager.webapp.https.address", 8090)?
    } else {
        resource_managers(conf, "yarn.resourcemanager.webapp.address", 8088)?
    };
    Ok(addresses.into_iter().map(|address| address.socket).collect())
}

/// The NameNode ids of `authority`, which are none unless it is the logical name of a failover group.
fn name_node_ids(conf: &Configuration, authority: &str) -> Result<Vec<String>> {
    conf.get_list(&format!("dfs.ha.namenodes.{authority}"))
}

/// `authority` without HDFS's usual port, if it is then a logical name. Hadoop allows such a name that one port.
fn without_idle_port<'a>(conf: &Configuration, authority: &'a str) -> Result<&'a str> {
    let Some((name, port)) = authority.rsplit_once(':') else { return Ok(authority) };
    if name_node_ids(conf, name)?.is_empty() {
        return Ok(authority);
    }
    if port.parse() != Ok(NAME_NODE_PORT) {
        return Err(Error::msg(format!(
            "hdfs://{authority} has a port, and {name} is the logical name of a failover group"
        ))
        .with_hint(format!("write hdfs://{name}")));
    }
    Ok(name)
}

/// `authority` as the HDFS client needs it: a logical name, or an address with its port.
pub fn name_service(conf: &Configuration, authority: &str) -> Result<String> {
    let authority = without_idle_port(conf, authority)?;
    if name_node_ids(conf, authority)?.is_empty() {
        return Ok(Address::new(authority, NAME_NODE_PORT, String::new()).socket);
    }
    Ok(authority.to_owned())
}

/// Every NameNode behind `hdfs://authority`.
pub(super) fn name_nodes(conf: &Configuration, authority: &str) -> Result<Vec<Address>> {
    let authority = without_idle_port(conf, authority)?;
    let ids = name_node_ids(conf, authority)?;
    if ids.is_empty() {
        let is_default = conf.get_or("fs.defaultFS", "")?.trim().trim_end_matches('/') == format!("hdfs://{authority}");
        let origin = if is_default { origin(conf, "fs.defaultFS") } else { "named in a path".to_owned() };
        return Ok(vec![Address::new(authority, NAME_NODE_PORT, origin)]);
    }
    let one_name_for_many = conf.get_bool(&format!("dfs.client.failover.resolve-needed.{authority}"), false)?;
    let mut addresses = Vec::new();
    for id in ids {
        let key = format!("dfs.namenode.rpc-address.{authority}.{id}");
        let address = Address::from_key(conf, &key, NAME_NODE_PORT)?
            .ok_or_else(|| Error::usage(format!("dfs.ha.namenodes.{authority} names {id}, and {key} is not set")))?;
        if one_name_for_many {
            let sockets = address.socket.to_socket_addrs().context(|| format!("cannot resolve {address}"))?;
            addresses.extend(sockets.map(|socket| Address { socket: socket.to_string(), ..address.clone() }));
        } else {
            addresses.push(address);
        }
    }
    Ok(addresses)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn conf(pairs: &[(&str, &str)]) -> Configuration {
        Configuration::from_pairs(pairs.iter().copied())
    }

    fn sockets(addresses: Result<Vec<Address>>) -> Vec<String> {
        addresses.unwrap().into_iter().map(|address| address.socket).collect()
    }

    #[test]
    fn resource_managers_come_from_an_address_or_a_host_name() {
        let key = "yarn.resourcemanager.address";
        assert_eq!(sockets(resource_managers(&conf(&[("yarn.resourcemanager.hostname", "a")]), key, 8032)), ["a:8032"]);
        let mut pair = conf(&[
            ("yarn.resourcemanager.ha.enabled", "true"),
            ("yarn.resourcemanager.ha.rm-ids", "x, y"),
            ("yarn.resourcemanager.address.x", "a:1"),
        ]);
        let error = resource_managers(&pair, key, 8032).unwrap_err();
        assert!(error.message().contains("yarn.resourcemanager.address.y is not set"), "{error}");
        pair.set("yarn.resourcemanager.hostname.y", "b");
        assert_eq!(sockets(resource_managers(&pair, key, 8032)), ["a:1", "b:8032"]);
    }

    #[test]
    fn an_authority_is_a_logical_name_or_a_host() {
        let conf = conf(&[
            ("dfs.ha.namenodes.ns", "x,y"),
            ("dfs.namenode.rpc-address.ns.x", "a:1"),
            ("dfs.namenode.rpc-address.ns.y", "b:2"),
        ]);
        assert_eq!(sockets(name_nodes(&conf, "ns")), ["a:1", "b:2"]);
        assert_eq!(sockets(name_nodes(&conf, "[::1]")), ["[::1]:8020"]);
        assert_eq!(name_service(&conf, "ns").unwrap(), "ns");
        assert_eq!(name_service(&conf, "ns:8020").unwrap(), "ns");
        assert_eq!(sockets(name_nodes(&conf, "ns:8020")), ["a:1", "b:2"]);
        assert!(name_nodes(&conf, "ns:9000").unwrap_err().message().contains("ns is the logical name"));
        assert_eq!(name_service(&conf, "host").unwrap(), "host:8020");
    }
}
