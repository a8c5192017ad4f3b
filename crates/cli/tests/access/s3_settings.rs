//! The settings of S3 other than credentials.

use howdah_testkit::buckets::{self, Fault, KMS_KEY};

use crate::mock::{self, Mock};
use crate::support::{TEXT, User, with_object};

#[test]
fn a_bucket_is_followed_to_its_region() {
    let (proxy, bucket) = with_object(buckets::s3()).behind_proxy();
    proxy.set_rule(|request| {
        let headers = vec![("x-amz-bucket-region".to_owned(), "eu-north-1".to_owned())];
        let is_elsewhere = !request.header("authorization")?.contains("/eu-north-1/s3/");
        is_elsewhere.then(|| Fault::Answer { status: 301, headers, body: String::new() })
    });
    let user = User::with_keys(&bucket).reads();
    assert!(proxy.requests().last().unwrap().header("authorization").unwrap().contains("/eu-north-1/"));
    user.set("fs.s3a.cross.region.access.enabled", "false").is_refused("301");
}

#[test]
fn new_objects_get_the_encryption_and_the_class_that_are_asked_for() {
    let (proxy, bucket) = buckets::s3().behind_proxy();
    let mut user =
        User::with_keys(&bucket).set("fs.s3a.multipart.size", "5m").set("fs.s3a.requester.pays.enabled", "true");
    user = user
        .set("fs.s3a.create.storage.class", "reduced_redundancy")
        .set("fs.s3a.acl.default", "BucketOwnerFullControl");
    user.scratch.write("in/small", TEXT);
    user.scratch.write("in/large", vec![b'x'; 11 << 20]);
    let old_name = format!("fs.s3a.bucket.{}.server-side-encryption-algorithm", bucket.name());
    for (key, algorithm, header) in
        [("fs.s3a.encryption.algorithm", "AES256", "AES256"), (&old_name, "SSE-KMS", "aws:kms")]
    {
        user = user.set(key, algorithm).set("fs.s3a.encryption.key", KMS_KEY);
        user.run(&["fs", "-put", "in", &bucket.uri(algorithm)]).success();
        for name in ["small", "large"] {
            let header_of = |header| bucket.header(&format!("{algorithm}/{name}"), header).unwrap();
            assert_eq!(header_of("x-amz-server-side-encryption"), header);
            assert_eq!(header_of("x-amz-storage-class"), "REDUCED_REDUNDANCY");
        }
    }
    let requests = proxy.requests();
    assert!(requests.iter().all(|request| request.header("x-amz-request-payer") == Some("requester")));
    assert!(requests.iter().any(|request| request.header("x-amz-acl") == Some("bucket-owner-full-control")));
}

/// MinIO takes such a key only over TLS.
#[test]
fn a_customers_key_goes_with_each_read() {
    let key = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";
    let store = Mock::start(mock::object);
    let user = User::with_keys(&buckets::s3()).set("fs.s3a.endpoint", &store.url);
    let user = user.set("fs.s3a.encryption.algorithm", "SSE-C");
    user.is_refused("SSE-C needs 32 bytes in Base64 as fs.s3a.encryption.key");
    user.set("fs.s3a.encryption.key", key).reads();
    let read = store.calls().pop().unwrap();
    assert_eq!(read.header("x-amz-server-side-encryption-customer-key"), key);
    assert_eq!(read.header("x-amz-server-side-encryption-customer-key-md5"), "hRasmdxgYDKV3nvbahU1MA==");
}

#[test]
fn requests_go_through_hadoops_proxy() {
    let proxy = Mock::start(mock::object);
    let (host, port) = proxy.url.trim_start_matches("http://").split_once(':').unwrap();
    let user = User::with_keys(&buckets::s3()).set("fs.s3a.endpoint", "http://store.localhost:1").env("NO_PROXY", "");
    let user = user.env("no_proxy", "").set("fs.s3a.path.style.access", "false").wanting("s3a://logs/a");
    let user = user.set("fs.s3a.proxy.host", host).set("fs.s3a.proxy.port", port);
    user.set("fs.s3a.proxy.username", "me").set("fs.s3a.proxy.password", "p@ss%41").reads();
    let read = proxy.calls().pop().unwrap();
    assert_eq!(read.path, "http://logs.store.localhost:1/a");
    assert_eq!(read.header("proxy-authorization"), "Basic bWU6cEBzcyU0MQ==");
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name_before_any_request() {
    let (proxy, bucket) = buckets::s3().behind_proxy();
    let own = format!("fs.s3a.bucket.{}.encryption.algorithm", bucket.name());
    for (key, value) in [
        ("fs.s3a.encryption.algorithm", "CSE-KMS"),
        (&own, "CSE-CUSTOM"),
        ("fs.s3a.encryption.algorithm", "ROT13"),
        ("fs.s3a.custom.signers", "mine:my.Signer"),
        ("fs.s3a.signing-algorithm", "S3SignerType"),
        ("fs.s3a.delegation.token.binding", "my.Binding"),
        ("fs.s3a.access.grants.enabled", "true"),
        ("fs.s3a.endpoint", "ftp://127.0.0.1"),
        ("fs.s3a.connection.timeout", "soon"),
        ("fs.s3a.retry.limit", "-1"),
    ] {
        User::with_keys(&bucket).set(key, value).is_refused(key);
    }
    assert_eq!(proxy.requests().len(), 0);
}
