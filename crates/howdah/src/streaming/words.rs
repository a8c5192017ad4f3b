//! Command lines: how Streaming splits them, and how it stores them in the configuration.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

/// A word of a command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word<'a> {
    pub text: &'a str,
    pub quoted: bool,
}

/// Splits as `PipeMapRed` does, which is not as a shell does: a space or either end of a quoted span ends a word,
/// empty words vanish, and a backslash is an ordinary character.
pub fn split(line: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let quoted = matches!(first, '\'' | '"');
        let text;
        (text, rest) = match first {
            ' ' => ("", &rest[1..]),
            _ if quoted => rest[1..].split_once(first).unwrap_or((&rest[1..], "")),
            _ => rest.split_at(rest.find([' ', '\'', '"']).unwrap_or(rest.len())),
        };
        words.extend((!text.is_empty()).then_some(Word { text, quoted }));
    }
    words
}

/// The pieces of `text` that could be names of files, were it a shell script or an error message.
pub fn possible_names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "'\"`|&;<>()=,:".contains(c)).filter(|piece| !piece.is_empty())
}

/// The form that Java's `URLDecoder` reads, in which `${…}` is not expanded. Little else is escaped, so that the
/// command stays legible and a secret in it can be masked.
pub fn encode(line: &str) -> String {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b'%').add(b'+').add(b'$');
    utf8_percent_encode(line, ESCAPED).to_string()
}

/// The reverse of [`encode`], and of Java's `URLEncoder`.
pub fn decode(stored: &str) -> String {
    percent_decode_str(&stored.replace('+', " ")).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_as_hadoop_does() {
        let cases: [(&str, &[&str]); 8] = [
            ("a'b c'd", &["a", "b c", "d"]),
            ("--k=\"v w\"", &["--k=", "v w"]),
            ("\"\"", &[]),
            ("x\\ y", &["x\\", "y"]),
            ("\"it's\"", &["it's"]),
            (" $HOME  * | ", &["$HOME", "*", "|"]),
            ("a\tb é", &["a\tb", "é"]),
            ("a 'b c", &["a", "b c"]),
        ];
        for (line, words) in cases {
            assert_eq!(split(line).iter().map(|word| word.text).collect::<Vec<_>>(), words);
        }
    }

    #[test]
    fn stored_commands_come_back_whole() {
        let line = "sh -c 'echo ${x} 1+1 100% é\t\u{1}'";
        assert!(!encode(line).contains('$'));
        assert_eq!(decode(&encode(line)), line);
    }
}
