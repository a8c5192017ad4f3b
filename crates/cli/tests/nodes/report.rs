//! The line for each fault, and the tables at the end.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use crate::faults::Harm;
use crate::plan::{Action, Fault, Operation, Target};

/// How a round ended.
#[derive(Default)]
pub struct Verdict {
    pub howdah_succeeded: bool,
    pub hadoop_succeeded: bool,
    /// What howdah said, if it failed.
    pub cause: String,
    /// What howdah did wrong. To fail cleanly is not among them.
    pub problems: Vec<String>,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub rounds: u32,
    pub faults: u32,
    pub howdah_succeeded: u32,
    pub hadoop_succeeded: u32,
    /// The rounds in which howdah did something wrong.
    pub wrong: u32,
}

pub struct Report {
    started: Instant,
    /// Whether the ResourceManager now remembers its jobs when it restarts.
    pub has_recovery: bool,
    pub total: Tally,
    by_operation: BTreeMap<Operation, Tally>,
    by_kind: BTreeMap<String, u32>,
    faults_of_round: u32,
}

impl Report {
    pub fn new() -> Self {
        Self {
            started: Instant::now(),
            has_recovery: false,
            total: Tally::default(),
            by_operation: BTreeMap::new(),
            by_kind: BTreeMap::new(),
            faults_of_round: 0,
        }
    }

    fn say(&self, line: &str) {
        println!("{:5} s  {line}", self.started.elapsed().as_secs());
    }

    /// Returns the round's number.
    pub fn begin_round(&mut self, operation: Operation) -> u32 {
        self.faults_of_round = 0;
        self.say(&format!("round {}: {operation}", self.total.rounds + 1));
        self.total.rounds + 1
    }

    /// Notes a fault that struck while howdah's operation was under way.
    pub fn count(&mut self, fault: &Fault, harm: &Harm) {
        let mut kind = fault.kind();
        if fault.target == Target::ResourceManager && fault.action == Action::Restart {
            kind += if self.has_recovery { ", with recovery" } else { ", without recovery" };
        }
        let length = match fault.action {
            Action::Silence(Some(length)) => format!(" for {length:.1?}"),
            _ => String::new(),
        };
        self.faults_of_round += 1;
        let number = self.total.faults + self.faults_of_round;
        self.say(&format!("  fault {number}: {kind} ({harm}){length} at {:?}", fault.moment));
        *self.by_kind.entry(kind).or_default() += 1;
    }

    pub fn miss(&self, fault: &Fault) {
        self.say(&format!("  not counted: {} at {:?} did not meet howdah's operation", fault.kind(), fault.moment));
    }

    pub fn end_round(&mut self, operation: Operation, verdict: Verdict, logs: &Path) {
        let word = |has_succeeded| if has_succeeded { "succeeded" } else { "failed" };
        self.say(&format!("  howdah {}, Hadoop {}", word(verdict.howdah_succeeded), word(verdict.hadoop_succeeded)));
        if !verdict.cause.is_empty() {
            self.say(&format!("  howdah said: {:.400}", verdict.cause));
        }
        for problem in &verdict.problems {
            self.say(&format!("  WRONG: {problem:.600}"));
        }
        if logs.exists() {
            self.say(&format!("  the logs are in {}", logs.display()));
        }
        for tally in [&mut self.total, self.by_operation.entry(operation).or_default()] {
            tally.rounds += 1;
            tally.faults += self.faults_of_round;
            tally.howdah_succeeded += u32::from(verdict.howdah_succeeded);
            tally.hadoop_succeeded += u32::from(verdict.hadoop_succeeded);
            tally.wrong += u32::from(!verdict.problems.is_empty());
        }
    }

    pub fn print_tables(&self) {
        println!("\n| Fault | Struck |\n| --- | --- |");
        for (kind, count) in &self.by_kind {
            println!("| {kind} | {count} |");
        }
        println!("\n| Operation | Runs | Faults | howdah succeeded | Hadoop succeeded | howdah did wrong |");
        println!("| --- | --- | --- | --- | --- | --- |");
        let rows = self.by_operation.iter().map(|(operation, tally)| (operation.to_string(), tally));
        for (name, tally) in rows.chain([("All".to_owned(), &self.total)]) {
            let Tally { rounds, faults, howdah_succeeded, hadoop_succeeded, wrong } = tally;
            println!("| {name} | {rounds} | {faults} | {howdah_succeeded} | {hadoop_succeeded} | {wrong} |");
        }
    }

    #[track_caller]
    pub fn assert_passed(&self) {
        assert_eq!(self.total.wrong, 0, "howdah did wrong in some rounds");
        assert!(self.total.howdah_succeeded >= self.total.hadoop_succeeded, "Hadoop's client succeeded more often");
    }
}
