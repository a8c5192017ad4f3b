//! Browsing, paging, uploading and downloading.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;

use howdah_testkit::sandbox::eventually;
use howdah_testkit::{Outcome, Scratch};

use crate::server::{Server, column, text};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// The length of a file's text.
fn length(server: &Server, name: &str) -> u64 {
    let resource = format!("files/seek?path={name}&offset={}", u64::MAX);
    eventually("the end of the text", || server.call("POST", &resource).ok()["length"].as_u64())
}

fn entries(scratch: &Scratch) -> usize {
    fs::read_dir(scratch.path()).unwrap().count()
}

#[test]
fn a_directory_is_listed_in_pages_with_directories_first() {
    let scratch = Scratch::new();
    for name in ["b.txt", "a.TXT", "c.log", "z/inner"] {
        scratch.write(name, "12345");
    }
    scratch.write(OsStr::from_bytes(b"odd\xff"), "");
    let server = Server::start(&scratch, &[]);
    let all = server.get("files?path=.");
    assert_eq!(column(&all["entries"], "name"), ["z", "a.TXT", "b.txt", "c.log", "odd\u{fffd}"]);
    assert!(all["entries"][4]["path"].is_null());
    let page = server.get("files?path=.&filter=txt&offset=1&limit=1");
    assert_eq!((column(&page["entries"], "name"), page["total"].as_u64()), (vec!["b.txt"], Some(2)));
    assert_eq!(page["entries"][0]["size"], 5);
    server.call("GET", "files?path=.&limit=1001").refused(400, "at most 1000");
    server.call("GET", "files?path=missing").refused(404, "does not exist");
    server.call("GET", "files").refused(400, "path");
}

#[test]
fn pages_join_to_the_whole_text_however_it_is_stored() {
    let scratch = Scratch::new();
    let mut whole: String = (0..9000).map(|n| format!("línea {n}\r\n")).collect();
    whole += &"é🐘".repeat(20_000);
    let marked = format!("\u{feff}{whole}");
    scratch.write("plain", &whole);
    scratch.write("packed.gz", gzip(whole.as_bytes()));
    scratch.write("le", marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    scratch.write("be.gz", gzip(&marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()));
    let server = Server::start(&scratch, &[]);
    for name in ["plain", "packed.gz", "le", "be.gz"] {
        let (mut joined, mut next, mut pages) = (String::new(), Some(0), 0);
        while let Some(offset) = next {
            let page = server.get(&format!("files/text?path={name}&offset={offset}"));
            joined += text(&page["text"]);
            (next, pages) = (page["next"].as_u64(), pages + 1);
        }
        assert!(pages > 5 && joined.trim_start_matches('\u{feff}') == whole, "{name}");
        let (mut joined, mut offset) = (String::new(), length(&server, name));
        while offset > 0 {
            let page = server.get(&format!("files/text?path={name}&offset={offset}&backward=true"));
            joined.insert_str(0, text(&page["text"]));
            offset = page["offset"].as_u64().unwrap();
        }
        assert!(joined.trim_start_matches('\u{feff}') == whole, "{name}, backward");
        let jump = server.get(&format!("files/text?path={name}&offset=50001&align=true"));
        assert!(text(&jump["text"]).starts_with("línea "), "{name}");
    }
    assert_eq!(server.get(&format!("files/text?path=plain&offset={}", u64::MAX))["text"], "");
    scratch.write("unread.gz", gzip(b"a"));
    server.call("GET", "files/text?path=unread.gz&offset=2000000000").refused(400, "at most");
}

#[test]
fn a_compressed_file_is_read_far_back_from_its_end() {
    let scratch = Scratch::new();
    scratch.write("large.gz", gzip((0..400_000).map(|n| format!("{n:09}\n")).collect::<String>().as_bytes()));
    let server = Server::start(&scratch, &[]);
    assert_eq!(length(&server, "large.gz"), 4_000_000);
    for line in [399_999, 350_000, 100_000, 1, 250_000] {
        let page = server.get(&format!("files/text?path=large.gz&offset={}&backward=true", line * 10));
        assert!(text(&page["text"]).ends_with(&format!("{:09}\n", line - 1)), "{line}");
    }
}

#[test]
fn what_is_not_text_is_named() {
    let scratch = Scratch::new();
    scratch.write("cut.gz", &gzip(b"some lines\nof text\n")[..20]);
    scratch.write("binary", b"\x01\0\x02");
    Outcome::of(scratch.command("mkfifo").arg("pipe")).success();
    let server = Server::start(&scratch, &[]);
    server.call("GET", "files/text?path=cut.gz").refused(422, "cut.gz");
    server.call("GET", "files/content?path=pipe").refused(400, "a pipe");
    server.call("GET", "files/text?path=.").refused(400, "is a directory");
    assert_eq!(server.get("files/text?path=binary")["binary"], true);
}

#[test]
fn nothing_is_replaced() {
    let scratch = Scratch::new();
    scratch.write("old", "old");
    let server = Server::start(&scratch, &[]);
    server.call_with("PUT", "files/content?path=new", "new").ok();
    server.call_with("PUT", "files/content?path=old", "new").refused(409, "exists");
    server.call("POST", "files/rename?path=new&to=old").refused(409, "exists");
    server.call("POST", "files/directory?path=old").refused(409, "exists");
    assert_eq!((scratch.read("old"), scratch.read("new")), ("old".into(), "new".into()));
}

#[test]
fn deleting_uses_the_trash_where_it_is_configured() {
    let scratch = Scratch::new();
    let setting = "<property><name>fs.trash.interval</name><value>60</value></property>";
    scratch.write("conf/core-site.xml", format!("<configuration>{setting}</configuration>"));
    let file = scratch.write("doomed", "kept");
    let mut command = scratch.howdah(["--config", "conf", "serve", "--port", "0"]);
    let server = Server::spawn(command.env("HOME", scratch.join("me")));
    assert!(text(&server.get("files/trash?path=doomed")["trash"]).ends_with("/me/.Trash"));
    server.call("DELETE", "files?path=doomed").ok();
    assert!(!file.exists());
    assert_eq!(scratch.read(format!("me/.Trash/Current{}", file.display())), "kept");
}

#[test]
fn an_upload_that_is_cut_off_or_badly_named_leaves_nothing() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch, &[]);
    let unfinished = server.begin("PUT", "files/content?path=new", "Content-Length: 100\r\n\r\nonly this");
    eventually("a draft", || (entries(&scratch) == 1).then_some(()));
    drop(unfinished);
    eventually("its removal", || (entries(&scratch) == 0).then_some(()));

    for name in ["..%2Fup", "a,b", "a%23b", "%2e%2e", "a%0Ab"] {
        server.call_with("PUT", &format!("uploads/{name}"), "x").refused(400, "cannot be the name");
    }

    let _unfinished = server.begin("PUT", "files/content?path=new", "Content-Length: 100\r\n\r\nonly this");
    eventually("a draft", || (entries(&scratch) == 1).then_some(()));
    server.terminate();
    assert_eq!(entries(&scratch), 0);
}

#[test]
fn a_ticket_downloads_one_path_once_and_never_as_a_page() {
    let scratch = Scratch::new();
    scratch.write("a\"\n.html", "<h1>hello</h1>");
    let server = Server::start(&scratch, &[]);
    let link = format!("/downloads/{}", text(&server.call("POST", "tickets?path=a%22%0A.html").ok()["ticket"]));
    let reply = server.send("GET", &link, &[], ());
    assert_eq!(reply.body, b"<h1>hello</h1>");
    assert_eq!(reply.headers["content-type"], "application/octet-stream");
    assert!(
        reply.headers["content-disposition"].to_str().unwrap().starts_with("attachment; filename*=UTF-8''%61%22%0A")
    );
    server.send("GET", &link, &[], ()).refused(404, "used up");
}

#[test]
fn a_directory_downloads_as_an_archive_that_tar_reads() {
    let scratch = Scratch::new();
    let long = format!("out/deep/{}", "n".repeat(200));
    scratch.write("out/part-0", "zero");
    scratch.write(&long, "x".repeat(700_000));
    let server = Server::start(&scratch, &[]);
    scratch.write("copy/out.tar", server.call("GET", "files/content?path=out").body);
    Outcome::of(scratch.command("tar").args(["-C", "copy", "-xf", "copy/out.tar"])).success();
    assert!(scratch.parts("out").len() == 2 && scratch.parts("out") == scratch.parts("copy/out"));
}

#[test]
fn heavy_a_bucket_is_open_only_below_its_root() {
    let scratch = Scratch::new();
    let (proxy, bucket) = howdah_testkit::buckets::s3().behind_proxy();
    for key in ["open/a", "open-not/b", "secret"] {
        bucket.put(key, key);
    }
    let server = Server::spawn(&mut bucket.howdah(&scratch, ["serve", "--port", "0", "--root", &bucket.uri("open")]));
    let outside = ["", "secret", "open-not/b", "open/../secret"].map(|key| bucket.uri(key));
    for path in outside.into_iter().chain(["s3a://another/a".to_owned()]) {
        server.call("GET", &format!("files?path={path}")).refused(403, "leads outside");
        server.call_with("PUT", &format!("files/content?path={path}"), "new").refused(403, "leads outside");
        server.call("DELETE", &format!("files?path={path}")).refused(403, "leads outside");
    }
    server.call("DELETE", &format!("files?path={}", bucket.uri("open"))).refused(403, "leaves it in place");
    assert_eq!(proxy.requests().len(), 0);
    assert_eq!(server.call("GET", &format!("files/content?path={}", bucket.uri("open/a"))).body, b"open/a");
}
