//! A put from a pipe and a get into one, which go only as far as the suite lets them.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use howdah_testkit::Outcome;

use crate::clients::{Client, Clients, Running};
use crate::plan::Moment;
use crate::round::Paced;
use crate::wait_until;

/// The file that gets read.
const SOURCE: &str = "/faults/source";
const PIECE: usize = 64 << 10;

/// Eight blocks and a bit.
static CONTENT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut content = vec![0; (32 << 20) + 12_345];
    fastrand::Rng::with_seed(1).fill(&mut content);
    content
});

pub fn upload_source(clients: &Clients) {
    clients.upload(SOURCE, &CONTENT);
}

/// How many bytes may pass through the pipe, and how many have.
#[derive(Default)]
struct Valve {
    allowed: AtomicUsize,
    passed: AtomicUsize,
}

impl Valve {
    /// Waits until it is open, and returns how many bytes may pass next.
    fn next(&self) -> usize {
        let room = || self.allowed.load(Ordering::SeqCst).saturating_sub(self.passed.load(Ordering::SeqCst));
        wait_until(Duration::MAX, || room() > 0);
        room().min(PIECE)
    }
}

pub struct Transfer {
    /// Where a put goes. A get has none.
    target: Option<String>,
    args: Vec<String>,
    running: Running,
    valve: Arc<Valve>,
    /// It returns what a get has received.
    pump: Option<JoinHandle<Vec<u8>>>,
    received: Vec<u8>,
}

impl Transfer {
    pub fn put(clients: &Clients, client: Client, directory: &Path, remote: &str) -> Self {
        let target = format!("{remote}/file");
        let args = ["fs", "-put", "-", &target].map(String::from).to_vec();
        let (pipe, valve) = (make_pipe(directory, "in"), Arc::new(Valve::default()));
        let pump = thread::spawn({
            let valve = Arc::clone(&valve);
            move || {
                let mut pipe = File::options().write(true).open(pipe).unwrap();
                let mut rest = CONTENT.as_slice();
                while !rest.is_empty() {
                    let Ok(count) = pipe.write(&rest[..valve.next().min(rest.len())]) else { break };
                    valve.passed.fetch_add(count, Ordering::SeqCst);
                    rest = &rest[count..];
                }
                // The end of the input is held back too, so that a fault can strike as the file is closed.
                valve.next();
                Vec::new()
            }
        });
        Self {
            target: Some(target),
            running: clients.start(client, directory, &args),
            args,
            valve,
            pump: Some(pump),
            received: Vec::new(),
        }
    }

    pub fn get(clients: &Clients, client: Client, directory: &Path) -> Self {
        // Hadoop's `-get` cannot write to a pipe.
        let args = ["fs", "-cat", SOURCE].map(String::from).to_vec();
        let (pipe, valve) = (make_pipe(directory, "out"), Arc::new(Valve::default()));
        let pump = thread::spawn({
            let valve = Arc::clone(&valve);
            move || {
                let (mut pipe, mut received) = (File::open(pipe).unwrap(), Vec::new());
                loop {
                    let count = (&mut pipe).take(valve.next() as u64).read_to_end(&mut received).unwrap();
                    if count == 0 {
                        return received;
                    }
                    valve.passed.fetch_add(count, Ordering::SeqCst);
                }
            }
        });
        Self {
            target: None,
            running: clients.start(client, directory, &args),
            args,
            valve,
            pump: Some(pump),
            received: Vec::new(),
        }
    }

    fn bytes_at(&self, moment: Moment) -> usize {
        let Moment::Percent(percent) = moment else { panic!("a transfer has no {moment:?}") };
        // A get whose last bytes fit into the pipe would end.
        let length = if self.target.is_some() { CONTENT.len() } else { CONTENT.len() - (4 << 20) };
        length * percent / 100
    }
}

fn make_pipe(directory: &Path, name: &str) -> PathBuf {
    fs::create_dir_all(directory).unwrap();
    Outcome::of(Command::new("mkfifo").arg(directory.join(name))).success();
    directory.join(name)
}

impl Paced for Transfer {
    fn running(&self) -> &Running {
        &self.running
    }

    fn allow(&self, moment: Option<Moment>) {
        self.valve.allowed.store(moment.map_or(usize::MAX, |moment| self.bytes_at(moment)), Ordering::SeqCst);
    }

    fn has_reached(&mut self, _: &Clients, moment: Moment) -> bool {
        self.valve.passed.load(Ordering::SeqCst) >= self.bytes_at(moment)
    }

    fn check_output(&mut self, clients: &Clients, has_succeeded: bool) -> Result<(), String> {
        if let Some(pump) = self.pump.take() {
            self.received = pump.join().unwrap();
        }
        if let Some(target) = &self.target {
            self.received = clients.hadoop(&["fs", "-cat", target]).stdout;
        }
        if !CONTENT.starts_with(&self.received) {
            return Err("the bytes differ".to_owned());
        }
        if has_succeeded && self.received.len() != CONTENT.len() {
            return Err(format!("there are {} bytes of {}", self.received.len(), CONTENT.len()));
        }
        Ok(())
    }

    fn output_paths(&self) -> Vec<String> {
        self.target.iter().cloned().collect()
    }

    fn run_again(&mut self, clients: &Clients) -> Outcome {
        let outcome = clients.run_with_input(Client::Howdah, &self.args, &CONTENT);
        self.received.clone_from(&outcome.stdout);
        outcome
    }
}
