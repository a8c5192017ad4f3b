//! `-filters`: patterns for the paths that are left out.

use fancy_regex::Regex;
use howdah_core::{Context, Error, Result};
use howdah_store::{Files, Path};

/// Java's regular expressions, each of which must match a whole URI.
#[derive(Default)]
pub struct Filters(Vec<Regex>);

impl Filters {
    /// Reads a pattern from each line of `file`, which is on this machine unless it names a file system.
    ///
    /// Hadoop copies everything if the file is missing. That would also expose what is filtered to `-delete`.
    pub fn read(files: &Files, file: &Path) -> Result<Self> {
        let file = if file.scheme().is_none() { Path::local(file.as_std()) } else { files.qualify(file)? };
        let mut patterns = Vec::new();
        for line in super::read_lines(files, &file).context(|| "-filters")? {
            let line = line.to_string_lossy();
            // It is first compiled alone, since `a)(b` would pass inside brackets.
            let pattern = Regex::new(&line).and_then(|_| Regex::new(&format!("^(?:{line})$")));
            patterns.push(pattern.map_err(|error| Error::usage(format!("{file}: the pattern {line}: {error}")))?);
        }
        Ok(Self(patterns))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the qualified `path` is left out. For a directory that says nothing of its entries.
    pub fn exclude(&self, path: &Path) -> Result<bool> {
        if self.is_empty() {
            return Ok(false);
        }
        let uri = path.to_string();
        for pattern in &self.0 {
            if pattern.is_match(&uri).context(|| format!("matching {uri} against {pattern}"))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
