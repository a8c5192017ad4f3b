//! Dates from writers that count the days before 15 October 1582 by the Julian calendar, as Java's old classes do.
//!
//! Such a writer stores `0001-01-01`, which many tables use for "no start", as the day that the Gregorian calendar calls
//! `0000-12-30`. It is moved back to the day that has the name which the writer was given.

use crate::time::NANOS_PER_DAY;
use crate::{Column, DataType};

/// 1582-10-15, in days since 1970.
const FIRST_GREGORIAN_DAY: i64 = -141_427;
/// 1 March of the Julian year 0. The calendars drift apart at the end of February, in three centuries of four.
const JULIAN_YEAR_ZERO: i64 = -719_470;
const DAYS_PER_JULIAN_CENTURY: i64 = 36_525;

/// Which values of a file are in the Julian calendar if they are early enough.
#[derive(Clone, Copy, Debug, Default)]
pub struct Julian {
    /// Its dates.
    pub dates: bool,
    /// Its time stamps.
    pub timestamps: bool,
}

impl Julian {
    /// Moves those values of `column`, and of the columns within it, to the Gregorian calendar.
    pub fn to_gregorian(self, column: &mut Column) {
        match column.data_type() {
            DataType::Date if self.dates => {
                for day in &mut column.integers {
                    *day += days_to_move(*day);
                }
            }
            DataType::Timestamp { .. } if self.timestamps => {
                let first_gregorian = i128::from(FIRST_GREGORIAN_DAY) * NANOS_PER_DAY;
                for nanos in column.units.iter_mut().filter(|nanos| **nanos < first_gregorian) {
                    let day = nanos.div_euclid(NANOS_PER_DAY) as i64;
                    *nanos += i128::from(days_to_move(day)) * NANOS_PER_DAY;
                }
            }
            _ => {
                for child in &mut column.children {
                    self.to_gregorian(child);
                }
            }
        }
    }
}

fn days_to_move(day: i64) -> i64 {
    if day >= FIRST_GREGORIAN_DAY {
        return 0;
    }
    let century = day.saturating_sub(JULIAN_YEAR_ZERO).div_euclid(DAYS_PER_JULIAN_CENTURY);
    2 - century + century.div_euclid(4)
}
