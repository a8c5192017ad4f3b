//! What a request would do, without doing it.

use howdah_core::{Error, Result};
use howdah_format::InputFormat;
use howdah_format::split::Api;
use howdah_runtime::spec;
use howdah_store::{Files, Path};
use serde_json::{Value, json};

use crate::browse::refuse_existing;
use crate::request::{JobRequest, ProgramChoice};
use crate::state::Console;

const SPLITS_SHOWN: usize = 50;
const REASONS_SHOWN: usize = 3;

/// The command line, the splits, and the first thing that would stop the job.
pub fn preview(console: &Console, request: &JobRequest) -> Result<Value> {
    let invocation = request.invocation(console)?;
    let inputs = request.inputs(console)?;
    let input = if inputs.is_empty() { Ok(None) } else { splits(console, request, &inputs).map(Some) };
    let vacant = |output: Path| refuse_existing(&*console.access.files.of(&output)?, &output);
    let output = match request.output(console)? {
        Some(output) => vacant(output).map_err(|error| error.with_hint("choose a new output")),
        None => Ok(()),
    };
    let warning = input.as_ref().err().cloned().or(output.err()).or(invocation.refuse_masks().err());
    Ok(json!({
        "command": request.command_line(console)?,
        "warning": warning.as_ref().map(Error::to_string),
        "input": input.ok(),
    }))
}

fn splits(console: &Console, request: &JobRequest, inputs: &[Path]) -> Result<Value> {
    let mut conf = console.conf.clone();
    for (key, value) in request.settings(console)? {
        conf.set(key, value);
    }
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
        reasons.push("This is the plan for lines of text. A job that names another input format may differ.");
    }
    let plan = InputFormat::from_conf(&conf)?.plan(&Files::new(&conf)?, inputs, api)?;
    if !plan.files.iter().all(|file| console.access.allows(&file.path)) {
        return Err(console.access.refusal("a link in the input"));
    }
    for reason in &plan.reasons {
        if reasons.len() < REASONS_SHOWN && !reasons.contains(&&**reason) {
            reasons.push(reason);
        }
    }
    let shown = plan.splits.iter().take(SPLITS_SHOWN).filter_map(|split| {
        let first = split.ranges.first()?;
        Some(json!({ "path": first.path.to_string(), "start": first.start, "length": split.length(), "hosts": split.hosts }))
    });
    Ok(json!({
        "files": plan.files.len(),
        "bytes": plan.files.iter().map(|file| file.len).sum::<u64>(),
        "maps": plan.splits.len(),
        "reasons": reasons,
        "splits": shown.collect::<Vec<_>>(),
    }))
}
