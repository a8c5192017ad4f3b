//! A job as the API describes it, and the command line that runs it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use howdah_core::conf::{self, Configuration, Secrets};
use howdah_core::{Error, Result};
use howdah_format::split;
use howdah_runtime::spec::FRAMEWORK;
use howdah_store::Path;
use serde::{Deserialize, Serialize};

use crate::state::Console;
use crate::{again, upload};

const DEFAULT_PYTHON: &str = "python3";

/// Where a job runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    Local,
    Cluster,
}

/// What to run.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub enum ProgramChoice {
    Example {
        name: String,
    },
    Jar {
        path: String,
        main: Option<String>,
    },
    Streaming {
        mapper: String,
        reducer: Option<String>,
        combiner: Option<String>,
    },
    Executable {
        path: String,
    },
    /// A script on the howdah package.
    Python {
        path: String,
        /// One program, by its path or by its name on the console's `PATH`.
        interpreter: Option<String>,
        /// Files that the script imports, and that do not lie beside it.
        #[serde(default)]
        modules: Vec<String>,
    },
    /// The command line of a job that was started from a shell. The request's arguments are its masked words.
    Earlier {
        job: String,
    },
}

/// A job to run or to plan.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JobRequest {
    pub program: ProgramChoice,
    /// What `-files` ships.
    #[serde(default)]
    pub files: Vec<String>,
    #[serde(default)]
    pub inputs: Vec<String>,
    pub output: Option<String>,
    /// More words for the end of the command line, quoted as for a shell. Nothing in them is expanded.
    #[serde(default)]
    pub arguments: String,
    #[serde(default)]
    pub properties: BTreeMap<String, String>,
    /// By default, where the console's configuration sends jobs.
    pub place: Option<Place>,
}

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

impl JobRequest {
    /// The inputs, qualified and checked.
    pub fn inputs(&self, console: &Console) -> Result<Vec<Path>> {
        self.inputs.iter().map(|input| console.access.resolve_pattern(input)).collect()
    }

    /// The output, qualified and checked.
    pub fn output(&self, console: &Console) -> Result<Option<Path>> {
        self.output.as_deref().map(|output| console.access.resolve(output)).transpose()
    }

    /// The properties, and the one that sends the job elsewhere than the configuration would.
    pub fn settings(&self, console: &Console) -> Result<BTreeMap<String, String>> {
        if let Some(key) = self.properties.keys().find(|key| key.is_empty() || key.contains('=') || *key == FRAMEWORK) {
            let hint = if key == FRAMEWORK { "choose the place instead" } else { "a key is a name without =" };
            return Err(Error::usage(format!("{key:?} cannot be set as a property")).with_hint(hint));
        }
        let mut settings = self.properties.clone();
        match (self.place, console.place) {
            (Some(Place::Local), Place::Cluster) => {
                settings.insert(FRAMEWORK.into(), "local".into());
            }
            (Some(Place::Cluster), Place::Local) => {
                return Err(Error::usage(format!("no cluster is configured ({})", console.conf.source())).with_hint(
                    "start the console with HADOOP_CONF_DIR or --config naming the cluster's configuration",
                ));
            }
            _ => {}
        }
        Ok(settings)
    }

    /// Checks the request, and gives its command.
    pub fn invocation(&self, console: &Console) -> Result<Invocation> {
        let text = |path: &str| upload::resolve(console, path).map(|path| path.to_string_lossy().into_owned());
        let mut executable = console.howdah.clone();
        let mut words: Vec<String> = Vec::new();
        let mut variables = BTreeMap::new();
        match &self.program {
            ProgramChoice::Example { name } => words.extend(["example".into(), name.clone()]),
            ProgramChoice::Jar { path, main } => {
                words.extend(["jar".into(), text(path)?]);
                words.extend(main.clone());
            }
            ProgramChoice::Streaming { .. } => words.push("streaming".into()),
            ProgramChoice::Executable { path } => executable = upload::resolve(console, path)?,
            ProgramChoice::Python { path, interpreter, modules } => {
                let interpreter = interpreter.as_deref().unwrap_or(DEFAULT_PYTHON);
                if interpreter.is_empty() {
                    return Err(Error::usage("the interpreter is empty").with_hint("name one, such as python3"));
                }
                executable = interpreter.into();
                words.push(text(path)?);
                if !modules.is_empty() {
                    variables.insert("PYTHONPATH".into(), module_path(console, modules)?);
                }
            }
            ProgramChoice::Earlier { job } => return again::invocation(console, job, self)?.checked(),
        }
        for (key, value) in self.settings(console)? {
            words.extend(["-D".into(), format!("{key}={value}")]);
        }
        let files = self.files.iter().map(|file| text(file)).collect::<Result<Vec<_>>>()?;
        if let Some(file) = files.iter().find(|file| file.contains([',', '#'])) {
            return Err(Error::usage(format!("{file} cannot be shipped, as its path holds a comma or a #")));
        }
        if !files.is_empty() {
            words.extend(["-files".into(), files.join(",")]);
        }
        let inputs = self.inputs(console)?;
        let output = self.output(console)?.map(|path| path.to_string());
        if let ProgramChoice::Streaming { mapper, reducer, combiner } = &self.program {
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
        } else {
            words.extend(inputs.iter().map(Path::to_string));
            words.extend(output);
        }
        let typed =
            shlex::split(&self.arguments).ok_or_else(|| Error::usage("the arguments have an unclosed quote"))?;
        words.extend(typed);
        let directory = std::env::current_dir()?;
        let config_dir = console.config_dir.clone();
        Invocation { executable, arguments: words, directory, config_dir, variables }.checked()
    }

    /// Its command for a shell, with secrets masked.
    pub fn command_line(&self, console: &Console) -> Result<String> {
        let Invocation { executable, arguments, directory, config_dir, variables } = &match self.program {
            ProgramChoice::Earlier { .. } => self.redacted(console)?.invocation(console)?,
            _ => self.invocation(console)?,
        };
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
        parts.push(quote(&self.secrets(&console.conf).redact_arguments(arguments)));
        Ok(parts.join(" "))
    }

    /// A name for the list of jobs, until the job has given its own.
    pub fn name(&self) -> String {
        let file = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
        match &self.program {
            _ if let Some(name) = self.properties.get("mapreduce.job.name") => name.clone(),
            ProgramChoice::Example { name } => name.clone(),
            ProgramChoice::Jar { path, main } => main.clone().unwrap_or_else(|| file(path)),
            ProgramChoice::Streaming { .. } => "streaming".into(),
            ProgramChoice::Executable { path } | ProgramChoice::Python { path, .. } => file(path),
            ProgramChoice::Earlier { job } => format!("{job} again"),
        }
    }

    /// The site and the properties may name more secrets, and variables that are none.
    fn secrets(&self, site: &Configuration) -> Secrets {
        let mut conf = site.clone();
        for (key, value) in &self.properties {
            conf.set(key, value);
        }
        Secrets::of(&conf)
    }

    /// A copy with its secrets masked, which may be kept and shown.
    pub fn redacted(&self, console: &Console) -> Result<Self> {
        // Only the earlier job's own settings told which of its words are secrets.
        if let ProgramChoice::Earlier { job } = &self.program {
            return Ok(Self { arguments: again::blank_arguments(console, job)?, ..self.clone() });
        }
        let secrets = self.secrets(&console.conf);
        let mut copy = self.clone();
        for (key, value) in &mut copy.properties {
            *value = secrets.redact_setting(key.trim(), value);
        }
        let words = shlex::split(&self.arguments).unwrap_or_default();
        let masked = secrets.redact_arguments(&words);
        if masked != words {
            copy.arguments = quote(&masked);
        }
        if let ProgramChoice::Streaming { mapper, reducer, combiner } = &mut copy.program {
            for command in [Some(mapper), reducer.as_mut(), combiner.as_mut()].into_iter().flatten() {
                *command = secrets.redact_arguments([&command]).concat();
            }
        }
        Ok(copy)
    }
}

impl Invocation {
    fn checked(self) -> Result<Self> {
        if self.arguments.iter().any(|word| word.contains('\0')) {
            return Err(Error::usage("a command line cannot hold a NUL character"));
        }
        Ok(self)
    }

    /// Fails if a secret of an earlier job, which was never kept, has not been typed again.
    pub fn refuse_masks(&self) -> Result {
        match self.arguments.iter().find(|word| word.contains(conf::MASK)) {
            Some(word) => Err(Error::usage(format!("{word} stands for a secret")).with_hint("enter its value again")),
            None => Ok(()),
        }
    }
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

/// Words as a shell reads them.
pub fn quote(words: &[String]) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    let is_bare =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "=,:/._-+@%".contains(c));
    let quoted =
        words.iter().map(|word| if is_bare(word) { word.into() } else { quoter.quote(word).unwrap_or_default() });
    quoted.collect::<Vec<std::borrow::Cow<str>>>().join(" ")
}
