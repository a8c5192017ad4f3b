//! The mappers, reducers and adapters of a Python job. Each sends its input to a worker, and emits what comes back.

use howdah::job::foreign::{Adapter, Batches};
use howdah::job::{Datum, Emit, Groups, Input, Lines, Pairs};
use howdah_core::{Error, Result};
use howdah_format::Batch;
use howdah_pywire::Writer;
use howdah_pywire::message::{BATCH, Kind, Shape, Start, push_item, push_item_with};

use crate::rows;
use crate::session::{Session, Task};
use crate::types::{Key, Out, Value};

/// What a mapper is given for each record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Records {
    Lines,
    Pairs,
    Rows,
    /// One for a whole batch of rows.
    Arrow,
}

#[inline(always)]
fn emit(key: &[u8], value: &[u8], out: &mut Out) -> Result {
    out.emit(key, value)
}

pub fn map(task: &Task, records: Records, batches: &mut Batches, out: &mut Out) -> Result {
    let ctx = howdah::job::foreign::attempt_of(out).ctx().clone();
    let (path, offset) = batches.start().map_or((String::new(), 0), |(path, offset)| (path.to_string(), offset));
    let start = Start {
        may_reject: ctx.sets_records_aside() && records != Records::Arrow,
        path: path.as_bytes(),
        offset,
        ..task.start(if records == Records::Lines { Shape::Lines } else { Shape::Values })
    };
    let mut session = Session::begin(task, &start, out)?;
    session.hear(out, &mut emit)?;
    let mut input = Vec::new();
    while !session.is_done() && batches.advance()? {
        input.clear();
        encode(records, batches.current(), &mut input)?;
        let mut answer = session.send(Kind::Input, &input).and_then(|()| session.listen(out, &mut emit));
        while let Some(raised) = answer.map_err(|error| blame_batch(error, batches))? {
            if !raised.can_go_on {
                batches.blame(raised.number);
                return Err(raised.error);
            }
            batches.reject(raised.number, raised.error)?;
            answer = session.send(Kind::GoOn, &[]).and_then(|()| session.listen(out, &mut emit));
        }
    }
    session.finish(&mut Vec::new(), out, &mut emit)
}

/// A worker that has died cannot say which record it had reached.
fn blame_batch(error: Error, batches: &Batches) -> Error {
    batches.blame(1);
    match batches.current().record_count() - 1 {
        0 => error,
        later => error.context(format!("or one of the next {later}")),
    }
}

fn encode(records: Records, batch: Batch, input: &mut Vec<u8>) -> Result {
    let mut spare = Default::default();
    let table = || &batch.table.expect("the input is read as a table").rows;
    if records == Records::Arrow {
        let stream = rows::as_arrow(table())?;
        push_item_with(input, |item| Writer::value(item).bytes(&stream));
        return Ok(());
    }
    for index in 0..batch.record_count() {
        match records {
            Records::Lines => push_item(input, Lines::read(batch, index, &mut spare)?),
            Records::Pairs => {
                let (key, value) = Pairs::read(batch, index, &mut spare)?;
                push_item_with(input, |item| {
                    let mut pair = Writer::value(item);
                    pair.tuple();
                    pair.text(key);
                    pair.text(value);
                    pair.end();
                });
            }
            _ => push_item_with(input, |item| rows::encode(table(), index, &mut Writer::value(item))),
        }
    }
    Ok(())
}

/// Runs the task with this `number`, which reads nothing.
pub fn generate(task: &Task, number: u32, out: &mut Out) -> Result {
    let mut session = Session::begin(task, &task.start(Shape::Values), out)?;
    session.hear(out, &mut emit)?;
    let mut input = Vec::new();
    push_item_with(&mut input, |item| Writer::value(item).int(number.into()));
    session.finish(&mut input, out, &mut emit)
}

pub fn reduce(task: &Task, groups: &mut Groups<Key, Value>, out: &mut Out) -> Result {
    let mut session = Session::begin(task, &task.start(Shape::Groups), out)?;
    session.hear(out, &mut emit)?;
    let mut input = Vec::new();
    while !session.is_done()
        && let Some((key, values)) = groups.next()?
    {
        push_item(&mut input, &[]);
        push_item(&mut input, key);
        while let Some(value) = values.next()? {
            push_item(&mut input, value);
            if input.len() >= BATCH {
                session.exchange(&mut input, out, &mut emit)?;
            }
        }
    }
    session.finish(&mut input, out, &mut emit)
}

/// Functions that follow a call of ours, such as `sum` or `join`, in its step.
pub struct MapPairs(pub Task);

impl Adapter<Key, Value, Key, Value> for MapPairs {
    fn run<T>(&self, out: &mut Out, produce: impl FnOnce(&mut Out) -> Result<T>) -> Result<T> {
        relay(&self.0, false, out, produce, |key, value, out| out.emit(key, value).map(|()| true))
    }
}

/// Puts the pairs of `produce` through `task`, and gives `take` the result. If they `may_bypass` the task, they go
/// straight to `take` until that returns false for one.
pub fn relay<K: Datum, V: Datum, T>(
    task: &Task,
    may_bypass: bool,
    out: &mut Emit<K, V>,
    produce: impl FnOnce(&mut Out) -> Result<T>,
    mut take: impl FnMut(&[u8], &[u8], &mut Emit<K, V>) -> Result<bool>,
) -> Result<T> {
    let (mut session, mut input) = (None::<Session>, Vec::new());
    let receive = |key: &[u8], value: &[u8], out: &mut Emit<K, V>| {
        if may_bypass && session.is_none() && take(key, value, out)? {
            return Ok(());
        }
        let session = match &mut session {
            Some(session) => session,
            None => {
                let begun = session.insert(Session::begin(task, &task.start(Shape::Pairs), out)?);
                begun.hear(out, &mut must_take(&mut take))?;
                begun
            }
        };
        push_item(&mut input, key);
        push_item(&mut input, value);
        if input.len() >= BATCH { session.exchange(&mut input, out, &mut must_take(&mut take)) } else { Ok(()) }
    };
    let produced = out.pipe_out::<Key, Value, T>(receive, produce)?;
    if let Some(session) = session {
        session.finish(&mut input, out, &mut must_take(&mut take))?;
    }
    Ok(produced)
}

fn must_take<K: Datum, V: Datum>(
    take: &mut impl FnMut(&[u8], &[u8], &mut Emit<K, V>) -> Result<bool>,
) -> impl FnMut(&[u8], &[u8], &mut Emit<K, V>) -> Result {
    |key, value, out| {
        if take(key, value, out)? { Ok(()) } else { Err(Error::user_code("a value is nested too deeply to write")) }
    }
}
