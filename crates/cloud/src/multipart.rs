//! The requests of an upload in parts. Its object shows only when the upload is completed, which any process may do.
//!
//! S3 and Google Cloud Storage share one protocol. On Azure the parts are *blocks*, and an upload needs no start and
//! has no abort: the server discards blocks that are left over when the blob is written, or after a week.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use howdah_core::{Context, Result};
use http::{Method, StatusCode};
use object_store::PutPayload;
use quick_xml::escape::partial_escape;
use serde::{Deserialize, Serialize};

use crate::access::{Cloud, Purpose};
use crate::bucket::Bucket;
use crate::listing::decode_key;
use crate::object::{Condition, fresh_mark};
use crate::request::Request;
use crate::xml;

/// An upload that has been started.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct UploadId {
    pub key: String,
    pub id: String,
}

/// A file whose bytes are all on the server, and which does not show yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unfinished {
    pub upload: UploadId,
    /// What names each part, in order. An empty file has none, and no upload has been started for it.
    pub parts: Vec<String>,
}

impl Bucket {
    pub async fn start_upload(&self, key: &str, mark: &str) -> Result<UploadId> {
        if self.cloud() == Cloud::Azure {
            return Ok(UploadId { key: key.to_owned(), id: fresh_mark() });
        }
        let request = Request::new(Method::POST, key).query("uploads", "").encrypted(Purpose::Create);
        let answer = self.send(&self.marked(request, mark)).await?.accepted()?;
        let document = xml::parse(&answer.body).context(|| self.path(key))?;
        let id = xml::required_text(document.root_element(), "UploadId").context(|| self.path(key))?;
        Ok(UploadId { key: key.to_owned(), id: id.to_owned() })
    }

    /// Sends the part with `number`, counted from 1, and returns what names it.
    pub async fn put_part(&self, upload: &UploadId, number: usize, body: PutPayload) -> Result<String> {
        if self.cloud() == Cloud::Azure {
            // All blocks of a blob must have names of one length.
            let name = BASE64_STANDARD.encode(format!("{}-{number:07}", upload.id));
            let request = Request::new(Method::PUT, &upload.key).query("comp", "block").query("blockid", &name);
            self.send_with_checksum(request.encrypted(Purpose::Access), body).await?.accepted()?;
            return Ok(name);
        }
        let answer = self.send_with_checksum(part_request(upload, number), body).await?.accepted()?;
        let tag = answer.header("etag").ok_or_else(|| xml::missing("ETag").context(self.path(&upload.key)))?;
        Ok(tag.to_owned())
    }

    /// Makes the file show. It is no error if the writer of `mark` has done that already.
    pub async fn complete(&self, file: &Unfinished, condition: Condition<'_>, mark: &str) -> Result {
        let key = &file.upload.key;
        if file.parts.is_empty() {
            return self.put(key, PutPayload::new(), condition, mark).await;
        }
        let mut request = match self.cloud() {
            Cloud::S3 | Cloud::Gcs => s3_completion(file),
            Cloud::Azure => self.marked(azure_completion(file), mark),
        };
        // Google's completion takes no condition.
        if self.has_conditional_writes && self.cloud() != Cloud::Gcs {
            request = self.conditional(request, condition);
        } else if self.check_beforehand(key, condition, mark).await? {
            return Ok(());
        }
        let answer = self.send(&request.header("content-type", "application/xml")).await?;
        self.outcome_of_write(key, answer, condition, mark).await
    }

    /// Discards the parts of an upload. It is no error if they are gone.
    pub async fn abort(&self, upload: &UploadId) -> Result {
        if self.cloud() == Cloud::Azure {
            return Ok(());
        }
        let answer = self.send(&Request::new(Method::DELETE, &upload.key).query("uploadId", &upload.id)).await?;
        if answer.status != StatusCode::NOT_FOUND {
            answer.accepted()?;
        }
        Ok(())
    }

    /// The uploads below `prefix` that have been neither completed nor aborted, whoever has started them.
    pub async fn unfinished_uploads(&self, prefix: &str) -> Result<Vec<UploadId>> {
        let mut found = Vec::new();
        if self.cloud() == Cloud::Azure {
            return Ok(found);
        }
        let mut asked_prefix = prefix;
        let mut after: Option<UploadId> = None;
        loop {
            let mut request =
                Request::to_bucket(Method::GET, prefix).query("uploads", "").query("prefix", asked_prefix);
            if self.cloud() == Cloud::S3 {
                request = request.query("encoding-type", "url");
            }
            if let Some(last) = after.take() {
                request = request.query("key-marker", last.key).query("upload-id-marker", last.id);
            }
            let answer = self.send(&request).await?.accepted()?;
            // MinIO takes a prefix for a whole key, so there all uploads of the bucket must be listed.
            if answer.header("server").is_some_and(|name| name.starts_with("MinIO")) && !asked_prefix.is_empty() {
                asked_prefix = "";
                continue;
            }
            let (uploads, has_more) = read_uploads(&answer.body).context(|| self.path(prefix))?;
            after = uploads.last().filter(|_| has_more).cloned();
            found.extend(uploads.into_iter().filter(|upload| upload.key.starts_with(prefix)));
            if after.is_none() {
                return Ok(found);
            }
        }
    }
}

/// The request for a part on S3 or Google Cloud Storage, without its content.
pub fn part_request(upload: &UploadId, number: usize) -> Request {
    let request = Request::new(Method::PUT, &upload.key).query("partNumber", number).query("uploadId", &upload.id);
    request.encrypted(Purpose::Access)
}

fn s3_completion(file: &Unfinished) -> Request {
    let mut body = String::from("<CompleteMultipartUpload>");
    for (index, tag) in file.parts.iter().enumerate() {
        let tag = partial_escape(tag);
        body += &format!("<Part><PartNumber>{}</PartNumber><ETag>{tag}</ETag></Part>", index + 1);
    }
    body += "</CompleteMultipartUpload>";
    let request = Request::new(Method::POST, &file.upload.key).query("uploadId", &file.upload.id);
    request.encrypted(Purpose::Access).body(body)
}

fn azure_completion(file: &Unfinished) -> Request {
    let mut body = String::from(r#"<?xml version="1.0" encoding="utf-8"?><BlockList>"#);
    for name in &file.parts {
        // `Latest` also finds a block that an earlier try at this request has committed.
        body += &format!("<Latest>{}</Latest>", partial_escape(name));
    }
    body += "</BlockList>";
    Request::new(Method::PUT, &file.upload.key).query("comp", "blocklist").encrypted(Purpose::Create).body(body)
}

/// One page of uploads, and whether another follows.
fn read_uploads(body: &[u8]) -> Result<(Vec<UploadId>, bool)> {
    let document = xml::parse(body)?;
    let root = document.root_element();
    let decode = decode_key(root);
    let mut uploads = Vec::new();
    for upload in xml::children(root, "Upload") {
        let key = decode(xml::required_text(upload, "Key")?)?;
        uploads.push(UploadId { key, id: xml::required_text(upload, "UploadId")?.to_owned() });
    }
    Ok((uploads, xml::text(root, "IsTruncated") == Some("true")))
}
