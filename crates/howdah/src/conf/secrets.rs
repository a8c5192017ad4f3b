//! Keeps secrets out of what is logged, recorded or shown.

use super::Configuration;

/// What stands in place of a secret.
pub const MASK: &str = "<redacted>";

/// Whether the name of a key, an option or an environment variable suggests that its value is a secret.
pub fn is_secret(name: &str) -> bool {
    const ANYWHERE: [&str; 4] = ["secret", "password", "passwd", "passphrase"];
    const AT_THE_END: [&str; 9] =
        ["token", "credential", "credentials", ".pass", ".pwd", "apikey", "api.key", "access.key", "private.key"];
    const CLOUD: [&str; 4] = ["account.key", "encryption.key", "fs.azure.sas.", "oauth2"];
    let name = name.to_ascii_lowercase().replace(['_', '-'], ".");
    ANYWHERE.iter().chain(&CLOUD).any(|word| name.contains(word)) || AT_THE_END.iter().any(|word| name.ends_with(word))
}

/// `text` with a mask over the value of each secret `NAME=value` and the password of each URL in it.
fn redact(text: &str) -> String {
    let mut result = String::new();
    let mut rest = text;
    while let Some(at) = rest.find(['=', ':']) {
        let (before, after) = rest.split_at(at + 1);
        result.push_str(before);
        let name = before[..at].rsplit([' ', ',', '&', '?', ';']).next().unwrap_or_default();
        let secret = match before.ends_with('=') {
            true => is_secret(name).then(|| value_length(after)),
            false if name.starts_with("//") => after.find(['@', '/', ' ']).filter(|&end| after[end..].starts_with('@')),
            false => None,
        };
        result.push_str(secret.map_or("", |_| MASK));
        rest = &after[secret.unwrap_or(0)..];
    }
    result + rest
}

/// A value may hold spaces, so it is taken to run up to the next option or assignment.
fn value_length(text: &str) -> usize {
    let starts_another = |word: &str| word.starts_with('-') || word.contains('=');
    let mut words = text.split(' ');
    let first = words.next().map_or(0, str::len);
    first + words.take_while(|word| !starts_another(word)).map(|word| 1 + word.len()).sum::<usize>()
}

/// A command line with its secrets masked, such as that of `-D db.password=x` or `-cmdenv API_TOKEN=x`.
pub fn redact_arguments<S: AsRef<str>>(arguments: impl IntoIterator<Item = S>) -> Vec<String> {
    let redact_one = |argument: &str| match argument.split_once('=') {
        Some((name, _)) if is_secret(name) && !name.contains(' ') => format!("{name}={MASK}"),
        _ => redact(argument),
    };
    arguments.into_iter().map(|argument| redact_one(argument.as_ref())).collect()
}

impl Configuration {
    /// A copy with every secret masked: by the look of its name, or by `hadoop.security.sensitive-config-keys`.
    pub fn redacted(&self) -> Self {
        let listed = self.raw("hadoop.security.sensitive-config-keys").unwrap_or_default();
        let patterns: Vec<_> = (listed.split([',', '\n']).map(str::trim).filter(|pattern| !pattern.is_empty()))
            .filter_map(|pattern| regex::Regex::new(pattern).ok())
            .collect();
        let mut copy = self.clone();
        for (key, entry) in &mut copy.entries {
            let secret = is_secret(key) || patterns.iter().any(|pattern| pattern.is_match(key));
            entry.value = if secret { MASK.to_owned() } else { redact(&entry.value) };
        }
        copy
    }
}
