//! Between a path and the key of an object.
//!
//! A key is any text, so a segment of it may be empty, `.` or `..`, which no name in a path can be. Such a segment
//! gets a stand-in name of full-width characters. Every key thus has a path of its own, and none is overlooked.

use howdah_core::{Error, Result};
use howdah_store::Path;

/// Each segment that cannot be a name, and its stand-in.
const STAND_INS: [(&str, &str); 3] = [("", "／"), (".", "．"), ("..", "．．")];

/// Goes before a segment that would otherwise be taken for a stand-in.
const QUOTE: char = '‛';

/// The key of the file at `path`. It is empty for the root.
pub fn of(path: &Path) -> Result<String> {
    let Some(text) = path.as_std().to_str() else {
        return Err(Error::usage(format!("{path}: the name of an object must be valid UTF-8")));
    };
    let segments: Vec<_> = text.trim_start_matches('/').split('/').map(segment_of).collect();
    Ok(segments.join("/"))
}

/// How the keys of everything in the directory `dir` start.
pub fn prefix_of(dir: &Path) -> Result<String> {
    if dir.parent().is_none() {
        return Ok(String::new());
    }
    Ok(of(dir)? + "/")
}

/// The path of `key` in the bucket of `root`. A trailing slash, which marks a directory, is dropped.
pub fn path(root: &Path, key: &str) -> Path {
    if key.is_empty() {
        return root.clone();
    }
    let mut text = String::with_capacity(key.len() + 1);
    for segment in key.strip_suffix('/').unwrap_or(key).split('/') {
        text.push('/');
        if resembles_stand_in(segment) {
            text.push(QUOTE);
        }
        text.push_str(stand_in_for(segment).unwrap_or(segment));
    }
    root.with_path(text)
}

/// Whether the path of `key` is spelt like the key itself.
pub fn is_plain(key: &str) -> bool {
    let mut segments = key.strip_suffix('/').unwrap_or(key).split('/');
    segments.all(|segment| stand_in_for(segment).is_none() && !resembles_stand_in(segment))
}

/// Whether `key` can be part of a URL, in which `.` and `..` would lead to another object.
pub fn fits_url(key: &str) -> bool {
    key.split('/').all(|segment| segment != "." && segment != "..")
}

fn stand_in_for(segment: &str) -> Option<&'static str> {
    STAND_INS.iter().find(|(odd, _)| *odd == segment).map(|(_, stand_in)| *stand_in)
}

fn resembles_stand_in(name: &str) -> bool {
    let unquoted = name.trim_start_matches(QUOTE);
    STAND_INS.iter().any(|(_, stand_in)| *stand_in == unquoted)
}

fn segment_of(name: &str) -> &str {
    if let Some((odd, _)) = STAND_INS.iter().find(|(_, stand_in)| *stand_in == name) {
        return odd;
    }
    match name.strip_prefix(QUOTE) {
        Some(unquoted) if resembles_stand_in(name) => unquoted,
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_has_a_path_that_leads_back_to_it() {
        let root = Path::parse("s3a://b/").unwrap();
        let segments = ["a", "", ".", "..", "／", "‛／", "‛‛．", "‛a", "100% +#"];
        for first in segments {
            for second in segments {
                let key = format!("{first}/{second}/file");
                assert_eq!(of(&path(&root, &key)).unwrap(), key);
                let prefix = format!("{first}/{second}/");
                assert_eq!(prefix_of(&path(&root, &prefix)).unwrap(), prefix);
            }
        }
        assert_eq!(path(&root, "a//b").to_string(), "s3a://b/a/／/b");
        assert_eq!(prefix_of(&root).unwrap(), "");
    }
}
