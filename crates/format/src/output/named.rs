//! Several outputs of a job that writes lines. The first field of each line names its output, which is a sub-directory.

use howdah_core::conf::Configuration;
use howdah_core::{Context, Error, ErrorKind, Result};
use howdah_store::Path;
use howdah_table::excerpt;

use super::compression::{CODEC, COMPRESS};
use super::{CLASS, OutputFormat};
use crate::table::write::ROW;
use crate::table::{PARTITION_BY, SCHEMA};

/// The key that lists the outputs. `howdah.outputs.NAME.SETTING` is a setting for one of them.
pub const OUTPUTS: &str = "howdah.outputs";

/// Each setting that one output may have, and the job's key that it takes the place of.
const SETTINGS: [(&str, &str); 5] =
    [("format", CLASS[0]), ("schema", SCHEMA), ("row", ROW), ("partition-by", PARTITION_BY), ("codec", CODEC)];

/// Each output's name and format. The suffix of a name counts as that of a job's only output does.
pub(super) fn from_conf(conf: &Configuration, directory: &Path) -> Result<Vec<(String, OutputFormat)>> {
    let names = conf.get_list(OUTPUTS)?;
    let own_key = |name: &str, setting: &str| format!("{OUTPUTS}.{name}.{setting}");
    for (key, _) in conf.iter().filter(|(key, _)| key.starts_with("howdah.outputs.")) {
        if !names.iter().any(|name| SETTINGS.iter().any(|(setting, _)| key == own_key(name, setting))) {
            let settings = SETTINGS.map(|(setting, _)| setting).join(", ");
            return Err(Error::usage(format!("{key} is not a setting of any output that {OUTPUTS} names"))
                .with_hint(format!("write {OUTPUTS}.NAME.SETTING, where SETTING is one of {settings}")));
        }
    }
    let mut outputs: Vec<(String, OutputFormat)> = Vec::new();
    for name in names {
        check_name(&name)?;
        if outputs.iter().any(|(other, _)| *other == name) {
            return Err(Error::usage(format!("{OUTPUTS} names {name} twice")));
        }
        let mut own = conf.clone();
        for (setting, key) in SETTINGS {
            if let Some(value) = conf.raw(&own_key(&name, setting)) {
                own.require(key, value, &own_key(&name, setting))?;
                if key == CODEC {
                    own.require(COMPRESS, true, &own_key(&name, setting))?;
                }
            }
        }
        let format = OutputFormat::single(&own, &directory.join(&name)).context(|| format!("the output {name}"))?;
        if !format.takes_text() {
            return Err(Error::usage(format!("the output {name} must be text or a table")));
        }
        outputs.push((name, format));
    }
    Ok(outputs)
}

/// Fails unless `name` can be that of one of several outputs.
pub fn check_name(name: &str) -> Result {
    // Readers skip names that start with _ or a dot, and take one with = for a partition.
    if name.is_empty() || name.starts_with(['_', '.']) || name.contains(['/', '=', '\0']) {
        return Err(Error::usage(format!("{name:?} cannot be the name of an output"))
            .with_hint("give a directory's name, without / or =, or _ or . at its start"));
    }
    Ok(())
}

#[cold]
pub(super) fn unknown<'a>(name: &[u8], known: impl Iterator<Item = &'a str>) -> Error {
    let cause = format!(
        "a line starts with {}, which is none of the outputs {}",
        excerpt(name),
        howdah_table::list_names(known)
    );
    Error::new(ErrorKind::UserCode, cause)
        .with_hint(format!("with {OUTPUTS}, print an output's name and a tab before each record"))
}
