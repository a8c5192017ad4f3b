//! Why a run has failed, in the terms by which a scheduler decides whether to try again.

use howdah_core::conf::Secrets;
use howdah_core::error::{Position, Shortage, TaskInput};
use howdah_core::{Error, ErrorKind};
use serde::{Deserialize, Serialize};

/// How the line starts that carries a [`Failure`] through Hadoop's diagnostics, which are only text. JSON follows.
const TAG: &str = "howdah.failure=";

/// What a failure is due to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// The command line or a setting is wrong.
    Usage,
    /// An input, or another file that the job names, does not exist.
    MissingInput,
    /// The output exists already.
    ExistingOutput,
    /// The user may not read or write something.
    PermissionDenied,
    /// The input is damaged or malformed.
    BadData,
    /// The job's own code has failed, panicked or hung.
    UserCode,
    /// A machine, a disk, the network or a server has failed.
    Infrastructure,
    /// Someone has stopped the job or its client.
    Killed,
}

/// The cause of a run's failure, as its report gives it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// What it is due to.
    pub kind: FailureKind,
    /// The cause with its evidence, in any number of lines.
    pub message: String,
    /// What to do about it.
    pub hint: Option<String>,
    /// The input file that was being read.
    pub file: Option<String>,
    /// The line in that file, from 1.
    pub line: Option<u64>,
    /// The record in that file, from 1, if it does not hold lines.
    pub record: Option<u64>,
    /// The offset in that file, if counting its lines or records would take too long.
    pub byte: Option<u64>,
}

impl Failure {
    /// A failure of which nothing more is known.
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None, file: None, line: None, record: None, byte: None }
    }

    /// What an error of the client's means, such as one for which it has refused the job.
    pub fn of_client(error: &Error) -> Self {
        let mut failure = Self::new(kind_of(error), error.message());
        failure.hint = error.hint().or(error.shortage().map(remedy)).map(str::to_owned);
        if let Some(location) = error.record() {
            failure.file = Some(location.file.clone());
            match location.position {
                Position::Line(number) => failure.line = Some(number),
                Position::Record(number) => failure.record = Some(number),
                Position::Byte(offset) => failure.byte = Some(offset),
            }
        } else if let Some(file) = error.file() {
            failure.file = Some(file.to_owned());
        } else if let Some(TaskInput::Split(ranges)) = error.input()
            && let [only] = &ranges[..]
        {
            failure.file = Some(only.file.clone());
        }
        failure
    }

    /// What an error that has ended a started job means.
    pub fn of_job(error: &Error) -> Self {
        let mut failure = Self::of_client(error);
        // The inputs were there when the job was planned. What is gone now is as likely a file of the job's own.
        if failure.kind == FailureKind::MissingInput {
            failure.kind = FailureKind::Infrastructure;
        }
        failure
    }

    /// A copy with no secret in it.
    pub fn masked(&self, secrets: &Secrets) -> Self {
        let mask = |text: &String| secrets.redact_message(text);
        Self {
            message: mask(&self.message),
            hint: self.hint.as_ref().map(mask),
            file: self.file.as_ref().map(mask),
            ..self.clone()
        }
    }

    /// The message, and after it a line with all the rest, for [`take_tag`](Self::take_tag) in the client.
    pub fn tagged_message(&self) -> String {
        let rest = Self { message: String::new(), ..self.clone() };
        format!("{}\n{TAG}{}", self.message, serde_json::to_string(&rest).expect("a failure is plain data"))
    }

    /// Finds the failure in diagnostics that hold a [tagged message](Self::tagged_message), and removes the tag's line.
    pub fn take_tag(diagnostics: &mut String) -> Option<Self> {
        // The evidence may quote anything, so only the last tag is ours.
        let (message, rest) = diagnostics.rsplit_once(&format!("\n{TAG}"))?;
        let (json, after) = rest.split_at(rest.find('\n').unwrap_or(rest.len()));
        let failure = Self { message: message.to_owned(), ..serde_json::from_str(json).ok()? };
        *diagnostics = format!("{message}{after}");
        Some(failure)
    }
}

fn kind_of(error: &Error) -> FailureKind {
    match error.kind() {
        ErrorKind::Cancelled => FailureKind::Killed,
        ErrorKind::Usage | ErrorKind::Misconfigured => FailureKind::Usage,
        // A program that finds the disk full is not to blame for its exit status.
        _ if error.shortage().is_some() => FailureKind::Infrastructure,
        ErrorKind::NotFound => FailureKind::MissingInput,
        ErrorKind::AlreadyExists => FailureKind::ExistingOutput,
        ErrorKind::PermissionDenied => FailureKind::PermissionDenied,
        ErrorKind::BadData => FailureKind::BadData,
        ErrorKind::UserCode => FailureKind::UserCode,
        _ => FailureKind::Infrastructure,
    }
}

/// What to do about a shortage.
pub(crate) fn remedy(shortage: Shortage) -> &'static str {
    match shortage {
        Shortage::Disk => "free some space; mapreduce.cluster.local.dir moves spills to another disk",
        Shortage::OpenFiles => "raise the limit with `ulimit -n`, or lower howdah.workers",
        Shortage::Memory => "lower howdah.memory or howdah.workers",
    }
}

#[cfg(test)]
mod tests {
    use howdah_core::error::{FailedCommand, RecordLocation};

    use super::*;

    #[test]
    fn crosses_as_text_even_if_the_evidence_quotes_a_tag() {
        let quoted = Failure::new(FailureKind::Infrastructure, "a record").tagged_message();
        let location = RecordLocation { file: "a\nb".into(), position: Position::Line(3) };
        let sent = Failure::of_job(&Error::bad_data(quoted).at_record(location).with_hint("mend it"));
        let mut diagnostics = sent.tagged_message() + "\nhint: mend it";
        assert_eq!(Failure::take_tag(&mut diagnostics).as_ref(), Some(&sent));
        assert_eq!(diagnostics, sent.message + "\nhint: mend it");
        assert_eq!(Failure::take_tag(&mut "Container released on a *lost* node".to_owned()), None);
    }

    #[test]
    fn a_program_that_finds_the_disk_full_is_not_to_blame() {
        let kind = |stderr: &str| {
            let command = FailedCommand { role: "mapper".into(), line: "sort".into(), stderr: vec![stderr.into()] };
            Failure::of_job(&Error::user_code("code 2").with_command(command)).kind
        };
        assert_eq!(kind("sort: No space left on device"), FailureKind::Infrastructure);
        assert_eq!(kind("sort: invalid option"), FailureKind::UserCode);
    }
}
