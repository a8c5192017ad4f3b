//! Keeping a job from replacing what it reads, under whatever name it reads that.

use std::collections::HashSet;

use howdah_core::{Error, Result};

use crate::{Files, Node, Path};

/// Where the qualified `path` is, or would be, once mount tables and symbolic links have been followed.
pub fn real_path(files: &Files, path: &Path) -> Result<Path> {
    let path = files.resolve(path)?;
    if path.is_local() {
        for above in path.as_std().ancestors() {
            if let Ok(real) = above.canonicalize() {
                return Ok(Path::local(&real.join(path.as_std().strip_prefix(above)?)));
            }
        }
    }
    Ok(path)
}

/// Fails if anything that `patterns` match is, holds or lies in `output`, which is a [`real_path`].
pub(super) fn check_apart(files: &Files, output: &Path, patterns: &[Path]) -> Result {
    let mut pending = Vec::new();
    for pattern in patterns {
        for found in files.glob(pattern)? {
            pending.push(files.outside_archive(&found.path)?);
        }
    }
    let mut searched = HashSet::new();
    while let Some(input) = pending.pop() {
        let real = real_path(files, &input)?;
        check_one(files, output, &input, &real)?;
        if let Some(dir) = input.parent().filter(|_| real.is_local()) {
            // A link that lies in the output goes with it, wherever it leads.
            check_one(files, output, &input, &real_path(files, &dir)?.join(input.name()))?;
        }
        pending.extend(files.mounts_below(&input)?);
        if real.is_local() && real.as_std().is_dir() && searched.insert(real.clone()) {
            pending.extend(links_below(files, &real)?);
        }
    }
    Ok(())
}

/// `place` is where the job finds `input`.
fn check_one(files: &Files, output: &Path, input: &Path, place: &Path) -> Result {
    let is_inside = place.as_std().starts_with(output.as_std());
    let way_down = output.as_std().strip_prefix(place.as_std());
    // Jobs do not enter hidden directories.
    let is_around = way_down.is_ok_and(|way| way.iter().all(|name| !place.join(name).is_hidden()));
    if !(is_inside || is_around) || !is_same_directory(files, output, &place.with_path(output.as_std()))? {
        return Ok(());
    }
    let relation = match (is_inside, is_around) {
        (true, true) => "is also",
        (true, false) => "holds",
        (false, _) => "lies inside",
    };
    Err(Error::usage(format!("cannot replace {output}: it {relation} the job's input {input}"))
        .with_hint("a second run would not read what the first did, so write to another directory"))
}

/// Whether two paths that differ only in scheme and authority are one directory, as `s3://b/x` and `s3a://b/x` are.
fn is_same_directory(files: &Files, one: &Path, other: &Path) -> Result<bool> {
    if one == other {
        return Ok(true);
    }
    let Some(found) = fingerprint(files, one)? else { return Ok(false) };
    Ok(fingerprint(files, other)? == Some(found))
}

/// What tells a directory from a copy of it. It is `None` if there is nothing to tell.
fn fingerprint(files: &Files, dir: &Path) -> Result<Option<String>> {
    let fs = files.of(dir)?;
    let Some(status) = fs.status(dir)? else { return Ok(None) };
    if let Ok(identity) = fs.identity(dir) {
        return Ok(Some(format!("{identity} {}", status.modified)));
    }
    // A bucket gives its directories no identity, but it dates each object itself.
    let first_file = fs.list_flat(dir).into_iter().flatten().flatten().find(|entry| !entry.is_dir);
    Ok(first_file.map(|file| format!("{:?} {:?} {}", file.path.as_std(), file.version, file.modified)))
}

/// The symbolic links that a job may follow in the local directory `root`.
fn links_below(files: &Files, root: &Path) -> Result<Vec<Path>> {
    let fs = files.of(root)?;
    let mut links = Vec::new();
    let mut pending = vec![root.clone()];
    while let Some(dir) = pending.pop() {
        // What cannot be listed here, the job cannot read either.
        for entry in fs.list(&dir).unwrap_or_default() {
            if entry.path.is_hidden() {
                continue;
            }
            if entry.node == Node::Link {
                links.push(entry.path);
            } else if entry.is_dir {
                pending.push(entry.path);
            }
        }
    }
    Ok(links)
}
