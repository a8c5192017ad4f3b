//! A Kerberos realm on loopback, and sandboxes that belong to it. It needs Debian's `krb5-kdc`, `krb5-admin-server`
//! and `krb5-user`.

use std::ffi::OsString;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::{Sandbox, Tethered, eventually};
use crate::{Outcome, cached, hadoop};

const REALM: &str = "HOWDAH.TEST";
/// The daemons' principal, whose short name owns HDFS.
const SERVICE: &str = "hadoop/localhost";
const USERS: [&str; 2] = ["alice", "gateway"];

/// A running KDC with the users `alice` and `gateway`. On its sandboxes `gateway` may act for `bob`.
#[derive(Debug)]
pub struct Realm {
    kdc: Tethered,
}

/// The administrator's tools are not on every user's `PATH`.
fn admin_path() -> OsString {
    let mut path = env::var_os("PATH").unwrap_or_default();
    path.push(":/usr/sbin");
    path
}

fn with_profile<'a>(command: &'a mut Command, root: &Path) -> &'a mut Command {
    let profile = root.join("krb5.conf");
    command.env("PATH", admin_path()).env("KRB5_CONFIG", &profile).env("KRB5_KDC_PROFILE", &profile)
}

fn profile(root: &Path, port: u16) -> String {
    let root = root.display();
    format!(
        "[libdefaults]
 default_realm = {REALM}
 udp_preference_limit = 1
 dns_lookup_kdc = false
 dns_canonicalize_hostname = false
 rdns = false
[kdcdefaults]
 kdc_listen = 127.0.0.1:{port}
 kdc_tcp_listen = 127.0.0.1:{port}
[realms]
 {REALM} = {{
  kdc = 127.0.0.1:{port}
  database_name = {root}/principals
  key_stash_file = {root}/stash
 }}
"
    )
}

impl Realm {
    /// Makes the realm, and starts its KDC.
    pub fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let kdc = Tethered::spawn(|root, command| {
            fs::write(root.join("krb5.conf"), profile(root, port)).unwrap();
            let run = |tool: &str, args: &[&str]| {
                Outcome::of(with_profile(&mut Command::new(tool), root).current_dir(root).args(args)).success();
            };
            run("kdb5_util", &["create", "-s", "-P", "only for tests"]);
            let users = USERS.map(|user| (user, user));
            for (principal, keytab) in [(SERVICE, "service"), ("HTTP/localhost", "service")].into_iter().chain(users) {
                run("kadmin.local", &["addprinc", "-randkey", principal]);
                run("kadmin.local", &["ktadd", "-k", &format!("{keytab}.keytab"), principal]);
            }
            with_profile(command, root).args(["krb5kdc", "-n"]);
        });
        eventually("the KDC listens", || TcpStream::connect(("127.0.0.1", port)).ok());
        Self { kdc }
    }

    /// The variables that log `user` in from a keytab.
    pub fn keytab_login(&self, user: &str) -> [(&'static str, OsString); 2] {
        [("KRB5PRINCIPAL", format!("{user}@{REALM}").into()), ("KRB5KEYTAB", self.keytab(user).into())]
    }

    /// The Kerberos configuration, and the keytab of the web servers.
    pub(super) fn server_files(&self) -> (PathBuf, PathBuf) {
        (self.kdc.path().join("krb5.conf"), self.keytab(SERVICE))
    }

    fn keytab(&self, principal: &str) -> PathBuf {
        self.kdc.path().join(format!("{}.keytab", if principal == SERVICE { "service" } else { principal }))
    }

    /// A sandbox with Kerberos for RPC and the web, and privacy for RPC and data.
    /// Its commands run as `alice`, from a ticket cache.
    pub fn sandbox(&self, options: &[&str]) -> Sandbox {
        let (root, keytab) = (self.kdc.path(), self.keytab(SERVICE));
        let (profile, cache, keytab) = (root.join("krb5.conf"), root.join("alice.cache"), keytab.display());
        let mut settings = [
            "hadoop.security.authentication=kerberos",
            "hadoop.rpc.protection=privacy",
            "hadoop.http.authentication.type=kerberos",
            "hadoop.http.filter.initializers=org.apache.hadoop.security.AuthenticationFilterInitializer",
            "hadoop.proxyuser.gateway.hosts=*",
            "hadoop.proxyuser.gateway.users=bob",
            "dfs.block.access.token.enable=true",
            "dfs.data.transfer.protection=privacy",
            "dfs.encrypt.data.transfer.cipher.suites=AES/CTR/NoPadding",
            "ignore.secure.ports.for.testing=true",
        ]
        .map(String::from)
        .to_vec();
        for daemon in ["dfs.namenode", "dfs.datanode"] {
            settings.push(format!("{daemon}.kerberos.principal=hadoop/_HOST@{REALM}"));
            settings.push(format!("{daemon}.keytab.file={keytab}"));
        }
        for daemon in ["yarn.resourcemanager", "yarn.nodemanager", "mapreduce.jobhistory"] {
            settings.push(format!("{daemon}.principal=hadoop/_HOST@{REALM}"));
            settings.push(format!("{daemon}.keytab={keytab}"));
        }
        for pages in ["dfs.web", "hadoop.http"] {
            settings.push(format!("{pages}.authentication.kerberos.principal=HTTP/localhost@{REALM}"));
            settings.push(format!("{pages}.authentication.kerberos.keytab={keytab}"));
        }
        settings.push(format!("yarn.nodemanager.admin-env.KRB5_CONFIG={}", profile.display()));
        let settings = settings.into_iter().map(|setting| format!("-D{setting}"));
        let options: Vec<_> =
            settings.chain(super::SIDE_BY_SIDE.iter().chain(options).map(ToString::to_string)).collect();

        let everyone = [
            ("KRB5_CONFIG", profile.clone().into()),
            ("JAVA_TOOL_OPTIONS", format!("-Djava.security.krb5.conf={}", profile.display()).into()),
        ];
        let daemons = [&everyone[..], &self.keytab_login(SERVICE), &[("HADOOP_CLASSPATH", unchecked_io().into())]];
        let mut sandbox = Sandbox::start_with(&options, &daemons.concat());
        sandbox.environment = [&everyone[..], &[("KRB5CCNAME", cache.into())]].concat();
        Outcome::of(sandbox.configure(&mut Command::new("kinit")).arg("-kt").arg(self.keytab("alice")).arg("alice"))
            .success();
        sandbox
    }
}

fn unchecked_io() -> PathBuf {
    const SOURCE: &str = include_str!("SecureIOUtils.java");
    cached("unchecked-io", SOURCE, |directory| {
        let file = directory.join("SecureIOUtils.java");
        fs::write(&file, SOURCE).unwrap();
        hadoop::compile(&[file], &[], directory);
    })
}
