//! Takes lines apart without allocating.

use std::str::FromStr;

use howdah_core::scan::{self, WINDOW};
use howdah_core::{Error, Result};
use howdah_table::excerpt;
use wide::u8x16;

/// The words of `text`: what lies between spaces, tabs, line ends and form feeds, as for Java's `StringTokenizer`.
///
/// ```
/// assert!(howdah::words(b" to  be\tor").eq([b"to", b"be", b"or"]));
/// ```
#[inline(always)]
pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    Words { text, base: 0usize.wrapping_sub(WINDOW), ends: 0, starts: 0, open: 0 }
}

/// Finds words by the bit masks of their first bytes and of the bytes after their last.
struct Words<'a> {
    text: &'a [u8],
    base: usize,
    starts: u64,
    ends: u64,
    /// 1 if the window ends inside a word.
    open: u64,
}

impl Words<'_> {
    #[inline(always)]
    fn next_window(&mut self) -> Option<()> {
        self.base = self.base.wrapping_add(WINDOW);
        let inside = scan::mask(self.text.get(self.base..)?, |lane| {
            let is = |byte: u8| lane.simd_eq(u8x16::splat(byte));
            // Form feed and CR differ in their lowest bit.
            !(is(b' ') | is(b'\t') | is(b'\n') | (lane | u8x16::splat(1)).simd_eq(u8x16::splat(b'\r')))
        });
        let after = inside << 1 | self.open;
        self.starts = inside & !after;
        self.ends = !inside & after;
        self.open = inside >> 63;
        Some(())
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        while self.starts == 0 {
            self.next_window()?;
        }
        let start = self.base + self.starts.trailing_zeros() as usize;
        self.starts &= self.starts - 1;
        while self.ends == 0 {
            self.next_window()?;
        }
        let end = self.base + self.ends.trailing_zeros() as usize;
        self.ends &= self.ends - 1;
        self.text.get(start..end)
    }
}

/// The fields of `line`, however many. There is no quoting.
///
/// ```
/// assert!(howdah::split(b"a,,b", b',').eq([&b"a"[..], b"", b"b"]));
/// ```
#[inline(always)]
pub fn split(line: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    let mut ends = scan::positions_of(line, separator);
    let mut start = 0;
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let end = ends.next().unwrap_or(line.len());
            line.get(std::mem::replace(&mut start, end + 1)..end)
        },
    )
}

/// The first `N` fields of `line`. Fewer are an error; more are ignored.
///
/// ```
/// let [name, age] = howdah::fields(b"Ada,36,London", b',')?;
/// assert_eq!((name, age), (&b"Ada"[..], &b"36"[..]));
/// # Ok::<(), howdah::Error>(())
/// ```
#[inline(always)]
pub fn fields<const N: usize>(line: &[u8], separator: u8) -> Result<[&[u8]; N]> {
    let mut found = [&line[..0]; N];
    let mut all = split(line, separator);
    for (count, field) in found.iter_mut().enumerate() {
        *field = all.next().ok_or_else(|| too_few(line, separator, N, count))?;
    }
    Ok(found)
}

#[cold]
fn too_few(line: &[u8], separator: u8, wanted: usize, found: usize) -> Error {
    Error::msg(format!("{} has {found} of {wanted} fields separated by {:?}", excerpt(line), char::from(separator)))
}

/// The text before the first `separator` and the text after it. Without one, the whole line comes first.
///
/// ```
/// assert_eq!(howdah::key_value(b"a=b=c", b'='), (&b"a"[..], &b"b=c"[..]));
/// ```
#[inline(always)]
pub fn key_value(line: &[u8], separator: u8) -> (&[u8], &[u8]) {
    scan::positions_of(line, separator).next().map_or((line, &[]), |at| (&line[..at], &line[at + 1..]))
}

/// Parses a field, such as a number. White space around it is ignored, and an error quotes it.
///
/// ```
/// assert_eq!(howdah::parse::<i32>(b" -7")?, -7);
/// assert!(howdah::parse::<i32>(b"seven").is_err_and(|error| error.message().contains("\"seven\"")));
/// # Ok::<(), howdah::Error>(())
/// ```
#[inline]
pub fn parse<T: FromStr<Err: std::fmt::Display>>(field: &[u8]) -> Result<T> {
    let text = match field.trim_ascii() {
        // SAFETY: ASCII is UTF-8. For a number, the general check takes longer than the parsing.
        text if text.is_ascii() => unsafe { str::from_utf8_unchecked(text) },
        text => str::from_utf8(text).map_err(|error| unreadable::<T>(field, &error))?,
    };
    text.parse().map_err(|error| unreadable::<T>(field, &error))
}

#[cold]
fn unreadable<T>(field: &[u8], why: &dyn std::fmt::Display) -> Error {
    Error::msg(format!("cannot read {} as {}: {why}", excerpt(field), std::any::type_name::<T>()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_and_fields_equal_the_standard_librarys() {
        let mut random = fastrand::Rng::with_seed(1);
        for len in (0..300).flat_map(|len| [len; 10]) {
            let rarity = random.usize(1..100);
            let mut byte =
                |_| if random.usize(..rarity) == 0 { b" \t\n\r\x0c"[random.usize(..5)] } else { random.u8(..) };
            let text: Vec<u8> = (0..len).map(&mut byte).collect();
            assert!(words(&text).eq(text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())), "{text:?}");
            assert!(split(&text, b' ').eq(text.split(|&byte| byte == b' ')), "{text:?}");
        }
    }

    #[test]
    fn only_utf8_is_parsed() {
        assert_eq!(parse::<String>(b" plain ").unwrap(), "plain");
        assert_eq!(parse::<String>("café".as_bytes()).unwrap(), "café");
        assert!(parse::<String>(b"caf\xe9").unwrap_err().message().contains("utf-8"));
    }

    #[test]
    fn a_short_line_is_quoted() {
        assert_eq!(fields::<3>(b"a;b", b',').unwrap_err().message(), "\"a;b\" has 1 of 3 fields separated by ','");
    }
}
