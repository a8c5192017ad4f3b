//! What the console refuses.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use howdah_testkit::{Outcome, Scratch};
use serde_json::json;

use crate::server::{Server, column, streaming, text, word_count};

/// Each method and path of the API's description, with `x` for every parameter in the path.
fn operations(server: &Server) -> Vec<(String, String)> {
    let description = String::from_utf8(server.send("GET", "/openapi.yaml", &[], ()).body).unwrap();
    let (mut path, mut found) = (String::new(), Vec::new());
    for line in description.lines() {
        let key = line.split(':').next().unwrap();
        if key.starts_with("  /") {
            path = key.trim().replace("{id}", "x").replace("{name}", "x");
        } else if ["    get", "    put", "    post", "    delete"].contains(&key) && path.starts_with("/api/") {
            found.push((key.trim().to_uppercase(), path.clone()));
        }
    }
    found
}

#[test]
fn every_described_operation_exists_and_needs_the_token() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch, &[]);
    let operations = operations(&server);
    assert_eq!(operations.len(), 27);
    let short = format!("Bearer {}", &server.token[1..]);
    for (method, path) in operations {
        server.send(&method, &path, &[], ()).refused(401, "token");
        server.send(&method, &path, &[("Authorization", &short)], ()).refused(401, "token");
        let reply = server.call(&method, path.strip_prefix("/api/").unwrap());
        let unrouted = reply.status == 405 || String::from_utf8_lossy(&reply.body).contains("404 Not Found");
        assert!(reply.status < 500 && !unrouted, "{method} {path}: {}", reply.status);
    }
}

#[test]
fn other_sites_and_host_names_are_refused_even_with_the_token() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch, &[]);
    assert!(server.site.starts_with("http://127.0.0.1:"));
    let bearer = format!("Bearer {}", server.token);
    let ask = |name, value| server.send("GET", "/api/info", &[("Authorization", &bearer), (name, value)], ());
    for origin in ["https://other.example", "null", "http://127.0.0.1:1"] {
        ask("Origin", origin).refused(403, "another site");
    }
    for host in ["other.example", "localhost.other.example"] {
        ask("Host", host).refused(403, "host name");
    }
    ask("Origin", &server.site).ok();
    ask("Host", "localhost:9000").ok();

    let page = server.send("GET", "/", &[], ());
    assert!(page.headers["content-security-policy"].to_str().unwrap().contains("frame-ancestors 'none'"));
    assert!(!page.headers.contains_key("access-control-allow-origin"));
}

#[test]
fn a_proxy_is_trusted_only_when_named() {
    let scratch = Scratch::new();
    scratch.run(["serve", "--bind", "127.0.0.1"]).failure(2, "--public-url");
    let server = Server::start(&scratch, &["--public-url", "https://Team.example:443/howdah"]);
    assert!(server.address.starts_with("https://team.example/howdah/#token="));
    let bearer = format!("Bearer {}", server.token);
    let ask = |origin| {
        server.send("GET", "/api/info", &[("Authorization", &bearer), ("Host", "team.example"), ("Origin", origin)], ())
    };
    ask("https://team.example").ok();
    ask("http://team.example").refused(403, "another site");
    server.send("GET", "/api/info", &[("Host", "team.example")], ()).refused(401, "token");
}

#[test]
fn bad_starts_say_why() {
    let scratch = Scratch::new();
    scratch.run(["serve", "--port", "0", "--root", "missing"]).failure(1, "--root missing");
    Outcome::of(scratch.howdah(["serve"]).env("HOWDAH_TOKEN", "short")).failure(2, "HOWDAH_TOKEN must be");
    let server = Server::start(&scratch, &[]);
    scratch.run(["serve", "--port", "0"]).failure(1, "another console is running");
    scratch.run(["serve", "--port", server.site.rsplit(':').next().unwrap()]).failure(1, "--port");
}

#[test]
fn no_path_or_link_leaves_the_root() {
    let scratch = Scratch::new();
    scratch.write("root/inside", "mine\n");
    scratch.write("root-not/private", "not mine\n");
    symlink("../root-not", scratch.join("root/dir-link")).unwrap();
    symlink("../root-not/private", scratch.join("root/file-link")).unwrap();
    symlink("inside", scratch.join("root/good-link")).unwrap();
    let server = Server::start(&scratch, &["--root", "root"]);

    for path in ["../root-not/private", "a/../../root-not/private", "%2e%2e/root-not/new", "dir-link/private"] {
        for (method, resource) in [
            ("GET", "files?"),
            ("GET", "files/text?"),
            ("GET", "files/content?"),
            ("POST", "files/seek?"),
            ("GET", "files/trash?"),
            ("GET", "main-classes?"),
            ("PUT", "files/content?"),
            ("POST", "files/directory?"),
            ("POST", "tickets?"),
            ("POST", "files/rename?to=taken&"),
            ("DELETE", "files?"),
        ] {
            server.call(method, &format!("{resource}path={path}")).refused(403, "outside");
        }
        server.call("POST", &format!("files/rename?path=inside&to={path}")).refused(403, "outside");
    }
    server.call("GET", "files/text?path=file-link").refused(403, "outside");
    server.call("DELETE", "files?path=.").refused(403, "leaves it in place");
    for (input, output) in [("*-link/private", "out"), ("../root-not", "out"), ("inside", "../out")] {
        let mut request = word_count(output);
        request["inputs"] = json!([input]);
        server.post("runs", &request).refused(403, "outside");
    }
    assert_eq!(server.get("files/text?path=good-link")["text"], "mine\n");
    let listing = server.get("files?path=.&filter=file-link");
    assert_eq!((column(&listing["entries"], "name"), &listing["entries"][0]["size"]), (vec!["file-link"], &json!(0)));
    let archive = server.call("GET", "files/content?path=.").body;
    assert!(!String::from_utf8_lossy(&archive).contains("not mine"));

    server.call("DELETE", "files?path=dir-link").ok();
    assert_eq!(fs::read_dir(scratch.join("root-not")).unwrap().count(), 1);
}

#[test]
fn a_long_name_and_a_dangling_link_are_called_what_they_are() {
    let scratch = Scratch::new();
    symlink("missing", scratch.join("dangling")).unwrap();
    symlink("../missing", scratch.join("leaving")).unwrap();
    let server = Server::start(&scratch, &[]);
    server.call("GET", "files?path=dangling").refused(404, "a link to missing, which does not exist");
    server.call("GET", "files?path=leaving").refused(403, "outside");
    server.call("POST", &format!("files/directory?path={}", "n".repeat(300))).refused(422, "too long");
}

#[test]
fn a_cluster_that_is_not_configured_is_refused() {
    let scratch = Scratch::new();
    scratch.write("in", "a\n");
    let server = Server::start(&scratch, &[]);
    // The one address that this test owns is the console's.
    server.call("GET", &format!("files?path={}/", server.site.replace("http", "hdfs"))).refused(403, "outside");
    let mut request = word_count("out");
    request["place"] = json!("cluster");
    server.post("runs", &request).refused(400, "no cluster is configured");
}

#[test]
fn secrets_reach_the_job_and_nothing_else() {
    let scratch = Scratch::new();
    scratch.write("in", "a\n");
    let token = "a-token-that-is-long-enough";
    let parent = scratch.home().with_file_name("");
    let server =
        Server::spawn(scratch.howdah(["serve", "--port", "0", "--root"]).arg(parent).env("HOWDAH_TOKEN", token));
    assert_eq!(server.token, token);
    let mut request = streaming("sh -c 'cat >/dev/null; echo $db_password $API_TOKEN $HOWDAH_TOKEN'", "out");
    request["properties"] = json!({
        "db.password": "hunter2",
        "mapreduce.map.env": "A=hunter4",
        "mapreduce.job.name": "load password=hunter5",
    });
    request["arguments"] = json!("-cmdenv API_TOKEN=hunter3 -cmdenv B=hunter6 -verbose");
    assert!(!server.post("plan", &request).ok().to_string().contains("hunter"));
    let id = server.submit(&request);
    let run = server.wait(&id, "SUCCEEDED");
    assert_eq!(scratch.output("out"), "hunter2 hunter3\t\n");

    let job = text(&run["jobs"][0]["id"]);
    for resource in [format!("runs/{id}"), format!("jobs/{job}"), format!("jobs/{job}/configuration")] {
        assert!(!server.get(&resource).to_string().contains("hunter"), "{resource}");
    }
    assert_eq!(Outcome::of(scratch.command("grep").args(["-r", "hunter"]).arg(scratch.home())).text(), "");
    server.post("runs", &server.get(&format!("runs/{id}/request"))).refused(400, "stands for a secret");

    let own = scratch.home().join("console");
    assert_eq!(fs::metadata(&own).unwrap().permissions().mode() & 0o77, 0);
    server.call("GET", &format!("files?path={}", own.display())).refused(403, "outside");
}
