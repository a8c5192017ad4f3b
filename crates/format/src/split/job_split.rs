//! `job.split` and `job.splitmetainfo`, byte for byte as Hadoop's `JobSplitWriter` writes them.

use std::os::unix::ffi::OsStrExt;

use howdah_core::wire::{write_bytes, write_vlong};

use super::{Api, FileRange, Split};

const HEADER: &[u8] = b"SPL\0\0\0\x01";
/// Stands for the file of a generated split, because a `FileSplit` must name one. Nothing opens it.
const NO_FILE: &[u8] = b"/dev/null";

/// The two files: the splits themselves, and for each its hosts, its place in the first file and its length.
pub fn render<'a>(splits: impl ExactSizeIterator<Item = &'a Split>, api: Api, max_hosts: usize) -> (Vec<u8>, Vec<u8>) {
    let mut bodies = HEADER.to_vec();
    let mut index = b"META-SPL\x01".to_vec();
    write_vlong(&mut index, splits.len() as i64);
    for split in splits {
        let hosts = &split.hosts[..split.hosts.len().min(max_hosts)];
        write_vlong(&mut index, hosts.len() as i64);
        for host in hosts {
            write_bytes(&mut index, host.as_bytes());
        }
        write_vlong(&mut index, bodies.len() as i64);
        write_vlong(&mut index, split.length() as i64);

        let package = match (api, split.ranges.len()) {
            (Api::New, _) => "mapreduce.lib.input",
            (Api::Old, ..=1) => "mapred",
            (Api::Old, _) => "mapred.lib",
        };
        let class = if split.ranges.len() > 1 { "CombineFileSplit" } else { "FileSplit" };
        write_bytes(&mut bodies, format!("org.apache.hadoop.{package}.{class}").as_bytes());
        write_body(&mut bodies, split);
    }
    (bodies, index)
}

/// How many bytes of `job.split` describe `splits`, which Hadoop counts as `Input split bytes`.
pub fn size<'a>(splits: impl ExactSizeIterator<Item = &'a Split>, api: Api) -> u64 {
    let (bodies, _) = render(splits, api, 0);
    (bodies.len() - HEADER.len()) as u64
}

fn write_body(out: &mut Vec<u8>, split: &Split) {
    match split.ranges.as_slice() {
        [] => write_file_split(out, NO_FILE, 0, 0),
        [range] => write_file_split(out, range.path.to_os_string().as_bytes(), range.start, range.length),
        ranges => write_combine_file_split(out, split.length(), ranges),
    }
}

fn write_file_split(out: &mut Vec<u8>, path: &[u8], start: u64, length: u64) {
    write_bytes(out, path);
    out.extend(start.to_be_bytes());
    out.extend(length.to_be_bytes());
}

/// Writes the total length, then three arrays that each start with their size: lengths, paths and starts.
fn write_combine_file_split(out: &mut Vec<u8>, total_length: u64, ranges: &[FileRange]) {
    let count = (ranges.len() as u32).to_be_bytes();
    out.extend(total_length.to_be_bytes());
    out.extend(count);
    for range in ranges {
        out.extend(range.length.to_be_bytes());
    }
    out.extend(count);
    for range in ranges {
        write_bytes(out, range.path.to_os_string().as_bytes());
    }
    out.extend(count);
    for range in ranges {
        out.extend(range.start.to_be_bytes());
    }
}

#[cfg(test)]
mod tests {
    use howdah_store::Path;

    use super::*;

    fn split(ranges: &[(u64, u64)], hosts: &[&str]) -> Split {
        let path = Path::parse("hdfs://n/a").unwrap();
        let range = |&(start, length)| FileRange { path: path.clone(), start, length, file_length: 300, version: None };
        let hosts = hosts.iter().map(ToString::to_string).collect();
        Split { ranges: ranges.iter().map(range).collect(), hosts, ..Split::default() }
    }

    #[test]
    fn writes_what_hadoop_writes() {
        let (bodies, index) = render([split(&[(0, 300)], &["h1", "h2"])].iter(), Api::Old, 1);
        let body = b"\x0ahdfs://n/a\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x01\x2c";
        assert_eq!(bodies, [b"SPL\0\0\0\x01\x22org.apache.hadoop.mapred.FileSplit".as_slice(), body].concat());
        assert_eq!(index, b"META-SPL\x01\x01\x01\x02h1\x07\x8e\x01\x2c");
    }

    #[test]
    fn points_at_each_split() {
        let splits = [split(&[(0, 100)], &[]), split(&[(100, 1), (101, 2)], &[])];
        let (bodies, index) = render(splits.iter(), Api::New, 15);
        assert_eq!(index, b"META-SPL\x01\x02\0\x07\x64\0\x52\x03");
        assert!(bodies[0x53..].starts_with(b"org.apache.hadoop.mapreduce.lib.input.CombineFileSplit"));
        assert!(bodies.ends_with(&[&[0, 0, 0, 2][..], &100u64.to_be_bytes(), &101u64.to_be_bytes()].concat()));
    }
}
