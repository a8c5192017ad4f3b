//! `-cat`, `-text`, `-head`, `-tail` and `-checksum`.

use std::ffi::OsString;
use std::io::Read;
use std::time::Duration;

use howdah_core::{Error, Result};
use howdah_format::InputFormat;
use howdah_format::table::print_fields;
use howdah_store::{Item, Pattern, copy_stream};

use super::args::{Args, MANY, number};
use super::shell::Shell;
use super::text::Text;

/// What `-head` and `-tail` print.
const SAMPLE: u64 = 1024;

/// `out/*` takes in files such as `_logs`, which a job reading `out` would skip.
pub(super) fn warn_if_hidden(item: &Item) {
    if item.is_found && item.path.is_hidden() && item.status.as_ref().is_some_and(|status| status.len > 0) {
        log::warn!(target: "fs.FsShell", "Including {item}, which is not empty, although jobs skip such names");
    }
}

pub(super) fn cat(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let args = Args::parse(words, "ignoreCrc", 1..=MANY)?;
    shell.each(&args.operands, |shell, item| {
        let mut stream = item.open(!args.has("ignoreCrc"))?.into_read();
        warn_if_hidden(item);
        copy_stream(&mut stream, &mut shell.out)
    })
}

pub(super) fn text(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let args = Args::parse(words, "ignoreCrc schema", 1..=MANY)?;
    if args.has("schema") {
        return shell.each(&args.operands, print_schema);
    }
    shell.each(&args.operands, |shell, item| {
        let raw = item.open(!args.has("ignoreCrc"))?.into_read();
        warn_if_hidden(item);
        let mut text = Text::decode(&shell.files, item.status()?, raw)?;
        let poured = copy_stream(&mut text.stream, &mut shell.out);
        // A decoder does not know which file it is reading.
        poured.map_err(|error| if text.is_decoded { error.context(format!("`{item}'")) } else { error })
    })
}

/// Prints a table's columns as `howdah.output.schema` takes them. A directory's are those of its first file.
fn print_schema(shell: &mut Shell, item: &Item) -> Result {
    let mut file = item.status()?.clone();
    if file.is_dir {
        let dir = file.path.with_path(Pattern::escape(file.path.as_std().as_os_str()));
        let first = InputFormat::table_files(&shell.files, &shell.conf, &[dir])?.into_iter().next();
        file = first.ok_or_else(|| Error::msg(format!("`{item}': It holds no table")))?;
    }
    let columns = InputFormat::columns_of(&shell.files, &shell.conf, &file)?;
    shell.out.text(&format!("{}\n", print_fields(&columns)));
    Ok(())
}

pub(super) fn head(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let item = Item::literal(&shell.files, &Args::parse(words, "", 1..=1)?.operands[0])?;
    copy_stream(&mut item.open(true)?.into_read().take(SAMPLE), &mut shell.out)
}

pub(super) fn tail(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let args = Args::parse(words, "f s=", 1..=1)?;
    let pause = Duration::from_millis(args.value("s").map(number).transpose()?.unwrap_or(5000));
    let item = Item::literal(&shell.files, &args.operands[0])?;
    let mut printed = None;
    loop {
        let file = item.fs.open(&item.file()?.path)?;
        let end = file.len();
        // The file may have been cut since the last look.
        let start = printed.unwrap_or(end.saturating_sub(SAMPLE)).min(end);
        copy_stream(&mut file.stream(start..end), &mut shell.out)?;
        if !args.has("f") {
            return Ok(());
        }
        printed = Some(end);
        shell.out.send();
        std::thread::sleep(pause);
    }
}

pub(super) fn checksum(shell: &mut Shell, words: Vec<OsString>) -> Result {
    let args = Args::parse(words, "v", 1..=MANY)?;
    shell.each(&args.operands, |shell, item| {
        let file = item.file()?;
        let sum = match item.fs.checksum(&file.path)? {
            Some((algorithm, bytes)) => {
                let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                format!("{algorithm}\t{digits}")
            }
            None => "NONE".to_owned(),
        };
        let block = if args.has("v") { format!("\tBlockSize={}", file.block_size) } else { String::new() };
        shell.out.text(&format!("{item}\t{sum}{block}\n"));
        Ok(())
    })
}
