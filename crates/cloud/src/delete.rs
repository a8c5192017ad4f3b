//! Deleting many objects.

use futures::{StreamExt, TryStreamExt, stream};
use howdah_core::{Context, Result};
use http::{Method, StatusCode};
use object_store::PutPayload;
use quick_xml::escape::escape;

use crate::access::Cloud;
use crate::bucket::{Bucket, in_parallel};
use crate::object::{Entry, base64_md5};
use crate::request::Request;
use crate::xml;

/// S3 counts each key of a bulk delete against its limit of 3,500 writes a second.
const PARALLEL_BULK_DELETES: usize = 3;

impl Bucket {
    /// Deletes files and markers. An account on Azure may have real directories, which go only once they are empty.
    pub async fn delete_entries(&self, entries: Vec<Entry>) -> Result {
        let is_folder = |entry: &Entry| entry.is_dir && self.cloud() == Cloud::Azure;
        let (folders, others): (Vec<_>, Vec<_>) = entries.into_iter().partition(is_folder);
        self.delete_keys(others.into_iter().map(|entry| entry.key).collect()).await?;

        let depth = |key: &String| key.matches('/').count();
        let mut folders: Vec<_> = folders.into_iter().map(|entry| entry.key).collect();
        folders.sort_by_key(depth);
        for level in folders.chunk_by(|a, b| depth(a) == depth(b)).rev() {
            self.delete_keys(level.to_vec()).await?;
        }
        Ok(())
    }

    /// Those that are gone already are no error.
    pub async fn delete_keys(&self, keys: Vec<String>) -> Result {
        let has_bulk = self.bulk_delete_size > 1 && keys.len() > 1;
        // XML cannot hold control characters.
        let (in_bulk, mut singly): (Vec<_>, Vec<_>) =
            keys.into_iter().partition(|key| has_bulk && !key.contains(char::is_control));
        let pages: Vec<_> = in_bulk.chunks(self.bulk_delete_size).map(|page| self.delete_in_bulk(page)).collect();
        let mut pages = stream::iter(pages).buffer_unordered(PARALLEL_BULK_DELETES);
        while let Some(left) = pages.try_next().await? {
            singly.extend(left);
        }
        in_parallel(singly, |key| async move { self.delete_key(&key).await }).await?;
        Ok(())
    }

    pub async fn delete_key(&self, key: &str) -> Result {
        let answer = self.send(&Request::new(Method::DELETE, key)).await?;
        if answer.status != StatusCode::NOT_FOUND {
            answer.accepted()?;
        }
        Ok(())
    }

    /// Returns the keys that the server has failed to delete. A request for one alone is retried, or tells why not.
    async fn delete_in_bulk(&self, keys: &[String]) -> Result<Vec<String>> {
        let mut body = String::from("<Delete><Quiet>true</Quiet>");
        for key in keys {
            body += &format!("<Object><Key>{}</Key></Object>", escape(key));
        }
        let body = PutPayload::from(body + "</Delete>");
        let request = Request::to_bucket(Method::POST, &keys[0]).query("delete", "");
        let answer = self.send(&request.header("content-md5", base64_md5(&body)).body(body)).await?.accepted()?;
        undeleted_keys(&answer.body).context(|| self.path(&keys[0]))
    }
}

fn undeleted_keys(body: &[u8]) -> Result<Vec<String>> {
    let document = xml::parse(body)?;
    let failures = xml::children(document.root_element(), "Error");
    failures.map(|failure| Ok(xml::required_text(failure, "Key")?.to_owned())).collect()
}
