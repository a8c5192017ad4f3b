//! The profiles in `~/.aws/config` and `~/.aws/credentials`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use howdah_core::{Error, Result};

use super::machine;
use super::sources::{Keys, from_json, from_variables, lasting};
use super::sts::{Role, Sts};
use crate::access::Settings;
use crate::access::services::{login_path, read_text, run};
use crate::access::settings::variable;

const DEFAULT: &str = "default";

/// Logins that only Amazon's command can renew. It keeps their sessions, and gives keys for them on request.
const LEFT_TO_THE_COMMAND: [&str; 4] = ["sso_session", "sso_start_url", "login_session", "mfa_serial"];

pub(super) fn chosen_profile() -> String {
    variable("AWS_PROFILE").or_else(|| variable("AWS_DEFAULT_PROFILE")).unwrap_or_else(|| DEFAULT.to_owned())
}

/// The sections of both files, by titles such as `profile work`. A nested value has a name such as `s3.endpoint_url`.
#[derive(Default)]
pub(super) struct Profiles(BTreeMap<String, BTreeMap<String, String>>);

impl Profiles {
    /// The configuration file, and then the file of credentials, whose values win.
    pub(super) fn files(credentials: Option<&str>) -> [PathBuf; 2] {
        let usual = || login_path("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials");
        [login_path("AWS_CONFIG_FILE", ".aws/config"), credentials.map_or_else(usual, PathBuf::from)]
    }

    pub(super) fn load(credentials: Option<&str>) -> Result<Self> {
        let mut profiles = Self::default();
        for (file, holds_only_profiles) in Self::files(credentials).into_iter().zip([false, true]) {
            if file.is_file() {
                profiles.add(&read_text(file)?, holds_only_profiles);
            }
        }
        Ok(profiles)
    }

    fn add(&mut self, text: &str, holds_only_profiles: bool) {
        let mut title = String::new();
        // A name without a value, and its indentation. Lines that are indented further belong to it.
        let mut parent: Option<(&str, usize)> = None;
        for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
            if let Some((inside, _)) = line.trim_start().strip_prefix('[').and_then(|rest| rest.split_once(']')) {
                title = inside.replace(['"', '\''], "").split_whitespace().collect::<Vec<_>>().join(" ");
                if holds_only_profiles || title == DEFAULT {
                    title = format!("profile {title}");
                }
                self.0.entry(title.clone()).or_default();
                parent = None;
            } else if let Some((name, value)) = line.split_once('=') {
                let indentation = name.len() - name.trim_start().len();
                let (name, value) = (name.trim(), value.trim());
                let full_name = match parent {
                    Some((outer, outer_indentation)) if indentation > outer_indentation => format!("{outer}.{name}"),
                    _ => {
                        parent = value.is_empty().then_some((name, indentation));
                        name.to_owned()
                    }
                };
                self.0.entry(title.clone()).or_default().insert(full_name.to_ascii_lowercase(), value.to_owned());
            }
        }
    }

    fn in_section(&self, title: &str, name: &str) -> Option<&str> {
        self.0.get(title)?.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(super) fn get(&self, profile: &str, name: &str) -> Option<&str> {
        self.in_section(&format!("profile {profile}"), name)
    }

    /// The chosen profile's address for a service such as `s3`.
    pub(super) fn endpoint(&self, service: &str) -> Option<&str> {
        let profile = chosen_profile();
        let services = self.get(&profile, "services").unwrap_or_default();
        let own = self.in_section(&format!("services {services}"), &format!("{service}.endpoint_url"));
        own.or(self.get(&profile, "endpoint_url"))
    }

    fn stored_keys(&self, profile: &str) -> Option<Keys> {
        let get = |name| self.get(profile, name).map(str::to_owned);
        lasting(get("aws_access_key_id"), get("aws_secret_access_key"), get("aws_session_token"))
    }

    fn role(&self, profile: &str) -> Option<Role> {
        let get = |name| self.get(profile, name).map(str::to_owned);
        let (session_name, seconds, external_id) =
            (get("role_session_name"), get("duration_seconds"), get("external_id"));
        Some(Role { arn: get("role_arn")?, session_name, seconds, external_id, policy: None })
    }
}

/// The keys of a profile, if it says how to get any.
pub(super) async fn keys(profiles: &Profiles, name: &str, settings: &Settings) -> Result<Option<Keys>> {
    if name != DEFAULT && !profiles.0.contains_key(&format!("profile {name}")) {
        return Err(Error::usage("there is no such profile"));
    }
    // Each role is assumed with the keys of its `source_profile`, which may be a role again.
    let mut roles: Vec<(&str, Role)> = Vec::new();
    let mut profile = name;
    while let Some((role, source)) = profiles.role(profile).zip(profiles.get(profile, "source_profile")) {
        if is_left_to_the_command(profiles, profile) {
            break;
        }
        if roles.iter().any(|(seen, _)| *seen == profile) {
            return Err(Error::usage(format!("source_profile leads back to {profile}")));
        }
        roles.push((profile, role));
        profile = source;
        if profiles.stored_keys(source).is_some() {
            break;
        }
    }
    let stored = profiles.stored_keys(profile).filter(|_| !roles.is_empty());
    let mut keys = match stored {
        Some(keys) => keys,
        None => match own_keys(profiles, profile, settings).await? {
            Some(keys) => keys,
            None if roles.is_empty() => return Ok(None),
            None => return Err(Error::usage(format!("the source_profile {profile} has no credentials"))),
        },
    };
    for (_, role) in roles.iter().rev() {
        keys = Sts::of(settings)?.assume(role, &keys.credential).await?;
    }
    Ok(Some(keys))
}

fn is_left_to_the_command(profiles: &Profiles, profile: &str) -> bool {
    // A device alone asks for nothing: only a role makes use of it.
    let is_used = |name: &str| name != "mfa_serial" || profiles.role(profile).is_some();
    LEFT_TO_THE_COMMAND.iter().any(|name| profiles.get(profile, name).is_some() && is_used(name))
}

/// The keys of a profile that needs no other profile.
async fn own_keys(profiles: &Profiles, profile: &str, settings: &Settings) -> Result<Option<Keys>> {
    if is_left_to_the_command(profiles, profile) {
        let printed =
            run("aws", &["configure", "export-credentials", "--format", "process", "--profile", profile]).await;
        let hint =
            "this kind of profile needs version 2 of the aws command, and a current login such as `aws sso login`";
        return from_json(&printed.map_err(|error| error.with_hint(hint))?).map(Some);
    }
    if let Some(role) = profiles.role(profile) {
        if let Some(file) = profiles.get(profile, "web_identity_token_file") {
            return Sts::of(settings)?.assume_with_web_identity(&role, file).await.map(Some);
        }
        let source = profiles.get(profile, "credential_source").unwrap_or_default();
        let own = match source.to_ascii_lowercase().as_str() {
            "environment" => from_variables(),
            "ecscontainer" => machine::container_keys().await?,
            "ec2instancemetadata" => machine::instance_keys().await?,
            _ => {
                return Err(Error::usage(
                    "role_arn needs source_profile, credential_source or web_identity_token_file",
                ));
            }
        };
        let own = own.ok_or_else(|| Error::usage(format!("the credential_source {source} has no credentials")))?;
        return Sts::of(settings)?.assume(&role, &own.credential).await.map(Some);
    }
    if let Some(keys) = profiles.stored_keys(profile) {
        return Ok(Some(keys));
    }
    let Some(line) = profiles.get(profile, "credential_process") else { return Ok(None) };
    let words = shlex::split(line).unwrap_or_default();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let (program, arguments) = words.split_first().ok_or_else(|| Error::usage("credential_process is no command"))?;
    from_json(&run(program, arguments).await?).map(Some)
}
