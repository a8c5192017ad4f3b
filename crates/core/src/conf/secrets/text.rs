//! Finding secrets inside a text, such as a command or a connection string, by what stands before them.

use std::ops::Range;

use percent_encoding::percent_decode;

use super::{SHORTEST_KNOWN, Secrets};

const QUOTES: [char; 2] = ['"', '\''];
/// The fields that make a URL of Azure, Amazon or Google work for whoever has it.
const SIGNATURES: [&str; 4] = ["sig", "Signature", "X-Amz-Signature", "X-Goog-Signature"];
const SHORTEST_SIGNATURE: usize = 24;

impl Secrets {
    /// Where `text` has secrets, in order.
    pub(super) fn in_text(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        let mut at = 0;
        while let Some(start) = text[at..].find(is_in_name).map(|skipped| at + skipped) {
            at = text[start..].find(|c| !is_in_name(c)).map_or(text.len(), |length| start + length);
            if let Some(span) = self.after_name(&text[start..at], &text[at..]).filter(|span| !span.is_empty()) {
                spans.push(at + span.start..at + span.end);
                at += span.end;
            }
        }
        spans
    }

    /// Whether `word` is an option such as `--password`, which a secret follows.
    pub(super) fn takes_secret(&self, word: &str) -> bool {
        word.starts_with('-')
            && word.chars().all(is_in_name)
            && !word.starts_with("--no-")
            && !["file", "stdin"].iter().any(|end| word.ends_with(end))
            && self.is_secret(word)
    }

    /// The secret at the start of `rest`, which follows `name`.
    fn after_name(&self, name: &str, rest: &str) -> Option<Range<usize>> {
        let after_quote = rest.trim_start_matches('\\').strip_prefix(QUOTES);
        let after_colon = after_quote.unwrap_or(rest).trim_start().strip_prefix(':').map(str::trim_start);
        let (value, span) = if let Some(url) = rest.strip_prefix("://") {
            // As in `postgres://user:SECRET@host`.
            (url, url_password(url)?)
        } else if takes_user(name) {
            // As in `curl -u user:SECRET`.
            let user = rest.strip_prefix([' ', '='])?.trim_start_matches(QUOTES);
            (user, user_password(user.split([' ', '"', '\'']).next()?)?)
        } else if SIGNATURES.iter().any(|known| name.eq_ignore_ascii_case(known))
            && let Some(value) = rest.strip_prefix('=')
        {
            // As in a signed URL. A program's own `sig=SIGTERM` is shorter.
            (value, credentials(value).filter(|span| span.len() >= SHORTEST_SIGNATURE)?)
        } else if let Some(value) = rest.strip_prefix('=') {
            // As in `password=SECRET`.
            (value, self.assigned(name, value, assigned_length)?)
        } else if name.to_ascii_lowercase().ends_with("authorization")
            && let Some(value) = after_colon
        {
            // As in `Authorization: Basic SECRET`.
            let value = without_scheme(value.trim_start_matches(['\\', '"', '\'']));
            (value, credentials(value)?)
        } else if after_quote.is_some()
            && let Some(value) = after_colon
        {
            // As in JSON's `"password": "SECRET"`.
            (value, self.assigned(name, value, |value| value.find([',', '}', ' ']).unwrap_or(value.len()))?)
        } else if name.contains('-')
            && self.is_secret(name)
            && let Some(value) = after_colon
        {
            // A header such as `X-Api-Key`.
            (value, credentials(value)?)
        } else if name == "Bearer"
            && let Some(value) = rest.strip_prefix(' ')
        {
            (value, credentials(value)?)
        } else if self.takes_secret(name) {
            // The words may be those of a command, or the items of a list.
            let value = after_quote.unwrap_or(rest).strip_prefix([' ', '\t', ','])?.trim_start();
            if value.trim_start_matches(QUOTES).starts_with(['-', '|', '>', '<']) {
                return None;
            }
            (value, self.assigned(name, value, |value| value.find(' ').unwrap_or(value.len()))?)
        } else {
            return None;
        };
        let offset = rest.len() - value.len();
        Some(offset + span.start..offset + span.end)
    }

    /// Where the value at the start of `text` lies, if it is a secret because it is assigned to `name`.
    fn assigned(&self, name: &str, text: &str, length: fn(&str) -> usize) -> Option<Range<usize>> {
        // Connection strings call the password `Pwd`. As the name of a variable, that is the working directory.
        if !self.is_secret(name) && !name.eq_ignore_ascii_case("pwd") {
            return None;
        }
        let span = value_span(text, length)?;
        (self.matches_pattern(name) || !is_code(name, &text[span.start..])).then_some(span)
    }
}

/// Whether giving `value` to `name` is a program's ordinary work, as in `pass=1` or `token=line.split()`.
fn is_code(name: &str, value: &str) -> bool {
    let word = first_word(value);
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_digit()) {
        return word.len() <= 3;
    }
    // Options, environment variables and the fields of connection strings are not a program's variables.
    if name.contains(|c: char| c == '-' || c.is_uppercase()) {
        return false;
    }
    let after_identifier = value.trim_start_matches(|c: char| c.is_alphanumeric() || "_.".contains(c));
    let is_bracketed = |open, close| after_identifier.starts_with(open) && after_identifier.contains(close);
    let is_expression = is_bracketed('(', ')') || is_bracketed('[', ']');
    // Programs have passes and tokens of their own, far more often than passwords.
    let is_everyday = name.ends_with("pass") || name.ends_with("token");
    let is_update = value.strip_prefix(name).is_some_and(|rest| rest.starts_with([' ', '+', '-', '.']));
    is_expression || is_everyday && (word.len() < SHORTEST_KNOWN || is_update)
}

/// `text` up to where a word of a command or of a program would end.
pub(super) fn first_word(text: &str) -> &str {
    text.split(|c: char| c.is_whitespace() || "\"';&,)}".contains(c)).next().unwrap_or_default()
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || "._-".contains(character)
}

/// Whether `word` is the option by which `curl` and its like take `USER:PASSWORD`.
pub(super) fn takes_user(word: &str) -> bool {
    word == "-u" || word == "--user"
}

/// The password in `USER:PASSWORD`. Two numbers are a user and a group.
pub(super) fn user_password(word: &str) -> Option<Range<usize>> {
    let (user, password) = word.split_once(':')?;
    let is_user = user.chars().all(|c| is_in_name(c) || c == '@') && !user.chars().all(|c| c.is_ascii_digit());
    (is_user && !password.is_empty() && !password.starts_with(['$', '/'])).then(|| user.len() + 1..word.len())
}

/// The value of an `Authorization` header, after the word that names its scheme.
fn without_scheme(value: &str) -> &str {
    const SCHEMES: [&str; 5] = ["basic", "bearer", "token", "apikey", "negotiate"];
    let word = first_word(value);
    if SCHEMES.contains(&word.to_ascii_lowercase().as_str()) { value[word.len()..].trim_start() } else { value }
}

/// The token that `text` starts with, unless a variable or a format stands in its place.
fn credentials(text: &str) -> Option<Range<usize>> {
    let word = first_word(text);
    (word.len() >= SHORTEST_KNOWN && !word.starts_with(['$', '{', '%', '<', '(', '['])).then_some(0..word.len())
}

/// The value that `text` starts with: what is in quotes, else as much as `length` says. `None` if it is
/// empty, or refers to a variable.
fn value_span(text: &str, length: fn(&str) -> usize) -> Option<Range<usize>> {
    let inner = text.strip_prefix('\\').unwrap_or(text).strip_prefix(QUOTES).unwrap_or(text);
    let opening = &text[..text.len() - inner.len()];
    let is_empty = inner.starts_with(' ') || inner.chars().all(|c| QUOTES.contains(&c));
    if is_empty || inner.starts_with(['$', '=']) {
        return None;
    }
    let mut ends = inner.match_indices(opening).map(|(at, _)| at).filter(|&at| !inner[..at].ends_with('\\'));
    let length = if opening.is_empty() { length(inner) } else { ends.next().unwrap_or(inner.len()) };
    Some(opening.len()..opening.len() + length)
}

/// A value may hold spaces, so it is taken to run up to the next `--option` or assignment.
fn assigned_length(text: &str) -> usize {
    let starts_another = |word: &str| word.starts_with("--") || word.contains('=');
    let mut words = text.split(' ');
    let first = words.next().map_or(0, str::len);
    first + words.take_while(|word| !starts_another(word)).map(|word| 1 + word.len()).sum::<usize>()
}

/// The password in what follows a URL's `://`. People leave `@` and `/` in it unescaped, so it runs to the last `@`.
pub(super) fn url_password(text: &str) -> Option<Range<usize>> {
    let url = text.split("://").next()?.split(char::is_whitespace).next()?;
    let (user, rest) = url.split_once(':').filter(|(user, _)| !user.contains(['/', '[']))?;
    let password = &rest[..rest.rfind('@')?];
    let after_digits = password.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_port = after_digits.len() < password.len() && after_digits.starts_with(['/', '?', ';', ',']);
    (!is_port && !password.starts_with("${")).then(|| user.len() + 1..user.len() + 1 + password.len())
}

/// A stored command as it was typed, with the way back to its stored form.
pub(super) struct Command {
    pub text: String,
    /// Where each byte of the text starts in the stored form, and then where that ends.
    offsets: Vec<usize>,
}

impl Command {
    pub fn decode(stored: &str) -> Self {
        let mut bytes = Vec::new();
        let mut offsets = Vec::new();
        let mut at = 0;
        let spaced = stored.replace('+', " ").into_bytes();
        for byte in percent_decode(&spaced) {
            bytes.push(byte);
            offsets.push(at);
            let is_escape = matches!(spaced[at..], [b'%', a, b, ..] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit());
            at += if is_escape { 3 } else { 1 };
        }
        offsets.push(at);
        match String::from_utf8(bytes) {
            Ok(text) => Self { text, offsets },
            Err(_) => Self { text: stored.to_owned(), offsets: (0..=stored.len()).collect() },
        }
    }

    pub fn stored_span(&self, span: Range<usize>) -> Range<usize> {
        self.offsets[span.start]..self.offsets[span.end]
    }
}
