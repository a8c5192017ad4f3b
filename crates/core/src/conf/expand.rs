//! `${…}` in values.

use std::fmt::Display;

use super::Configuration;
use super::{properties, warn_once};
use crate::{Error, Result};

/// The most variables that one value may go through.
const MAX_SUBSTITUTIONS: usize = 1000;
/// The most that expansion may add to a value.
const MAX_GROWTH: usize = 1 << 20;
/// `${howdah.char.N}` stands for the character with code `N`. XML has no way to spell most control characters.
const CHARACTER: &str = "howdah.char.";

/// `text` as a value that reads back as it is, for a real path: nothing in it is taken for a variable.
pub fn protect(text: impl Display) -> String {
    text.to_string().replace("${", &format!("{}{{", character('$')))
}

/// `character` in a form that neither starts a variable nor separates the items of a list.
pub(super) fn character(character: char) -> String {
    format!("${{{CHARACTER}{}}}", u32::from(character))
}

/// The character that the variable `name` stands for, if it is of that kind.
fn named_character(name: &str) -> Option<char> {
    char::from_u32(name.strip_prefix(CHARACTER)?.parse().ok()?)
}

/// Replaces each `${howdah.char.N}` with its character. This comes last and is done once, so that such a character
/// is never taken for a separator or for the start of a variable.
fn with_characters(text: &str) -> String {
    let mut plain = String::new();
    let mut done = 0;
    for (start, end) in variables(text) {
        if let Some(character) = named_character(&text[start + 2..end - 1]) {
            plain.push_str(&text[done..start]);
            plain.push(character);
            done = end;
        }
    }
    plain + &text[done..]
}

/// A value with its variables replaced, up to the first that is not set. Those that stand for characters are left.
struct Expansion {
    text: String,
    /// The variable at which expansion stopped.
    unbound: Option<String>,
}

impl Configuration {
    /// The value of a key, with its `${…}` expanded.
    pub fn get(&self, key: &str) -> Result<Option<String>> {
        Ok(self.expand_and_warn(key)?.as_deref().map(with_characters))
    }

    /// As [`get`](Self::get) without the warning, for a value that is passed on, such as a shell command.
    pub fn get_quietly(&self, key: &str) -> Result<Option<String>> {
        self.raw(key).map(|raw| self.substitute(key, raw)).transpose()
    }

    /// The pieces of a key's expanded value between `separators`. A separator given by its code is part of a piece.
    pub fn get_pieces(&self, key: &str, separators: &[char]) -> Result<Vec<String>> {
        Ok(self.expand_and_warn(key)?.unwrap_or_default().split(separators).map(with_characters).collect())
    }

    /// What `raw` would expand to as the value of `key`.
    pub fn substitute(&self, key: &str, raw: &str) -> Result<String> {
        Ok(with_characters(&self.expand(key, raw)?.text))
    }

    fn expand_and_warn(&self, key: &str) -> Result<Option<String>> {
        let Some(raw) = self.raw(key) else { return Ok(None) };
        let Expansion { text, unbound } = self.expand(key, raw)?;
        if let Some(name) = unbound {
            warn_once(format!("{key}: ${{{name}}} is not set, so it and the variables after it stay as they are"));
        }
        Ok(Some(text))
    }

    fn expand(&self, key: &str, raw: &str) -> Result<Expansion> {
        let mut text = raw.to_owned();
        // The variables whose values are being expanded, each with the length of the text that follows its value.
        let mut open: Vec<(String, usize)> = Vec::new();
        for _ in 0..=MAX_SUBSTITUTIONS {
            let first = variables(&text).find(|&(start, end)| named_character(&text[start + 2..end - 1]).is_none());
            let Some((start, end)) = first else { return Ok(Expansion { text, unbound: None }) };
            let name = text[start + 2..end - 1].to_owned();
            let Some(value) = self.variable(&name) else { return Ok(Expansion { text, unbound: Some(name) }) };
            if value.contains(&text[start..end]) {
                // As in Hadoop, a variable that refers to itself leaves the whole value unexpanded.
                return Ok(Expansion { text: raw.to_owned(), unbound: None });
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
        // The working directory is a real path, whatever it is called.
        let real = |value: String| if matches!(name, "user.dir" | "env.PWD") { protect(value) } else { value };
        if let Some(name) = name.strip_prefix("env.").filter(|name| !name.is_empty()) {
            return environment_variable(name).map(real);
        }
        if let Some(value) = properties::system_property(name) {
            return Some(real(value));
        }
        self.raw(name).map(str::to_owned).or_else(|| properties::last_resort(name, self.directory()))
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

/// The bounds of each `${name}` whose name holds no `$` or space. Of nested ones, that is the innermost.
fn variables(text: &str) -> impl Iterator<Item = (usize, usize)> {
    text.match_indices("${").filter_map(|(start, _)| {
        let length = text[start + 2..].find(['}', '$', ' '])?;
        (length > 0 && text.as_bytes()[start + 2 + length] == b'}').then_some((start, start + length + 3))
    })
}
