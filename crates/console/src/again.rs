//! Runs again a job that was started from a shell: the same command line, with another output.
//!
//! The record has masked the command's secrets. The words that held them are the request's arguments, for the user to
//! fill in.

use std::path::PathBuf;

use howdah_core::conf::MASK;
use howdah_core::{Error, Result};
use howdah_runtime::history::JobRecord;
use howdah_store::Path;

use crate::request::{Invocation, JobRequest, ProgramChoice, quote};
use crate::state::Console;
use crate::{catalog, runs};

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
        output: record.job.output.clone(),
        arguments: quote(&masked_words(&record)),
        properties: Default::default(),
        place: Some(catalog::place_of(&record.status)),
    })
}

/// The command of the job `id`, writing to the output of `request`.
pub fn invocation(console: &Console, id: &str, request: &JobRequest) -> Result<Invocation> {
    let record = record(console, id)?;
    let refuse = |why: &str| Error::usage(format!("{id} cannot be run again from here: {why}"));
    let place = catalog::place_of(&record.status);
    let JobRequest { files, inputs, arguments, properties, .. } = request;
    if !(files.is_empty() && inputs.is_empty() && properties.is_empty())
        || request.place.is_some_and(|wanted| wanted != place)
    {
        return Err(refuse("only its output can change"));
    }
    let [program, words @ ..] = &record.origin.command[..] else { return Err(refuse("it has no command line")) };
    if words.last().is_some_and(|word| word == "…") {
        return Err(refuse("its command line was too long to record"));
    }
    // The job's environment is not recorded, and it may be what chose the place.
    let chooses = |word: &String| word == "--config" || word == "-jt" || word.contains(howdah_runtime::spec::FRAMEWORK);
    if place != console.place && !words.iter().any(chooses) {
        return Err(refuse("the console's configuration would send it to another place"));
    }
    let at = output_word(&record, words).ok_or_else(|| refuse("its output is not a word of its command line"))?;
    let typed = shlex::split(arguments).ok_or_else(|| refuse("the arguments have an unclosed quote"))?;
    let masked = masked_words(&record);
    if !typed.is_empty() && typed.len() != masked.len() {
        return Err(refuse("only its output can change, and its arguments must be one word for each that was masked"));
    }
    let mut arguments = words.to_vec();
    for (word, typed) in arguments.iter_mut().filter(|word| word.contains(MASK)).zip(typed) {
        *word = typed;
    }
    arguments[at] = request.output(console)?.ok_or_else(|| refuse("it needs an output"))?.to_string();
    let directory = PathBuf::from(&record.origin.directory);
    let executable = match program.as_str() {
        "howdah" => console.howdah.clone(),
        _ if program.contains('/') => directory.join(program),
        _ => program.into(),
    };
    Ok(Invocation {
        executable,
        arguments,
        directory,
        config_dir: console.config_dir.clone(),
        variables: Default::default(),
    })
}

/// The arguments of a request to repeat the job `id`, before the user has filled them in.
pub fn blank_arguments(console: &Console, id: &str) -> Result<String> {
    Ok(quote(&masked_words(&record(console, id)?)))
}

fn masked_words(record: &JobRecord) -> Vec<String> {
    record.origin.command.iter().skip(1).filter(|word| word.contains(MASK)).cloned().collect()
}

fn record(console: &Console, id: &str) -> Result<JobRecord> {
    console.jobs.find(id)?.record.ok_or_else(|| Error::usage(format!("{id} was not submitted from this machine")))
}

/// The position of the output: after Streaming's `-output`, or else the last word that names it.
fn output_word(record: &JobRecord, words: &[String]) -> Option<usize> {
    let output = Path::parse(record.job.output.as_ref()?).ok()?;
    let names_it = |word: &String| match Path::parse(word) {
        Ok(path) if path.as_std().is_absolute() => path.as_std() == output.as_std(),
        Ok(path) if output.is_local() => Path::local(record.origin.directory.as_ref()).join(path.as_std()) == output,
        Ok(path) => output.as_std().ends_with(path.as_std()),
        Err(_) => false,
    };
    let option = words.windows(2).position(|pair| pair[0] == "-output" && names_it(&pair[1]));
    option.map(|at| at + 1).or_else(|| words.iter().rposition(names_it))
}
