//! How records are laid out on a child's standard input and output.

use howdah_core::conf::Configuration;
use howdah_core::wire::{Type, raw, typed};
use howdah_core::{Error, Result, scan};
use howdah_engine::bytes;
use howdah_runtime::task::TaskKind;
use wide::u8x16;

/// The types of a key and its value.
pub type Types = (Type, Type);

/// Takes records, as payloads of types that were agreed on beforehand.
pub trait Sink {
    fn record(&mut self, key: &[u8], value: &[u8]) -> Result;
}

impl<F: FnMut(&[u8], &[u8]) -> Result> Sink for F {
    #[inline(always)]
    fn record(&mut self, key: &[u8], value: &[u8]) -> Result {
        self(key, value)
    }
}

/// The values of `-io`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    Text,
    KeyOnlyText,
    RawBytes,
    TypedBytes,
}

impl std::str::FromStr for Framing {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_ascii_lowercase().as_str() {
            "text" => Ok(Self::Text),
            "keyonlytext" => Ok(Self::KeyOnlyText),
            "rawbytes" => Ok(Self::RawBytes),
            "typedbytes" => Ok(Self::TypedBytes),
            _ => Err("expected text, keyonlytext, rawbytes or typedbytes"),
        }
    }
}

/// The framing and the separator of `stream.<kind>.<direction>`.
fn layout(conf: &Configuration, kind: TaskKind, direction: &str) -> Result<(Framing, Vec<u8>)> {
    let key = format!("stream.{kind}.{direction}");
    let separator = conf.get(&format!("{key}.field.separator"))?.unwrap_or_else(|| "\t".to_owned());
    Ok((conf.get_parsed(&key)?.unwrap_or(Framing::Text), separator.into_bytes()))
}

/// The layout of a child's standard input.
#[derive(Clone, Debug)]
pub struct PipeInput {
    pub framing: Framing,
    pub separator: Vec<u8>,
    /// Whether a line holds the value alone. With `keyonlytext` it does so only where the key is a line's offset.
    pub ignore_key: bool,
}

impl PipeInput {
    pub fn from_conf(conf: &Configuration, kind: TaskKind) -> Result<Self> {
        let (framing, separator) = layout(conf, kind, "input")?;
        Ok(Self { framing, separator, ignore_key: false })
    }

    /// Appends a record that comes `times` times in a row.
    #[inline(always)]
    pub fn write_times(&self, types: Types, key: &[u8], value: &[u8], times: u32, out: &mut Vec<u8>) -> Result {
        let start = out.len();
        self.write(types, key, value, out)?;
        let end = start + (out.len() - start) * times as usize;
        while out.len() < end {
            out.extend_from_within(start..out.len().min(start + end - out.len()));
        }
        Ok(())
    }

    /// Appends one record.
    #[inline(always)]
    pub fn write(&self, types: Types, key: &[u8], value: &[u8], out: &mut Vec<u8>) -> Result {
        match self.framing {
            Framing::Text => {
                if !self.ignore_key {
                    write_text(types.0, key, out)?;
                    match self.separator[..] {
                        [byte] => out.push(byte),
                        _ => out.extend_from_slice(&self.separator),
                    }
                }
                write_text(types.1, value, out)?;
                out.push(b'\n');
            }
            Framing::KeyOnlyText => {
                write_text(types.0, key, out)?;
                out.push(b'\n');
            }
            Framing::RawBytes => {
                raw::write(types.0, key, out);
                raw::write(types.1, value, out);
            }
            Framing::TypedBytes => {
                typed::write(types.0, key, out)?;
                typed::write(types.1, value, out)?;
            }
        }
        Ok(())
    }
}

/// Unlike an output file, a pipe gets a `BytesWritable` as it is, and typed bytes are one.
#[inline(always)]
fn write_text(kind: Type, payload: &[u8], out: &mut Vec<u8>) -> Result {
    if !matches!(kind, Type::Text | Type::Bytes | Type::TypedBytes) {
        return kind.print(payload, out);
    }
    bytes::append(out, payload);
    Ok(())
}

/// The layout of a child's standard output.
#[derive(Clone, Debug)]
pub struct PipeOutput {
    pub framing: Framing,
    pub separator: Vec<u8>,
    /// The key ends at this separator, counted from 1.
    pub key_fields: usize,
}

impl PipeOutput {
    pub fn from_conf(conf: &Configuration, kind: TaskKind) -> Result<Self> {
        let (framing, separator) = layout(conf, kind, "output")?;
        if separator.is_empty() {
            return Err(Error::usage(format!("stream.{kind}.output.field.separator is empty")));
        }
        let count = conf.get_parsed::<std::num::NonZeroUsize>(&format!("stream.num.{kind}.output.key.fields"))?;
        Ok(Self { framing, separator, key_fields: count.map_or(1, usize::from) })
    }

    pub fn types(&self) -> Types {
        match self.framing {
            Framing::Text => (Type::Text, Type::Text),
            Framing::KeyOnlyText => (Type::Text, Type::Null),
            Framing::RawBytes => (Type::Bytes, Type::Bytes),
            Framing::TypedBytes => (Type::TypedBytes, Type::TypedBytes),
        }
    }

    /// The key and the value of a line. With too few separators, the line is the key.
    pub fn split<'a>(&self, line: &'a [u8]) -> (&'a [u8], &'a [u8]) {
        match memchr::memmem::find_iter(line, &self.separator).nth(self.key_fields - 1) {
            Some(at) => (&line[..at], &line[at + self.separator.len()..]),
            None => (line, &[]),
        }
    }

    /// Passes on the lines of `text`, which ends with a line end. Returns their number.
    #[inline]
    fn lines(&self, text: &[u8], sink: &mut impl Sink) -> Result<u64> {
        // One scan finds line ends and a separator of one byte. In its place, LF finds nothing more.
        let marker = match (self.framing, &self.separator[..]) {
            (Framing::Text, &[byte]) => byte,
            _ => b'\n',
        };
        let search = self.framing == Framing::Text && self.separator.len() > 1;
        let is = |lane: u8x16, byte| lane.simd_eq(u8x16::splat(byte));
        let mut start = 0;
        let mut separators = 0;
        let mut key_end = 0;
        let mut count = 0;
        for at in scan::positions(text, |lane| is(lane, b'\n') | is(lane, b'\r') | is(lane, marker)) {
            let byte = text[at];
            if byte != b'\n' && byte != b'\r' {
                separators += 1;
                key_end = if separators == self.key_fields { at } else { key_end };
                continue;
            }
            if at == start && byte == b'\n' && at > 0 && text[at - 1] == b'\r' {
                start += 1;
                continue;
            }
            let (key, value) = if separators >= self.key_fields {
                (&text[start..key_end], &text[key_end + 1..at])
            } else if search {
                self.split(&text[start..at])
            } else {
                (&text[start..at], &text[..0])
            };
            sink.record(key, value)?;
            start = at + 1;
            separators = 0;
            count += 1;
        }
        Ok(count)
    }
}

/// Cuts a stream into records as it arrives.
pub struct Parser<'a> {
    output: &'a PipeOutput,
    /// The longest record.
    limit: usize,
    buffer: Vec<u8>,
    /// How much of `buffer` holds the start of a record.
    held: usize,
    /// Whether the last line ended in CR, so that an LF next is part of that line end.
    after_cr: bool,
    records: u64,
}

impl<'a> Parser<'a> {
    /// Small enough that what was read is still in the cache when it is parsed.
    const READ: usize = 256 << 10;

    pub fn new(output: &'a PipeOutput, limit: usize) -> Self {
        Self { output, limit, buffer: Vec::new(), held: 0, after_cr: false, records: 0 }
    }

    /// How many records have been passed on.
    pub fn records(&self) -> u64 {
        self.records
    }

    /// Where to put the next bytes.
    pub fn space(&mut self) -> &mut [u8] {
        if self.buffer.is_empty() {
            self.buffer = vec![0; Self::READ];
        } else if self.buffer.len() - self.held < Self::READ / 2 {
            self.buffer.resize(self.held + Self::READ, 0);
        }
        &mut self.buffer[self.held..]
    }

    /// Passes on the records that `added` more bytes in [`space`](Self::space) complete.
    pub fn advance(&mut self, added: usize, sink: &mut impl Sink) -> Result {
        let end = self.held + added;
        let used = match self.output.framing {
            Framing::Text | Framing::KeyOnlyText => self.text(end, sink)?,
            Framing::RawBytes => self.pairs(end, raw::size, 4, sink)?,
            Framing::TypedBytes => self.pairs(end, typed::size, 0, sink)?,
        };
        if used > 0 {
            self.buffer.copy_within(used..end, 0);
        }
        self.held = end - used;
        if self.held > self.limit {
            return Err(Error::user_code(format!("a record of its output is longer than {} bytes", self.limit))
                .with_hint("end each record with a newline, or raise howdah.record.max-size"));
        }
        Ok(())
    }

    /// Ends the stream. A last line needs no line end, but binary records must be whole.
    pub fn finish(&mut self, sink: &mut impl Sink) -> Result {
        match self.output.framing {
            _ if self.held == 0 => Ok(()),
            Framing::Text | Framing::KeyOnlyText => {
                self.space()[0] = b'\n';
                self.advance(1, sink)
            }
            _ => Err(Error::user_code(format!("the data ends {} bytes into a record", self.held))),
        }
    }

    fn text(&mut self, end: usize, sink: &mut impl Sink) -> Result<usize> {
        let skip = usize::from(std::mem::take(&mut self.after_cr) && self.buffer[0] == b'\n');
        let Some(last) = memchr::memrchr2(b'\n', b'\r', &self.buffer[self.held..end]) else { return Ok(0) };
        let used = self.held + last + 1;
        self.after_cr = used == end && self.buffer[used - 1] == b'\r';
        self.records += self.output.lines(&self.buffer[skip..used], sink)?;
        Ok(used)
    }

    /// `size` measures a key or a value, of which the first `header` bytes are not payload.
    fn pairs(
        &mut self,
        end: usize,
        size: impl Fn(&[u8], usize) -> Result<Option<usize>>,
        header: usize,
        sink: &mut impl Sink,
    ) -> Result<usize> {
        let mut rest = &self.buffer[..end];
        while let Some(key) = size(rest, self.limit)?
            && let Some(value) = size(&rest[key..], self.limit)?
        {
            sink.record(&rest[header..key], &rest[key + header..key + value])?;
            self.records += 1;
            rest = &rest[key + value..];
        }
        Ok(end - rest.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Records = Vec<(Vec<u8>, Vec<u8>)>;

    fn parse(output: &PipeOutput, stream: &[u8], step: usize) -> Result<Records> {
        let mut records = Records::new();
        let mut sink = |key: &[u8], value: &[u8]| {
            records.push((key.to_vec(), value.to_vec()));
            Ok(())
        };
        let mut parser = Parser::new(output, 1000);
        for piece in stream.chunks(step) {
            parser.space()[..piece.len()].copy_from_slice(piece);
            parser.advance(piece.len(), &mut sink)?;
        }
        parser.finish(&mut sink)?;
        assert_eq!(parser.records(), records.len() as u64);
        Ok(records)
    }

    #[test]
    fn text_parses_alike_however_it_is_cut() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let text: String = (0..random.usize(..200)).map(|_| char::from(b"aab::\r\n"[random.usize(..7)])).collect();
            let (separator, key_fields) = (random.choice([":", "::"]).unwrap(), random.usize(1..4));
            let split = |line: &str| match line.match_indices(separator).nth(key_fields - 1) {
                Some((at, _)) => (line[..at].into(), line[at + separator.len()..].into()),
                None => (line.into(), Vec::new()),
            };
            let expected: Records = text.replace("\r\n", "\n").replace('\r', "\n").lines().map(split).collect();
            let output = PipeOutput { framing: Framing::Text, separator: separator.into(), key_fields };
            for step in [1, 3, 1000] {
                assert_eq!(parse(&output, text.as_bytes(), step).unwrap(), expected, "{text:?}");
            }
        }
    }

    #[test]
    fn binary_records_must_be_whole() {
        let output = PipeOutput { framing: Framing::RawBytes, separator: Vec::new(), key_fields: 1 };
        let stream = b"\0\0\0\x01k\0\0\0\x02\n\r";
        assert_eq!(parse(&output, stream, 1).unwrap(), [(b"k".to_vec(), b"\n\r".to_vec())]);
        assert!(parse(&output, &stream[..10], 4).unwrap_err().message().contains("10 bytes into a record"));
    }

    #[test]
    fn an_endless_line_is_refused() {
        let output = PipeOutput { framing: Framing::Text, separator: b"\t".into(), key_fields: 1 };
        assert!(parse(&output, &[b'x'; 2000], 100).unwrap_err().message().contains("longer than 1000"));
    }
}
