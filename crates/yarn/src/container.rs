//! The container that this process runs in, as its NodeManager describes it.

use std::fmt::Display;
use std::str::FromStr;

use howdah_core::conf::Configuration;
use howdah_core::{Error, ErrorKind, Result};

use crate::remote::Cluster;
use crate::remote::messages::{ApplicationId, ApplicationState};

pub(super) struct Container {
    pub id: String,
    application: ApplicationId,
    /// Which start of the application's master this is, from 1.
    pub attempt: i32,
    pub host: String,
    pub port: u32,
    pub http_port: u32,
}

impl Container {
    pub fn from_environment() -> Result<Self> {
        let id: String = variable("CONTAINER_ID")?;
        let (application, attempt) =
            parse_id(&id).ok_or_else(|| Error::msg(format!("{id} is not a container's id")))?;
        let (host, port, http_port) = (variable("NM_HOST")?, variable("NM_PORT")?, variable("NM_HTTP_PORT")?);
        Ok(Self { id, application, attempt, host, port, http_port })
    }

    pub fn attempt_name(&self) -> String {
        format!("appattempt_{}_{:04}_{:06}", self.application.cluster_timestamp, self.application.id, self.attempt)
    }

    /// Whether no master will follow this one: the job was killed, has failed or is forgotten. After a preemption or
    /// a node's shutdown the job goes on elsewhere. With Kerberos a container may not ask, and takes the job to be alive.
    pub fn job_is_over(&self, conf: &Configuration) -> bool {
        // This fails as `NotFound` too, once the NodeManager has removed the container's files.
        let Ok(cluster) = Cluster::connect(conf) else { return false };
        match cluster.report(self.application) {
            Ok(report) => matches!(report.state(), ApplicationState::Killed | ApplicationState::Failed),
            Err(error) => error.kind() == ErrorKind::NotFound,
        }
    }
}

fn variable<T: FromStr<Err: Display>>(name: &str) -> Result<T> {
    let text =
        std::env::var(name).map_err(|_| Error::usage(format!("{name} is not set: this is not a YARN container")))?;
    text.parse().map_err(|error| Error::msg(format!("{name} is {text:?}: {error}")))
}

/// `container_[e<epoch>_]<cluster>_<application>_<attempt>_<number>`.
fn parse_id(id: &str) -> Option<(ApplicationId, i32)> {
    let mut parts = id.rsplit('_').skip(1);
    let attempt = parts.next()?.parse().ok()?;
    Some((ApplicationId { id: parts.next()?.parse().ok()?, cluster_timestamp: parts.next()?.parse().ok()? }, attempt))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_ids_with_and_without_an_epoch() {
        let expected = Some((ApplicationId { id: 7, cluster_timestamp: 1234 }, 2));
        assert_eq!(parse_id("container_1234_0007_02_000001"), expected);
        assert_eq!(parse_id("container_e17_1234_0007_02_000001"), expected);
        assert_eq!(parse_id("container_02_000001"), None);
    }
}
