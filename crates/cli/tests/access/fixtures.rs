//! The servers and the proxy that the other tests rely on.

use howdah_testkit::buckets::{self, Fault};

#[test]
fn both_servers_keep_keys_as_they_are() {
    for bucket in [buckets::s3(), buckets::azure()] {
        bucket.put("a b/%41#+é", "text");
        bucket.put("marker/", "");
        assert_eq!(bucket.keys(), ["a b/%41#+é", "marker/"]);
        assert_eq!(bucket.read("a b/%41#+é"), "text");
        bucket.delete("a b/%41#+é");
        assert_eq!(bucket.get("a b/%41#+é"), None);
    }
}

#[test]
fn unfinished_uploads_are_listed() {
    let bucket = buckets::s3();
    assert_eq!(bucket.request("POST", "out/part", &[("uploads", "")], b"").status(), 200);
    assert_eq!((bucket.uploads(), bucket.keys()), (vec!["out/part".to_owned()], vec![]));
}

#[test]
fn the_proxy_passes_on_breaks_and_holds() {
    let bucket = buckets::azure();
    let (proxy, _) = bucket.behind_proxy();
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
    let url = |key| format!("http://{}/{}/{}/{key}?{}", proxy.address(), buckets::ACCOUNT, bucket.name(), bucket.sas());
    let put = |key| agent.put(url(key)).header("x-ms-blob-type", "BlockBlob").send("body").map(|r| r.status().as_u16());
    let faults = [Fault::SlowDown, Fault::CutBefore, Fault::CutAfter, Fault::Hold, Fault::CutResponseBody];
    proxy.set_rule(move |request| faults.get(request.number).cloned());

    assert_eq!(put("slow").unwrap(), 503);
    assert!(put("before").is_err() && put("after").is_err());
    std::thread::scope(|scope| {
        let held = scope.spawn(|| put("held"));
        proxy.wait_until_held();
        assert_eq!(bucket.keys(), ["after"]);
        proxy.release();
        assert_eq!(held.join().unwrap().unwrap(), 201);
    });
    assert!(agent.get(url("held")).call().unwrap().body_mut().read_to_string().is_err());
    assert_eq!(agent.get(url("held")).call().unwrap().body_mut().read_to_string().unwrap(), "body");
    assert_eq!(proxy.requests().len(), 6);
}
