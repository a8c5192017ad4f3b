//! Listing keys, a page at a time.

use std::sync::Arc;

use howdah_core::{Context, Result};
use http::Method;
use percent_encoding::percent_decode_str;
use roxmltree::Node;

use crate::access::Cloud;
use crate::bucket::Bucket;
use crate::object::{Entry, FOLDER, unquoted};
use crate::request::{Request, parse_http_date};
use crate::runtime::{self, Task};
use crate::xml;

/// Which of the keys below a prefix a listing gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Those with no further slash, and each directory once.
    Children,
    All,
    /// Only enough to tell whether there is any but the directory's own marker.
    FirstTwo,
}

#[derive(Default)]
pub struct Page {
    pub entries: Vec<Entry>,
    /// Where the next page starts, unless this is the last.
    next: Option<String>,
}

impl Bucket {
    /// The entries whose keys start with `prefix`, the marker at `prefix` itself included.
    pub async fn list(&self, prefix: &str, depth: Depth) -> Result<Vec<Entry>> {
        let mut all = self.list_page(prefix, depth, None).await?;
        // A page may be empty although more follow.
        while all.next.is_some() && (depth != Depth::FirstTwo || all.entries.len() < 2) {
            let page = self.list_page(prefix, depth, all.next.take()).await?;
            all.entries.extend(page.entries);
            all.next = page.next;
        }
        Ok(all.entries)
    }

    async fn list_page(&self, prefix: &str, depth: Depth, start: Option<String>) -> Result<Page> {
        let request = Request::to_bucket(Method::GET, prefix).query("prefix", prefix);
        let mut request = match self.cloud() {
            // XML cannot hold every character that a key can.
            Cloud::S3 => request.query("list-type", 2).query("encoding-type", "url"),
            Cloud::Gcs => request.query("list-type", 2),
            Cloud::Azure => request.query("restype", "container").query("comp", "list").query("include", "metadata"),
        };
        let is_azure = self.cloud() == Cloud::Azure;
        if depth != Depth::All {
            request = request.query("delimiter", "/");
        }
        if depth == Depth::FirstTwo {
            request = request.query(if is_azure { "maxresults" } else { "max-keys" }, 2);
        }
        if let Some(start) = start {
            request = request.query(if is_azure { "marker" } else { "continuation-token" }, start);
        }
        let answer = self.send(&request).await?.accepted()?;
        let read = |body| {
            let document = xml::parse(body)?;
            if is_azure { read_azure_page(document.root_element()) } else { read_s3_page(document.root_element()) }
        };
        read(&answer.body).context(|| self.path(prefix))
    }
}

/// The pages of a whole tree. Each is fetched while the one before is in use.
pub struct Pages {
    bucket: Arc<Bucket>,
    prefix: String,
    coming: Option<Task<Page>>,
}

impl Pages {
    pub fn new(bucket: Arc<Bucket>, prefix: String) -> Self {
        let mut pages = Self { bucket, prefix, coming: None };
        pages.fetch(None);
        pages
    }

    fn fetch(&mut self, start: Option<String>) {
        let (bucket, prefix) = (self.bucket.clone(), self.prefix.clone());
        self.coming = Some(Task::spawn(async move { bucket.list_page(&prefix, Depth::All, start).await }));
    }
}

impl Iterator for Pages {
    type Item = Result<Vec<Entry>>;

    fn next(&mut self) -> Option<Self::Item> {
        let page = match runtime::block_on(self.coming.take()?.join()) {
            Ok(page) => page,
            Err(error) => return Some(Err(error)),
        };
        if page.next.is_some() {
            self.fetch(page.next);
        }
        Some(Ok(page.entries))
    }
}

/// A key as the answer whose root is `root` spells it. Not every server encodes keys when it is asked to.
pub fn decode_key(root: Node<'_, '_>) -> impl Fn(&str) -> Result<String> + use<> {
    let is_encoded = xml::text(root, "EncodingType") == Some("url");
    move |text| {
        if !is_encoded {
            return Ok(text.to_owned());
        }
        Ok(percent_decode_str(&text.replace('+', " ")).decode_utf8()?.into_owned())
    }
}

fn read_s3_page(root: Node<'_, '_>) -> Result<Page> {
    if root.tag_name().name() != "ListBucketResult" {
        return Err(xml::missing("ListBucketResult"));
    }
    let decode = decode_key(root);
    let mut page = Page::default();
    for object in xml::children(root, "Contents") {
        let key = decode(xml::required_text(object, "Key")?)?;
        let modified = xml::text(object, "LastModified").and_then(|date| date.parse::<jiff::Timestamp>().ok());
        page.entries.push(Entry {
            len: xml::required_text(object, "Size")?.parse()?,
            modified: modified.map_or(0, |date| date.as_millisecond()),
            version: xml::text(object, "ETag").map(unquoted),
            is_dir: key.ends_with('/'),
            key,
        });
    }
    for shared in xml::children(root, "CommonPrefixes") {
        let key = decode(xml::required_text(shared, "Prefix")?)?;
        page.entries.push(Entry { key, is_dir: true, ..Entry::default() });
    }
    if xml::text(root, "IsTruncated") == Some("true") {
        page.next = Some(xml::required_text(root, "NextContinuationToken")?.to_owned());
    }
    Ok(page)
}

fn read_azure_page(root: Node<'_, '_>) -> Result<Page> {
    let blobs = xml::child(root, "Blobs").ok_or_else(|| xml::missing("Blobs"))?;
    let mut page = Page { entries: Vec::new(), next: xml::text(root, "NextMarker").map(str::to_owned) };
    for blob in xml::children(blobs, "Blob") {
        let key = azure_name(blob)?;
        let properties = xml::child(blob, "Properties").ok_or_else(|| xml::missing("Properties"))?;
        let folder = xml::child(blob, "Metadata").and_then(|metadata| {
            metadata.children().find(|item| item.tag_name().name().eq_ignore_ascii_case(FOLDER))?.text()
        });
        page.entries.push(Entry {
            len: xml::required_text(properties, "Content-Length")?.parse()?,
            modified: xml::text(properties, "Last-Modified").and_then(parse_http_date).unwrap_or(0),
            version: xml::text(properties, "Etag").map(unquoted),
            is_dir: key.ends_with('/') || folder.is_some_and(|value| value.eq_ignore_ascii_case("true")),
            key,
        });
    }
    for shared in xml::children(blobs, "BlobPrefix") {
        page.entries.push(Entry { key: azure_name(shared)?, is_dir: true, ..Entry::default() });
    }
    Ok(page)
}

fn azure_name(blob: Node<'_, '_>) -> Result<String> {
    let name = xml::required_text(blob, "Name")?;
    if xml::child(blob, "Name").and_then(|element| element.attribute("Encoded")) == Some("true") {
        return Ok(percent_decode_str(name).decode_utf8()?.into_owned());
    }
    Ok(name.to_owned())
}
