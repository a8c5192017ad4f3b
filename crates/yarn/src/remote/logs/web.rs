//! The web services of the NodeManagers and the ResourceManager, which alone know a container's logs and node.

use howdah_core::{Error, ErrorKind, Result};
use howdah_runtime::task::JobId;
use serde_json::Value;

use crate::remote::Cluster;
use crate::remote::source::ContainerLocation;

/// The containers of a job's application masters, first to last.
pub(super) fn masters(cluster: &Cluster, job: JobId) -> Result<Vec<ContainerLocation>> {
    let path = format!("/ws/v1/cluster/apps/{}/appattempts", job.application());
    let mut answer = Err(Error::msg("no ResourceManager is configured"));
    for address in cluster.settings().web()?.resource_managers.clone()? {
        answer = get(cluster, &address, &path);
        if answer.is_ok() {
            break;
        }
    }
    let answer: Value = serde_json::from_slice(&answer?)?;
    let location = |attempt: &Value| {
        let field = |name: &str| attempt[name].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        Some(ContainerLocation { container: field("containerId")?, node: field("nodeHttpAddress")? })
    };
    Ok(answer["appAttempts"]["appAttempt"].as_array().into_iter().flatten().filter_map(location).collect())
}

/// The last `limit` bytes of one of a container's log files, from its node.
pub(super) fn log(cluster: &Cluster, location: &ContainerLocation, name: &str, limit: u64) -> Result<Vec<u8>> {
    let path = format!("/ws/v1/node/containers/{}/logs/{name}?size=-{limit}", location.container);
    let page = get(cluster, &location.node, &path)?;
    // The file comes between a heading and a closing note.
    const OPENING: &[u8] = b"LogContents:\n";
    let Some(heading) = memchr::memmem::find(&page, OPENING) else {
        return Err(Error::new(ErrorKind::NotFound, format!("{} has no {name}", location.container)));
    };
    let contents = &page[heading + OPENING.len()..];
    let end = memchr::memmem::rfind(contents, format!("End of LogType:{name}").as_bytes()).unwrap_or(contents.len());
    Ok(contents[..end].to_vec())
}

fn get(cluster: &Cluster, address: &str, path: &str) -> Result<Vec<u8>> {
    let web = cluster.settings().web()?;
    web.client.get(&format!("{}://{address}{path}", web.scheme))
}
