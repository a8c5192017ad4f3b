//! The table of howdah's commands, and the tree that clap makes of it for parsing, help and completions.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{ArgMatches, Args, CommandFactory};
use howdah_core::conf::{Configuration, apply_generic_options};
use howdah_core::{Error, Result};

use crate::{
    Global, archive, classpath, completions, distcp, doctor, example, fs, help, jar, job, man, new, sandbox, serve,
    shims, splits, streaming, version,
};

/// One of howdah's commands.
pub struct Command {
    /// The word that selects it.
    name: &'static str,
    /// Its branch of the tree.
    describe: fn() -> clap::Command,
    handler: Handler,
}

/// The function that runs a command, by the way in which the command's words are parsed.
enum Handler {
    /// The command reads its words itself, as Hadoop's commands must. Its branch of the tree only describes it.
    Words(fn(&Global, Vec<OsString>) -> Result<ExitCode>),
    /// The command is howdah's own, and clap parses its words.
    Own(fn(&Global, &ArgMatches) -> Result<ExitCode>),
    /// As `Own`, but Hadoop's generic options may come first. They have been applied to the configuration.
    OwnAfterGenericOptions(fn(Configuration, &ArgMatches) -> Result<ExitCode>),
}

/// In the order of the help page.
const COMMANDS: &[Command] = &[
    Command::new("streaming", streaming::describe, Handler::Words(streaming::run)),
    Command::new("jar", jar::describe, Handler::Words(jar::run)),
    Command::new("example", example::describe, Handler::Words(example::run)),
    Command::new("splits", splits::Arguments::command, Handler::OwnAfterGenericOptions(splits::run)),
    Command::new("fs", help::describe_fs, Handler::Words(fs::run)),
    Command::new("distcp", distcp::describe, Handler::Words(distcp::run)),
    Command::new("archive", archive::describe, Handler::Words(archive::run)),
    Command::new("job", job::describe, Handler::Words(job::run)),
    Command::new("new", new::Arguments::command, Handler::Own(new::run)),
    Command::new("serve", serve::Arguments::command, Handler::Own(serve::run)),
    Command::new("sandbox", sandbox::Arguments::command, Handler::Own(sandbox::run)),
    Command::new("doctor", doctor::Arguments::command, Handler::OwnAfterGenericOptions(doctor::run)),
    Command::new("shims", shims::Arguments::command, Handler::Own(shims::run)),
    Command::new("classpath", classpath::Arguments::command, Handler::Own(classpath::run)),
    Command::new("version", version::describe, Handler::Own(version::run)),
    Command::new("completions", completions::Arguments::command, Handler::Own(completions::run)),
    Command::new("man", man::Arguments::command, Handler::Own(man::run)),
    Command::new("help", help::describe, Handler::Words(help::run)),
];

const EXAMPLES: &str = "\
Examples:
  howdah example wordcount books/ counts
  howdah streaming -input logs -output hosts -mapper 'cut -f 1' -reducer 'uniq -c'
  howdah fs -cat 'counts/part-*'

Jobs run on this machine, unless the configuration sets mapreduce.framework.name to yarn.
`howdah doctor` says which, and `howdah help COMMAND` describes a command.";

impl Command {
    const fn new(name: &'static str, describe: fn() -> clap::Command, handler: Handler) -> Self {
        Self { name, describe, handler }
    }

    /// Runs the command on the words after its name.
    pub fn run(&self, global: &Global, args: Vec<OsString>) -> Result<ExitCode> {
        match self.handler {
            Handler::Words(run) => run(global, args),
            Handler::Own(run) => run(global, &self.parse(args)),
            Handler::OwnAfterGenericOptions(run) => {
                let mut conf = global.configuration()?;
                let args = apply_generic_options(&mut conf, args)?;
                run(conf, &self.parse(args))
            }
        }
    }

    fn branch(&self) -> clap::Command {
        (self.describe)().name(self.name)
    }

    /// If the words are wrong or ask for help, clap answers and ends the process.
    fn parse(&self, args: Vec<OsString>) -> ArgMatches {
        self.branch().bin_name(format!("howdah {}", self.name)).no_binary_name(true).get_matches_from(args)
    }
}

/// The command called `name`.
pub fn named(name: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.name == name)
}

/// The error for a word that is no command.
pub fn unknown(name: &str) -> Error {
    let error = Error::usage(format!("{name}: unknown command"));
    let bare = name.trim_start_matches('-');
    if fs::catalogue().any(|(command, _)| command == bare) {
        error.with_hint(format!("did you mean `howdah fs -{bare}`?"))
    } else {
        error.with_hint("`howdah help` lists the commands")
    }
}

/// The whole tree. Running a command builds only that command's branch, which keeps start-up short.
pub fn tree() -> clap::Command {
    Global::augment_args(clap::Command::new("howdah"))
        .version(version::OWN)
        .about("Run Hadoop MapReduce jobs on this machine or on a cluster")
        .override_usage("howdah [OPTIONS] <COMMAND> [ARGS]...\n       howdah [OPTIONS] <CLASSNAME> [ARGS]...")
        .subcommands(COMMANDS.iter().map(Command::branch))
        .disable_help_subcommand(true)
        .after_help(EXAMPLES)
}

#[cfg(test)]
mod tests {
    #[test]
    fn clap_accepts_the_tree() {
        super::tree().debug_assert();
    }
}
