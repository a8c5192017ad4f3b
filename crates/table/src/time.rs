//! Dates and time stamps.

use std::fmt;
use std::io::Write;
use std::str::FromStr;

use howdah_core::{Error, Result};
use jiff::civil;
use jiff::fmt::temporal::Pieces;

const NANOS_PER_SECOND: i128 = 1_000_000_000;
pub(crate) const NANOS_PER_DAY: i128 = 86_400 * NANOS_PER_SECOND;
/// The calendar repeats after 400 years, which have this many days.
const DAYS_PER_CYCLE: i32 = 146_097;
const EPOCH: civil::Date = civil::date(1970, 1, 1);

/// A day in the Gregorian calendar. It reads and prints as `2024-01-31`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(i32);

impl Date {
    /// The day that is so many days after 1970-01-01.
    pub const fn from_days(days: i32) -> Self {
        Self(days)
    }

    /// How many days it is after 1970-01-01.
    pub const fn days(self) -> i32 {
        self.0
    }

    /// The day with these numbers, if there is one.
    pub fn new(year: i16, month: i8, day: i8) -> Result<Self> {
        Ok(Self::of_civil(civil::Date::new(year, month, day).map_err(Error::bad_data)?))
    }

    fn of_civil(date: civil::Date) -> Self {
        Self((date.duration_since(EPOCH).as_secs() / 86_400) as i32)
    }

    /// Its year, its month from 1, and its day of the month from 1.
    pub fn year_month_day(self) -> (i32, i8, i8) {
        // Files hold years that jiff does not, so the date is moved by whole cycles of the calendar.
        let within_cycle = i64::from(self.0.rem_euclid(DAYS_PER_CYCLE));
        let date = EPOCH.saturating_add(jiff::SignedDuration::from_hours(24 * within_cycle));
        (i32::from(date.year()) + 400 * self.0.div_euclid(DAYS_PER_CYCLE), date.month(), date.day())
    }

    /// Reads `2024-01-31` or `2024/01/31`. Any form with the year last could mean two days, and is not read.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let &[y1, y2, y3, y4, first @ (b'-' | b'/'), m1, m2, second, d1, d2] = text else { return None };
        let digits = [y1, y2, y3, y4, m1, m2, d1, d2];
        if first != second || !digits.iter().all(u8::is_ascii_digit) {
            return None;
        }
        let pair = |at: usize| ((digits[at] - b'0') * 10 + (digits[at + 1] - b'0')) as i8;
        civil::Date::new(i16::from(pair(0)) * 100 + i16::from(pair(2)), pair(4), pair(6)).ok().map(Self::of_civil)
    }

    /// Appends it as text.
    pub fn print(self, out: &mut Vec<u8>) {
        let (year, month, day) = self.year_month_day();
        if (0..10_000).contains(&year) {
            push_digits::<4>(year as u32, out);
        } else {
            write!(out, "{year:+05}").expect("a Vec takes all that is written");
        }
        out.push(b'-');
        push_digits::<2>(month as u32, out);
        out.push(b'-');
        push_digits::<2>(day as u32, out);
    }
}

/// A time, to the nanosecond. It reads and prints as `2024-01-31T09:30:00Z`.
///
/// A time that a file gives without a time zone is taken as it stands, as if it were in UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i128);

impl Timestamp {
    /// The time that is so many nanoseconds after 1970 began.
    pub const fn from_nanos(nanos: i128) -> Self {
        Self(nanos)
    }

    /// The time that is so many seconds after 1970 began.
    pub const fn from_seconds(seconds: i64) -> Self {
        Self(seconds as i128 * NANOS_PER_SECOND)
    }

    /// The nanoseconds since 1970 began.
    pub const fn nanos(self) -> i128 {
        self.0
    }

    /// The whole seconds since 1970 began.
    pub const fn seconds(self) -> i64 {
        self.0.div_euclid(NANOS_PER_SECOND) as i64
    }

    /// Its day, in UTC.
    pub const fn date(self) -> Date {
        Date(self.0.div_euclid(NANOS_PER_DAY) as i32)
    }

    /// Reads a time of ISO 8601, with a `T` or a space, and with or without an offset. A date alone is its midnight.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let pieces = Pieces::parse(text.strip_suffix(b" UTC").unwrap_or(text)).ok()?;
        let offset = pieces.to_numeric_offset();
        if offset.is_none() && pieces.time_zone_annotation().is_some() {
            return None;
        }
        let since_midnight = pieces.time().unwrap_or_default().duration_since(civil::Time::midnight()).as_nanos();
        let offset = i128::from(offset.map_or(0, |offset| offset.seconds())) * NANOS_PER_SECOND;
        Some(Self(Self::from(Date::of_civil(pieces.date())).0 + since_midnight - offset))
    }

    /// Appends the day, `between`, and the time of day.
    pub fn print(self, between: u8, out: &mut Vec<u8>) {
        self.date().print(out);
        out.push(between);
        print_time_of_day(self.0.rem_euclid(NANOS_PER_DAY) as u64, out);
    }

    /// The number that a file holds: microseconds, or else `nanos`. It fails rather than round.
    #[inline]
    pub fn stored(self, nanos: bool) -> Result<i64> {
        match (nanos, i64::try_from(self.0)) {
            (true, Ok(count)) => Ok(count),
            (false, Ok(count)) if count % 1000 == 0 => Ok(count / 1000),
            (true, Err(_)) => Err(Error::bad_data(format!("{self} is outside the years 1678 to 2261 of timestamp_ns"))),
            (false, _) if self.0 % 1000 != 0 => Err(Error::bad_data(format!("{self} is finer than a microsecond"))
                .with_hint("give the column the type timestamp_ns")),
            (false, _) => i64::try_from(self.0 / 1000).map_err(|_| Error::bad_data(format!("{self} is out of range"))),
        }
    }
}

/// Appends `09:30:00`, and 3, 6 or 9 digits of a second if it needs them.
pub(crate) fn print_time_of_day(nanos: u64, out: &mut Vec<u8>) {
    let seconds = (nanos / 1_000_000_000) as u32;
    push_digits::<2>(seconds / 3600, out);
    out.push(b':');
    push_digits::<2>(seconds / 60 % 60, out);
    out.push(b':');
    push_digits::<2>(seconds % 60, out);
    let fraction = (nanos % 1_000_000_000) as u32;
    if fraction > 0 {
        out.push(b'.');
        push_digits::<9>(fraction, out);
        while out.ends_with(b"000") {
            out.truncate(out.len() - 3);
        }
    }
}

fn push_digits<const N: usize>(mut number: u32, out: &mut Vec<u8>) {
    let mut digits = [0; N];
    for digit in digits.iter_mut().rev() {
        *digit = b'0' + (number % 10) as u8;
        number /= 10;
    }
    out.extend_from_slice(&digits);
}

impl From<Date> for Timestamp {
    fn from(date: Date) -> Self {
        Self(i128::from(date.0) * NANOS_PER_DAY)
    }
}

impl FromStr for Date {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text.as_bytes()).ok_or_else(|| Error::bad_data("it is not a date such as 2024-01-31"))
    }
}

impl FromStr for Timestamp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text.as_bytes()).ok_or_else(|| Error::bad_data("it is not a time such as 2024-01-31T09:30:00Z"))
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.print(&mut text);
        f.pad(&String::from_utf8_lossy(&text))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.print(b'T', &mut text);
        text.push(b'Z');
        f.pad(&String::from_utf8_lossy(&text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_in_their_usual_forms() {
        for (text, printed) in [
            ("2024-02-29 09:30:00.120", "2024-02-29T09:30:00.120Z"),
            ("2024-01-01T00:30:00+01:00", "2023-12-31T23:30:00Z"),
            ("9999-12-31 23:59:59.999999999 UTC", "9999-12-31T23:59:59.999999999Z"),
            ("0001-01-01", "0001-01-01T00:00:00Z"),
        ] {
            assert_eq!(text.parse::<Timestamp>().unwrap().to_string(), printed);
        }
    }

    #[test]
    fn dates_that_are_wrong_or_could_mean_two_days_are_refused() {
        assert_eq!("1970/01/02".parse::<Date>().unwrap().days(), 1);
        assert_eq!(Date::from_days(2_932_897).to_string(), "+10000-01-01");
        for text in ["2023-02-29", "01/02/2024", "45292", "2024-01/02"] {
            assert!(text.parse::<Date>().is_err(), "{text}");
        }
    }
}
