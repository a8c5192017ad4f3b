//! The changes that a job's code makes to what the settings say.

use howdah_core::Result;
use howdah_core::conf::Configuration;
use howdah_core::wire::Type;
use howdah_format::OutputFormat;
use howdah_store::commit::Mode;
use howdah_store::{Files, Path};

use super::{StepInput, StepSpec, keys};

impl StepSpec {
    /// Declares the Writables of the output's keys and of its values.
    pub fn set_output_types(&mut self, [key, value]: [Type; 2]) {
        self.output_types = Some([key, value]);
        self.output_format = self.output_format.clone().with_types(key, value);
    }

    /// Sends the output to `dir`, for a later step to read with
    /// [`InputFormat::between_steps`](howdah_format::InputFormat::between_steps).
    pub fn write_for_later_step(&mut self, dir: Path) -> Result {
        // The stores take from the settings whether to sync, and a replay takes the format from them.
        use_temporary_output(&mut self.conf);
        self.conf.set(keys::OUTPUT_FORMAT[0], "org.apache.hadoop.mapred.SequenceFileOutputFormat");
        self.files = Files::new(&self.conf)?;

        self.output = dir;
        self.output_format = OutputFormat::sequence_file(Type::Text, Type::Text);
        self.output_types = Some([Type::Text; 2]);
        self.part_prefix = keys::DEFAULT_BASENAME.to_owned();
        Ok(())
    }

    /// An input of the paths that a job's code has given, with each `${…}` expanded as it would be in a setting.
    pub fn input_of(&self, written: &[Path]) -> Result<StepInput> {
        let mut paths = Vec::new();
        let mut format = self.input_format.clone();
        for path in written {
            let text = path.to_string();
            if text.contains("${") {
                format.note_variables_in_inputs();
            }
            paths.push(Path::parse(self.conf.substitute(keys::INPUT, &text)?)?);
        }
        Ok(StepInput::Files { paths, format, is_temporary: false })
    }
}

/// Sets plain text parts as the output, for a job whose output only this program reads before it removes it. The
/// user's settings for output are not meant for such files, even where they are final.
pub fn use_temporary_output(conf: &mut Configuration) {
    const COMPRESS: &str = "mapreduce.output.fileoutputformat.compress";
    const SYNC: &str = "howdah.output.sync";
    for key in [keys::OUTPUT, COMPRESS, SYNC, keys::BASENAME, Mode::KEY, "howdah.output.by-key"] {
        conf.forget(key);
    }
    for key in keys::OUTPUT_FORMAT {
        conf.forget(key);
    }
    conf.set(COMPRESS, false);
    // After a power cut nothing would read these files, so there is no need to wait for the disk.
    conf.set(SYNC, false);
}
