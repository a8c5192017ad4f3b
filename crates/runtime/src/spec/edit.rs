//! The changes that a job's code makes to what the settings say.

use howdah_core::Result;
use howdah_core::conf::{Configuration, protect};
use howdah_core::wire::Type;
use howdah_format::table::{self, Field};
use howdah_format::{InputFormat, OutputFormat};
use howdah_store::commit::Mode;
use howdah_store::{Path, Pattern};

use super::{StepInput, StepSpec, keys};

const COMPRESS: &str = "mapreduce.output.fileoutputformat.compress";
const SYNC: &str = "howdah.output.sync";

/// The settings that say how a job's output looks, besides its format and its order.
const LAYOUT: [&str; 7] = [
    COMPRESS,
    keys::BASENAME,
    "howdah.output.by-key",
    "howdah.output.partition-by",
    "howdah.output.row",
    "howdah.output.schema",
    "howdah.outputs",
];

impl StepSpec {
    /// Declares the Writables of the output's keys and of its values.
    pub fn set_output_types(&mut self, [key, value]: [Type; 2]) {
        self.output_types = Some([key, value]);
        self.output_format = self.output_format.clone().with_types(key, value);
    }

    /// Has its only input read as a table with these columns.
    pub(crate) fn read_columns(&mut self, columns: &[Field]) -> Result {
        self.conf.set(table::COLUMNS, protect(table::print_fields(columns)));
        self.input_format = InputFormat::from_conf(&self.conf)?;
        if let [StepInput::Files { format, .. }] = &mut self.inputs[..] {
            *format = self.input_format.clone();
        }
        Ok(())
    }

    /// A step of this job that has the settings `conf`, and writes to `dir` in `format`.
    pub fn writing(&self, conf: Configuration, dir: &Path, format: OutputFormat) -> Result<Self> {
        Ok(Self {
            program: self.program.clone(),
            input_format: self.input_format.clone(),
            side_files: self.side_files.clone(),
            ..Self::with_format(conf, self.program.kind, dir, format)?
        })
    }

    /// As [`writing`](Self::writing), to a temporary `dir` from which the job's last step will carry the files.
    pub fn writing_ahead(&self, mut conf: Configuration, dir: &Path, format: OutputFormat) -> Result<Self> {
        commit_temporarily(&mut conf);
        self.writing(conf, dir, format)
    }

    /// A step of this job that writes a dataset to `dir`, for [later steps](Self::input_of_dataset) to read. If
    /// `is_result`, the job's caller gets the pairs, so a total order is meant for them.
    pub fn writing_dataset(&self, dir: &Path, is_result: bool) -> Result<Self> {
        let mut conf = self.conf.clone();
        use_temporary_output(&mut conf);
        if !is_result {
            conf.forget(keys::TOTAL_ORDER);
        }
        // A replay takes the format from the settings.
        conf.set(keys::OUTPUT_FORMAT[0], OutputFormat::BETWEEN_STEPS);
        let mut spec = self.writing(conf, dir, OutputFormat::between_steps())?;
        spec.set_output_types([Type::Bytes; 2]);
        Ok(spec)
    }

    /// An input of the paths that a job's code has given, with each `${…}` expanded as it would be in a setting.
    pub fn input_of(&self, written: &[Path], mut format: InputFormat) -> Result<StepInput> {
        let mut paths = Vec::new();
        for path in written {
            let text = path.to_string();
            if text.contains("${") {
                format.note_variables_in_inputs();
            }
            paths.push(Path::parse(self.conf.substitute(keys::INPUT, &text)?)?);
        }
        Ok(StepInput::Files { paths, format, is_temporary: false })
    }

    /// An input of the dataset that an earlier step has written to `dir`.
    pub fn input_of_dataset(&self, dir: &Path) -> StepInput {
        // An input is a pattern, and the directory's name may hold a wildcard.
        let paths = vec![dir.with_path(Pattern::escape(dir.as_std().as_os_str()))];
        StepInput::Files { paths, format: self.input_format.between_steps(), is_temporary: true }
    }
}

/// Sets plain text parts as the output, for a job whose output only this program reads before it removes it. The
/// user's settings for output are not meant for such files, even where they are final.
pub fn use_temporary_output(conf: &mut Configuration) {
    for key in LAYOUT.into_iter().chain(keys::OUTPUT_FORMAT) {
        conf.forget(key);
    }
    conf.set(COMPRESS, false);
    commit_temporarily(conf);
}

fn commit_temporarily(conf: &mut Configuration) {
    for key in [keys::OUTPUT, Mode::KEY, SYNC] {
        conf.forget(key);
    }
    // After a power cut nothing would read these files, so there is no need to wait for the disk.
    conf.set(SYNC, false);
}
