//! A word count, as a Rust job or a Streaming job, whose progress the suite can see.
//!
//! A Streaming job's programs wait at gates. Nothing holds a Rust job back, so it is watched through its containers.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use howdah_testkit::Outcome;

use crate::clients::{Client, Clients, Running};
use crate::containers::{self, Container};
use crate::plan::{Layout, Moment, Program};
use crate::round::Paced;

/// A directory of two files, and so of two map tasks.
pub const INPUT: &str = "/faults/words";

/// Does a task's work, says so, and waits until its gate opens. `$1` is `map` or `reduce`, and `$2` has the gates.
const SCRIPT: &str = r#"set -e
if [ "$1" = map ]; then tr ' ' '\n'; else uniq -c | awk '{ print $2 "\t" $1 }'; fi
touch "$2/$1.waits"
while [ -d "$2" ] && [ ! -e "$2/$1.open" ]; do sleep 0.1; done
"#;

fn input_files() -> [String; 2] {
    let mut rng = fastrand::Rng::with_seed(2);
    [(); 2].map(|()| (0..20_000).map(|_| format!("w{} w{}\n", rng.u16(..3000), rng.u16(..30))).collect())
}

pub fn upload_input(clients: &Clients) {
    for (index, text) in input_files().iter().enumerate() {
        clients.upload(&format!("{INPUT}/{index}"), text.as_bytes());
    }
}

pub fn expected_output() -> String {
    let text = input_files().concat();
    let mut counts = BTreeMap::new();
    for word in text.split_whitespace() {
        *counts.entry(word).or_insert(0) += 1;
    }
    counts.iter().map(|(word, count)| format!("{word}\t{count}\n")).collect()
}

/// The options that give a job of `client` its layout, with a map task for each file.
pub fn options(client: Client, layout: Layout) -> Vec<String> {
    let is_single = layout == Layout::OneContainer;
    let mut options = vec!["-Dmapreduce.job.maps=1".to_owned()];
    if client == Client::Howdah {
        options.push(format!("-Dhowdah.container={}", if is_single { "single" } else { "many" }));
        options.push("-Dhowdah.container.many.input=0".to_owned());
    } else {
        options.push(format!("-Dmapreduce.job.ubertask.enable={is_single}"));
        options.push("-Dmapreduce.client.progressmonitor.pollinterval=300".to_owned());
        // Whatever is then left in the usual place is howdah's.
        options.push("-Dyarn.app.mapreduce.am.staging-dir=/tmp/staging-of-hadoop".to_owned());
    }
    options
}

pub struct Job {
    program: Program,
    directory: PathBuf,
    output: String,
    args: Vec<String>,
    running: Running,
    /// The masters that have already been a fault's moment.
    masters_met: Vec<String>,
}

impl Job {
    pub fn start(
        clients: &Clients,
        client: Client,
        program: Program,
        mut options: Vec<String>,
        directory: &Path,
        remote: &str,
    ) -> Self {
        let output = format!("{remote}/out");
        let mut args: Vec<String> = match (program, client) {
            (Program::Rust, Client::Howdah) => vec!["example".into(), "wordcount".into()],
            (Program::Rust, Client::Hadoop) => vec!["wordcount".into()],
            (Program::Streaming, _) => vec!["streaming".into()],
        };
        args.append(&mut options);
        if program == Program::Rust {
            args.extend([INPUT.to_owned(), output.clone()]);
        } else {
            fs::create_dir_all(directory).unwrap();
            fs::write(directory.join("task.sh"), SCRIPT).unwrap();
            let here = directory.display();
            args.extend(["-files", &format!("{here}/task.sh"), "-input", INPUT, "-output", &output].map(String::from));
            args.extend(["-mapper".to_owned(), format!("sh task.sh map {here}")]);
            args.extend(["-reducer".to_owned(), format!("sh task.sh reduce {here}")]);
        }
        let running = clients.start(client, directory, &args);
        Self { program, directory: directory.to_owned(), output, args, running, masters_met: Vec::new() }
    }

    fn containers(&self, clients: &Clients) -> Vec<Container> {
        self.running.job_id().map(|job| containers::of_job(clients.cluster, &job)).unwrap_or_default()
    }

    fn part(&self) -> String {
        format!("{}/{}", self.output, if self.program == Program::Rust { "part-r-00000" } else { "part-00000" })
    }
}

impl Paced for Job {
    fn running(&self) -> &Running {
        &self.running
    }

    fn allow(&self, moment: Option<Moment>) {
        for (gate, last_behind_it) in [("map.open", Moment::Map), ("reduce.open", Moment::Commit)] {
            if moment.is_none_or(|moment| moment > last_behind_it) {
                fs::write(self.directory.join(gate), "").unwrap();
            }
        }
    }

    fn has_reached(&mut self, clients: &Clients, moment: Moment) -> bool {
        match (moment, self.program) {
            (Moment::Percent(_), _) => panic!("a job has no {moment:?}"),
            (Moment::Submission, _) => !self.running.log().is_empty(),
            (Moment::Master, _) => {
                let mut masters = self.containers(clients).into_iter().filter(Container::is_master);
                let Some(new) = masters.find(|master| !self.masters_met.contains(&master.id)) else { return false };
                self.masters_met.push(new.id);
                true
            }
            (Moment::Map, Program::Streaming) => self.directory.join("map.waits").exists(),
            (Moment::Reduce | Moment::Commit, Program::Streaming) => self.directory.join("reduce.waits").exists(),
            (Moment::Map, Program::Rust) => self.containers(clients).iter().any(Container::is_map),
            (Moment::Reduce | Moment::Commit, Program::Rust) => {
                let containers = self.containers(clients);
                containers.iter().any(Container::is_reduce) && !containers.iter().any(Container::is_map)
            }
        }
    }

    fn check_output(&mut self, clients: &Clients, has_succeeded: bool) -> Result<(), String> {
        if has_succeeded && clients.hadoop(&["fs", "-cat", &self.part()]).text() != expected_output() {
            return Err("the counts are wrong".to_owned());
        }
        Ok(())
    }

    fn output_paths(&self) -> Vec<String> {
        vec![self.output.clone(), format!("{}/_SUCCESS", self.output), self.part()]
    }

    fn run_again(&mut self, clients: &Clients) -> Outcome {
        clients.run_with_input(Client::Howdah, &self.args, b"")
    }
}
