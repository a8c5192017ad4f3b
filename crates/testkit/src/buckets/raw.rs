//! A small client of the tests' own, which takes keys exactly as they are.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest, Sha256};
use ureq::Agent;
use ureq::http::{Request, Response};

use super::{ACCESS_KEY, ACCOUNT, ACCOUNT_KEY, Bucket, Protocol, SECRET_KEY};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const RESERVED_IN_PATH: &AsciiSet = &RESERVED.remove(b'/');
const AZURE_VERSION: &str = "2023-11-03";

static AGENT: LazyLock<Agent> =
    LazyLock::new(|| Agent::config_builder().proxy(None).http_status_as_error(false).build().into());

type Headers = BTreeMap<&'static str, String>;

impl Bucket {
    pub(super) fn make(&self) {
        let query: &[_] = if self.protocol == Protocol::Azure { &[("restype", "container")] } else { &[] };
        successful(self.request("PUT", "", query, b""));
    }

    /// Stores an object.
    #[track_caller]
    pub fn put(&self, key: &str, content: impl AsRef<[u8]>) {
        successful(self.request("PUT", key, &[], content.as_ref()));
    }

    /// The bytes of an object, if it exists.
    #[track_caller]
    pub fn get(&self, key: &str) -> Option<Vec<u8>> {
        let response = self.request("GET", key, &[], b"");
        (response.status() != 404).then(|| successful(response).into_body())
    }

    /// The text of an object that must exist.
    #[track_caller]
    pub fn read(&self, key: &str) -> String {
        String::from_utf8(self.get(key).unwrap_or_else(|| panic!("{key} is not among {:?}", self.keys()))).unwrap()
    }

    /// One header of an object that must exist.
    #[track_caller]
    pub fn header(&self, key: &str, name: &str) -> Option<String> {
        let response = successful(self.request("HEAD", key, &[], b""));
        response.headers().get(name).map(|value| value.to_str().unwrap().to_owned())
    }

    /// Removes an object.
    #[track_caller]
    pub fn delete(&self, key: &str) {
        successful(self.request("DELETE", key, &[], b""));
    }

    /// Every key, in order.
    pub fn keys(&self) -> Vec<String> {
        let (fixed, item, marker_name, next) = match self.protocol {
            Protocol::S3 => (vec![("list-type", "2")], "Key", "continuation-token", "NextContinuationToken"),
            Protocol::Azure => (vec![("comp", "list"), ("restype", "container")], "Name", "marker", "NextMarker"),
        };
        let mut keys = Vec::new();
        let mut marker: Option<String> = None;
        loop {
            let mut query = fixed.clone();
            query.extend(marker.as_deref().map(|marker| (marker_name, marker)));
            let page = successful(self.request("GET", "", &query, b"")).into_body();
            keys.extend(texts(&page, item));
            marker = texts(&page, next).pop();
            if marker.is_none() {
                keys.sort();
                return keys;
            }
        }
    }

    /// The keys of the unfinished uploads, in order. Azure does not list them, so there the list is empty.
    pub fn uploads(&self) -> Vec<String> {
        if self.protocol == Protocol::Azure {
            return Vec::new();
        }
        let list = |query: &[(&str, &str)]| texts(successful(self.request("GET", "", query, b"")).body(), "Key");
        // Without a prefix, MinIO lists the uploads of all its buckets. With a whole key as the prefix, it is exact.
        let mut candidates = list(&[("uploads", "")]);
        candidates.sort();
        candidates.dedup();
        let mut keys = Vec::new();
        for key in candidates {
            keys.extend(list(&[("prefix", &key), ("uploads", "")]).into_iter().filter(|found| *found == key));
        }
        keys
    }

    /// A shared access signature that allows everything in the Azure account.
    pub fn sas(&self) -> String {
        let (permissions, expiry) = ("rwdlac", "2100-01-01T00:00:00Z");
        let signed = format!("{ACCOUNT}\n{permissions}\nb\nsco\n\n{expiry}\n\n\n{AZURE_VERSION}\n\n");
        let signature = utf8_percent_encode(&azure_signature(&signed), RESERVED).to_string();
        format!("sv={AZURE_VERSION}&ss=b&srt=sco&sp={permissions}&se={expiry}&sig={signature}")
    }

    /// Any request, signed with the server's own keys. An empty key stands for the bucket itself.
    pub fn request(&self, method: &str, key: &str, query: &[(&str, &str)], body: &[u8]) -> Response<Vec<u8>> {
        let mut path = match self.protocol {
            Protocol::S3 => format!("/{}", self.name),
            Protocol::Azure => format!("/{ACCOUNT}/{}", self.name),
        };
        if !key.is_empty() {
            path = format!("{path}/{}", utf8_percent_encode(key, RESERVED_IN_PATH));
        }
        let query: BTreeMap<&str, &str> = query.iter().copied().collect();
        let pairs = query.iter().map(|(name, value)| format!("{name}={}", utf8_percent_encode(value, RESERVED)));
        let query_text = pairs.collect::<Vec<_>>().join("&");
        let headers = match self.protocol {
            Protocol::S3 => s3_headers(method, &self.server, &path, &query_text),
            Protocol::Azure => azure_headers(method, &path, &query, body.len()),
        };
        let mut request = Request::builder().method(method).uri(format!("http://{}{path}?{query_text}", self.server));
        for (name, value) in headers {
            request = request.header(name, value);
        }
        let response = match method {
            "PUT" | "POST" => AGENT.run(request.body(body).unwrap()),
            _ => AGENT.run(request.body(()).unwrap()),
        };
        response.unwrap().map(|mut body| body.with_config().limit(u64::MAX).read_to_vec().unwrap())
    }
}

#[track_caller]
fn successful(response: Response<Vec<u8>>) -> Response<Vec<u8>> {
    assert!(response.status().is_success(), "{}: {}", response.status(), String::from_utf8_lossy(response.body()));
    response
}

/// The text of every element with this name that is not empty.
fn texts(xml: &[u8], name: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(str::from_utf8(xml).unwrap()).unwrap();
    let elements = document.descendants().filter(|node| node.tag_name().name() == name);
    elements.filter_map(|node| node.text()).map(str::to_owned).collect()
}

fn hmac(key: &[u8], text: &str) -> Vec<u8> {
    Hmac::<Sha256>::new_from_slice(key).unwrap().chain_update(text).finalize().into_bytes().to_vec()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn lines(headers: &Headers) -> String {
    headers.iter().map(|(name, value)| format!("{name}:{value}\n")).collect()
}

/// Signature Version 4.
fn s3_headers(method: &str, host: &str, path: &str, query: &str) -> Headers {
    let time = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ").to_string();
    let scope = format!("{}/us-east-1/s3/aws4_request", &time[..8]);
    let mut headers = Headers::from([
        ("host", host.to_owned()),
        ("x-amz-content-sha256", "UNSIGNED-PAYLOAD".to_owned()),
        ("x-amz-date", time.clone()),
    ]);
    let names = "host;x-amz-content-sha256;x-amz-date";
    let canonical = format!("{method}\n{path}\n{query}\n{}\n{names}\nUNSIGNED-PAYLOAD", lines(&headers));
    let mut key = format!("AWS4{SECRET_KEY}").into_bytes();
    for part in scope.split('/') {
        key = hmac(&key, part);
    }
    let signature =
        hex(&hmac(&key, &format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{}", hex(&Sha256::digest(canonical)))));
    let credential = format!("Credential={ACCESS_KEY}/{scope}, SignedHeaders={names}, Signature={signature}");
    headers.insert("authorization", format!("AWS4-HMAC-SHA256 {credential}"));
    headers
}

fn azure_signature(text: &str) -> String {
    BASE64_STANDARD.encode(hmac(&BASE64_STANDARD.decode(ACCOUNT_KEY).unwrap(), text))
}

/// Shared Key authorisation.
fn azure_headers(method: &str, path: &str, query: &BTreeMap<&str, &str>, length: usize) -> Headers {
    let mut headers = Headers::from([
        ("x-ms-blob-type", "BlockBlob".to_owned()),
        ("x-ms-date", jiff::Timestamp::now().strftime("%a, %d %b %Y %H:%M:%S GMT").to_string()),
        ("x-ms-version", AZURE_VERSION.to_owned()),
    ]);
    let length = if length == 0 { String::new() } else { length.to_string() };
    let query: String = query.iter().map(|(name, value)| format!("\n{name}:{value}")).collect();
    // The empty lines are the standard headers that these requests do not have.
    let signed = format!("{method}\n\n\n{length}\n\n\n\n\n\n\n\n\n{}/{ACCOUNT}{path}{query}", lines(&headers));
    headers.insert("authorization", format!("SharedKey {ACCOUNT}:{}", azure_signature(&signed)));
    headers
}
