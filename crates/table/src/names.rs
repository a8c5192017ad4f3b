//! Finds a column by the name that a job gives it.

use howdah_core::{Error, Result};

/// How many names a message lists.
const LISTED: usize = 60;

/// The letters that count in a name: `Order ID`, `order_id` and `orderId` have the same.
fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars()
        .filter(|&letter| !letter.is_whitespace() && letter != '_' && letter != '-')
        .flat_map(char::to_lowercase)
}

pub(crate) fn are_alike(one: &str, other: &str) -> bool {
    letters(one).eq(letters(other))
}

/// The place of `wanted` among `names`. If none is spelt exactly so, letter case, spaces, `_` and `-` are ignored.
pub fn find_name<'a>(names: impl Iterator<Item = &'a str> + Clone, wanted: &str) -> Result<Option<usize>> {
    let is_there_exactly = names.clone().any(|name| name == wanted);
    let mut matches =
        names.enumerate().filter(|(_, name)| if is_there_exactly { *name == wanted } else { are_alike(name, wanted) });
    match (matches.next(), matches.next()) {
        (Some((first, one)), Some((second, other))) => Err(Error::bad_data(format!(
            "{wanted} could mean column {}, {one:?}, or column {}, {other:?}",
            first + 1,
            second + 1
        ))),
        (found, _) => Ok(found.map(|(place, _)| place)),
    }
}

/// The names, for a message.
pub fn list_names<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut names: Vec<String> = names.map(|name| name.chars().take(80).collect()).collect();
    if names.len() > LISTED {
        let more = names.len() - LISTED;
        names.truncate(LISTED);
        names.push(format!("and {more} more"));
    }
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}
