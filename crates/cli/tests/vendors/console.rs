//! The console under a cluster's default file system.

use serde_json::json;

use crate::server::{Server, column};
use crate::site::Site;

#[test]
fn local_files_and_jobs_work_whatever_the_default_store() {
    let site = Site::local("fs.defaultFS=ofs://ozone1");
    let server = Server::spawn(&mut site.command("serve --port 0"));
    let (input, output) = (site.fill("file://@DISK@/in"), site.fill("file://@DISK@/out"));
    assert_eq!(column(&server.get(&format!("files?path={input}"))["entries"], "name"), ["a.txt", "b.txt"]);
    let job = json!({ "program": { "kind": "example", "name": "wordcount" }, "inputs": [input], "output": output });
    server.wait(&server.submit(&job), "SUCCEEDED");
    assert_eq!(site.scratch.output("out"), "a\t3\nb\t1\nc\t2\nd\t1\n");
}

#[test]
fn a_link_to_local_files_leads_only_into_the_roots() {
    let site = Site::local("fs.defaultFS=viewfs://c\nfs.viewfs.mounttable.c.link./disk=file://@DISK@");
    let server = Server::spawn(&mut site.command("serve --port 0 --root in"));
    assert_eq!(column(&server.get("files?path=/disk/in")["entries"], "name"), ["a.txt", "b.txt"]);
    server.call("GET", "files/text?path=/disk/count.awk").refused(403, "outside the console's directories");
    server.call("DELETE", "files?path=/disk/in").refused(403, "the console needs");
}
