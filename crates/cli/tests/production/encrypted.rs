//! A cluster as security-minded vendors set one up: Kerberos, only HTTPS, an encryption zone with a KMS, and logs in
//! the indexed format.

use std::net::TcpListener;
use std::{fs, thread};

use howdah_testkit::sandbox::kms::{self, Kms};
use howdah_testkit::sandbox::{Realm, Sandbox, eventually};
use howdah_testkit::{Outcome, Scratch, buckets, hadoop};

use crate::{open_directory, streaming, take_turn};

#[test]
fn a_cluster_with_https_and_a_kms() {
    let _turn = take_turn();
    let realm = Realm::start();
    let kms = Kms::start(&realm);
    let mut settings = kms::tls_settings();
    settings.push(format!("hadoop.security.key.provider.path=kms://https@localhost:{}/kms", kms.port()));
    for daemon in ["yarn.resourcemanager", "yarn.nodemanager", "mapreduce.jobhistory"] {
        settings.push(format!("{daemon}.webapp.https.address=localhost:{}", kms::free_port()));
    }
    let fixed = [
        "yarn.http.policy=HTTPS_ONLY",
        "mapreduce.jobhistory.http.policy=HTTPS_ONLY",
        "yarn.log-aggregation-enable=true",
        "yarn.log-aggregation.file-formats=IndexedFormat,TFile",
        "yarn.log-aggregation.file-controller.IndexedFormat.class=\
         org.apache.hadoop.yarn.logaggregation.filecontroller.ifile.LogAggregationIndexedFileController",
        "yarn.nodemanager.log-aggregation.compression-type=gz",
        // Only HDFS's superusers may make and list zones, and read their raw bytes.
        "hadoop.user.group.static.mapping.overrides=alice=supergroup",
        "fs.trash.interval=60",
    ];
    settings.extend(fixed.map(String::from));
    let options: Vec<_> = settings.iter().map(|setting| format!("-D{setting}")).collect();
    let sandbox = realm.sandbox(&options.iter().map(String::as_str).collect::<Vec<_>>());
    kms.wait();

    let scratch = Scratch::new();
    sandbox.run(&scratch, ["fs", "-mkdir", "/zone"]).success();
    run_hadoops(&sandbox, &scratch, "hdfs.tools.CryptoAdmin", &["-createZone", "-keyName", "key", "-path", "/zone"]);
    let text = "to be or not\nto be\n".repeat(20_001);
    scratch.write("words", &text);
    sandbox.run(&scratch, ["fs", "-put", "words", "/zone/words"]).success();

    thread::scope(|scope| {
        scope.spawn(|| logs_come_by_https_and_from_indexed_files(&sandbox));
        scope.spawn(|| jobs_read_and_write_in_the_zone(&sandbox));
        hadoop_and_howdah_read_each_others_files(&sandbox, &scratch, &text);
        the_kms_is_checked_and_checks_its_users(&sandbox, &realm, kms.port());
        files_stay_on_their_side_of_the_edge(&sandbox, &text);
        history_goes_to_a_bucket(&sandbox);
    });
}

fn run_hadoops(sandbox: &Sandbox, scratch: &Scratch, class: &str, args: &[&str]) {
    let mut java = hadoop::java(scratch, &[vec![sandbox.conf_dir()], hadoop::jars("3.5.0", "daemons")].concat());
    Outcome::of(sandbox.configure(java.arg(format!("org.apache.hadoop.{class}")).args(args))).success();
}

fn hadoop_and_howdah_read_each_others_files(sandbox: &Sandbox, scratch: &Scratch, text: &str) {
    let fs = |args: &[&str]| sandbox.run(scratch, [&["fs"], args].concat()).success().stdout;
    let raw = fs(&["-cat", "/.reserved/raw/zone/words"]);
    assert!(raw.len() == text.len() && memchr::memmem::find(&raw, b"to be or").is_none());

    // The append and the tail both start within a block of AES.
    fs(&["-appendToFile", "words", "words", "/zone/twice"]);
    fs(&["-appendToFile", "words", "/zone/twice"]);
    run_hadoops(sandbox, scratch, "fs.FsShell", &["-get", "/zone/twice", "thrice"]);
    assert!(scratch.read("thrice") == text.repeat(3));
    run_hadoops(sandbox, scratch, "fs.FsShell", &["-put", "words", "/zone/hadoops"]);
    assert!(fs(&["-cat", "/zone/hadoops"]) == text.as_bytes());
    assert!(fs(&["-tail", "/zone/hadoops"]) == text.as_bytes()[text.len() - 1024..]);
}

fn the_kms_is_checked_and_checks_its_users(sandbox: &Sandbox, realm: &Realm, port: u16) {
    let scratch = Scratch::new();
    // Each case has an `ssl-client.xml` of its own.
    let read = |store: &str, password: &str, options: &[&str]| {
        let mut settings = vec![format!("ssl.client.truststore.password={password}")];
        if !store.is_empty() {
            settings.push(format!("ssl.client.truststore.location={}", kms::certificates().join(store).display()));
        }
        fs::write(sandbox.conf_dir().join("case.xml"), kms::site_file(&settings)).unwrap();
        sandbox
            .run(&scratch, [&["fs", "-Dhadoop.ssl.client.conf=case.xml"], options, &["-head", "/zone/words"]].concat())
    };
    for store in ["trust.jks", "trust.pem", "server.p12", "java8.p12"] {
        assert!(read(store, kms::PASSWORD, &[]).success().text().starts_with("to be"), "{store}");
    }
    read("server.p12", "wrong", &[]).failure(1, "its password is wrong");
    read("absent.jks", "none", &[]).failure(1, "cannot read the trust store");
    read("", "none", &[]).failure(1, "is not signed by anyone whom this machine trusts");
    read("trust.jks", "none", &["-Dhadoop.ssl.hostname.verifier=LAX"]).failure(1, "verifier=LAX is not supported");

    let read_from = |hosts: &str| {
        let provider = format!("-Dhadoop.security.key.provider.path=kms://https@{hosts}:{port}/kms");
        read("trust.jks", "none", &["-Ddfs.client.ignore.namenode.default.kms.uri=true", &provider])
    };
    read_from("127.0.0.1").failure(1, "certificate is for \"localhost\", not 127.0.0.1");
    let broken = TcpListener::bind(("127.0.0.2", port)).unwrap();
    thread::spawn(move || broken.incoming().for_each(drop));
    read_from("127.0.0.2").failure(1, "cannot use the KMS: https://127.0.0.2");
    read_from("127.0.0.2;127.0.0.2;127.0.0.2;localhost").success();

    let mut as_bob = sandbox.howdah(&scratch, ["fs", "-cat", "/zone/words"]);
    as_bob.envs(realm.keytab_login("gateway")).env("HADOOP_PROXY_USER", "bob");
    Outcome::of(&mut as_bob).failure(1, "User:bob not allowed to do 'DECRYPT_EEK'");
}

fn files_stay_on_their_side_of_the_edge(sandbox: &Sandbox, text: &str) {
    let scratch = Scratch::new();
    let fs = |args: &[&str]| sandbox.run(&scratch, [&["fs"], args].concat());
    fs(&["-mv", "/zone/hadoops", "/moved"]).failure(1, "can't be moved from an encryption zone");
    fs(&["-cp", "/zone/hadoops", "/copy"]).success();
    assert!(fs(&["-cat", "/.reserved/raw/copy"]).success().text() == text);
    fs(&["-mv", "/copy", "/zone"]).failure(1, "can't be moved into an encryption zone");

    fs(&["-rm", "/zone/hadoops"]).success();
    let kept = "/zone/.Trash/alice/Current/zone/hadoops";
    assert!(fs(&["-cat", kept]).success().text() == text);
    fs(&["-expunge", "-immediate"]).success();
    fs(&["-ls", kept]).failure(1, "No such file");
}

/// Containers have no Kerberos ticket, so they reach the KMS only with the job's token.
fn jobs_read_and_write_in_the_zone(sandbox: &Sandbox) {
    let scratch = Scratch::new();
    let jobs = [
        ("-Dmapreduce.framework.name=local", "/zone/here"),
        ("-Dhowdah.container=single", "/zone/deep/single"),
        ("-Dhowdah.container=many", "/zone/many"),
    ];
    for (setting, output) in jobs {
        let log = sandbox.run(&scratch, ["example", "wordcount", setting, "/zone/words", output]).success().stderr;
        assert_eq!(
            log.contains("Kind: kms-dt") && log.contains("track the job: https://"),
            output != "/zone/here",
            "{log}"
        );
        let counts = sandbox.run(&scratch, ["fs", "-cat", &format!("{output}/part*")]).success().text();
        assert_eq!(counts, "be\t40002\nnot\t20001\nor\t20001\nto\t40002\n", "{setting}");
    }
    let input = format!("file://{}", scratch.write("in", "a\n").display());
    let replace =
        |output| sandbox.run(&scratch, ["example", "sort", "-Dhowdah.output.mode=replace", jobs[0].0, &input, output]);
    replace("/zone/here").success();
    replace("/zone").failure(2, "it is the root of an encryption zone");
}

fn history_goes_to_a_bucket(sandbox: &Sandbox) {
    let scratch = Scratch::new();
    let bucket = buckets::s3();
    let mut job = sandbox.howdah(&scratch, ["example", "wordcount", "-Dhowdah.container=single"]);
    job.args(bucket.options()).arg(format!("-Dmapreduce.jobhistory.intermediate-done-dir={}", bucket.uri("inbox")));
    let outcome = Outcome::of(job.args(["/zone/words", "/counted"])).success();
    // A job in one container has no master to ask, so its counters can only have come from the history file.
    assert_eq!(outcome.counter("Map input records"), 40_002);
    let listed = bucket.run(&scratch, ["fs", "-ls", "-C", &bucket.uri("inbox/alice")]).success().text();
    assert!(listed.lines().count() == 3 && listed.contains(".jhist\n"), "{listed}");
}

fn logs_come_by_https_and_from_indexed_files(sandbox: &Sandbox) {
    let scratch = Scratch::new();
    scratch.write("lines", "a\n");
    let root = open_directory(sandbox, &scratch, &["lines"]);
    let logs = |id: &str, options: &[&str]| sandbox.run(&Scratch::new(), [&["job"], options, &["-logs", id]].concat());

    // While the job runs, only its node has its logs.
    let gate = scratch.join("gate");
    let mapper = format!("echo out of cheese >&2; while [ ! -e {} ]; do sleep 0.2; done; exit 3", gate.display());
    let mut job = streaming(sandbox, &scratch, &root, "single", &mapper);
    let id = Outcome::of(job.arg("-background")).success().job_id();
    eventually("the node serves the log", || logs(&id, &[]).text().contains("out of cheese").then_some(()));
    fs::write(gate, "").unwrap();

    let application = id.replace("job", "application");
    let on_node = sandbox.path().join("logs/containers").join(&application);
    eventually("the node has handed its logs over", || (!on_node.exists()).then_some(()));
    assert!(logs(&id, &[]).success().text().contains("out of cheese"));

    // The same file serves in the layout of Hadoop 3.2 and on another store, even beside one that is damaged.
    let older = format!("logs/alice/logs-ifile/{application}");
    scratch.write(format!("{older}/damaged"), "not a log");
    let written = format!("/tmp/logs/alice/bucket-logs-indexedformat/*/{application}/*");
    sandbox.run(&scratch, ["fs", "-get", &written, &older]).success();
    let moved = format!("-Dyarn.nodemanager.remote-app-log-dir=file://{}", scratch.join("logs").display());
    let outcome = logs(&id, &[&moved]).success();
    assert!(outcome.text().contains("out of cheese") && outcome.stderr.contains("/damaged"), "{}", outcome.stderr);
}
