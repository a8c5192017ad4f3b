//! The role of the container or of the EC2 instance that howdah runs in.

use howdah_core::Result;
use http::header::AUTHORIZATION;

use super::sources::{Keys, from_json};
use crate::access::services::{METADATA_HOST, PROBE_LIMIT, call, metadata_client, probe, read_text};
use crate::access::settings::variable;

/// Where ECS serves its tasks' keys.
const ECS_HOST: &str = "169.254.170.2";

/// ECS and EKS say by variables where the keys are.
pub(super) async fn container_keys() -> Result<Option<Keys>> {
    let relative = variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI").map(|path| format!("http://{ECS_HOST}{path}"));
    let Some(url) = relative.or_else(|| variable("AWS_CONTAINER_CREDENTIALS_FULL_URI")) else { return Ok(None) };
    let token = match variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE") {
        Some(file) => Some(read_text(file)?),
        None => variable("AWS_CONTAINER_AUTHORIZATION_TOKEN"),
    };
    let mut request = metadata_client(&url)?.get(url);
    if let Some(token) = token {
        request = request.header(AUTHORIZATION, token);
    }
    from_json(&call(request).await?).map(Some)
}

pub(super) fn is_metadata_disabled() -> bool {
    variable("AWS_EC2_METADATA_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

pub(super) fn metadata_url() -> String {
    let url = variable("AWS_EC2_METADATA_SERVICE_ENDPOINT").unwrap_or_else(|| format!("http://{METADATA_HOST}"));
    url.trim_end_matches('/').to_owned()
}

pub(super) async fn instance_keys() -> Result<Option<Keys>> {
    if is_metadata_disabled() {
        return Ok(None);
    }
    let service = metadata_url();
    let http = metadata_client(&service)?;
    // An old service has no sessions, and the answer may not reach a container. The keys may be there all the same.
    let start = http.put(format!("{service}/latest/api/token")).header("x-aws-ec2-metadata-token-ttl-seconds", 60);
    let session = match tokio::time::timeout(PROBE_LIMIT, probe(start.header("content-length", 0))).await {
        Ok(Ok(session)) => session,
        _ => None,
    };
    let get = |role: &str| {
        let request = http.get(format!("{service}/latest/meta-data/iam/security-credentials/{role}"));
        match &session {
            Some(session) => request.header("x-aws-ec2-metadata-token", session),
            None => request,
        }
    };
    let roles = probe(get("")).await?.unwrap_or_default();
    let Some(role) = roles.lines().next() else { return Ok(None) };
    from_json(&call(get(role.trim())).await?).map(Some)
}
