//! The way out: from a step to Hadoop's keys.

use std::fmt::Display;

use howdah_core::conf::{Configuration, protect};
use howdah_format::split;

use super::{StepSpec, keys};

impl StepSpec {
    /// The step as keys, for those who read nothing else: `job.xml`, a job's record, and the environment of a command.
    pub fn to_conf(&self) -> Configuration {
        let mut conf = self.conf.clone();
        replace(&mut conf, keys::NAME, self.written_name());
        replace(&mut conf, keys::REDUCES, self.reducers);
        if self.total_order || conf.raw(keys::TOTAL_ORDER).is_some() {
            replace(&mut conf, keys::TOTAL_ORDER, self.total_order);
        }
        if let Some(step) = self.program.step {
            replace(&mut conf, keys::STEP, step);
            replace(&mut conf, keys::OPERANDS, serde_json::Value::from(self.program.operands.clone()));
        }
        self.write_inputs(&mut conf);
        self.write_output(&mut conf);
        self.side_files.write_added(&mut conf);
        conf
    }

    /// The name with the variables that the user wrote in it, since one of them may stand for a secret.
    fn written_name(&self) -> String {
        if let Some(written) = self.conf.raw(keys::NAME)
            && let Ok(Some(expanded)) = self.conf.get_quietly(keys::NAME)
            && let Some(added) = self.name.strip_prefix(&expanded)
        {
            return format!("{written}{}", protect(added));
        }
        protect(&self.name)
    }

    fn write_inputs(&self, conf: &mut Configuration) {
        let paths = self.input_paths();
        conf.forget(keys::INPUT);
        if !paths.is_empty() {
            conf.set(keys::INPUT, protect(split::format_inputs(&paths)));
        }
        if self.has_temporary_input() {
            replace(conf, keys::TEMPORARY_INPUT, true);
        }
    }

    fn write_output(&self, conf: &mut Configuration) {
        if let Some(exact) = self.output.to_os_string().to_str() {
            replace(conf, keys::OUTPUT, protect(exact));
        }
        if let Some([key_type, value_type]) = self.output_types {
            replace(conf, keys::OUTPUT_CLASSES[0], key_type.class());
            replace(conf, keys::OUTPUT_CLASSES[1], value_type.class());
        }
    }
}

/// Sets a key, even a final one. The user's settings have been checked against the job as a whole, and one step's
/// values may differ from those: its input may be a temporary file.
pub(super) fn replace(conf: &mut Configuration, key: &str, value: impl Display) {
    conf.forget(key);
    conf.set(key, value);
}
