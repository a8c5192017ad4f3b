//! As much of HTTP/1.1 as a proxy needs to tell where each message ends.

use std::io::{self, BufRead, ErrorKind, Write};

pub(super) fn find_header<'a>(headers: &'a [(String, String)], name: &str) -> Option<&'a str> {
    headers.iter().find(|(found, _)| found == name).map(|(_, value)| value.as_str())
}

/// The first line and the headers of a request or an answer.
pub(super) struct Head {
    pub first_line: String,
    /// The names are in lower case.
    pub headers: Vec<(String, String)>,
}

fn read_line(from: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    if from.read_line(&mut line)? == 0 {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    Ok(line.trim_end_matches(['\r', '\n']).to_owned())
}

impl Head {
    pub(super) fn read(from: &mut impl BufRead) -> io::Result<Self> {
        let mut head = Self { first_line: read_line(from)?, headers: Vec::new() };
        while let Some((name, value)) = read_line(from)?.split_once(':') {
            head.headers.push((name.to_ascii_lowercase(), value.trim().to_owned()));
        }
        Ok(head)
    }

    pub(super) fn write(&self, to: &mut impl Write) -> io::Result<()> {
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        to.write_all(format!("{}\r\n{headers}\r\n", self.first_line).as_bytes())
    }

    /// A word of the first line.
    pub(super) fn word(&self, index: usize) -> &str {
        self.first_line.split(' ').nth(index).unwrap_or_default()
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        find_header(&self.headers, name)
    }

    /// The length of the body, or 0 if it is sent in chunks.
    pub(super) fn length(&self) -> usize {
        self.header("content-length").map_or(0, |text| text.parse().unwrap())
    }

    /// Copies the body that follows this head.
    pub(super) fn copy_body(&self, from: &mut impl BufRead, to: &mut impl Write) -> io::Result<()> {
        if self.header("transfer-encoding").is_none() {
            return copy_exactly(from, to, self.length());
        }
        loop {
            let line = read_line(from)?;
            to.write_all(format!("{line}\r\n").as_bytes())?;
            let size = usize::from_str_radix(line.split(';').next().unwrap(), 16).map_err(io::Error::other)?;
            copy_exactly(from, to, size + "\r\n".len())?;
            if size == 0 {
                return Ok(());
            }
        }
    }
}

pub(super) fn copy_exactly(from: &mut impl BufRead, to: &mut impl Write, mut left: usize) -> io::Result<()> {
    while left > 0 {
        let buffer = from.fill_buf()?;
        let count = buffer.len().min(left);
        if count == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        to.write_all(&buffer[..count])?;
        from.consume(count);
        left -= count;
    }
    Ok(())
}
