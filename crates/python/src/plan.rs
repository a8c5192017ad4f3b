//! A job as `howdah/_flow.py` describes it. Each name is that of the call in Python.

use serde::Deserialize;

use crate::interpreter::Interpreter;

/// The number of a chain of the job's functions, which only workers can read.
pub type ChainId = u32;

/// The number of some stored pairs.
pub type DatasetId = usize;

/// All that a task needs to lay the job out again.
#[derive(Deserialize)]
pub struct Shipped {
    pub plan: Plan,
    pub interpreter: Interpreter,
    /// The side file that holds the pickled functions.
    pub code: String,
}

#[derive(Deserialize)]
pub struct Plan {
    pub has_read_args: bool,
    pub counters: Vec<(String, String)>,
    pub side_files: Vec<SideFile>,
    pub statements: Vec<Statement>,
    pub ending: Ending,
}

#[derive(Deserialize)]
pub struct SideFile {
    pub path: String,
    pub is_text: bool,
}

/// What makes a dataset.
#[derive(Deserialize)]
#[serde(tag = "statement", rename_all = "snake_case")]
pub enum Statement {
    Store { id: DatasetId, pairs: Node },
    Loop(Loop),
}

#[derive(Deserialize)]
pub struct Loop {
    pub id: DatasetId,
    pub first: DatasetId,
    pub limit: u32,
    /// What the body calls the pairs that a round starts with.
    pub round: DatasetId,
    pub body: Vec<Statement>,
    pub next: Node,
    pub until: Option<Condition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    /// The counter with this number.
    Zero(usize),
    Empty(Node),
}

/// Some pairs, and how they come about.
#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "snake_case")]
pub enum Node {
    Map { origin: Origin, whole_tasks: bool, chain: ChainId },
    Dataset { id: DatasetId },
    MapPairs { pairs: Box<Node>, chain: ChainId },
    Reduce { pairs: Box<Node>, whole_tasks: bool, chain: ChainId },
    Union { pairs: Box<Node>, other: Box<Node> },
    Reducers { pairs: Box<Node>, count: u32 },
    TotalOrder { pairs: Box<Node> },
    SortValues { pairs: Box<Node> },
    Shuffle { pairs: Box<Node> },
    Sum { pairs: Box<Node> },
    Extreme { pairs: Box<Node>, greatest: bool },
    Distinct { pairs: Box<Node> },
    Count { pairs: Box<Node> },
    CountPerKey { pairs: Box<Node> },
    Top { pairs: Box<Node>, count: usize, per_key: bool, greatest: bool },
    Join { pairs: Box<Node>, right: Box<Node>, kind: JoinKind },
    JoinSmall { pairs: Box<Node>, small: Box<Node>, keeps_all: bool },
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JoinKind {
    Inner,
    Left,
    Outer,
}

/// What a mapper reads. Without paths, that is the operands.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Origin {
    Lines { paths: Option<Vec<String>> },
    Pairs { paths: Option<Vec<String>> },
    Rows { paths: Option<Vec<String>>, columns: Option<Columns> },
    Batches { paths: Option<Vec<String>>, columns: Option<Columns> },
    Generated { count: u32 },
}

#[derive(Deserialize)]
pub struct Columns {
    pub schema: String,
    /// The names of those in which a null makes a bad row.
    pub required: Vec<String>,
}

#[derive(Deserialize)]
#[serde(tag = "ending", rename_all = "snake_case")]
pub enum Ending {
    Write { written: Written, directory: Option<String> },
    WriteAll { outputs: Vec<Output>, directory: Option<String> },
    Collect { pairs: Node },
}

#[derive(Deserialize)]
pub struct Written {
    pub pairs: Node,
    /// The schema, if the pairs are written as a table.
    pub columns: Option<String>,
}

#[derive(Deserialize)]
pub struct Output {
    pub name: String,
    pub written: Written,
    pub settings: Vec<(String, String)>,
}
