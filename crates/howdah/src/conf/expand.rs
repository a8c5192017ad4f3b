//! `${…}` in values.

use std::sync::LazyLock;

use super::Configuration;
use super::logging::warn_once;
use crate::{Error, Result};

/// The most variables that one value may go through.
const MAX_SUBSTITUTIONS: usize = 1000;
/// The most that expansion may add to a value.
const MAX_GROWTH: usize = 1 << 20;
/// `${howdah.char.N}` stands for the character with code `N`. XML has no way to spell most control characters.
pub(super) const CHARACTER: &str = "howdah.char.";

/// What a JVM started by Hadoop's scripts would hold as the system property `name`.
pub fn system_property(name: &str) -> Option<String> {
    static OPTIONS: LazyLock<String> = LazyLock::new(|| {
        ["HADOOP_OPTS", "HADOOP_CLIENT_OPTS"].map(|name| std::env::var(name).unwrap_or_default()).join(" ")
    });
    static USER: LazyLock<String> = LazyLock::new(|| {
        uzers::get_current_username()
            .map_or_else(|| uzers::get_current_uid().to_string(), |name| name.to_string_lossy().into_owned())
    });
    let given = OPTIONS.split_whitespace().rev().find_map(|word| {
        word.strip_prefix("-D")?.strip_prefix(name)?.strip_prefix('=') // The last one wins, as in Java.
    });
    match (given, name) {
        (Some(value), _) => Some(value.to_owned()),
        (_, "user.name") => Some(USER.clone()),
        (_, "user.home") => Some(std::env::home_dir()?.to_str()?.to_owned()),
        (_, "user.dir") => Some(std::env::current_dir().ok()?.to_str()?.to_owned()),
        (_, "java.io.tmpdir") => Some("/tmp".to_owned()),
        (_, "file.separator") => Some("/".to_owned()),
        (_, "path.separator") => Some(":".to_owned()),
        _ => None,
    }
}

/// A value with its variables replaced, as far as they are bound.
pub(super) struct Expansion {
    pub text: String,
    /// The variable at which expansion stopped.
    unbound: Option<String>,
}

impl Configuration {
    /// The value of a key, with its `${…}` expanded.
    pub fn get(&self, key: &str) -> Result<Option<String>> {
        let Some(Expansion { text, unbound }) = self.expand(key)? else { return Ok(None) };
        if let Some(name) = unbound {
            warn_once(format!("{key}: ${{{name}}} is not set, so it and the variables after it stay as they are"));
        }
        Ok(Some(text))
    }

    /// As [`get`](Self::get) without the warning, for a value that is passed on, such as a shell command.
    pub fn get_quietly(&self, key: &str) -> Result<Option<String>> {
        Ok(self.expand(key)?.map(|expansion| expansion.text))
    }

    fn expand(&self, key: &str) -> Result<Option<Expansion>> {
        let Some(raw) = self.raw(key) else { return Ok(None) };
        let mut text = raw.to_owned();
        // The variables whose values are being expanded, each with the length of the text that follows its value.
        let mut open: Vec<(String, usize)> = Vec::new();
        for _ in 0..=MAX_SUBSTITUTIONS {
            let Some((start, end)) = first_variable(&text) else { return Ok(Some(Expansion { text, unbound: None })) };
            let name = text[start + 2..end - 1].to_owned();
            let Some(value) = self.variable(&name) else { return Ok(Some(Expansion { text, unbound: Some(name) })) };
            if value.contains(&text[start..end]) {
                // Hadoop's rule for a variable that refers to itself.
                return Ok(Some(Expansion { text: raw.to_owned(), unbound: None }));
            }
            let following = text.len() - end;
            open.retain(|(_, after)| *after <= following);
            if open.iter().any(|(outer, _)| *outer == name) {
                let chain: Vec<&str> = open.iter().map(|(name, _)| name.as_str()).collect();
                return Err(Error::usage(format!("{key}: variables form a cycle: {} -> {name}", chain.join(" -> "))));
            }
            if text.len() + value.len() > raw.len() + MAX_GROWTH {
                return Err(Error::usage(format!("{key}: its variables expand to more than 1 MiB")));
            }
            open.push((name, following));
            text.replace_range(start..end, &value);
        }
        Err(Error::usage(format!("{key}: it expands more than {MAX_SUBSTITUTIONS} variables")))
    }

    fn variable(&self, name: &str) -> Option<String> {
        if let Some(name) = name.strip_prefix("env.").filter(|name| !name.is_empty()) {
            return environment_variable(name);
        }
        if let Some(code) = name.strip_prefix(CHARACTER) {
            return char::from_u32(code.parse().ok()?).map(String::from);
        }
        // Site files often build on this one default of Hadoop's.
        let default = || (name == "hadoop.tmp.dir").then(|| "/tmp/hadoop-${user.name}".to_owned());
        system_property(name).or_else(|| self.raw(name).map(str::to_owned)).or_else(default)
    }
}

/// `X`, `X-default` (if unset) or `X:-default` (if unset or empty).
fn environment_variable(text: &str) -> Option<String> {
    let Some((name, default)) = text.split_once('-') else { return std::env::var(text).ok() };
    let value = match name.strip_suffix(':') {
        Some(name) => std::env::var(name).ok().filter(|value| !value.is_empty()),
        None => std::env::var(name).ok(),
    };
    Some(value.unwrap_or_else(|| default.to_owned()))
}

/// The bounds of the first `${name}` whose name holds no `$` or space. Of nested ones, that is the innermost.
fn first_variable(text: &str) -> Option<(usize, usize)> {
    text.match_indices("${").find_map(|(start, _)| {
        let length = text[start + 2..].find(['}', '$', ' '])?;
        (length > 0 && text.as_bytes()[start + 2 + length] == b'}').then_some((start, start + length + 3))
    })
}
