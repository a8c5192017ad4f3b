//! Archives in buckets.

use howdah_testkit::Scratch;

use crate::{both_clouds, example, keys_but_input, lines, put_input, uploads};

#[test]
fn an_archive_is_written_and_read_in_a_bucket() {
    for bucket in both_clouds() {
        let scratch = Scratch::new();
        put_input(&scratch, &bucket, "in/a b+c%", &lines(1, 10));
        put_input(&scratch, &bucket, "in/empty", "");
        put_input(&scratch, &bucket, "in/large", &lines(2, 3000));
        bucket.run(&scratch, ["archive", "-archiveName", "x.har", "-p", &bucket.uri("in"), &bucket.uri("")]).success();
        assert_eq!(keys_but_input(&bucket), ["x.har/_SUCCESS", "x.har/_index", "x.har/_masterindex", "x.har/part-0"]);
        assert_eq!(uploads(&bucket), [""; 0]);

        let archive = format!("har://{}", bucket.uri("x.har").replacen("://", "-", 1));
        bucket.run(&scratch, ["distcp", &archive, "copy"]).success();
        assert!(scratch.parts("copy") == scratch.parts("in"));
        let splits = ["mapreduce.input.fileinputformat.split.maxsize=50000"];
        bucket.run(&scratch, example("sort", &splits, &archive, "archived")).success();
        scratch.run(example("sort", &splits, "in", "plain")).success();
        assert!(scratch.parts("archived") == scratch.parts("plain"));
    }
}
