//! The entry to a cluster.

use std::sync::Arc;

use super::messages::{ApplicationId, ApplicationReport, ApplicationReports, ApplicationRequest};
use crate::conf::Configuration;
use crate::{Error, ErrorKind, Result, rpc};

/// A YARN cluster, as one configuration describes it. Clones share their connections.
#[derive(Clone)]
pub struct Cluster {
    resource_manager: Arc<rpc::Client>,
}

impl Cluster {
    /// Reads the cluster's addresses and the user's identity. The first call makes the connection.
    pub fn connect(conf: &Configuration) -> Result<Self> {
        Ok(Self { resource_manager: Arc::new(rpc::Client::resource_manager(conf)?) })
    }

    /// The client of the ResourceManager.
    pub fn resource_manager(&self) -> &rpc::Client {
        &self.resource_manager
    }

    /// The ResourceManager's report. The error is `NotFound` if it does not know the application.
    pub(crate) fn report(&self, id: ApplicationId) -> Result<ApplicationReport> {
        let mut answer: ApplicationReports =
            self.resource_manager.call("getApplicationReport", &ApplicationRequest { id })?;
        answer.reports.pop().ok_or_else(|| Error::new(ErrorKind::NotFound, format!("no report of {id}")))
    }
}
