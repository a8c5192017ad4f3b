//! Refuses the settings that go against a job's definition.
//!
//! A value in a file is a default, which the definition may override. A final value, or one that was set for this job,
//! is honoured or refused.

use howdah_core::Result;
use howdah_core::conf::Configuration;
use howdah_format::split;
use howdah_runtime::spec;
use howdah_store::Path;

use super::plan::Plan;

/// `given` has the settings that the job was made with, and `conf` has them as its code has left them.
pub(super) fn check(plan: &Plan, given: &Configuration, conf: &mut Configuration) -> Result {
    check_changes(given, conf)?;
    check_reducers(plan, conf)?;
    check_inputs(plan, conf)?;
    check_output(plan, conf)?;
    choose_format(conf, spec::INPUT_FORMAT)?;
    choose_format(conf, spec::OUTPUT_FORMAT)
}

/// Checks what the job's code has done through [`conf_mut`](super::Job::conf_mut).
fn check_changes(given: &Configuration, conf: &mut Configuration) -> Result {
    const WHAT: &str = "the job's definition, which sets that key itself";
    if let Some(key) = conf.take_overruled().first() {
        return Err(conf.contradiction(key, WHAT));
    }
    for (key, value) in given.iter() {
        if given.insists_on(key) && conf.raw(key) != Some(value) {
            let hint = "a definition that calls set_default leaves the choice to the job's user";
            return Err(given.contradiction(key, WHAT).with_hint(hint));
        }
    }
    Ok(())
}

fn check_reducers(plan: &Plan, conf: &Configuration) -> Result {
    let asked = conf.get_int(spec::REDUCES, 1)?;
    let mut is_honoured = false;
    let mut other_count = None;
    for stage in &plan.stages {
        match stage.reducers {
            None if asked == 0 => {
                return Err(conf.contradiction(spec::REDUCES, "the job's definition, which needs a reducer"));
            }
            Some(count) if i64::from(count) != asked => other_count = Some(count),
            _ => is_honoured = true,
        }
    }
    let Some(count) = other_count else { return Ok(()) };
    // A number for this job is meant for the steps that take it, but a final one binds every step.
    if conf.is_final(spec::REDUCES) || (conf.insists_on(spec::REDUCES) && !is_honoured) {
        let what = match count {
            0 => "the job's definition, which writes without a reducer".to_owned(),
            _ => format!("the job's definition, which calls reducers({count})"),
        };
        return Err(conf.contradiction(spec::REDUCES, what));
    }
    Ok(())
}

fn check_inputs(plan: &Plan, conf: &Configuration) -> Result {
    if !conf.insists_on(spec::INPUT) {
        return Ok(());
    }
    let read = plan.inputs();
    let listed = match conf.get(spec::INPUT)? {
        Some(list) => split::parse_inputs(&list)?,
        None => Vec::new(),
    };
    let reads_all = listed.iter().all(|path| read.contains(path));
    let reads_more = read.iter().any(|path| !listed.contains(path));
    if reads_all && !(reads_more && conf.is_final(spec::INPUT)) {
        return Ok(());
    }
    let paths = if read.is_empty() { "no file".to_owned() } else { split::format_inputs(&read) };
    Err(conf.contradiction(spec::INPUT, format!("the job's definition, which reads {paths}")))
}

fn check_output(plan: &Plan, conf: &Configuration) -> Result {
    let Some(output) = &plan.output else { return check_without_output(plan, conf) };
    if conf.insists_on(spec::OUTPUT) {
        let named = conf.get(spec::OUTPUT)?.map(Path::parse).transpose()?;
        let written = Path::parse(conf.substitute(spec::OUTPUT, &output.to_string())?)?;
        if named.as_ref() != Some(&written) {
            return Err(conf.contradiction(spec::OUTPUT, format!("the job's definition, which writes to {written}")));
        }
    }
    for stage in plan.stages.iter().filter(|stage| !stage.is_stored) {
        for (key, kind) in spec::OUTPUT_CLASSES.into_iter().zip(stage.types) {
            if conf.insists_on(key) && conf.get_or(key, "")?.trim() != kind.class() {
                return Err(conf.contradiction(key, format!("the job's definition, which emits {}", kind.class())));
            }
        }
    }
    Ok(())
}

fn check_without_output(plan: &Plan, conf: &Configuration) -> Result {
    const WHAT: &str = "the job's definition, which ends in collect";
    const BAD_RECORDS: &str = "howdah.bad-records.max";
    if conf.insists_on(spec::OUTPUT) {
        return Err(conf.contradiction(spec::OUTPUT, WHAT));
    }
    if conf.get_int(BAD_RECORDS, 0)? > 0 {
        return Err(conf.contradiction(BAD_RECORDS, format!("{WHAT}, and so has no output to keep them in")));
    }
    if conf.get_bool(spec::TOTAL_ORDER, false)? && !plan.is_collected(plan.stages.len() - 1) {
        let error = conf.contradiction(spec::TOTAL_ORDER, format!("{WHAT} straight after a loop"));
        return Err(error.with_hint("shuffle the loop's result once more"));
    }
    Ok(())
}

/// Each of Hadoop's two APIs has a key for a format. Where they name different ones, this leaves the one that counts.
fn choose_format(conf: &mut Configuration, [old, new]: [&str; 2]) -> Result {
    let (Some(old_class), Some(new_class)) = (conf.get(old)?, conf.get(new)?) else { return Ok(()) };
    if old_class.trim().rsplit('.').next() == new_class.trim().rsplit('.').next() {
        return Ok(());
    }
    if !conf.insists_on(old) {
        conf.unset(old);
    } else if conf.insists_on(new) {
        return Err(conf.contradiction(old, format!("{new}={new_class}")));
    }
    Ok(())
}
