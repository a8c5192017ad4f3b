//! Reading the XML that servers answer with.

use howdah_core::{Error, Result};
use roxmltree::{Document, Node};

pub fn parse(body: &[u8]) -> Result<Document<'_>> {
    let unreadable = |cause: &dyn std::fmt::Display| Error::msg(format!("the server's answer is not XML: {cause}"));
    let text = std::str::from_utf8(body).map_err(|error| unreadable(&error))?;
    Document::parse(text.trim_start()).map_err(|error| unreadable(&error))
}

/// The elements called `name` directly below `parent`.
pub fn children<'a>(parent: Node<'a, 'a>, name: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    parent.children().filter(move |child| child.tag_name().name() == name)
}

pub fn child<'a>(parent: Node<'a, 'a>, name: &'a str) -> Option<Node<'a, 'a>> {
    children(parent, name).next()
}

/// The text of the element `name`, unless that is missing or empty.
pub fn text<'a>(parent: Node<'a, 'a>, name: &'a str) -> Option<&'a str> {
    child(parent, name)?.text()
}

pub fn required_text<'a>(parent: Node<'a, 'a>, name: &'a str) -> Result<&'a str> {
    text(parent, name).ok_or_else(|| missing(name))
}

pub fn missing(name: &str) -> Error {
    Error::msg(format!("the server's answer has no {name}"))
}
