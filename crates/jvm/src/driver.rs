//! Runs a user's main class, as `bin/hadoop` and `RunJar` do.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use howdah_core::conf::Configuration;
use howdah_core::{Error, Result};
use howdah_runtime::spec::Framework;

use super::bridge::Bridge;
use super::code::Code;
use super::session::{Exit, Reporting, Session};
use super::{Environment, Jar};

/// How many of a jar's main classes a message lists.
const CANDIDATES_SHOWN: usize = 40;

/// What `RunJar` exits with when it has nothing to run.
const NOTHING_TO_RUN: u8 = 255;

/// Pig asks whether a job has ended only this often, in milliseconds. Its default of up to 5 s is meant for a cluster.
const QUICK_PIG: &str = "-Dpig.jobcontrol.sleep=10";

/// Hadoop's usage line, which scripts look for.
const USAGE: &str = "RunJar jarFile [mainClass] args...";

/// `hadoop jar FILE [CLASS] ARGS`, where the file may be a directory of classes. The exit code is the driver's.
pub fn run_jar(conf: &Configuration, args: &[OsString]) -> Result<ExitCode> {
    let refuse = |message: String| {
        eprintln!("{message}");
        Ok(ExitCode::from(NOTHING_TO_RUN))
    };
    let Some((path, args)) = args.split_first().map(|(path, args)| (Path::new(path), args)) else {
        return refuse(USAGE.into());
    };
    if !path.is_file() && !path.is_dir() {
        let shown = std::path::absolute(path).unwrap_or_default();
        return refuse(format!("JAR does not exist or is not a normal file: {}", shown.display()));
    }
    let manifest = |jar: &Path| Jar::open(jar)?.manifest_main_class();
    // A damaged jar is refused before anything is fetched.
    let declared = if path.is_file() { manifest(path)? } else { None };
    let launcher = Launcher::new(conf)?;
    let (code, declared) = if path.is_file() {
        (Code::of_jar(path)?, declared)
    } else {
        let code = Code::of_directory(path, launcher.session.directory(), launcher.environment.installation())?;
        let declared = code.job_jar.as_deref().map(manifest).transpose()?.flatten();
        (code, declared)
    };
    match (declared, args.split_first()) {
        (Some(class), _) => launcher.run(code, &class, args),
        (None, Some((class, args))) => launcher.run(code, &class.to_string_lossy(), args),
        (None, None) => refuse(format!("{USAGE}\n{} names no main class; {}", path.display(), candidates(&code)?)),
    }
}

/// `hadoop CLASS ARGS`, for a class of Hadoop's or on `HADOOP_CLASSPATH`. The exit code is the driver's.
pub fn run_class(conf: &Configuration, class: &str, args: &[OsString]) -> Result<ExitCode> {
    Launcher::new(conf)?.run(Code::default(), class, args)
}

/// Runs a Streaming job that names Java classes, through Hadoop's own Streaming. `args` are as the user typed them.
pub fn run_streaming(conf: &Configuration, args: Vec<OsString>) -> Result<ExitCode> {
    run_class(conf, "howdah.Streaming", &file_options_as_generic(args))
}

/// Turns each `-file` into an item of `-files`. For a local job, Streaming would unpack those files over the
/// working directory.
fn file_options_as_generic(mut args: Vec<OsString>) -> Vec<OsString> {
    let mut files = Vec::new();
    while let Some(at) = args.iter().position(|word| word == "-file") {
        let count = args[at + 1..].iter().take_while(|word| !word.as_encoded_bytes().starts_with(b"-")).count();
        files.extend(args.drain(at..=at + count).skip(1));
    }
    if files.is_empty() {
        return args;
    }
    if let Some(at) = args.iter().position(|word| word == "-files").filter(|at| at + 1 < args.len()) {
        files.extend(args.drain(at..at + 2).skip(1));
    }
    [vec!["-files".into(), files.join(",".as_ref())], args].concat()
}

/// Everything that is needed to start a driver, except the driver's own code.
struct Launcher {
    environment: Environment,
    bridge: Bridge,
    session: Session,
    is_local: bool,
}

impl Launcher {
    fn new(conf: &Configuration) -> Result<Self> {
        let environment = Environment::load(conf)?;
        let bridge = Bridge::prepare(environment.installation())?;
        let session = Session::new(conf, environment.installation(), Reporting::On)?;
        let is_local = matches!(Framework::from_conf(conf), Ok(Framework::Local));
        Ok(Self { environment, bridge, session, is_local })
    }

    fn run(&self, mut code: Code, class: &str, args: &[OsString]) -> Result<ExitCode> {
        let Self { environment, bridge, session, is_local } = self;
        let class = class.replace('/', ".");
        code.add_libjars(args);
        let jvms = bridge.jvms(environment, if *is_local { &[QUICK_PIG] } else { &[] })?;
        match session.run(jvms, &code, &environment.user_entries(), &class, args)? {
            Exit::Code(status) => Ok(ExitCode::from(status)),
            Exit::NoMain(thrown) => Err(explain(&class, &thrown, &code, environment)?),
        }
    }
}

/// Says why a main class could not be run, from what Java has thrown.
fn explain(class: &str, thrown: &str, code: &Code, environment: &Environment) -> Result<Error> {
    let (exception, detail) = thrown.split_once(": ").unwrap_or((thrown, ""));
    let (problem, hint) = match exception {
        "java.lang.ClassNotFoundException" => ("there is no such class".to_owned(), candidates(code)?),
        "java.lang.NoSuchMethodException" => ("it has no public static main(String[])".to_owned(), candidates(code)?),
        "java.lang.NoClassDefFoundError" if detail.contains("wrong name") => (detail.to_owned(), candidates(code)?),
        "java.lang.NoClassDefFoundError" => (
            format!("it needs the class {}", detail.replace('/', ".")),
            "name its library with -libjars or HADOOP_CLASSPATH, or put it in the jar's lib/".to_owned(),
        ),
        "java.lang.UnsupportedClassVersionError" => {
            let version = environment.installation().jdk().version();
            (detail.to_owned(), format!("set JAVA_HOME to a newer Java, or compile with --release {version}"))
        }
        _ => return Ok(Error::msg(format!("cannot run {class}: {thrown}"))),
    };
    Ok(Error::msg(format!("cannot run {class}: {problem}")).with_hint(hint))
}

fn candidates(code: &Code) -> Result<String> {
    let Some(jar) = &code.job_jar else {
        return Ok("put its jar on HADOOP_CLASSPATH, or use `howdah jar`".into());
    };
    let classes = Jar::open(jar)?.main_classes()?;
    Ok(match classes.len() {
        0 => "none of its classes has a main method".into(),
        1..=CANDIDATES_SHOWN => format!("these classes have a main method: {}", classes.join(", ")),
        count => format!("{count} classes have a main method: {}, …", classes[..CANDIDATES_SHOWN].join(", ")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_options_join_the_generic_list() {
        let words = |line: &str| line.split(' ').map(OsString::from).collect::<Vec<_>>();
        let rewritten = file_options_as_generic(words("-D a=b -files c#d -file e f -input in -file g"));
        assert_eq!(rewritten, words("-files e,f,g,c#d -D a=b -input in"));
    }
}
