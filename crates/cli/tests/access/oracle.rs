//! Hadoop's own S3A, on the few modules of Amazon's SDK that howdah fetches.

use howdah_testkit::{Scratch, buckets, hadoop};

#[test]
fn s3a_and_distcp_need_no_more_of_the_sdk() {
    let (scratch, bucket) = (Scratch::new(), buckets::s3());
    scratch.write("in/a", "text\n");
    let first = [vec![bucket.configure(&scratch)], hadoop::s3a_and_distcp()].concat();
    let commands = [
        vec!["org.apache.hadoop.tools.DistCp".to_owned(), "in".into(), bucket.uri("copied")],
        vec!["fs".into(), "-mv".into(), bucket.uri("copied/a"), bucket.uri("b")],
        vec!["fs".into(), "-cat".into(), bucket.uri("b")],
    ];
    let outcomes = hadoop::batch_with(&scratch, &first, commands);
    let printed: Vec<_> = outcomes.into_iter().map(|outcome| outcome.success().text()).collect();
    assert_eq!((printed[2].as_str(), bucket.read("b").as_str()), ("text\n", "text\n"));
}
