//! Mends the times before 1970 that Arrow's C++ writer, and so pyarrow, has stored with a negative fraction of a second.
//!
//! The library takes that fraction as unsigned. The time then comes out a second early and 2⁶⁴ nanoseconds late if it is
//! a whole microsecond, and otherwise 2⁶³ or 2⁶¹ late.

use howdah_core::{Error, Result};
use howdah_table::{Column, DataType};
use orc_rust::proto::{self, r#type::Kind};

/// How a footer names the C++ library as the file's writer.
const CPP_WRITER: u32 = 1;
const SECOND: i128 = 1_000_000_000;

/// For each field of times within one column, in order, the nanoseconds that none of its times comes before.
pub(super) struct EarlyTimes(Vec<i128>);

impl EarlyTimes {
    pub fn of(footer: &proto::Footer, place: usize) -> Self {
        let column = footer.types.first().and_then(|root| root.subtypes.get(place));
        let mut pending = Vec::from_iter(column.filter(|_| footer.writer() == CPP_WRITER));
        let mut earliest = Vec::new();
        while let Some(&id) = pending.pop() {
            let node = &footer.types[id as usize];
            if matches!(node.kind(), Kind::Timestamp | Kind::TimestampInstant) {
                let times = footer.statistics.get(id as usize).and_then(|column| column.timestamp_statistics.as_ref());
                let millis = times.and_then(|times| times.minimum_utc).unwrap_or(0);
                earliest.push(i128::from(millis) * 1_000_000 - SECOND);
            } else if node.kind() != Kind::Union {
                pending.extend(node.subtypes.iter().rev());
            }
        }
        Self(earliest)
    }

    pub fn mend(&self, column: &mut Column) -> Result {
        mend_fields(column, &mut self.0.iter())
    }
}

fn mend_fields(column: &mut Column, earliest: &mut std::slice::Iter<i128>) -> Result {
    if !matches!(column.data_type(), DataType::Timestamp { .. }) {
        return column.children_mut().iter_mut().try_for_each(|child| mend_fields(child, earliest));
    }
    let Some(&earliest) = earliest.next() else { return Ok(()) };
    // Arrow's columns hold either whole microseconds, or no more years than 2⁶⁴ nanoseconds span.
    for nanos in column.timestamps_mut().iter_mut().filter(|nanos| **nanos % 1000 != 0) {
        let if_late_by = |power: u32| Some(*nanos + SECOND - (1 << power)).filter(|time| (earliest..0).contains(time));
        if let Some(time) = if_late_by(64).filter(|time| time % 1000 == 0) {
            *nanos = time;
        } else if if_late_by(63).is_some() || if_late_by(61).is_some() {
            return Err(Error::bad_data(
                "howdah cannot read ORC from Arrow that has nanoseconds and times before 1970",
            )
            .with_hint("write the column in microseconds, or the table as Parquet"));
        }
    }
    Ok(())
}
