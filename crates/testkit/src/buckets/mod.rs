//! Real object stores on loopback, with dummy keys: MinIO for S3, and Azurite for Azure.
//!
//! Each test executable shares one server of each kind, and each test makes a bucket of its own.

mod proxy;
mod raw;
mod servers;

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

pub use proxy::{Fault, Proxy, Request};
pub use servers::minio_program;

use crate::{Outcome, Scratch};
use servers::Server;

/// The name of MinIO's root user.
pub const ACCESS_KEY: &str = "howdahtestkey";
/// The secret of MinIO's root user.
pub const SECRET_KEY: &str = "howdah-dummy-secret";
/// The name of the key that MinIO has for SSE-KMS.
pub const KMS_KEY: &str = "howdah-test-key";
/// The storage account in Azurite.
pub const ACCOUNT: &str = "howdahtest";
/// The key of that account.
pub const ACCOUNT_KEY: &str = "aG93ZGFoLWR1bW15LWFjY291bnQta2V5LTAxMjM0NTY=";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Protocol {
    S3,
    Azure,
}

/// A new, empty bucket in MinIO.
pub fn s3() -> Bucket {
    static MINIO: LazyLock<Server> = LazyLock::new(servers::minio);
    Bucket::create(Protocol::S3, &MINIO)
}

/// A new, empty container in Azurite.
pub fn azure() -> Bucket {
    static AZURITE: LazyLock<Server> = LazyLock::new(servers::azurite);
    Bucket::create(Protocol::Azure, &AZURITE)
}

/// A bucket or a container. Its methods that take keys go straight to the server, and use nothing of howdah.
#[derive(Clone, Debug)]
pub struct Bucket {
    protocol: Protocol,
    name: String,
    /// The server's host and port.
    server: String,
    /// The host and port in the settings: the server's, or a proxy's.
    front: String,
}

impl Bucket {
    fn create(protocol: Protocol, server: &Server) -> Self {
        let name = format!("test-{:012x}", fastrand::u64(..1 << 48));
        let bucket = Self { protocol, name, server: server.address.clone(), front: server.address.clone() };
        bucket.make();
        bucket
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The address that the settings name, such as `http://127.0.0.1:9000`.
    pub fn endpoint(&self) -> String {
        format!("http://{}", self.front)
    }

    /// The Hadoop path of a key.
    pub fn uri(&self, key: &str) -> String {
        match self.protocol {
            Protocol::S3 => format!("s3a://{}/{key}", self.name),
            Protocol::Azure => format!("abfs://{}@{ACCOUNT}.localhost/{key}", self.name),
        }
    }

    /// The same bucket, with settings that lead through a new proxy.
    pub fn behind_proxy(&self) -> (Proxy, Self) {
        let proxy = Proxy::start(&self.server);
        let front = proxy.address().to_owned();
        (proxy, Self { front, ..self.clone() })
    }

    /// Hadoop's settings that reach it. They hold for every bucket of its server.
    pub fn settings(&self) -> Vec<(String, String)> {
        let endpoint = self.endpoint();
        let account_key = format!("fs.azure.account.key.{ACCOUNT}.localhost");
        let pairs = match self.protocol {
            Protocol::S3 => vec![
                ("fs.s3a.endpoint", endpoint.as_str()),
                ("fs.s3a.endpoint.region", "us-east-1"),
                ("fs.s3a.path.style.access", "true"),
                ("fs.s3a.access.key", ACCESS_KEY),
                ("fs.s3a.secret.key", SECRET_KEY),
                ("fs.s3a.aws.credentials.provider", "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider"),
            ],
            Protocol::Azure => vec![("fs.azure.abfs.endpoint", endpoint.as_str()), (&account_key, ACCOUNT_KEY)],
        };
        pairs.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
    }

    /// The settings as generic options, each `-Dkey=value`.
    pub fn options(&self) -> Vec<String> {
        self.settings().into_iter().map(|(key, value)| format!("-D{key}={value}")).collect()
    }

    /// Writes the settings as a `core-site.xml`, and returns its directory.
    pub fn configure(&self, scratch: &Scratch) -> PathBuf {
        write_site(scratch, &format!("site-{}", self.front.replace(':', "-")), &self.settings())
    }

    /// The howdah command, with the settings in its site directory.
    pub fn howdah(&self, scratch: &Scratch, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = scratch.howdah(args);
        command.env("HADOOP_CONF_DIR", self.configure(scratch));
        command
    }

    /// Runs [`howdah`](Self::howdah) to its end.
    #[track_caller]
    pub fn run(&self, scratch: &Scratch, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Outcome {
        Outcome::of(&mut self.howdah(scratch, args))
    }
}

/// Writes a `core-site.xml` in the directory `name` beside the working directory, and returns that directory.
pub fn write_site(scratch: &Scratch, name: &str, settings: &[(String, String)]) -> PathBuf {
    let mut xml = String::from("<configuration>\n");
    for (key, value) in settings {
        let value = value.replace('&', "&amp;").replace('<', "&lt;");
        xml += &format!("<property><name>{key}</name><value>{value}</value></property>\n");
    }
    xml += "</configuration>\n";
    let directory = scratch.home().with_file_name(name);
    let file = directory.join("core-site.xml");
    // A command that is already running may be reading the file.
    if !fs::read_to_string(&file).is_ok_and(|old| old == xml) {
        fs::create_dir_all(&directory).unwrap();
        fs::write(file, xml).unwrap();
    }
    directory
}
