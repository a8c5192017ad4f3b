//! The table of commands, and the help that is made from it.

use std::ffi::OsString;

use howdah_core::{Error, Result};

use super::shell::Shell;
use super::{attributes, copy, create, find, list, read, remove, sizes};

pub(super) struct Command {
    pub name: &'static str,
    pub arguments: &'static str,
    pub about: &'static str,
    pub action: Action,
}

pub(super) enum Action {
    Native(fn(&mut Shell, Vec<OsString>) -> Result),
    /// Left to a stock installation.
    Stock,
}

const fn native(
    name: &'static str,
    arguments: &'static str,
    about: &'static str,
    action: fn(&mut Shell, Vec<OsString>) -> Result,
) -> Command {
    Command { name, arguments, about, action: Action::Native(action) }
}

const fn stock(name: &'static str, arguments: &'static str) -> Command {
    Command { name, arguments, about: "Passed on to a stock Hadoop installation", action: Action::Stock }
}

const PUT: &str = "[-f] [-p] [-l] [-d] [-t <thread count>] [-q <thread pool queue size>] <localsrc> ... <dst>";
const GET: &str =
    "[-f] [-p] [-crc] [-ignoreCrc] [-t <thread count>] [-q <thread pool queue size>] <src> ... <localdst>";
const CP: &str = "[-f] [-p | -p[top]] [-d] [-t <thread count>] [-q <thread pool queue size>] <src> ... <dst>";
const LS: &str = "[-C] [-d] [-h] [-q] [-R] [-t] [-S] [-r] [-u] [<path> ...]";

#[rustfmt::skip]
pub(super) const ALL: &[Command] = &[
    native("appendToFile", "[-n] <localsrc> ... <dst>", "Append local files, or - for standard input", copy::append),
    native("cat", "[-ignoreCrc] <src> ...", "Print files", read::cat),
    native("checksum", "[-v] <src> ...", "Print the checksums of files; -v adds the block size", read::checksum),
    native("chgrp", "[-R] GROUP PATH...", "Change the group", attributes::chgrp),
    native("chmod", "[-R] <MODE[,MODE]... | OCTALMODE> PATH...", "Change permissions", attributes::chmod),
    native("chown", "[-R] [OWNER][:[GROUP]] PATH...", "Change the owner, the group or both", attributes::chown),
    native("concat", "<target path> <src path> <src path> ...", "Move the blocks of files to the end of another, on HDFS", create::concat),
    native("copyFromLocal", PUT, "The same as -put", copy::put),
    native("copyToLocal", GET, "The same as -get", copy::get),
    native("count", "[-q] [-h] [-v] [-u] [-x] <path> ...", "Count directories, files and bytes; -q adds quotas, -u shows only them, -v adds a header", sizes::count),
    native("cp", CP, "Copy; -f overwrites, -p keeps times, ownership and permissions", copy::cp),
    stock("createSnapshot", "<snapshotDir> [<snapshotName>]"),
    stock("deleteSnapshot", "<snapshotDir> <snapshotName>"),
    native("df", "[-h] [<path> ...]", "Show the size and the free space of a file system", sizes::df),
    native("du", "[-s] [-h] [-v] [-x] <path> ...", "Show the bytes in each entry, without and with replicas; -s sums them", sizes::du),
    native("dus", "[-h] <path> ...", "The old name of -du -s", sizes::dus),
    native("expunge", "[-immediate] [-fs <path>]", "Delete what has expired in the trash; -immediate empties it", remove::expunge),
    native("find", "<path> ... <expression> ...", "Search trees with -name, -iname, -print, -print0 and -a", find::find),
    native("get", GET, "Copy to this machine; -f overwrites, -p keeps attributes, -crc writes checksum files", copy::get),
    stock("getfacl", "[-R] <path>"),
    stock("getfattr", "[-R] {-n name | -d} [-e en] <path>"),
    native("getmerge", "[-nl] [-skip-empty-file] <src> <localdst>", "Join files into a local one; -nl adds a newline after each", copy::getmerge),
    native("head", "<file>", "Print the first 1,024 bytes", read::head),
    native("help", "[cmd ...]", "Describe commands", help),
    native("ls", LS, "List: -C paths only, -d not inside directories, -h readable sizes, -q ? for unprintable characters, -R all levels, -t by time, -S by size, -r reversed, -u access times", list::ls),
    native("lsr", "[<path> ...]", "The old name of -ls -R", list::lsr),
    native("mkdir", "[-p] <path> ...", "Make directories; -p makes parents too, and accepts existing ones", create::mkdir),
    native("moveFromLocal", "[-f] [-p] [-l] [-d] <localsrc> ... <dst>", "Like -put, then delete each source that was copied", copy::move_from_local),
    native("moveToLocal", "[-f] [-p] <src> ... <localdst>", "Like -get, then delete each source that was copied", copy::move_to_local),
    native("mv", "<src> ... <dst>", "Move on this machine, or within one HDFS; it never overwrites", copy::mv),
    native("put", PUT, "Copy from this machine, or - for standard input; -f overwrites, -p keeps attributes, -l keeps one replica", copy::put),
    stock("renameSnapshot", "<snapshotDir> <oldName> <newName>"),
    native("rm", "[-f] [-r|-R] [-skipTrash] [-safely] <src> ...", "Delete: -f ignores missing paths, -r takes directories, -safely asks before a large tree", remove::rm),
    native("rmdir", "[--ignore-fail-on-non-empty] <dir> ...", "Delete empty directories", remove::rmdir),
    native("rmr", "[-skipTrash] <src> ...", "The old name of -rm -r", remove::rmr),
    stock("setfacl", "[-R] [{-b|-k} {-m|-x <acl_spec>} <path>]|[--set <acl_spec> <path>]"),
    stock("setfattr", "{-n name [-v value] | -x name} <path>"),
    native("setrep", "[-R] [-w] <rep> <path> ...", "Set the number of replicas; -w waits for them", attributes::setrep),
    native("stat", "[format] <path> ...", "Print %n name, %b bytes, %F type, %a %A permissions, %u owner, %g group, %o block size, %r replicas, %x %X access time, %y %Y time of change", list::stat),
    native("tail", "[-f] [-s <sleep interval>] <file>", "Print the last 1,024 bytes; -f follows, looking every -s milliseconds", read::tail),
    native("test", "-[defswrz] <path>", "Exit with 0 if the path: -d is a directory, -e exists, -f is a file, -s has bytes, -z has none, -r is readable, -w is writable", list::test),
    native("text", "[-ignoreCrc] [-schema] <src> ...", "Print files, decoding compressed ones, SequenceFiles and tables; with -schema, a table's columns", read::text),
    native("touch", "[-a] [-m] [-t TIMESTAMP (yyyyMMdd:HHmmss) ] [-c] <path> ...", "Set times; missing files are created, unless -c", create::touch),
    native("touchz", "<path> ...", "Create empty files", create::touchz),
    native("truncate", "[-w] <length> <path> ...", "Cut files to a length; -w waits until they can be used", create::truncate),
    native("usage", "[cmd ...]", "Show the arguments of commands", usage),
];

/// The command that `word`, with its dash, names.
pub(super) fn named(word: &str) -> Option<&'static Command> {
    let name = if matches!(word, "--help" | "-h") { "help" } else { word.strip_prefix('-')? };
    ALL.iter().find(|command| command.name == name)
}

impl Command {
    pub(super) fn usage(&self) -> String {
        format!("Usage: hadoop fs [generic options] -{} {}\n", self.name, self.arguments)
    }

    fn description(&self) -> String {
        format!("-{} {} :\n  {}.\n", self.name, self.arguments, self.about)
    }
}

/// Every command's arguments.
pub(super) fn overview() -> String {
    let lines: String = ALL.iter().map(|command| format!("\t[-{} {}]\n", command.name, command.arguments)).collect();
    format!("Usage: hadoop fs [generic options]\n{lines}\n{}\n", crate::help::GENERIC_OPTIONS)
}

fn help(shell: &mut Shell, words: Vec<OsString>) -> Result {
    describe(shell, &words, Command::description)?;
    if words.is_empty() {
        for command in ALL.iter() {
            shell.out.text(&format!("\n{}", command.description()));
        }
    }
    Ok(())
}

fn usage(shell: &mut Shell, words: Vec<OsString>) -> Result {
    describe(shell, &words, Command::usage)
}

fn describe(shell: &mut Shell, names: &[OsString], text: fn(&Command) -> String) -> Result {
    if names.is_empty() {
        shell.out.text(&overview());
    }
    for name in names.iter().map(|name| name.to_string_lossy()) {
        let command = named(&format!("-{}", name.trim_start_matches('-')));
        shell.out.text(&text(command.ok_or_else(|| Error::usage(format!("{name}: Unknown command")))?));
    }
    Ok(())
}
