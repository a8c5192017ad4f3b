//! Runs again a job that was started from a shell: the same command line, with an output of the user's choice.

use std::path::PathBuf;

use howdah_core::{Error, Result};
use howdah_runtime::history::JobRecord;
use howdah_runtime::launch::BACKGROUND_FLAG;
use howdah_store::Path;

use crate::command::Invocation;
use crate::request::{JobRequest, ProgramChoice};
use crate::state::Console;
use crate::{catalog, runs};

/// The names under which howdah submits jobs. Its shims take the same words as it does.
const OWN_NAMES: [&str; 4] = ["howdah", "hadoop", "mapred", "yarn"];

/// The request that would repeat a job.
pub fn request(console: &Console, id: &str) -> Result<JobRequest> {
    let record = record(console, id)?;
    if let Some(request) = record.origin.tag.as_ref().and_then(|run| runs::request(console, run).ok()) {
        return Ok(request);
    }
    Ok(JobRequest {
        program: ProgramChoice::Earlier { job: id.to_owned() },
        files: Vec::new(),
        inputs: Vec::new(),
        output: named_output(console, &record)?.map(|(_, output)| output),
        operands: Vec::new(),
        arguments: String::new(),
        properties: Default::default(),
        place: Some(catalog::place_of(&record.status)),
        secrets: Vec::new(),
    })
}

/// The command of the job `id`, writing to the output of `request`.
pub fn invocation(console: &Console, id: &str, request: &JobRequest) -> Result<Invocation> {
    let record = record(console, id)?;
    let refuse = |why: &str| Error::usage(format!("{id} cannot be run again from here: {why}"));
    let place = catalog::place_of(&record.status);
    let JobRequest { files, inputs, operands, arguments, properties, .. } = request;
    if !(files.is_empty() && inputs.is_empty() && operands.is_empty() && arguments.is_empty() && properties.is_empty())
        || request.place.is_some_and(|wanted| wanted != place)
    {
        return Err(refuse("only its output can change"));
    }
    let mut words = typed_command(&record);
    if words.last().is_none_or(|word| word == "…") {
        return Err(refuse("its command line was too long to record"));
    }
    // The job's environment is not recorded, and it may be what chose the place.
    let chooses = |word: &String| word == "--config" || word == "-jt" || word.contains(howdah_runtime::spec::FRAMEWORK);
    if place != console.place && !words.iter().any(chooses) {
        return Err(refuse("the console's configuration would send it to another place"));
    }
    match (named_output(console, &record)?, request.output(console)?) {
        (Some((at, _)), Some(output)) => words[at] = output.to_string(),
        (Some(_), None) => return Err(refuse("it needs an output")),
        (None, Some(_)) => return Err(refuse("its output is not a word of its command line")),
        (None, None) => {}
    }
    let program = words.remove(0);
    let directory = PathBuf::from(&record.origin.directory);
    let executable = match &record.origin.replay_with {
        _ if program.contains('/') => directory.join(program),
        _ if OWN_NAMES.contains(&&*program) => console.howdah.clone(),
        // The shell found it on a `PATH` that the console may not have.
        Some(found) if found.rsplit('/').next() == Some(&program) => found.into(),
        _ => program.into(),
    };
    Ok(Invocation { executable, arguments: words, directory, ..Invocation::of_howdah(console) })
}

/// The command line that the user gave, with secrets masked.
pub fn typed_command(record: &JobRecord) -> Vec<String> {
    let mut words = record.origin.command.clone();
    if words.get(1).is_some_and(|word| word == BACKGROUND_FLAG) {
        words.remove(1);
    }
    words
}

/// The record of a job.
pub fn record(console: &Console, id: &str) -> Result<JobRecord> {
    console.jobs.find(id)?.record.ok_or_else(|| Error::usage(format!("{id} was not submitted from this machine")))
}

/// The output that the job's command names, and its position. It may be that of a later job of the same process.
fn named_output(console: &Console, record: &JobRecord) -> Result<Option<(usize, String)>> {
    let mut siblings = console.catalog.recorded()?;
    siblings.retain(|job| job.pid == record.origin.pid && job.summary.started >= record.status.started);
    siblings.sort_by_key(|job| job.summary.started);
    for sibling in siblings {
        if let Some(output) = &sibling.output
            && let Some(at) = position_of(output, record)
        {
            return Ok(Some((at, output.clone())));
        }
    }
    Ok(None)
}

/// The position of `output` in the typed command: after Streaming's `-output`, or else the last word that names it.
fn position_of(output: &str, record: &JobRecord) -> Option<usize> {
    let words = typed_command(record);
    let output = Path::parse(output).ok()?;
    let names_it = |word: &String| match Path::parse(word) {
        Ok(path) if path.as_std().is_absolute() => path.as_std() == output.as_std(),
        Ok(path) if output.is_local() => Path::local(record.origin.directory.as_ref()).join(path.as_std()) == output,
        Ok(path) => output.as_std().ends_with(path.as_std()),
        Err(_) => false,
    };
    let option = words.windows(2).position(|pair| pair[0] == "-output" && names_it(&pair[1]));
    option.map(|at| at + 1).or_else(|| words.iter().rposition(names_it)).filter(|&at| at > 0)
}
