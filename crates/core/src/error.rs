//! The one error type: a cause in a line, the evidence that goes with it, and what to do about it.
//!
//! The parts stay apart until the error is printed, so code asks for the one that it needs and never reads a message.

use std::fmt::{self, Display};
use std::io;
use std::sync::OnceLock;

/// The result of anything in howdah that can fail.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// What went wrong, as far as a caller acts on it: exit codes and Hadoop's messages follow from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A command line or a setting is wrong.
    Usage,
    /// A path or a job does not exist.
    NotFound,
    /// A path exists, and must not.
    AlreadyExists,
    /// The input is damaged or malformed, so reading it again would fail again.
    BadData,
    /// The job's own code has failed, panicked or stopped making progress.
    UserCode,
    /// A store has failed to give what it holds. Whoever passes the error on must not blame the data or the code.
    Unreadable,
    /// The job cannot work as it is set up. Unlike [`Usage`](Self::Usage) it has the exit code of a failed job, as it
    /// has on Hadoop.
    Misconfigured,
    /// Access was refused.
    PermissionDenied,
    /// A disk or a quota is full.
    StorageFull,
    /// A rename would leave its mount, so the file must be copied.
    CrossesDevices,
    /// Whoever read our output has gone.
    BrokenPipe,
    /// The job was killed, or another of its tasks failed first.
    Cancelled,
    /// Anything else.
    Other,
}

/// A failure. Any [`std::error::Error`] converts into it, so `?` works in mappers and reducers. It is one
/// itself, so `?` also turns it into an `anyhow::Error` or a `Box<dyn std::error::Error>`.
///
/// It is one pointer wide, which keeps a `Result` cheap in per-record code.
#[derive(Clone)]
pub struct Error(Box<Detail>);

#[derive(Clone, Debug)]
struct Detail {
    kind: ErrorKind,
    shortage: Option<Shortage>,
    cause: String,
    /// Where it happened, innermost first.
    places: Vec<Place>,
    command: Option<FailedCommand>,
    input: Option<TaskInput>,
    /// The input file that was being read. The message names it among its places.
    file: Option<String>,
    attempt: Option<String>,
    hint: Option<String>,
    /// The text of [`Error::message`], which is made when it is first asked for.
    message: OnceLock<String>,
}

#[derive(Clone, Debug)]
enum Place {
    Named(String),
    Record(RecordLocation),
}

/// Something that the machine has run out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortage {
    /// Room on a disk.
    Disk,
    /// File descriptors.
    OpenFiles,
    /// Memory.
    Memory,
}

impl Shortage {
    /// Classifies text from outside, such as a child's stderr or Hadoop's diagnostics, by the operating system's words.
    pub fn mentioned_in(text: &str) -> Option<Self> {
        if text.contains("No space left on device") {
            Some(Self::Disk)
        } else if text.contains("Too many open files") {
            Some(Self::OpenFiles)
        } else if text.contains("Cannot allocate memory") {
            Some(Self::Memory)
        } else {
            None
        }
    }

    fn of_os_error(code: i32) -> Option<Self> {
        match code {
            libc::ENOSPC => Some(Self::Disk),
            libc::EMFILE | libc::ENFILE => Some(Self::OpenFiles),
            libc::ENOMEM => Some(Self::Memory),
            _ => None,
        }
    }
}

/// The input record that a mapper failed on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordLocation {
    /// The file that holds it.
    pub file: String,
    /// Where it is in that file.
    pub position: Position,
}

/// A position in an input file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// A line, counted from 1.
    Line(u64),
    /// A record that is not a line, counted from 1.
    Record(u64),
    /// An offset, where counting the records before it would take too long.
    Byte(u64),
}

/// A child process that has failed. Secrets are already hidden in both of its texts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailedCommand {
    /// What it was run as, such as `mapper`.
    pub role: String,
    /// Its command line.
    pub line: String,
    /// The last lines of its standard error.
    pub stderr: Vec<String>,
}

/// All that a task was to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TaskInput {
    /// The parts of files that make up a map task's split. A generated task has none.
    Split(Vec<InputRange>),
    /// A reduce task's partition.
    Partition {
        /// Its number, from 0.
        number: u32,
        /// How many partitions the job has.
        count: u32,
    },
}

/// A run of bytes in an input file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputRange {
    /// The file.
    pub file: String,
    /// The offset of the first byte.
    pub start: u64,
    /// The number of bytes.
    pub length: u64,
}

/// How many of a split's ranges a message names.
const RANGES_SHOWN: usize = 5;

impl Error {
    /// An error of the given kind.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self(Box::new(Detail {
            kind,
            shortage: None,
            cause: message.to_string(),
            places: Vec::new(),
            command: None,
            input: None,
            file: None,
            attempt: None,
            hint: None,
            message: OnceLock::new(),
        }))
    }

    /// An error of no particular kind.
    pub fn msg(message: impl Display) -> Self {
        Self::new(ErrorKind::Other, message)
    }

    /// A wrong command line or setting.
    pub fn usage(message: impl Display) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// Input that is damaged or malformed.
    pub fn bad_data(message: impl Display) -> Self {
        Self::new(ErrorKind::BadData, message)
    }

    /// A fault of the job's own code.
    pub fn user_code(message: impl Display) -> Self {
        Self::new(ErrorKind::UserCode, message)
    }

    /// The same error, as one of another kind.
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Gives the error `kind`, unless it has a kind more telling than [`Other`](ErrorKind::Other).
    pub fn or_kind(self, kind: ErrorKind) -> Self {
        if self.0.kind == ErrorKind::Other { self.with_kind(kind) } else { self }
    }

    /// Adds what the user can do about it.
    pub fn with_hint(mut self, hint: impl Display) -> Self {
        self.0.hint = Some(hint.to_string());
        self
    }

    /// The same error with another [`message`](Self::message). The new text takes the place of the evidence too, so
    /// that nothing survives of a secret that the caller has hidden.
    pub fn reworded(&self, message: String) -> Self {
        let mut reworded = Self::new(self.0.kind, message);
        reworded.0.shortage = self.0.shortage;
        reworded.0.attempt = self.0.attempt.clone();
        reworded.0.hint = self.0.hint.clone();
        reworded
    }

    /// Puts `place: ` before the message.
    pub fn context(mut self, place: impl Display) -> Self {
        self.edit().places.push(Place::Named(place.to_string()));
        self
    }

    /// Names the input record on which it arose, before the message.
    pub fn at_record(mut self, location: RecordLocation) -> Self {
        self.edit().places.push(Place::Record(location));
        self
    }

    /// The same error without its [record](Self::record), for a reader that is told the record apart.
    pub fn without_record(mut self) -> Self {
        self.edit().places.retain(|place| !matches!(place, Place::Record(_)));
        self
    }

    /// Adds the child process that failed. Its stderr may show that the cause is a [`Shortage`].
    pub fn with_command(mut self, command: FailedCommand) -> Self {
        let detail = self.edit();
        if detail.shortage.is_none() {
            detail.shortage = command.stderr.iter().find_map(|line| Shortage::mentioned_in(line));
        }
        detail.command = Some(command);
        self
    }

    /// Adds the input of the task that failed.
    pub fn with_input(mut self, input: TaskInput) -> Self {
        self.edit().input = Some(input);
        self
    }

    /// Notes the input file that was being read. This adds nothing to the message.
    pub fn in_file(mut self, file: impl Display) -> Self {
        self.0.file = Some(file.to_string());
        self
    }

    /// Notes the id of the attempt that it ended. The id is not part of the message.
    pub fn in_attempt(mut self, id: impl Display) -> Self {
        self.0.attempt = Some(id.to_string());
        self
    }

    fn edit(&mut self) -> &mut Detail {
        self.0.message.take();
        &mut self.0
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What the machine ran out of, if that is the cause.
    pub fn shortage(&self) -> Option<Shortage> {
        self.0.shortage
    }

    /// The input record on which it arose, if that is known.
    pub fn record(&self) -> Option<&RecordLocation> {
        self.0.places.iter().find_map(|place| match place {
            Place::Record(location) => Some(location),
            Place::Named(_) => None,
        })
    }

    /// The input file that was being read, if that is known.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The child process that failed, if one did.
    pub fn command(&self) -> Option<&FailedCommand> {
        self.0.command.as_ref()
    }

    /// The input of the task that failed, where no single record is to blame.
    pub fn input(&self) -> Option<&TaskInput> {
        self.0.input.as_ref()
    }

    /// The id of the attempt that it ended, if it arose in one.
    pub fn attempt(&self) -> Option<&str> {
        self.0.attempt.as_deref()
    }

    /// The cause with its places and its evidence, but without the hint.
    pub fn message(&self) -> &str {
        self.0.message()
    }

    /// The remedy, if one is known.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// Wraps the error to cross a `Read` or `Write`. Converting back restores it whole.
    pub fn into_io(self) -> io::Error {
        io::Error::other(self.0)
    }
}

impl Detail {
    fn message(&self) -> &str {
        self.message.get_or_init(|| {
            let mut first_line = String::new();
            for place in self.places.iter().rev() {
                first_line += &format!("{place}: ");
            }
            let mut lines = vec![first_line + &self.cause];
            if let Some(command) = &self.command {
                lines.push(command.to_string());
            }
            if let Some(input) = &self.input {
                lines.push(input.to_string());
            }
            lines.join("\n")
        })
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::Record(RecordLocation { file, position }) => match position {
                Position::Line(number) => write!(f, "{file}, line {number}"),
                Position::Record(number) => write!(f, "{file}, record {number}"),
                Position::Byte(offset) => write!(f, "{file}, at byte {offset}"),
            },
        }
    }
}

impl Display for FailedCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.role, self.line)?;
        if !self.stderr.is_empty() {
            write!(f, "\nthe end of its stderr:\n    {}", self.stderr.join("\n    "))?;
        }
        Ok(())
    }
}

impl Display for TaskInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Partition { number, count } => write!(f, "input: partition {number} of {count}"),
            Self::Split(ranges) if ranges.is_empty() => f.write_str("input: none"),
            Self::Split(ranges) => {
                let mut lines = Vec::new();
                for InputRange { file, start, length } in ranges.iter().take(RANGES_SHOWN) {
                    lines.push(format!("input: {file}:{start}+{length}"));
                }
                if ranges.len() > RANGES_SHOWN {
                    lines.push(format!("and {} more", ranges.len() - RANGES_SHOWN));
                }
                f.write_str(&lines.join("\n"))
            }
        }
    }
}

impl Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        if let Some(hint) = &self.hint {
            write!(f, "\nhint: {hint}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Detail {}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// No type has this trait.
trait Never {}

// An error type cannot usually both convert from every error and be an error, since the conversion below would then
// overlap with the standard library's `From<T> for T`. So that conversion asks for `Unpin`, which other errors have,
// and this unsatisfiable implementation takes the place of the automatic one.
impl Unpin for Error where for<'a> &'a Error: Never {}

impl<E: std::error::Error + Unpin + 'static> From<E> for Error {
    #[cold]
    fn from(error: E) -> Self {
        let Some(error) = (&error as &dyn std::error::Error).downcast_ref::<io::Error>() else {
            return Self::foreign(ErrorKind::Other, &error, None);
        };
        if let Some(detail) = error.get_ref().and_then(|inner| inner.downcast_ref::<Box<Detail>>()) {
            return Self(detail.clone());
        }
        let kind = match error.kind() {
            io::ErrorKind::NotFound => ErrorKind::NotFound,
            io::ErrorKind::AlreadyExists => ErrorKind::AlreadyExists,
            io::ErrorKind::PermissionDenied => ErrorKind::PermissionDenied,
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => ErrorKind::StorageFull,
            io::ErrorKind::CrossesDevices => ErrorKind::CrossesDevices,
            io::ErrorKind::BrokenPipe => ErrorKind::BrokenPipe,
            _ if error.get_ref().is_some_and(|inner| inner.is::<howdah_engine::Stopped>()) => ErrorKind::Cancelled,
            _ => ErrorKind::Other,
        };
        Self::foreign(kind, error, error.raw_os_error())
    }
}

impl Error {
    /// Converts an error of another type. A library that wraps the system's error keeps only its words.
    fn foreign(kind: ErrorKind, error: &dyn Display, os_error: Option<i32>) -> Self {
        let mut converted = Self::new(kind, error);
        converted.0.shortage = match os_error {
            Some(code) => Shortage::of_os_error(code),
            None => Shortage::mentioned_in(&converted.0.cause),
        };
        converted
    }
}

/// Names the place of a failure: a file, a setting, a task.
pub trait Context<T> {
    /// Puts `place: ` before the error's message. `place` runs only on failure.
    fn context<D: Display>(self, place: impl FnOnce() -> D) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    #[inline]
    fn context<D: Display>(self, place: impl FnOnce() -> D) -> Result<T> {
        self.map_err(|error| error.into().context(place()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn converts_from_other_errors_and_into_them() {
        fn parse(text: &str) -> Result<u8> {
            Ok(text.parse()?)
        }
        fn boxed(text: &str) -> Result<u8, Box<dyn std::error::Error + Send + Sync>> {
            Ok(parse(text)?)
        }
        let error = boxed("x").unwrap_err().downcast::<Error>().unwrap();
        assert_eq!(error.message(), "invalid digit found in string");
    }

    #[test]
    fn a_shortage_comes_from_the_system_or_from_stderr_and_never_from_our_words() {
        let full = Error::from(io::Error::from_raw_os_error(libc::ENOSPC)).context("a.txt").reworded("hidden".into());
        assert_eq!(full.shortage(), Some(Shortage::Disk));
        assert_eq!(Error::msg("bad record: No space left on device").shortage(), None);

        let stderr = vec!["sort: Too many open files".to_owned()];
        let child =
            Error::msg("code 2").with_command(FailedCommand { role: "mapper".into(), line: "sort".into(), stderr });
        assert_eq!(child.shortage(), Some(Shortage::OpenFiles));
    }

    #[test]
    fn evidence_stays_data_and_is_printed_around_the_cause() {
        let location = RecordLocation { file: "a.txt".into(), position: Position::Line(3) };
        let error = Error::msg("bad").context("field 2").at_record(location.clone());
        assert_eq!(error.message(), "a.txt, line 3: field 2: bad");
        let error = error.with_input(TaskInput::Partition { number: 1, count: 2 }).with_hint("mend it");
        assert_eq!(error.record(), Some(&location));
        assert_eq!(error.to_string(), "a.txt, line 3: field 2: bad\ninput: partition 1 of 2\nhint: mend it");
    }

    #[test]
    fn survives_a_trip_through_io() {
        let error = Error::from(Error::usage("bad").with_hint("mend it").into_io()).context("a.txt");
        assert_eq!(error.kind(), ErrorKind::Usage);
        assert_eq!(error.to_string(), "a.txt: bad\nhint: mend it");
    }
}
