//! Both masters are killed under running jobs. The cluster has Kerberos, so the jobs' tokens must outlive them too.

use std::process::Stdio;

use howdah_testkit::sandbox::{Realm, eventually};
use howdah_testkit::{Outcome, Scratch};

use crate::{count_words, open_directory, streaming, take_turn};

#[test]
fn jobs_survive_the_loss_of_the_active_resource_manager_and_name_node() {
    let _turn = take_turn();
    let realm = Realm::start();
    let sandbox = realm.sandbox(&["--failover"]);
    let scratch = Scratch::new();
    scratch.write("lines", "a\nb\n");
    let root = open_directory(&sandbox, &scratch, &["lines"]);

    // Each mapper reads its input, says so, and holds its output back until the gate opens.
    let jobs = ["single", "many"].map(|layout| {
        let here = scratch.path().display();
        let mapper = format!(
            "text=$(cat); touch {here}/{layout}.waits; until [ -e {here}/gate ]; do sleep 0.2; done; echo \"$text\""
        );
        let mut command = streaming(&sandbox, &scratch, &root, layout, &mapper);
        let mut client = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let has_ended = eventually("the mapper waits", || {
            let has_ended = client.try_wait().unwrap().is_some();
            (has_ended || scratch.join(format!("{layout}.waits")).exists()).then_some(has_ended)
        });
        assert!(!has_ended, "{}", Outcome::from(client.wait_with_output().unwrap()).stderr);
        (layout, client)
    });
    sandbox.fail_over("resourcemanager-rm1");
    sandbox.fail_over("namenode-nn1");
    scratch.write("gate", "");

    for (layout, client) in jobs {
        let outcome = Outcome::from(client.wait_with_output().unwrap()).success();
        assert_eq!(outcome.counter("Map output records"), 2, "{layout}");
        assert_eq!(sandbox.parts(&format!("{root}/{layout}"))["part-00000"], b"a\t\nb\t\n", "{layout}");
    }
    // A new client finds the second of each pair.
    count_words(&sandbox, |_| {});
    eventually("the staging directories are gone", || {
        let staged = sandbox.run(&scratch, ["fs", "-ls", "/tmp/hadoop-yarn/staging/alice/.staging"]).success();
        staged.stdout.is_empty().then_some(())
    });
}
