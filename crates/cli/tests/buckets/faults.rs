//! A job that is killed, or whose server fails, at seeded points.

use std::time::Duration;

use howdah_testkit::Scratch;
use howdah_testkit::buckets::{self, Fault};

use crate::{Parts, assert_parts, assert_whole, example, finish, lines, start};

const SETTINGS: [&str; 4] =
    ["mapreduce.job.reduces=3", "fs.s3a.retry.interval=5ms", "fs.s3a.retry.limit=4", "fs.s3a.multipart.size=5m"];

/// Fewer than the job sends, so that every point is reached.
const REQUESTS: usize = 26;

#[derive(Debug)]
enum Trouble {
    /// The job is killed while this request is held, before or after the server has seen it.
    Kill(Fault),
    /// This request and the next two fail.
    Passing(Fault),
    /// This request and all later ones fail.
    Lasting(Fault),
}

struct Trial {
    inputs: [String; 3],
    parts: Parts,
}

impl Trial {
    fn new() -> Self {
        let (scratch, inputs) = (Scratch::new(), [1, 2, 3].map(|seed| lines(seed, 3000)));
        for (number, content) in inputs.iter().enumerate() {
            scratch.write(format!("in/{number}"), content);
        }
        scratch.run(example("sort", &SETTINGS, "in", "out")).success();
        Self { inputs, parts: scratch.parts("out") }
    }

    fn run(&self, point: usize, trouble: Trouble) {
        println!("{trouble:?} at request {point}");
        let (scratch, bucket) = (Scratch::new(), buckets::s3());
        for (number, content) in self.inputs.iter().enumerate() {
            bucket.put(&format!("in/{number}"), content);
        }
        let (proxy, proxied) = bucket.behind_proxy();
        let (fault, hit) = match &trouble {
            Trouble::Kill(fault) => (fault.clone(), point..point + 1),
            Trouble::Passing(fault) => (fault.clone(), point..point + 3),
            Trouble::Lasting(fault) => (fault.clone(), point..usize::MAX),
        };
        proxy.set_rule(move |request| hit.contains(&request.number).then(|| fault.clone()));
        let args = example("sort", &SETTINGS, &bucket.uri("in"), &bucket.uri("out"));
        let mut job = start(&mut proxied.howdah(&scratch, &args));
        if let Trouble::Kill(_) = trouble {
            // The job need not wait for every answer, so it may end by itself.
            while !proxy.is_holding() && job.try_wait().unwrap().is_none() {
                std::thread::sleep(Duration::from_millis(1));
            }
            job.kill().unwrap();
        }
        let outcome = finish(job);
        assert!(proxy.requests().len() > point, "the point was not reached\n{}", outcome.stderr);
        drop(proxy);

        if let Trouble::Passing(_) = trouble {
            outcome.success();
        } else if bucket.get("out/_SUCCESS").is_some() {
            return assert_parts(&bucket, &self.parts);
        } else {
            assert_ne!(outcome.code, 0, "success without _SUCCESS");
            bucket.run(&scratch, &args).success();
        }
        assert_whole(&bucket, &self.parts);
    }

    fn run_seeded(&self, seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let fault = random.choice(Fault::PASSING).unwrap();
        let trouble = match seed % 5 {
            0 => Trouble::Kill(Fault::Hold),
            1 => Trouble::Kill(Fault::HoldAfter),
            2 => Trouble::Lasting(fault),
            _ => Trouble::Passing(fault),
        };
        self.run(random.usize(..REQUESTS), trouble);
    }
}

#[test]
fn ten_seeded_points() {
    let trial = Trial::new();
    for seed in 0..10 {
        trial.run_seeded(seed);
    }
}

#[test]
#[ignore = "takes a minute or two"]
fn a_hundred_seeded_points() {
    let trial = Trial::new();
    for seed in 100..200 {
        trial.run_seeded(seed);
    }
}

#[test]
fn an_error_that_follows_the_status_200_is_retried() {
    let (scratch, (proxy, bucket)) = (Scratch::new(), buckets::s3().behind_proxy());
    bucket.put("in/a", "key\tvalue\n");
    let first = std::sync::Once::new();
    proxy.set_rule(move |request| {
        let mut fault = None;
        if crate::is_completion(request) {
            first.call_once(|| fault = Some(Fault::ErrorIn200));
        }
        fault
    });
    bucket.run(&scratch, example("sort", &[], &bucket.uri("in"), &bucket.uri("out"))).success();
    assert_whole(&bucket, &[("part-r-00000".to_owned(), b"key\tvalue\n".to_vec())].into());
}
