//! Amazon's Security Token Service, which gives the keys of a role.

use howdah_core::{Error, Result};
use http::header::CONTENT_TYPE;
use object_store::aws::{AwsAuthorizer, AwsCredential};

use super::endpoint::{amazon_host, default_region, from_environment, region_in_host};
use super::profiles::Profiles;
use super::sources::Keys;
use crate::access::Settings;
use crate::access::connection::{self, parse_url};
use crate::access::services::{self, FORM, encode_form, parse_time, read_text, xml_text};

#[derive(Default)]
pub(super) struct Role {
    pub arn: String,
    pub session_name: Option<String>,
    /// How long the keys should last.
    pub seconds: Option<String>,
    pub external_id: Option<String>,
    pub policy: Option<String>,
}

impl Role {
    fn fields<'a>(&'a self, action: &'a str) -> Vec<(&'a str, &'a str)> {
        let session_name = self.session_name.as_deref().unwrap_or("howdah");
        let mut fields = vec![
            ("Action", action),
            ("Version", "2011-06-15"),
            ("RoleArn", &self.arn),
            ("RoleSessionName", session_name),
        ];
        let optional =
            [("DurationSeconds", &self.seconds), ("ExternalId", &self.external_id), ("Policy", &self.policy)];
        for (name, value) in optional {
            fields.extend(value.as_deref().map(|value| (name, value)));
        }
        fields
    }
}

pub(super) struct Sts {
    http: reqwest::Client,
    url: String,
    region: String,
}

impl Sts {
    pub(super) fn of(settings: &Settings) -> Result<Self> {
        const ENDPOINT: &str = "assumed.role.sts.endpoint";
        let profiles = Profiles::load(None)?;
        let given = match settings.text(ENDPOINT)? {
            Some(text) => Some(parse_url(&settings.key(ENDPOINT), &text, "https")?),
            None => from_environment("sts", &profiles)?,
        };
        let region = settings.text("assumed.role.sts.endpoint.region")?;
        let region = region.or_else(|| match given.as_ref()?.host_str()? {
            "sts.amazonaws.com" => Some("us-east-1".to_owned()),
            host => region_in_host(host),
        });
        let region = region.unwrap_or_else(|| default_region(&profiles));
        let url = given.map_or_else(|| format!("https://{}/", amazon_host("sts", &region)), String::from);
        Ok(Self { http: connection::open(settings, &url)?, url, region })
    }

    pub(super) async fn assume(&self, role: &Role, own: &AwsCredential) -> Result<Keys> {
        let form = encode_form(&role.fields("AssumeRole"));
        let mut signed = http::Request::post(&self.url).header(CONTENT_TYPE, FORM).body(form.clone().into())?;
        AwsAuthorizer::new(own, "sts", &self.region).try_authorize(&mut signed, None)?;
        keys_in(&services::call(self.http.post(&self.url).headers(signed.headers().clone()).body(form)).await?)
    }

    /// The file is read each time, since its token is replaced as it ages.
    pub(super) async fn assume_with_web_identity(&self, role: &Role, token_file: &str) -> Result<Keys> {
        let token = read_text(token_file)?;
        let mut fields = role.fields("AssumeRoleWithWebIdentity");
        fields.push(("WebIdentityToken", &token));
        keys_in(&services::call(services::post_form(&self.http, &self.url, &fields)).await?)
    }
}

fn keys_in(answer: &str) -> Result<Keys> {
    let field = |name| xml_text(answer, name).ok_or_else(|| Error::msg(format!("the answer of STS has no {name}")));
    let credential = AwsCredential {
        key_id: field("AccessKeyId")?,
        secret_key: field("SecretAccessKey")?,
        token: Some(field("SessionToken")?),
    };
    Ok(Keys { credential, expires: Some(parse_time(&field("Expiration")?)?) })
}
