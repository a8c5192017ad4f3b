//! Keeps secrets out of what is logged, recorded or shown.
//!
//! The value of a task's variable is always taken for a secret, since nothing tells which ones are. Any other value is
//! one by the name that it goes under: that of its key, or one that stands before it in a [text].

#[cfg(test)]
mod tests;
mod text;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use memchr::memmem;
use regex_lite::Regex;

use super::variables::{self, Assignment};
use super::warn_once;
use super::{Configuration, commands, is_variable_name};

/// What stands in place of a secret.
pub const MASK: &str = "<redacted>";

/// The key that lists patterns for more secret names.
const PATTERNS: &str = "hadoop.security.sensitive-config-keys";
/// The key that lists the variables whose values may be recorded and shown. `*` stands for all without a secret name.
const SHOWN: &str = "howdah.show-variables";
/// The job history always shows the job's name and its paths, so there is no use in hiding a variable that is a part of
/// these.
const PUBLIC: [&str; 3] =
    ["mapreduce.job.name", "mapreduce.input.fileinputformat.inputdir", "mapreduce.output.fileoutputformat.outputdir"];
/// A shorter value would turn up by chance in what tasks print.
const SHORTEST_KNOWN: usize = 6;

/// Whether the name of a key, an option or an environment variable suggests that its value is a secret.
pub fn is_secret(name: &str) -> bool {
    const ANYWHERE: [&str; 4] = ["secret", "password", "passwd", "passphrase"];
    const AT_THE_END: [&str; 5] = ["token", "credential", "credentials", "pass", ".pwd"];
    const KEYS: [&str; 6] = ["apikey", "api.key", "accesskey", "access.key", "accountkey", "private.key"];
    const CLOUD: [&str; 7] = [
        "account.key",
        "encryption.key",
        "fs.azure.sas.",
        "oauth2",
        "client.provided.key",
        "storage.connection.string",
        "sharedaccesssignature",
    ];
    if name.ends_with("_KEY") {
        return true;
    }
    let name = name.to_ascii_lowercase().replace(['_', '-'], ".");
    let ends_in = |words: &[&str]| words.iter().any(|word| name.ends_with(word));
    ANYWHERE.iter().chain(&CLOUD).any(|word| name.contains(word))
        || ends_in(&KEYS)
        || ends_in(&AT_THE_END) && !ends_in(&["bypass", "compass"])
}

/// The letters with which every match of `pattern` starts. Looking for them first spares most names the slow matcher.
fn fixed_start(pattern: &str) -> &str {
    if pattern.contains('|') {
        return "";
    }
    let letters = pattern.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(pattern.len());
    let last_is_optional = pattern[letters..].starts_with(['?', '*', '{']);
    &pattern[..letters.saturating_sub(usize::from(last_is_optional))]
}

/// A command line with its secrets masked, such as that of `-D db.password=x` or `-cmdenv NAME=x`.
pub fn redact_arguments<S: AsRef<str>>(arguments: impl IntoIterator<Item = S>) -> Vec<String> {
    Secrets::default().redact_arguments(arguments)
}

/// What one job holds secret.
#[derive(Default)]
pub struct Secrets {
    /// Those of `hadoop.security.sensitive-config-keys`, each after its [`fixed_start`].
    patterns: Vec<(String, Regex)>,
    /// The items of `howdah.show-variables`.
    shown: Vec<String>,
    /// The values of the keys in [`PUBLIC`], and the working directory.
    public: Vec<String>,
    /// The secret values that are long enough to be hidden wherever they stand.
    long: BTreeSet<String>,
    /// The others, each with the name of its variable. They are hidden only in `NAME=value`.
    short: BTreeSet<(String, String)>,
}

impl Secrets {
    /// The secrets of `conf`, and those of this process's environment, which tasks on this machine inherit.
    pub fn of(conf: &Configuration) -> Self {
        let mut secrets = Self::named_by(conf);
        secrets.public = PUBLIC.iter().filter_map(|key| conf.get_quietly(key).ok()?).collect();
        secrets.public.extend(std::env::current_dir().map(|directory| directory.to_string_lossy().into_owned()));
        for (key, raw) in conf.iter() {
            secrets.learn_setting(key, raw);
            if raw.contains("${")
                && let Ok(Some(expanded)) = conf.get_quietly(key)
            {
                secrets.learn_setting(key, &expanded);
            }
        }
        for (name, value) in std::env::vars_os() {
            if let (Some(name), Some(value)) = (name.to_str(), value.to_str())
                && is_secret(name)
                && !secrets.is_shown(name)
            {
                secrets.learn(name, value);
            }
        }
        secrets
    }

    /// Secrets that know which names `conf` holds secret, but no values.
    fn named_by(conf: &Configuration) -> Self {
        let items = |key| {
            let listed = conf.raw(key).unwrap_or_default();
            listed.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty())
        };
        // Java has syntax that `regex_lite` lacks, such as look-ahead. Such a pattern might match any name.
        let compile = |pattern: &str| {
            let warn = |_: &_| warn_once(format!("{PATTERNS}: howdah cannot read {pattern}, so every value is masked"));
            let regex = Regex::new(pattern).inspect_err(warn).or_else(|_| Regex::new("")).ok()?;
            Some((fixed_start(regex.as_str()).to_owned(), regex))
        };
        Self {
            patterns: items(PATTERNS).filter_map(compile).collect(),
            shown: items(SHOWN).map(String::from).collect(),
            ..Self::default()
        }
    }

    fn learn_setting(&mut self, key: &str, value: &str) {
        if let Some(assignments) = variables::in_setting(key, value) {
            for assignment in assignments {
                self.learn_variable(assignment.name, &value[assignment.value]);
            }
        } else if self.is_secret(key) {
            // A server or a connector may quote only the signature in a shared access signature.
            self.learn_text(value);
            // Streaming gives tasks each key as a variable of this name.
            self.learn(&key.replace(|c: char| !c.is_ascii_alphanumeric(), "_"), value);
        } else {
            self.learn_text(&Self::as_typed(key, value));
            // A task's environment has a command in its stored form.
            for span in self.in_setting(key, value) {
                self.learn_long(&value[span]);
            }
        }
    }

    /// Notes the value that a task gets in the variable `name`.
    pub fn learn_variable(&mut self, name: &str, value: &str) {
        let is_public = value.len() >= SHORTEST_KNOWN && self.public.iter().any(|text| text.contains(value));
        if !self.is_shown(name) && (self.is_secret(name) || !is_public) {
            self.learn(name, value);
        }
        // A task may print only the password of a connection string.
        self.learn_text(value);
    }

    fn learn_text(&mut self, text: &str) {
        for span in self.in_text(text) {
            let secret = &text[span];
            // The secret may be only the first word of what is masked.
            self.learn_long(text::first_word(secret));
            self.learn_long(secret);
        }
    }

    fn learn(&mut self, name: &str, value: &str) {
        if value.len() >= SHORTEST_KNOWN {
            self.learn_long(value);
        } else if !value.is_empty() && is_variable_name(name) {
            self.short.insert((name.to_owned(), value.to_owned()));
        }
    }

    /// Logs are masked line by line.
    fn learn_long(&mut self, value: &str) {
        self.long.extend(value.lines().filter(|line| line.len() >= SHORTEST_KNOWN).map(String::from));
    }

    /// The value of the setting `key` as a user types it. It differs from `value` for Streaming's commands.
    pub fn as_typed<'a>(key: &str, value: &'a str) -> Cow<'a, str> {
        if commands::is_command_key(key) { text::Command::decode(value).text.into() } else { value.into() }
    }

    /// `bytes` with a mask over each of the job's secret values.
    pub fn hide_values<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let mut spans = Vec::new();
        for value in &self.long {
            spans.extend(memmem::find_iter(bytes, value).map(|at| at..at + value.len()));
        }
        for equals in memchr::memchr_iter(b'=', bytes) {
            let before = &bytes[..equals];
            let after = &bytes[equals + 1..];
            for (name, value) in &self.short {
                if let Some(before) = before.strip_suffix(name.as_bytes())
                    && let Some(after) = after.strip_prefix(value.as_bytes())
                    && !before.last().is_some_and(u8::is_ascii_alphanumeric)
                    && !after.first().is_some_and(u8::is_ascii_alphanumeric)
                {
                    spans.push(equals + 1..equals + 1 + value.len());
                }
            }
        }
        if spans.is_empty() { bytes.into() } else { mask(bytes, spans).into() }
    }

    /// A message with a mask over the job's secret values, and over whatever else looks like a secret.
    pub fn redact_message(&self, text: &str) -> String {
        let lines: Vec<_> = text.lines().map(|line| mask_text(line, self.in_argument(line))).collect();
        String::from_utf8_lossy(&self.hide_values(lines.join("\n").as_bytes())).into_owned()
    }

    /// A URL with a mask over its password.
    pub fn redact_url(url: &str) -> String {
        let Some((_, rest)) = url.split_once("://") else { return url.to_owned() };
        mask_text(url, shifted(text::url_password(rest).into_iter().collect(), url.len() - rest.len()))
    }

    /// The value of the setting `key`, with its secrets masked.
    pub fn redact_setting(&self, key: &str, value: &str) -> String {
        mask_text(value, self.in_setting(key, value))
    }

    /// As [`redact_arguments`], by the job's own settings for which names are secret and which variables are shown.
    pub fn redact_arguments<S: AsRef<str>>(&self, arguments: impl IntoIterator<Item = S>) -> Vec<String> {
        let mut redacted: Vec<String> = Vec::new();
        for argument in arguments {
            let argument = argument.as_ref();
            let password = text::user_password(argument);
            let spans = match redacted.last().map_or("", String::as_str) {
                "-cmdenv" | "--cmdenv" => self.in_variables(argument, variables::in_cmdenv(argument)),
                option if self.takes_secret(option) && !argument.starts_with('-') => whole(argument),
                option if text::takes_user(option) && password.is_some() => password.into_iter().collect(),
                _ => self.in_argument(argument),
            };
            redacted.push(mask_text(argument, spans));
        }
        redacted
    }

    fn is_secret(&self, name: &str) -> bool {
        is_secret(name) || self.matches_pattern(name)
    }

    fn matches_pattern(&self, name: &str) -> bool {
        let bare = name.strip_prefix("-D").unwrap_or(name).trim_start_matches('-');
        self.patterns.iter().any(|(start, pattern)| bare.contains(start.as_str()) && pattern.is_match(bare))
    }

    fn is_shown(&self, variable: &str) -> bool {
        self.shown.iter().any(|name| name == variable || name == "*" && !self.is_secret(variable))
    }

    /// Where the value of the setting `key` has secrets.
    fn in_setting(&self, key: &str, value: &str) -> Vec<Range<usize>> {
        match variables::in_setting(key, value) {
            _ if self.matches_pattern(key) => whole(value),
            Some(assignments) => self.in_variables(value, assignments),
            None if is_secret(key) => whole(value),
            None if commands::is_command_key(key) => {
                let command = text::Command::decode(value);
                self.in_text(&command.text).into_iter().map(|span| command.stored_span(span)).collect()
            }
            None => self.in_text(value),
        }
    }

    /// Where `text`, which makes `assignments`, has secrets. A variable that is shown is searched as any setting is.
    fn in_variables(&self, text: &str, assignments: Vec<Assignment<'_>>) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        for Assignment { name, value: span } in assignments {
            let value = &text[span.clone()];
            let found = if self.is_shown(name) { self.in_text(value) } else { whole(value) };
            spans.extend(shifted(found, span.start));
        }
        spans
    }

    /// Where one word of a command line has secrets. It may be a setting, with or without its option.
    fn in_argument(&self, argument: &str) -> Vec<Range<usize>> {
        const OPTIONS: [&str; 5] = ["-D=", "-D", "-jobconf=", "-cmdenv=", "\""];
        let word = argument.strip_prefix('-').filter(|rest| rest.starts_with('-')).unwrap_or(argument);
        let setting = OPTIONS.iter().find_map(|option| word.strip_prefix(option)).unwrap_or(argument);
        if word.starts_with("-cmdenv=") {
            return shifted(self.in_variables(setting, variables::in_cmdenv(setting)), argument.len() - setting.len());
        }
        if let Some((key, value)) = setting.split_once('=') {
            let key = key.trim();
            let is_key = !key.contains([' ', '{', '"', '/']);
            if is_key && (self.is_secret(key) || variables::in_setting(key, value).is_some()) {
                return shifted(self.in_setting(key, value), argument.len() - value.len());
            }
        }
        self.in_text(argument)
    }
}

/// All of `text`, unless it is empty.
fn whole(text: &str) -> Vec<Range<usize>> {
    let span = 0..text.len();
    if span.is_empty() { Vec::new() } else { vec![span] }
}

fn shifted(spans: Vec<Range<usize>>, offset: usize) -> Vec<Range<usize>> {
    spans.into_iter().map(|span| offset + span.start..offset + span.end).collect()
}

/// `bytes` with a mask in place of each of `spans`. Spans that overlap share one.
fn mask(bytes: &[u8], mut spans: Vec<Range<usize>>) -> Vec<u8> {
    spans.sort_by_key(|span| span.start);
    let mut result = Vec::new();
    let mut at = 0;
    for span in spans {
        if span.start >= at {
            result.extend_from_slice(&bytes[at..span.start]);
            result.extend_from_slice(MASK.as_bytes());
        }
        at = at.max(span.end);
    }
    result.extend_from_slice(&bytes[at..]);
    result
}

fn mask_text(text: &str, spans: Vec<Range<usize>>) -> String {
    String::from_utf8_lossy(&mask(text.as_bytes(), spans)).into_owned()
}

impl Configuration {
    /// A copy with every secret masked.
    pub fn redacted(&self) -> Self {
        let secrets = Secrets::named_by(self);
        let mut copy = self.clone();
        for (key, entry) in &mut copy.entries {
            entry.value = secrets.redact_setting(key, &entry.value);
        }
        copy
    }

    /// The keys in which [`redacted`](Self::redacted) masks something, each with the file that set it, if one did.
    pub fn masked_keys(&self) -> BTreeMap<String, Option<String>> {
        let secrets = Secrets::named_by(self);
        let masked = self.iter().filter(|(key, value)| !secrets.in_setting(key, value).is_empty());
        masked.map(|(key, _)| (key.to_owned(), self.origin(key).map(String::from))).collect()
    }
}
