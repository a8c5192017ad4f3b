//! Installs and starts MinIO and Azurite.

use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use super::{ACCESS_KEY, ACCOUNT, ACCOUNT_KEY, KMS_KEY, SECRET_KEY};
use crate::sandbox::tether::Tethered;
use crate::{Outcome, cached, refuse_if_quick};

const AZURITE: &str = "azurite@3.35.0";
const MINIO: &str = "minio-server";

#[derive(Debug)]
pub(super) struct Server {
    pub address: String,
    _process: Tethered,
}

fn on_path(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|directory| directory.join(name)).find(|file| file.is_file())
}

/// The `minio` on the `PATH`, or else conda-forge's, installed the first time.
pub fn minio_program() -> PathBuf {
    refuse_if_quick("MinIO");
    if let Some(program) = on_path("minio") {
        return program;
    }
    let directory = cached("minio", MINIO, |directory| {
        let installer = ["micromamba", "mamba", "conda"].into_iter().find_map(on_path);
        let installer = installer.expect("this test needs MinIO: put minio, micromamba, mamba or conda on the PATH");
        let mut install = Command::new(installer);
        install.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
        Outcome::of(install.arg(directory.join("env")).arg(MINIO)).success();
    });
    directory.join("env/bin/minio")
}

pub(super) fn minio() -> Server {
    let program = minio_program();
    let is_ready = |address: &str| {
        let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
        agent.get(format!("http://{address}/minio/health/cluster")).call().is_ok()
    };
    start("MinIO", is_ready, |root, command, port| {
        command.env("MINIO_ROOT_USER", ACCESS_KEY).env("MINIO_ROOT_PASSWORD", SECRET_KEY);
        command.env("MINIO_KMS_SECRET_KEY", format!("{KMS_KEY}:{ACCOUNT_KEY}"));
        command.envs([("MINIO_UPDATE", "off"), ("MINIO_BROWSER", "off"), ("MINIO_CALLHOME_ENABLE", "off")]);
        // MinIO admits as few requests at once as it thinks the memory allows, and answers the rest with 503.
        command.env("MINIO_API_REQUESTS_MAX", "1000");
        command.arg(program).args(["server", "--quiet", "--address", &format!("127.0.0.1:{port}"), "--certs-dir"]);
        command.arg(root.join("certs")).arg(root.join("data"));
    })
}

pub(super) fn azurite() -> Server {
    refuse_if_quick("Azurite");
    let directory = cached("azurite", AZURITE, |directory| {
        let mut install = Command::new("npm");
        install.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix"]);
        Outcome::of(install.arg(directory).arg(AZURITE)).success();
    });
    let is_ready = |address: &str| TcpStream::connect(address).is_ok();
    start("Azurite", is_ready, |root, command, port| {
        command.env("AZURITE_ACCOUNTS", format!("{ACCOUNT}:{ACCOUNT_KEY}"));
        command.arg("node").arg(directory.join("node_modules/azurite/dist/src/blob/main.js"));
        command.args(["--blobHost", "127.0.0.1", "--blobPort", &port.to_string(), "--location"]).arg(root);
        command.args(["--disableTelemetry", "--skipApiVersionCheck", "--silent"]);
    })
}

fn start(name: &str, is_ready: impl Fn(&str) -> bool, describe: impl FnOnce(&Path, &mut Command, u16)) -> Server {
    // A port that the system hands out could be handed out again before the server has bound it. These are below them.
    let free = std::iter::repeat_with(|| TcpListener::bind(("127.0.0.1", fastrand::u16(10_000..30_000))));
    let address = free.take(100).find_map(Result::ok).expect("no free port").local_addr().unwrap();
    let process = Tethered::spawn(|root, command| describe(root, command, address.port()));
    let address = address.to_string();
    let deadline = Instant::now() + Duration::from_secs(180);
    while !is_ready(&address) {
        assert!(Instant::now() < deadline, "{name} did not start: {}", process.stderr());
        thread::sleep(Duration::from_millis(50));
    }
    Server { address, _process: process }
}
