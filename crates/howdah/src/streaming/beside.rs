//! Private copies of the unshipped files that a command names, so that no task overwrites the user's own.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use crate::{Context, Result, os};

/// Copying a larger file would hold the job up.
const MAX_COPY: u64 = 256 << 20;
/// The interpreters of these scripts look for modules beside the real file.
const SCRIPTS: [&str; 7] = ["py", "rb", "pl", "php", "js", "mjs", "cjs"];

/// Whether tasks get a copy of the file that a command calls `name`.
fn is_copied(name: &Path, original: &Path) -> bool {
    let is_script = name.extension().is_some_and(|extension| SCRIPTS.iter().any(|script| extension == *script));
    // A program such as `venv/bin/python` works only where it was installed.
    let is_nested = name.components().filter(|component| *component != Component::CurDir).count() > 1;
    let suits = |file: fs::Metadata| {
        file.is_file() && file.len() <= MAX_COPY && !(is_nested && file.permissions().mode() & 0o111 != 0)
    };
    !is_script && fs::metadata(original).is_ok_and(suits)
}

/// Copies `client/name` to `mirror/name`, if it is to be copied. Each directory on the way gets links to the rest of
/// what its original holds.
pub fn mirror(client: &Path, name: &Path, mirror: &Path) -> Result {
    if name.components().any(|component| component == Component::ParentDir) || !is_copied(name, &client.join(name)) {
        return Ok(());
    }
    os::create_private_dir(mirror)?;
    let (mut original, mut copy) = (client.to_owned(), mirror.to_owned());
    for component in name.components().filter(|component| *component != Component::CurDir) {
        original.push(component);
        copy.push(component);
        match fs::symlink_metadata(&copy) {
            Ok(entry) if entry.is_symlink() => fs::remove_file(&copy)?,
            Ok(_) => continue,
            Err(_) => {}
        }
        if original.is_dir() {
            fs::create_dir(&copy)?;
            for entry in fs::read_dir(&original)? {
                let name = entry?.file_name();
                symlink(original.join(&name), copy.join(name))?;
            }
        } else {
            fs::copy(&original, &copy)?;
        }
    }
    Ok(())
}

/// What tasks get for `name`, which starts with `../`: a copy in `directory`, or else `original`.
pub fn stand_in(name: &str, original: PathBuf, directory: &Path) -> Result<PathBuf> {
    let Some(base) = original.file_name().filter(|_| is_copied(name.as_ref(), &original)) else { return Ok(original) };
    let copy = directory.join(base);
    os::create_private_dir(directory)
        .and_then(|()| fs::copy(&original, &copy))
        .context(|| format!("cannot copy {name}"))?;
    Ok(copy)
}
