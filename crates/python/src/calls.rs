//! The typed API's ready-made calls, on encoded values.

use howdah::job::{Desc, Keyed, Text};
use howdah_core::{Error, Result};
use howdah_pywire::{Reader, Token, Writer, push_spelling, split_spelling};

use crate::plan::JoinKind;
use crate::types::{Dataset, Flow, Mapped, Out, Reduced, type_name};

pub fn sort_values(pairs: Mapped) -> Mapped {
    sortable(pairs).sort_values()
}

/// Refuses values whose first field has no order. A later one that has none breaks ties by its bytes.
fn sortable(pairs: Mapped) -> Mapped {
    pairs.map_pairs(|key, value, out: &mut Out| {
        let mut reader = Reader::new(value);
        loop {
            match reader.token() {
                Token::Tuple | Token::List => {}
                first @ (Token::Dict | Token::Pickle { has_order: false, .. }) => return Err(cannot_compare(&first)),
                _ => return out.emit(key, value),
            }
        }
    })
}

fn cannot_compare(token: &Token) -> Error {
    Error::user_code(format!("values are compared here, but one holds {}", type_name(token)))
        .with_hint("use numbers, strings, bytes, dates, or plain tuples of those")
}

pub fn extreme(pairs: Mapped, greatest: bool) -> Reduced {
    fn whole<'a>(_key: &'a [u8], value: &'a [u8]) -> &'a [u8] {
        split_spelling(value).0
    }
    if greatest { sortable(pairs).last_per_key::<Text>(whole) } else { sortable(pairs).first_per_key::<Text>(whole) }
}

/// Each value of `ranked` is a tuple of the field and the value itself.
pub fn top(ranked: Mapped, count: usize, per_key: bool, greatest: bool) -> Reduced {
    fn field<'a>(_key: &'a [u8], ranked: &'a [u8]) -> &'a [u8] {
        Reader::new(&ranked[1..]).skip()
    }
    let ranked = sortable(ranked);
    let best = match (per_key, greatest) {
        (false, _) => ranked.top_by::<Text>(count, field),
        (true, true) => ranked.top_per_key::<Text>(count, field),
        (true, false) => ranked.top_per_key::<Desc<Text>>(count, field),
    };
    best.map_pairs(|key, ranked, out: &mut Out| {
        let (tuple, spelling) = split_spelling(ranked);
        let mut value = tuple[1 + field(key, ranked).len()..tuple.len() - 1].to_vec();
        push_spelling(&mut value, spelling);
        out.emit(key, &value)
    })
}

/// The typed API's `distinct` would keep a pair once for each spelling of its key.
pub fn distinct(pairs: Mapped) -> Reduced {
    pairs.sort_values().reduce_with(Vec::new, |previous, key, values, out: &mut Out| {
        previous.clear();
        while let Some(spelt) = values.next()? {
            let (value, _) = split_spelling(spelt);
            if value != previous.as_slice() {
                refuse_objects(value)?;
                value.clone_into(previous);
                out.emit(key, spelt)?;
            }
        }
        Ok(())
    })
}

/// Equal objects may have different pickles, and equal dictionaries another order.
fn refuse_objects(value: &[u8]) -> Result {
    let (mut reader, mut depth) = (Reader::new(value), 0);
    loop {
        match reader.token() {
            token @ (Token::Dict | Token::Pickle { .. }) => return Err(cannot_compare(&token)),
            Token::Tuple | Token::List => depth += 1,
            Token::End => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return Ok(());
        }
    }
}

pub fn count(pairs: Mapped) -> Reduced {
    pairs.count().map_pairs(|(), count, out: &mut Out| {
        let (mut key, mut value) = (Vec::new(), Vec::new());
        Writer::key(&mut key).none();
        Writer::value(&mut value).int(count as i64);
        push_spelling(&mut value, 0);
        out.emit(&key, &value)
    })
}

pub fn join(left: Mapped, right: Mapped, kind: JoinKind) -> Flow {
    match kind {
        JoinKind::Inner => Flow::Reduced(
            left.join(right).map_pairs(|key, (left, right), out| joined(key, Some(left), Some(right), out)),
        ),
        JoinKind::Left => Flow::Reduced(
            left.left_join(right).map_pairs(|key, (left, right), out| joined(key, Some(left), right, out)),
        ),
        JoinKind::Outer => {
            Flow::Reduced(left.outer_join(right).map_pairs(|key, (left, right), out| joined(key, left, right, out)))
        }
    }
}

pub fn join_small(left: Mapped, small: Dataset, keeps_all: bool) -> Mapped {
    if keeps_all {
        return left.left_join_small(small).map_pairs(|key, (left, right), out| joined(key, Some(left), right, out));
    }
    left.join_small(small).map_pairs(|key, (left, right), out| joined(key, Some(left), Some(right), out))
}

/// Emits the tuple of both sides.
fn joined(key: &[u8], left: Option<&[u8]>, right: Option<&[u8]>, out: &mut Out) -> Result {
    let mut value = Vec::with_capacity(left.map_or(0, <[u8]>::len) + right.map_or(0, <[u8]>::len) + 4);
    let mut tuple = Writer::value(&mut value);
    tuple.tuple();
    for side in [left, right] {
        match side {
            Some(spelt) => tuple.encoded(split_spelling(spelt).0),
            None => tuple.none(),
        }
    }
    tuple.end();
    push_spelling(&mut value, left.or(right).map_or(0, |spelt| split_spelling(spelt).1));
    out.emit(key, &value)
}
