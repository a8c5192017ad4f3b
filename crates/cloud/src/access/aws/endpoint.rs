//! The address and the region of a bucket.

use howdah_core::Result;
use url::{Host, Url};

use super::profiles::{Profiles, chosen_profile};
use crate::access::Settings;
use crate::access::connection::parse_url;
use crate::access::settings::variable;

/// Where requests are sent at first. S3 corrects a wrong region in its first answer.
#[derive(Debug)]
pub(super) struct Endpoint {
    pub bucket_url: String,
    pub region: String,
}

impl Endpoint {
    pub(super) fn of(settings: &Settings) -> Result<Self> {
        let profiles = Profiles::load(None)?;
        let scheme = if settings.flag("connection.ssl.enabled", true)? { "https" } else { "http" };
        let given = match settings.text("endpoint")? {
            Some(text) => Some(parse_url(&settings.key("endpoint"), &text, scheme)?),
            None => None,
        };
        let given = given.filter(|url| url.host_str() != Some("s3.amazonaws.com"));
        let mut path_style = settings.flag("path.style.access", false)?;
        let given = match given {
            Some(url) => Some(url),
            None => {
                let url = from_environment("s3", &profiles)?;
                // Amazon's own command addresses such a server by path, as nearly all of them need.
                path_style |= url.is_some();
                url
            }
        };
        let region = settings.text("endpoint.region")?.or_else(|| region_in_host(given.as_ref()?.host_str()?));
        let region = region.unwrap_or_else(|| default_region(&profiles));
        let server = match given {
            Some(url) => url,
            None => {
                let service = if settings.flag("endpoint.fips", false)? { "s3-fips" } else { "s3" };
                parse_url(&settings.key("endpoint.region"), &amazon_host(service, &region), scheme)?
            }
        };
        Ok(Self { bucket_url: bucket_url(&server, &settings.bucket, path_style), region })
    }
}

/// The address that the variables or the profile give for a service, such as `s3` or `sts`.
pub(super) fn from_environment(service: &str, profiles: &Profiles) -> Result<Option<Url>> {
    if variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        return Ok(None);
    }
    for name in [format!("AWS_ENDPOINT_URL_{}", service.to_ascii_uppercase()), "AWS_ENDPOINT_URL".to_owned()] {
        if let Some(text) = variable(&name) {
            return parse_url(&name, &text, "https").map(Some);
        }
    }
    profiles.endpoint(service).map(|text| parse_url("the profile's endpoint_url", text, "https")).transpose()
}

/// The region that the variables or the profile give.
pub(super) fn default_region(profiles: &Profiles) -> String {
    let named = variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION"));
    named.unwrap_or_else(|| profiles.get(&chosen_profile(), "region").unwrap_or("us-east-1").to_owned())
}

pub(super) fn amazon_host(service: &str, region: &str) -> String {
    let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
    format!("{service}.{region}.{domain}")
}

/// The region in a name such as `s3.eu-west-1.amazonaws.com`, `s3-eu-west-1.amazonaws.com` or a VPC endpoint's.
pub(super) fn region_in_host(host: &str) -> Option<String> {
    let before = host.trim_end_matches(".cn").strip_suffix(".amazonaws.com")?.trim_end_matches(".vpce");
    let label = before.rsplit('.').next()?.trim_start_matches("s3-");
    (label.split('-').count() >= 3).then(|| label.to_owned())
}

fn bucket_url(server: &Url, bucket: &str, path_style: bool) -> String {
    // A dot would not match the server's certificate, and a host name has neither capitals nor underscores.
    let fits_host = bucket.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    let has_domain = matches!(server.host(), Some(Host::Domain(name)) if name != "localhost");
    let whole = server.as_str().trim_end_matches('/');
    if fits_host && has_domain && !path_style {
        whole.replacen("://", &format!("://{bucket}."), 1)
    } else {
        format!("{whole}/{bucket}")
    }
}
