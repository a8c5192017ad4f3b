//! Numbers as people write them: with a decimal comma, or with marks between the thousands.

use howdah_core::{Error, Result};

use crate::excerpt;

/// What stands before the decimal places of a file's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum DecimalMark {
    /// A point. Commas may part the thousands.
    Point,
    /// A comma. Points may part the thousands.
    Comma,
    /// Each number must show it. `1.234` has a decimal point, and `1,234` is refused.
    LikelyPoint,
    /// Each number must show it, so `1.234` is refused too.
    Unknown,
}

/// What parts the thousands in any country: apostrophes, and spaces of every width.
const GROUP_MARKS: [char; 6] = ['\'', '’', ' ', '\u{a0}', '\u{202f}', '\u{2009}'];

impl DecimalMark {
    /// The decimal mark that `text` has, if it is a number that can be read in only one way.
    pub(crate) fn shown_by(text: &[u8]) -> Option<Self> {
        let text = str::from_utf8(text).ok()?.trim();
        match (plain_form(text, '.', ','), plain_form(text, ',', '.')) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }

    /// Whether text that Rust reads as a number means that number.
    #[inline(always)]
    pub(crate) fn trusts_point(self) -> bool {
        matches!(self, Self::Point | Self::LikelyPoint)
    }

    /// `text` with a decimal point and nothing between the thousands. `None` if it is no number.
    pub(crate) fn normalise(self, text: &[u8]) -> Result<Option<Plain>> {
        let Ok(number) = str::from_utf8(text).map(str::trim) else { return Ok(None) };
        let (with_point, with_comma) = (plain_form(number, '.', ','), plain_form(number, ',', '.'));
        let hint = "set howdah.csv.decimal-mark to point or to comma";
        match (self, with_point, with_comma) {
            (Self::Point, None, Some(_)) | (Self::Comma, Some(_), None) => {
                let mark = if self == Self::Point { "point" } else { "comma" };
                Err(Error::bad_data(format!(
                    "{} is not a number with a decimal {mark}, as the file's others are",
                    excerpt(text)
                )))
            }
            (Self::Point, plain, _) | (Self::Comma, _, plain) | (_, plain, None) | (_, None, plain) => Ok(plain),
            (Self::LikelyPoint, plain, _) if !number.contains(',') => Ok(plain),
            (_, Some(one), Some(other)) if one.text() == other.text() => Ok(Some(one)),
            (_, Some(one), Some(other)) => {
                Err(Error::bad_data(format!("{} could be {} or {}", excerpt(text), one.text(), other.text()))
                    .with_hint(hint))
            }
        }
    }
}

/// A number as Rust reads it. It is kept on the stack, since every row of a file may need one.
#[derive(Clone, Copy)]
pub(crate) struct Plain {
    bytes: [u8; 64],
    len: usize,
}

impl Plain {
    pub fn text(&self) -> &str {
        str::from_utf8(&self.bytes[..self.len]).expect("only ASCII is added")
    }

    fn push(&mut self, byte: u8) -> Option<()> {
        *self.bytes.get_mut(self.len)? = byte;
        self.len += 1;
        Some(())
    }
}

/// `text` as a plain number, if it is one with this `decimal` mark. Thousands must come in threes.
fn plain_form(text: &str, decimal: char, thousands: char) -> Option<Plain> {
    let mut plain = Plain { bytes: [0; 64], len: 0 };
    let unsigned = match text.strip_prefix(['-', '−']) {
        Some(rest) => plain.push(b'-').map(|()| rest)?,
        None => text.strip_prefix('+').unwrap_or(text),
    };
    let whole_len = unsigned.find([decimal, 'e', 'E']).unwrap_or(unsigned.len());
    let (whole, rest) = unsigned.split_at(whole_len);
    let is_group_mark = |letter: char| letter == thousands || GROUP_MARKS.contains(&letter);
    let is_grouped = whole.contains(is_group_mark);
    for (place, group) in whole.split(is_group_mark).enumerate() {
        let has_right_length =
            if place == 0 { (1..=3).contains(&group.len()) && !group.starts_with('0') } else { group.len() == 3 };
        if is_grouped && !has_right_length {
            return None;
        }
        for byte in group.bytes() {
            plain.push(byte).filter(|()| byte.is_ascii_digit())?;
        }
    }
    for letter in rest.chars() {
        match letter {
            '0'..='9' | 'e' | 'E' | '+' | '-' => plain.push(letter as u8)?,
            _ if letter == decimal => plain.push(b'.')?,
            _ => return None,
        }
    }
    plain.text().parse::<f64>().is_ok().then_some(plain)
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{self, *};

    fn read(mark: DecimalMark, text: &str) -> String {
        match mark.normalise(text.as_bytes()) {
            Ok(plain) => plain.map_or("no number".into(), |plain| plain.text().into()),
            Err(_) => "refused".into(),
        }
    }

    #[test]
    fn a_number_is_read_only_if_it_has_one_meaning() {
        for (mark, text, plain) in [
            (Unknown, "12,5", "12.5"),
            (Unknown, "-1.234,5", "-1234.5"),
            (Unknown, "1,234.5", "1234.5"),
            (Unknown, "1\u{a0}234,5", "1234.5"),
            (Unknown, "0,125", "0.125"),
            (Unknown, "1.234.567", "1234567"),
            (Unknown, "1.234", "refused"),
            (LikelyPoint, "1.234", "1.234"),
            (LikelyPoint, "1,234", "refused"),
            (Point, "1,234", "1234"),
            (Point, "12,5", "refused"),
            (Comma, "1.234", "1234"),
            (Comma, "12.5", "refused"),
            (Unknown, "1,2,3", "no number"),
            (Unknown, "12 kg", "no number"),
        ] {
            assert_eq!(read(mark, text), plain, "{text} with {mark:?}");
        }
    }
}
