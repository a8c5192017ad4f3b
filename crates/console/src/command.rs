//! The command line that runs a request.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use howdah_core::conf::{MASK, Secrets};
use howdah_core::{Error, Result};
use howdah_format::split;
use howdah_runtime::history;
use howdah_store::Path;
use serde::{Deserialize, Serialize};

use crate::guard::TOKEN_VARIABLE;
use crate::request::{JobRequest, ProgramChoice};
use crate::state::Console;
use crate::{again, upload};

const DEFAULT_PYTHON: &str = "python3";

/// A command, ready to start. No shell reads it.
#[derive(Serialize, Deserialize)]
pub struct Invocation {
    pub executable: PathBuf,
    pub arguments: Vec<String>,
    pub directory: PathBuf,
    /// Its `HADOOP_CONF_DIR`, where it does not inherit that.
    pub config_dir: Option<PathBuf>,
    /// What else it has in its environment, besides the console's own variables.
    #[serde(default)]
    pub variables: BTreeMap<String, String>,
}

impl Invocation {
    /// The `howdah` command, with no arguments yet.
    pub fn of_howdah(console: &Console) -> Self {
        Self {
            executable: console.howdah.clone(),
            arguments: Vec::new(),
            directory: console.access.directory.clone(),
            config_dir: console.config_dir.clone(),
            variables: BTreeMap::new(),
        }
    }

    /// The process, with no input.
    pub fn command(&self) -> Result<Command> {
        let mut command = Command::new(&self.executable);
        command.args(&self.arguments).current_dir(&self.directory).stdin(Stdio::null());
        command.envs(self.config_dir.iter().map(|dir| ("HADOOP_CONF_DIR", dir))).envs(&self.variables);
        // The home may have been given as a relative path.
        command.env("HOWDAH_HOME", history::home()?).env_remove(TOKEN_VARIABLE);
        Ok(command)
    }

    /// For each mask that stands for a secret of an earlier job, the word that holds it.
    pub fn masked_words(&self) -> Vec<&str> {
        self.arguments.iter().flat_map(|word| word.matches(MASK).map(move |_| word.as_str())).collect()
    }

    /// Puts `secrets` in the place of the masks, in order. It fails unless there is one for each.
    pub fn with_secrets(mut self, secrets: &[String]) -> Result<Self> {
        let masked = self.masked_words();
        if let Some(word) = masked.get(secrets.len()) {
            return Err(Error::usage(format!("{word} stands for a secret")).with_hint("enter its value again"));
        }
        if secrets.len() > masked.len() {
            return Err(Error::usage(format!("there are more secrets than the command's {} masks", masked.len())));
        }
        let mut secrets = secrets.iter();
        for word in &mut self.arguments {
            let mut filled = String::new();
            for (n, piece) in word.split(MASK).enumerate() {
                if n > 0 {
                    filled.extend(secrets.next().map(String::as_str));
                }
                filled.push_str(piece);
            }
            *word = filled;
        }
        if self.arguments.iter().any(|word| word.contains('\0')) {
            return Err(Error::usage("a command line cannot hold a NUL character"));
        }
        Ok(self)
    }
}

/// The command of a request, with its masks still in it.
pub fn of(console: &Console, request: &JobRequest) -> Result<Invocation> {
    let local = |path: &str| upload::resolve(console, path).map(|path| path.to_string_lossy().into_owned());
    let mut invocation = Invocation::of_howdah(console);
    let words = &mut invocation.arguments;
    match &request.program {
        ProgramChoice::Example { name } => words.extend(["example".into(), name.clone()]),
        ProgramChoice::Jar { path, main, subcommand } => {
            words.extend(["jar".into(), local(path)?]);
            words.extend(main.iter().chain(subcommand).cloned());
        }
        ProgramChoice::Streaming { .. } => words.push("streaming".into()),
        ProgramChoice::Executable { path } => invocation.executable = upload::resolve(console, path)?,
        ProgramChoice::Python { path, interpreter, modules } => {
            let interpreter = interpreter.as_deref().unwrap_or(DEFAULT_PYTHON);
            if interpreter.is_empty() {
                return Err(Error::usage("the interpreter is empty").with_hint("name one, such as python3"));
            }
            invocation.executable = interpreter.into();
            words.push(local(path)?);
            if !modules.is_empty() {
                invocation.variables.insert("PYTHONPATH".into(), module_path(console, modules)?);
            }
        }
        ProgramChoice::Earlier { job } => return again::invocation(console, job, request),
    }
    for (key, value) in request.settings(console)? {
        words.extend(["-D".into(), format!("{key}={value}")]);
    }
    let files = request.files.iter().map(|file| local(file)).collect::<Result<Vec<_>>>()?;
    if let Some(file) = files.iter().find(|file| file.contains([',', '#'])) {
        return Err(Error::usage(format!("{file} cannot be shipped, as its path holds a comma or a #")));
    }
    if !files.is_empty() {
        words.extend(["-files".into(), files.join(",")]);
    }
    words.extend(paths_and_stages(console, request)?);
    words.extend(request.operands.iter().cloned());
    words.extend(shlex::split(&request.arguments).ok_or_else(|| Error::usage("the arguments have an unclosed quote"))?);
    Ok(invocation)
}

/// The inputs and the output: as operands, or as Streaming's options together with its commands.
fn paths_and_stages(console: &Console, request: &JobRequest) -> Result<Vec<String>> {
    let inputs = request.inputs(console)?;
    let output = request.output(console)?.map(|path| path.to_string());
    let ProgramChoice::Streaming { mapper, reducer, combiner } = &request.program else {
        return Ok(inputs.iter().map(Path::to_string).chain(output).collect());
    };
    let mut words = Vec::new();
    for input in inputs {
        words.extend(["-input".into(), split::format_inputs(&[input])]);
    }
    for (option, value) in [
        ("-output", output.as_ref()),
        ("-mapper", Some(mapper)),
        ("-combiner", combiner.as_ref()),
        ("-reducer", reducer.as_ref()),
    ] {
        if let Some(value) = value {
            words.extend([option.into(), value.clone()]);
        }
    }
    Ok(words)
}

/// The `PYTHONPATH` on which `modules` come first. Each upload has a directory of its own.
fn module_path(console: &Console, modules: &[String]) -> Result<String> {
    let mut directories = Vec::new();
    for module in modules {
        let directory = upload::resolve(console, module)?.with_file_name("").to_string_lossy().into_owned();
        if directory.contains(':') {
            return Err(Error::usage(format!("{module} cannot be imported, as its directory's path holds a colon")));
        }
        directories.push(directory);
    }
    directories.extend(std::env::var("PYTHONPATH").ok().filter(|own| !own.is_empty()));
    Ok(directories.join(":"))
}

/// The command of a request as it would be typed into a shell, with secrets masked.
pub fn for_shell(console: &Console, request: &JobRequest) -> Result<String> {
    let Invocation { executable, arguments, directory, config_dir, variables } = &of(console, request)?;
    let path = |path: &PathBuf| quote(&[path.to_string_lossy().into_owned()]);
    let mut parts = Vec::new();
    if std::env::current_dir().is_ok_and(|here| here != *directory) {
        parts.push(format!("cd {} &&", path(directory)));
    }
    if let Some(dir) = config_dir {
        parts.push(format!("HADOOP_CONF_DIR={}", path(dir)));
    }
    for (name, value) in variables {
        parts.push(format!("{name}={}", quote(std::slice::from_ref(value))));
    }
    parts.push(if *executable == console.howdah { "howdah".into() } else { path(executable) });
    // The site and the properties may name more secrets, and variables that are none.
    parts.push(quote(&Secrets::of(&request.configuration(console)).redact_arguments(arguments)));
    Ok(parts.join(" "))
}

/// Words as a shell reads them.
pub fn quote(words: &[String]) -> String {
    let mut quoted = Vec::new();
    for word in words {
        let is_bare = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "=,:/._-+@%".contains(c));
        // `shlex` would double each backslash, so that a pattern no longer looks as it was typed.
        quoted.push(if is_bare { word.clone() } else { format!("'{}'", word.replace('\'', r"'\''")) });
    }
    quoted.join(" ")
}
