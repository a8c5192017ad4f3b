//! Keys in a store that Hadoop's own `credential` command has written.

use howdah_testkit::buckets::{self, ACCESS_KEY, SECRET_KEY};
use howdah_testkit::hadoop;

use crate::support::{User, with_object};

const PATH: &str = "hadoop.security.credential.provider.path";

#[test]
fn a_key_store_wins_over_the_site_file() {
    let bucket = with_object(buckets::s3());
    let user = User::with_keys(&bucket).set("fs.s3a.secret.key", "wrong");
    let store = format!("jceks://file{}", user.scratch.join("keys.jceks").display());
    let own_secret = format!("fs.s3a.bucket.{}.secret.key", bucket.name());
    let create = |(alias, value)| {
        ["org.apache.hadoop.security.alias.CredentialShell", "create", alias, "-value", value, "-provider", &store]
    };
    let entries = [("fs.s3a.access.key", ACCESS_KEY), ("fs.s3a.secret.key", "wrong too"), (&own_secret, SECRET_KEY)];
    for outcome in hadoop::batch(&user.scratch, entries.map(create)) {
        outcome.success();
    }
    let user = user.set(PATH, format!("localjceks://file/not/written/yet.jceks,{store}")).reads();

    let user = user.env("HADOOP_CREDSTORE_PASSWORD", "other");
    user.is_refused("the password is wrong");
    let damaged = user.scratch.write("damaged.jceks", [0xce; 3]);
    let user = user.set(PATH, format!("jceks://file{}", damaged.display()));
    user.is_refused("it is not a JCEKS file");
    user.set(PATH, "bcfks://file/keys").is_refused(&format!("{PATH} asks for a store of the kind bcfks"));
}
