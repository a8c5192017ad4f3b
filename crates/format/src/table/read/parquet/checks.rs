//! Checks the sizes that a Parquet file claims, before the library sets memory or stack aside for them.
//!
//! They stand in structs of Thrift's compact protocol. Only a few fields are read here, and anything that cannot be
//! read is left for the library to refuse.

use howdah_table::MAX_DEPTH;

const I32: u8 = 5;
const LIST: u8 = 9;
const STRUCT: u8 = 12;

/// Fails if the schema in a `footer` is nested too deeply, or claims more fields than it has.
pub(super) fn check_schema(footer: &[u8]) -> Result<(), String> {
    // The schema is field 2: a tree's nodes in a list, each with its number of children in field 5.
    let mut child_counts = Vec::new();
    Thrift(footer).each_field(0, &mut |thrift, id, kind| {
        if (id, kind) != (2, LIST) {
            return Some(false);
        }
        for _ in 0..thrift.list()?.0 {
            child_counts.push(thrift.integers::<6>()?[5]);
        }
        None
    });
    // For each level above the current node, how many nodes it still has.
    let mut open: Vec<i64> = Vec::new();
    for &count in &child_counts {
        if let Some(left) = open.last_mut() {
            *left -= 1;
        }
        if count > child_counts.len() as i64 {
            return Err(format!("a column claims to have {count} fields"));
        }
        open.push(count);
        // A list takes two levels.
        if open.len() > 2 * MAX_DEPTH {
            return Err(format!("its columns are nested more than {MAX_DEPTH} deep"));
        }
        while open.pop_if(|left| *left <= 0).is_some() {}
    }
    Ok(())
}

/// Fails if the page whose header starts `bytes` claims to be larger than `limit`.
pub(super) fn check_page(bytes: &[u8], limit: usize) -> Result<(), String> {
    // Fields 2 and 3 are its sizes. Field 7 describes a dictionary, and starts with the number of values.
    let (mut size, mut values) = (0, 0);
    Thrift(bytes).each_field(0, &mut |thrift, id, kind| {
        match (id, kind) {
            (2 | 3, I32) => size = size.max(thrift.integer()?),
            (7, STRUCT) => values = thrift.integers::<2>()?[1],
            _ => return Some(false),
        }
        Some(true)
    });
    if size > limit as i64 {
        return Err(format!("a page claims to have {size} bytes, and the limit, {}, is {limit}", crate::RECORD_LIMIT));
    }
    if values > 8 * size.max(1) {
        return Err(format!("a dictionary of {size} bytes claims to have {values} values"));
    }
    Ok(())
}

struct Thrift<'a>(&'a [u8]);

/// Is given a field's id and kind. It returns whether it has read the value, or `None` to stop.
type Visit<'v, 'a> = &'v mut dyn FnMut(&mut Thrift<'a>, i64, u8) -> Option<bool>;

impl<'a> Thrift<'a> {
    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn unsigned(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    fn integer(&mut self) -> Option<i64> {
        self.unsigned().map(|zigzag| (zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
    }

    /// The length of a list, and the kind of its items.
    fn list(&mut self) -> Option<(u64, u8)> {
        let header = self.byte()?;
        Some((if header >> 4 == 15 { self.unsigned()? } else { u64::from(header >> 4) }, header & 15))
    }

    /// Reads a struct, and returns its integer fields by their ids.
    fn integers<const N: usize>(&mut self) -> Option<[i64; N]> {
        let mut values = [0; N];
        self.each_field(1, &mut |thrift, id, kind| match values.get_mut(id as usize) {
            Some(value) if kind == I32 => {
                *value = thrift.integer()?;
                Some(true)
            }
            _ => Some(false),
        })?;
        Some(values)
    }

    fn each_field(&mut self, depth: usize, visit: Visit<'_, 'a>) -> Option<()> {
        let mut id = 0i64;
        loop {
            let header = self.byte()?;
            if header == 0 {
                return Some(());
            }
            id = if header >> 4 == 0 { self.integer()? } else { id.wrapping_add((header >> 4).into()) };
            if !visit(self, id, header & 15)? {
                self.skip(header & 15, depth)?;
            }
        }
    }

    fn skip(&mut self, kind: u8, depth: usize) -> Option<()> {
        let len = match kind {
            _ if depth > MAX_DEPTH => return None,
            1 | 2 => 0,
            3 => 1,
            4..=6 => self.unsigned().map(|_| 0)?,
            7 => 8,
            8 => self.unsigned()? as usize,
            LIST => {
                let (count, item) = self.list()?;
                // A boolean takes a byte in a list.
                (0..count).try_for_each(|_| self.skip(item.max(3), depth + 1)).map(|()| 0)?
            }
            STRUCT => self.each_field(depth + 1, &mut |_, _, _| Some(false)).map(|()| 0)?,
            _ => return None,
        };
        self.0.split_off(..len).map(drop)
    }
}
