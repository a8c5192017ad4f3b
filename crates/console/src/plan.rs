//! What a request would do, without doing it.

use howdah_core::{Error, ErrorKind, Result};
use howdah_format::InputFormat;
use howdah_format::split::Api;
use howdah_runtime::spec;
use howdah_store::{Files, Path};
use serde_json::{Value, json};

use crate::request::{JobRequest, ProgramChoice};
use crate::state::Console;
use crate::{check, command};

const SPLITS_SHOWN: usize = 50;
const REASONS_SHOWN: usize = 3;
/// How many other names are tried for an output that is taken.
const SUGGESTIONS_TRIED: u32 = 100;

/// How the input would be divided.
pub struct Splits {
    /// Each file, as often as it would be read.
    pub files: Vec<Path>,
    description: Value,
}

/// The command line, the splits, and the first thing that would stop the job.
pub fn preview(console: &Console, request: &JobRequest) -> Result<Value> {
    let invocation = command::of(console, request)?;
    let splits = splits(console, request);
    let objection = check::with_splits(console, request, &splits).err();
    let is_output_taken = objection.as_ref().is_some_and(|error| error.kind() == ErrorKind::AlreadyExists);
    Ok(json!({
        "command": command::for_shell(console, request)?,
        "warning": objection.as_ref().map(Error::to_string),
        "free_output": if is_output_taken { free_output(console, request)? } else { None },
        "secrets": invocation.masked_words(),
        "input": splits.ok().flatten().map(|splits| splits.description),
    }))
}

/// The first of `OUT-2`, `OUT-3` and so on that is free. A number in `OUT` may be a date, so it is never changed.
fn free_output(console: &Console, request: &JobRequest) -> Result<Option<String>> {
    let Some(taken) = request.output.as_deref().map(|output| output.trim_end_matches('/')) else { return Ok(None) };
    for number in 2..SUGGESTIONS_TRIED {
        let other = JobRequest { output: Some(format!("{taken}-{number}")), ..request.clone() };
        let Ok(Some(path)) = other.output(console) else { break };
        if console.access.files.of(&path)?.status(&path)?.is_none() && !console.runs.will_write(&path.to_string()) {
            return Ok(other.output);
        }
    }
    Ok(None)
}

/// Plans the request's input, if it has any.
pub fn splits(console: &Console, request: &JobRequest) -> Result<Option<Splits>> {
    let inputs = request.inputs(console)?;
    if inputs.is_empty() {
        return Ok(None);
    }
    let mut conf = request.configuration(console);
    let mut reasons = Vec::new();
    let api = if matches!(request.program, ProgramChoice::Streaming { .. }) { Api::Old } else { Api::New };
    let is_own_program = matches!(
        request.program,
        ProgramChoice::Jar { .. } | ProgramChoice::Executable { .. } | ProgramChoice::Python { .. }
    );
    if is_own_program {
        // Such a program chooses its own format, which may be one that only it has.
        for key in spec::INPUT_FORMAT.into_iter().chain(["stream.recordreader.class"]) {
            conf.forget(key);
        }
    }
    if is_own_program || request.arguments.contains("-input") {
        reasons
            .push("This is the plan for lines of text. A job that names another input format may differ.".to_owned());
    }
    let plan = InputFormat::from_conf(&conf)?.plan(&Files::new(&conf)?, &inputs, api)?;
    if !plan.files.iter().all(|file| console.access.allows(&file.path)) {
        return Err(console.access.refusal("a link in the input"));
    }
    for reason in &plan.reasons {
        let sentence = format!("What decides a split's length: {reason}.");
        if reasons.len() < REASONS_SHOWN && !reasons.contains(&sentence) {
            reasons.push(sentence);
        }
    }
    let shown = plan.splits.iter().take(SPLITS_SHOWN).filter_map(|split| {
        let first = split.ranges.first()?;
        Some(json!({ "path": first.path.to_string(), "start": first.start, "length": split.length(), "hosts": split.hosts }))
    });
    let description = json!({
        "files": plan.files.len(),
        "bytes": plan.files.iter().map(|file| file.len).sum::<u64>(),
        "maps": plan.splits.len(),
        "reasons": reasons,
        "splits": shown.collect::<Vec<_>>(),
    });
    Ok(Some(Splits { files: plan.files.iter().map(|file| file.path.clone()).collect(), description }))
}
