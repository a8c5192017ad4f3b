//! Looking up and writing one whole object.

use std::sync::atomic::Ordering::Relaxed;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use howdah_core::{Error, ErrorKind, Result};
use http::{Method, StatusCode};
use md5::{Digest, Md5};
use object_store::PutPayload;

use crate::access::{Cloud, Purpose};
use crate::bucket::Bucket;
use crate::request::{Answer, Request, parse_http_date};

/// The metadata that says who has written an object. By this *mark*, a writer whose answer was lost knows its own
/// work, and whoever tidies up after a dead job tells that job's files from others.
const MARK: &str = "meta-howdahwriter";

/// The metadata that makes an empty blob a directory on Azure.
pub const FOLDER: &str = "hdi_isfolder";

/// An object, or a directory, as a listing or a look-up describes it.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub key: String,
    pub len: u64,
    /// In milliseconds since 1970.
    pub modified: i64,
    /// The entity tag, without its quotes.
    pub version: Option<String>,
    /// Whether it is a directory's marker, or a prefix that some keys share.
    pub is_dir: bool,
}

/// What the headers of an object say.
pub struct Head {
    pub entry: Entry,
    pub mark: Option<String>,
    /// What [`Condition::Unchanged`] needs.
    pub revision: String,
}

/// What must be at a key for a write to go ahead. If it is not, the error is [`ErrorKind::AlreadyExists`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Condition<'a> {
    Anything,
    Absent,
    /// The object that has this [revision](Head::revision).
    Unchanged(&'a str),
}

impl Condition<'_> {
    pub fn allowing_overwrite(overwrite: bool) -> Self {
        if overwrite { Self::Anything } else { Self::Absent }
    }
}

/// A mark that nobody else has.
pub fn fresh_mark() -> String {
    format!("{:016x}", getrandom::u64().unwrap_or_else(|_| fastrand::u64(..)))
}

pub fn unquoted(entity_tag: &str) -> String {
    entity_tag.trim_matches('"').to_owned()
}

pub fn base64_md5(payload: &PutPayload) -> String {
    let mut md5 = Md5::new();
    for bytes in payload {
        md5.update(bytes);
    }
    BASE64_STANDARD.encode(md5.finalize())
}

fn base64_crc32(payload: &PutPayload) -> String {
    let mut crc = crc32fast::Hasher::new();
    for bytes in payload {
        crc.update(bytes);
    }
    BASE64_STANDARD.encode(crc.finalize().to_be_bytes())
}

impl Bucket {
    pub async fn head(&self, key: &str) -> Result<Option<Head>> {
        Ok(self.fetch(Method::HEAD, key).await?.map(|(head, _)| head))
    }

    /// Asks for the object at `key` with GET or HEAD. `None` if there is no such object.
    pub async fn fetch(&self, method: Method, key: &str) -> Result<Option<(Head, Answer)>> {
        let answer = self.send(&Request::new(method, key).encrypted(Purpose::Access)).await?;
        if answer.status == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        let answer = answer.accepted()?;
        let Some(len) = answer.header("content-length").and_then(|len| len.parse().ok()) else {
            return Err(Error::msg(format!("{}: the server does not tell its length", self.path(key))));
        };
        let is_folder = answer.header(&format!("x-ms-meta-{FOLDER}")).is_some_and(|it| it.eq_ignore_ascii_case("true"));
        let entry = Entry {
            key: key.to_owned(),
            len,
            modified: answer.header("last-modified").and_then(parse_http_date).unwrap_or(0),
            version: answer.header("etag").map(unquoted),
            is_dir: is_folder || key.ends_with('/'),
        };
        let mark = answer.header(&self.header_name(MARK)).map(str::to_owned);
        let revision = answer.header(if self.cloud() == Cloud::Gcs { "x-goog-generation" } else { "etag" });
        let revision = revision.unwrap_or_default().to_owned();
        Ok(Some((Head { entry, mark, revision }, answer)))
    }

    /// Whether there is an object at `key` that has `mark`.
    pub async fn has_mark(&self, key: &str, mark: &str) -> Result<bool> {
        Ok(self.head(key).await?.is_some_and(|head| head.mark.as_deref() == Some(mark)))
    }

    /// Writes an object in one request.
    pub async fn put(&self, key: &str, body: PutPayload, condition: Condition<'_>, mark: &str) -> Result {
        let mut request = self.marked(self.put_request(key), mark);
        if self.has_conditional_writes {
            request = self.conditional(request, condition);
        } else if self.check_beforehand(key, condition, mark).await? {
            return Ok(());
        }
        let answer = self.send_with_checksum(request, body).await?;
        self.outcome_of_write(key, answer, condition, mark).await
    }

    /// Writes the marker of the directory whose keys start with `prefix`, as Hadoop does.
    pub async fn put_marker(&self, prefix: &str) -> Result {
        let request = match self.cloud() {
            Cloud::S3 | Cloud::Gcs => self.put_request(prefix).header("content-type", "application/x-directory"),
            Cloud::Azure => {
                // The marker has no slash, so it could replace a file.
                let request = self.put_request(prefix.strip_suffix('/').unwrap_or(prefix));
                self.conditional(request.header(format!("x-ms-meta-{FOLDER}"), true), Condition::Absent)
            }
        };
        let answer = self.send(&request).await?;
        if !has_failed_condition(&answer) {
            answer.accepted()?;
        }
        Ok(())
    }

    fn put_request(&self, key: &str) -> Request {
        let request = Request::new(Method::PUT, key).encrypted(Purpose::Create);
        match self.cloud() {
            Cloud::S3 | Cloud::Gcs => request,
            Cloud::Azure => request.header("x-ms-blob-type", "BlockBlob"),
        }
    }

    pub fn marked(&self, request: Request, mark: &str) -> Request {
        request.header(self.header_name(MARK), mark)
    }

    pub fn conditional(&self, request: Request, condition: Condition<'_>) -> Request {
        match (self.cloud(), condition) {
            (_, Condition::Anything) => request,
            (Cloud::Gcs, Condition::Absent) => request.header("x-goog-if-generation-match", 0),
            (Cloud::Gcs, Condition::Unchanged(revision)) => request.header("x-goog-if-generation-match", revision),
            (_, Condition::Absent) => request.header("if-none-match", "*"),
            (_, Condition::Unchanged(revision)) => request.header("if-match", revision),
        }
    }

    /// Checks `condition` with a request of its own, for a write that cannot carry it. Returns whether the writer of
    /// `mark` has written the object already.
    pub async fn check_beforehand(&self, key: &str, condition: Condition<'_>, mark: &str) -> Result<bool> {
        if condition == Condition::Anything {
            return Ok(false);
        }
        match (self.head(key).await?, condition) {
            (Some(head), _) if head.mark.as_deref() == Some(mark) => Ok(true),
            (Some(head), Condition::Unchanged(revision)) if head.revision == revision => Ok(false),
            (None, Condition::Absent) => Ok(false),
            _ => Err(self.exists(key)),
        }
    }

    /// Reads the answer to a write. One whose first answer was lost is refused when it is sent again, although it has
    /// succeeded.
    pub async fn outcome_of_write(&self, key: &str, answer: Answer, condition: Condition<'_>, mark: &str) -> Result {
        let is_missing = answer.status == StatusCode::NOT_FOUND;
        if (is_missing || has_failed_condition(&answer)) && self.has_mark(key, mark).await? {
            return Ok(());
        }
        if has_failed_condition(&answer) || (is_missing && matches!(condition, Condition::Unchanged(_))) {
            return Err(self.exists(key));
        }
        let may_lack_conditions = answer.status == StatusCode::NOT_IMPLEMENTED && condition != Condition::Anything;
        match answer.accepted() {
            Ok(_) => Ok(()),
            Err(error) if may_lack_conditions => {
                let key = self.client.settings.key("create.conditional.enabled");
                Err(error.with_hint(format!("if the server has no conditional writes, set {key}=false")))
            }
            Err(error) => Err(error),
        }
    }

    /// Sends `body` with a checksum that the server verifies. On S3 that is a CRC, which costs next to nothing.
    pub async fn send_with_checksum(&self, request: Request, body: PutPayload) -> Result<Answer> {
        if self.cloud() != Cloud::S3 || self.refuses_checksums.load(Relaxed) {
            return self.send(&request.header("content-md5", base64_md5(&body)).body(body)).await;
        }
        let with_crc = request.clone().header("x-amz-checksum-crc32", base64_crc32(&body)).body(body.clone());
        let answer = self.send(&with_crc).await?;
        if !matches!(answer.status, StatusCode::BAD_REQUEST | StatusCode::NOT_IMPLEMENTED) {
            return Ok(answer);
        }
        // Some servers that speak S3's protocol know only MD5.
        let answer = self.send(&request.header("content-md5", base64_md5(&body)).body(body)).await?;
        self.refuses_checksums.fetch_or(answer.status.is_success(), Relaxed);
        Ok(answer)
    }

    pub fn exists(&self, key: &str) -> Error {
        Error::new(ErrorKind::AlreadyExists, "File exists").context(self.path(key))
    }
}

fn has_failed_condition(answer: &Answer) -> bool {
    answer.status == StatusCode::PRECONDITION_FAILED || answer.code() == "BlobAlreadyExists"
}
