//! Hadoop's key management server on loopback, with Kerberos and HTTPS, and the certificate that it shows.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Command;

use super::{Realm, Tethered, eventually};
use crate::{Outcome, Scratch, cached, hadoop};

/// The password of every store in [`certificates`].
pub const PASSWORD: &str = "only-for-tests";

/// The KMS is not published for Hadoop 3.5.0. Its protocol has not changed.
const POM: &str = "<project><modelVersion>4.0.0</modelVersion><groupId>howdah</groupId><artifactId>kms</artifactId>\
    <version>1</version><packaging>pom</packaging><dependencies><dependency><groupId>org.apache.hadoop</groupId>\
    <artifactId>hadoop-kms</artifactId><version>3.4.2</version></dependency></dependencies></project>";

/// A directory with a certificate that is signed by itself, and names `localhost` only as its common name.
/// `server.p12` has its key too. `trust.jks`, `trust.pem` and `java8.p12` are trust stores.
pub fn certificates() -> PathBuf {
    const COMMANDS: [&str; 4] = [
        "-genkeypair -keystore server.p12 -keyalg RSA -dname CN=localhost,O=howdah -validity 3650",
        "-exportcert -keystore server.p12 -rfc -file trust.pem",
        "-importcert -keystore trust.jks -storetype jks -file trust.pem -noprompt",
        "-importcert -keystore java8.p12 -J-Dkeystore.pkcs12.legacy -file trust.pem -noprompt",
    ];
    cached("certificates", COMMANDS, |directory| {
        for command in COMMANDS {
            let mut keytool = Command::new(hadoop::jdk_tool("keytool"));
            keytool.args(command.split(' ')).args(["-J-XX:TieredStopAtLevel=1", "-storepass", PASSWORD]);
            Outcome::of(keytool.current_dir(directory)).success();
        }
    })
}

/// The settings with which Hadoop's servers show that certificate, and its clients trust it.
pub fn tls_settings() -> Vec<String> {
    let directory = certificates();
    vec![
        format!("ssl.server.keystore.location={}/server.p12", directory.display()),
        format!("ssl.server.keystore.password={PASSWORD}"),
        format!("ssl.server.keystore.keypassword={PASSWORD}"),
        format!("ssl.client.truststore.location={}/trust.jks", directory.display()),
    ]
}

/// A configuration file of `settings`, each `key=value` with nothing that XML would need escaped.
pub fn site_file(settings: &[impl AsRef<str>]) -> String {
    let mut xml = String::from("<configuration>\n");
    for setting in settings {
        let (key, value) = setting.as_ref().split_once('=').unwrap();
        xml += &format!("<property><name>{key}</name><value>{value}</value></property>\n");
    }
    xml + "</configuration>\n"
}

/// A port of 127.0.0.1 that was free a moment ago.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A running KMS with the key `key`, which all users but `bob` may use. Its realm's `gateway` may act for `bob`.
#[derive(Debug)]
pub struct Kms {
    server: Tethered,
    port: u16,
}

impl Kms {
    /// Starts it. Call [`wait`](Self::wait) before it is needed.
    pub fn start(realm: &Realm) -> Self {
        let jars = cached("kms", POM, |directory| {
            fs::write(directory.join("pom.xml"), POM).unwrap();
            let mut maven = Command::new("mvn");
            maven.args(["--batch-mode", "--quiet", "-DincludeScope=runtime", "-DoutputDirectory=."]);
            maven.arg("org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies");
            Outcome::of(maven.current_dir(directory)).success();
        });
        let keys = cached("zone-key", (), |directory| {
            let provider = format!("jceks://file{}/keys.jceks", directory.display());
            let args = ["create", "key", "-size", "256", "-provider", &provider];
            hadoop::class(&Scratch::new(), "org.apache.hadoop.crypto.key.KeyShell", args).success();
        });
        let (profile, keytab) = realm.server_files();
        let port = free_port();
        let server = Tethered::spawn(|root, command| {
            fs::copy(keys.join("keys.jceks"), root.join("keys.jceks")).unwrap();
            let site = [
                "hadoop.kms.http.host=127.0.0.1",
                &format!("hadoop.kms.http.port={port}"),
                &format!("hadoop.http.temp.dir={}/web", root.display()),
                "hadoop.kms.ssl.enabled=true",
                &format!("hadoop.kms.key.provider.uri=jceks://file@{}/keys.jceks", root.display()),
                "hadoop.kms.authentication.type=kerberos",
                "hadoop.kms.authentication.kerberos.principal=HTTP/localhost",
                &format!("hadoop.kms.authentication.kerberos.keytab={}", keytab.display()),
                "hadoop.kms.proxyuser.gateway.hosts=*",
                "hadoop.kms.proxyuser.gateway.users=bob",
            ];
            let acls = [
                "default.key.acl.READ=*",
                "default.key.acl.GENERATE_EEK=*",
                "default.key.acl.DECRYPT_EEK=*",
                "hadoop.kms.blacklist.DECRYPT_EEK=bob",
            ];
            fs::write(root.join("kms-site.xml"), site_file(&site)).unwrap();
            fs::write(root.join("kms-acls.xml"), site_file(&acls)).unwrap();
            fs::write(root.join("core-site.xml"), site_file(&["hadoop.security.authentication=kerberos"])).unwrap();
            fs::write(root.join("ssl-server.xml"), site_file(&tls_settings())).unwrap();
            fs::write(root.join("log4j.properties"), include_str!("../../oracle/log4j.properties")).unwrap();
            command.arg(hadoop::jdk_tool("java")).args(hadoop::SHORT_LIVED).args(["-Xmx256m", "-XX:+UseSerialGC"]);
            command.args(["--add-opens=java.base/java.lang=ALL-UNNAMED", "-Dlog4j.configuration=log4j.properties"]);
            command.arg(format!("-Djava.security.krb5.conf={}", profile.display()));
            command.args(["kms.config.dir", "java.io.tmpdir"].map(|key| format!("-D{key}={}", root.display())));
            command.arg("-cp").arg(format!("{}:{}/*", root.display(), jars.display()));
            command.arg("org.apache.hadoop.crypto.key.kms.server.KMSWebServer");
        });
        Self { server, port }
    }

    /// Its port on `localhost`.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Waits until it listens.
    pub fn wait(&self) {
        eventually("the KMS listens", || {
            let log = self.server.stderr();
            assert!(!log.contains("SHUTDOWN_MSG") && !log.contains("Exception in thread"), "the KMS ended:\n{log}");
            TcpStream::connect(("127.0.0.1", self.port)).ok()
        });
    }
}
