//! A job as the API describes it.

use std::collections::BTreeMap;

use howdah_core::conf::{Configuration, Secrets};
use howdah_core::{Error, Result};
use howdah_runtime::spec::{FRAMEWORK, NAME};
use howdah_store::Path;
use serde::{Deserialize, Serialize};

use crate::again;
use crate::command::quote;
use crate::state::Console;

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
        /// The word by which a jar of several programs is told which to run. It must come before the properties.
        subcommand: Option<String>,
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
    /// The command line of a job that was started from a shell.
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
    /// Words that follow the output, exactly as they are.
    #[serde(default)]
    pub operands: Vec<String>,
    /// More words for the end of the command line, quoted as for a shell. Nothing in them is expanded.
    #[serde(default)]
    pub arguments: String,
    #[serde(default)]
    pub properties: BTreeMap<String, String>,
    /// By default, where the console's configuration sends jobs.
    pub place: Option<Place>,
    /// What takes the place of each mask in the command, in order. It is never written anywhere.
    #[serde(default, skip_serializing)]
    pub secrets: Vec<String>,
}

impl JobRequest {
    /// The inputs, qualified and checked.
    pub fn inputs(&self, console: &Console) -> Result<Vec<Path>> {
        self.inputs.iter().map(|input| console.access.resolve_pattern(input)).collect()
    }

    /// The output, qualified and checked.
    pub fn output(&self, console: &Console) -> Result<Option<Path>> {
        let Some(output) = &self.output else { return Ok(None) };
        let directory = match &self.program {
            ProgramChoice::Earlier { job } => again::record(console, job)?.origin.directory.into(),
            _ => console.access.directory.clone(),
        };
        console.access.resolve_from(&directory, output).map(Some)
    }

    /// The properties, and the one that sends the job elsewhere than the configuration would.
    pub fn settings(&self, console: &Console) -> Result<BTreeMap<String, String>> {
        for key in self.properties.keys() {
            let hint = match key.trim() {
                FRAMEWORK => "choose the place instead",
                name if name.is_empty() || name.starts_with('-') || name.contains('=') => {
                    "a key is a name, without -D or ="
                }
                _ => continue,
            };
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

    /// A name for the list of jobs, until the job has given its own.
    pub fn name(&self) -> String {
        let file = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
        match &self.program {
            _ if let Some(name) = self.properties.get(NAME) => name.clone(),
            ProgramChoice::Example { name } => name.clone(),
            ProgramChoice::Jar { path, main, subcommand } => {
                subcommand.clone().or(main.clone()).unwrap_or_else(|| file(path))
            }
            ProgramChoice::Streaming { .. } => "streaming".into(),
            ProgramChoice::Executable { path } | ProgramChoice::Python { path, .. } => file(path),
            ProgramChoice::Earlier { job } => format!("{job} again"),
        }
    }

    /// The console's configuration, with the properties set.
    pub fn configuration(&self, console: &Console) -> Configuration {
        let mut conf = console.conf.clone();
        for (key, value) in &self.properties {
            conf.set(key, value);
        }
        conf
    }

    /// A copy with its secrets masked, which may be kept and shown.
    pub fn redacted(&self, console: &Console) -> Self {
        let secrets = Secrets::of(&self.configuration(console));
        let mut copy = Self { operands: secrets.redact_arguments(&self.operands), secrets: Vec::new(), ..self.clone() };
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
        copy
    }
}
