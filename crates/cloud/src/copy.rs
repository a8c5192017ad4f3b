//! Having the server copy an object within its bucket.

use std::time::Duration;

use howdah_core::{Context, Error, Result};
use http::{Method, StatusCode};
use object_store::ObjectStoreExt;
use object_store::azure::MicrosoftAzure;
use object_store::path::Path as ObjectPath;
use percent_encoding::utf8_percent_encode;

use crate::access::{self, Cloud, Purpose};
use crate::bucket::{Bucket, in_parallel};
use crate::multipart::{Unfinished, UploadId, part_request};
use crate::object::{Condition, Entry, fresh_mark};
use crate::request::{Answer, KEY_ESCAPES, Request};
use crate::xml;

/// S3 copies up to 5 GB in one request, but a large object is copied sooner in several ranges at once.
const LARGEST_WHOLE_COPY: u64 = 256 << 20;
const SMALLEST_RANGE: u64 = 128 << 20;
const MOST_RANGES: u64 = 10_000;

/// How often Azure is asked whether it has finished a copy.
const POLL: Duration = Duration::from_millis(200);

impl Bucket {
    /// Copies `source` to the key `to`, and replaces what is there.
    pub async fn copy(&self, source: &Entry, to: &str) -> Result {
        if let Some(blobs) = &self.client.blobs {
            return self.copy_blob(blobs, source, to).await;
        }
        if self.cloud() == Cloud::S3 && source.len > LARGEST_WHOLE_COPY {
            return self.copy_in_ranges(source, to).await;
        }
        self.send_copy(Request::new(Method::PUT, to).encrypted(Purpose::Create), source).await.map(drop)
    }

    async fn send_copy(&self, request: Request, source: &Entry) -> Result<Answer> {
        let name = format!("/{}/{}", self.client.bucket, utf8_percent_encode(&source.key, KEY_ESCAPES));
        let mut request = request.header(self.header_name("copy-source"), name).encrypted(Purpose::CopySource);
        if let Some(version) = &source.version {
            request = request.header(self.header_name("copy-source-if-match"), format!("\"{version}\""));
        }
        let answer = self.send(&request).await?;
        if answer.status == StatusCode::PRECONDITION_FAILED {
            return Err(Error::msg("the object changed while it was being copied").context(self.path(&source.key)));
        }
        answer.accepted()
    }

    async fn copy_in_ranges(&self, source: &Entry, to: &str) -> Result {
        let mark = fresh_mark();
        let upload = self.start_upload(to, &mark).await?;
        let size = source.len.div_ceil(MOST_RANGES).max(SMALLEST_RANGE);
        let copy_all = async {
            let parts =
                in_parallel(0..source.len.div_ceil(size), |index| self.copy_range(source, &upload, index, size));
            let file = Unfinished { upload: upload.clone(), parts: parts.await? };
            self.complete(&file, Condition::Anything, &mark).await
        };
        let copied = copy_all.await;
        if copied.is_err() {
            // The failure to copy is the one to report.
            self.abort(&upload).await.ok();
        }
        copied
    }

    async fn copy_range(&self, source: &Entry, upload: &UploadId, index: u64, size: u64) -> Result<String> {
        let range = format!("bytes={}-{}", index * size, ((index + 1) * size).min(source.len) - 1);
        let request = part_request(upload, index as usize + 1).header("x-amz-copy-source-range", range);
        let answer = self.send_copy(request, source).await?;
        let document = xml::parse(&answer.body).context(|| self.path(&upload.key))?;
        Ok(xml::required_text(document.root_element(), "ETag").context(|| self.path(&upload.key))?.to_owned())
    }

    /// The library knows how each kind of login shows that it may read the source.
    async fn copy_blob(&self, blobs: &MicrosoftAzure, source: &Entry, to: &str) -> Result {
        let parse = |key| ObjectPath::parse(key).context(|| self.path(key));
        if let Err(error) = blobs.copy(&parse(&source.key)?, &parse(to)?).await {
            return Err(access::login_failure(&error).unwrap_or_else(|| Error::msg(error).context(self.path(to))));
        }
        // Azure may answer before it has copied, and the caller may be about to delete the source.
        loop {
            let answer = self.send(&Request::new(Method::HEAD, to).encrypted(Purpose::Access)).await?.accepted()?;
            match answer.header("x-ms-copy-status") {
                None | Some("success") => return Ok(()),
                Some("pending") => tokio::time::sleep(POLL).await,
                Some(status) => {
                    return Err(Error::msg(format!("the server's copy has {status}")).context(self.path(to)));
                }
            }
        }
    }
}
