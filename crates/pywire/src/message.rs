//! The conversation with a worker, over one socket.
//!
//! After [`Load`](Kind::Load), each piece of work is a [`Start`](Kind::Start). The worker then pulls its input: it
//! sends what it has made, and a [`Need`](Kind::Need). Only one side writes at a time, so neither can block the other.
//!
//! The body of a message is a row of *items*, each with its length in front.

use std::io::{self, Read, Write};

/// The size at which a batch is sent. It stays in the cache, and fits the socket's buffer.
pub const BATCH: usize = 64 << 10;

/// What a message says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// To the worker: the job's pickled functions, and then each side file.
    Load,
    /// To the worker: a [`Start`].
    Start,
    /// To the worker: more records.
    Input,
    /// To the worker: there are no more.
    End,
    /// To the worker: the record on which it has failed has been set aside.
    GoOn,
    /// From the worker: keys and values in turn. Without any, it says that the worker is alive.
    Pairs,
    /// From the worker: counters' numbers and amounts in turn, each in eight bytes.
    Counts,
    /// From the worker: it has used up its input.
    Need,
    /// From the worker: the load or the piece of work has ended.
    Done,
    /// From the worker: how many records of its latest input it has taken, whether it could go on, the key at hand
    /// with its spelling or nothing, and what has been raised.
    Failed,
}

impl Kind {
    const ALL: [Self; 10] = [
        Self::Load,
        Self::Start,
        Self::Input,
        Self::End,
        Self::GoOn,
        Self::Pairs,
        Self::Counts,
        Self::Need,
        Self::Done,
        Self::Failed,
    ];
}

/// What the items of an input are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Each is text as it stands.
    Lines,
    /// Each is an encoded value.
    Values,
    /// Keys and values in turn.
    Pairs,
    /// Keys, each followed by its values. An empty item stands before each key.
    Groups,
}

/// Begins a piece of work.
pub struct Start<'a> {
    /// The number of the chain of functions that takes the records.
    pub chain: u32,
    /// What those are.
    pub shape: Shape,
    /// Whether a record may be set aside, so that its pairs must wait until it has been mapped.
    pub may_reject: bool,
    /// The file in which a map task starts.
    pub path: &'a [u8],
    /// Its offset in that file.
    pub offset: u64,
}

impl<'a> Start<'a> {
    /// Appends it as a message's body.
    pub fn write(&self, body: &mut Vec<u8>) {
        for number in [self.chain.into(), self.shape as u64, self.may_reject.into(), self.offset] {
            push_item(body, &number.to_le_bytes());
        }
        push_item(body, self.path);
    }

    /// Reads what [`write`](Self::write) has made.
    pub fn read(body: &'a [u8]) -> Self {
        let mut items = Items(body);
        let [chain, shape, may_reject, offset] = std::array::from_fn(|_| items.number());
        let shape = [Shape::Lines, Shape::Values, Shape::Pairs, Shape::Groups][shape as usize];
        Self { chain: chain as u32, shape, may_reject: may_reject == 1, path: items.expect(), offset }
    }
}

/// Sends one message.
pub fn send(mut to: impl Write, kind: Kind, body: &[u8]) -> io::Result<()> {
    let length = u32::try_from(body.len()).map_err(|_| io::Error::other("a record or a file is larger than 4 GiB"))?;
    let mut header = [kind as u8; 5];
    header[1..].copy_from_slice(&length.to_le_bytes());
    // One call, so that the other side wakes once.
    let mut parts = [io::IoSlice::new(&header), io::IoSlice::new(body)];
    let mut parts = &mut parts[..];
    while !parts.is_empty() {
        match to.write_vectored(parts) {
            Ok(written) => io::IoSlice::advance_slices(&mut parts, written),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Receives one message, whose body replaces what is in `body`.
pub fn receive(mut from: impl Read, body: &mut Vec<u8>) -> io::Result<Kind> {
    let mut header = [0; 5];
    from.read_exact(&mut header)?;
    let [kind, length @ ..] = header;
    let kind = Kind::ALL.get(usize::from(kind)).ok_or(io::ErrorKind::InvalidData)?;
    body.resize(u32::from_le_bytes(length) as usize, 0);
    from.read_exact(body)?;
    Ok(*kind)
}

/// Appends an item.
#[inline(always)]
pub fn push_item(body: &mut Vec<u8>, item: &[u8]) {
    body.extend_from_slice(&(item.len() as u32).to_le_bytes());
    body.extend_from_slice(item);
}

/// Appends the item that `write` makes.
#[inline(always)]
pub fn push_item_with<T>(body: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    let start = begin_item(body);
    let result = write(body);
    end_item(body, start);
    result
}

/// Leaves room for an item's length, and returns where its bytes start.
#[inline(always)]
pub fn begin_item(body: &mut Vec<u8>) -> usize {
    body.extend_from_slice(&[0; 4]);
    body.len()
}

/// Makes one item of all that follows `start`.
#[inline(always)]
pub fn end_item(body: &mut [u8], start: usize) {
    let length = (body.len() - start) as u32;
    body[start - 4..start].copy_from_slice(&length.to_le_bytes());
}

/// The items of a body that are still to be read.
#[derive(Clone)]
pub struct Items<'a>(pub &'a [u8]);

impl<'a> Items<'a> {
    /// The next item, which must be there.
    #[inline(always)]
    pub fn expect(&mut self) -> &'a [u8] {
        self.next().expect("a message is whole")
    }

    /// The next item, which must be a number of eight bytes.
    pub fn number(&mut self) -> u64 {
        u64::from_le_bytes(self.expect().try_into().expect("a number has eight bytes"))
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        let (length, rest) = self.0.split_first_chunk()?;
        let (item, rest) = rest.split_at(u32::from_le_bytes(*length) as usize);
        self.0 = rest;
        Some(item)
    }
}
