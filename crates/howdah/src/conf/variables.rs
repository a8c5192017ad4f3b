//! Values that list environment variables.

use super::Configuration;
use crate::Result;

/// Whether `name` can start an item in a list of variables.
pub(crate) fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_.".contains(c))
}

impl Configuration {
    /// The variables of a key such as `mapreduce.map.env`: its own `A=x,B=y`, then each `KEY.NAME`. Any `$NAME` in a
    /// value is left as it is.
    pub(crate) fn get_variables(&self, key: &str) -> Result<Vec<(String, String)>> {
        let mut variables = self.get_assignments(key, ',')?;
        for (single, _) in self.iter() {
            if let Some(name) = single.strip_prefix(key).and_then(|rest| rest.strip_prefix('.')) {
                variables.push((name.to_owned(), self.get_quietly(single)?.unwrap_or_default()));
            }
        }
        Ok(variables)
    }

    /// The `NAME=value` items of a key. A separator that no `NAME=` follows is part of a value.
    pub(crate) fn get_assignments(&self, key: &str, separator: char) -> Result<Vec<(String, String)>> {
        let list = self.get_quietly(key)?.unwrap_or_default();
        let mut items: Vec<(String, String)> = Vec::new();
        for piece in list.split(separator) {
            match (piece.trim_start().split_once('='), items.last_mut()) {
                (Some((name, value)), last) if last.is_none() || is_variable_name(name) => {
                    items.push((name.into(), value.into()))
                }
                (_, Some((_, value))) => *value += &format!("{separator}{piece}"),
                _ => {}
            }
        }
        Ok(items)
    }
}
