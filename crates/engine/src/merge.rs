//! Merges runs with a loser tree over offset-value codes.
//!
//! # The loser tree
//!
//! The first records of all runs play a knock-out tournament, which the smallest key wins. Each node of the tree keeps
//! the loser of its match. When the winner has been handed out, the next record of its run takes its place, and
//! replays only the matches on the way from that run to the root: ten matches for a thousand runs.
//!
//! # Offset-value codes
//!
//! Keys that meet in a merge are close in the order, so they tend to share a long prefix, which a plain comparison
//! would read again in every match. An offset-value code remembers what earlier comparisons found. It describes a key
//! by how it differs from a *base*, a key that is not greater:
//!
//! - the *offset* is the first column in which the two differ, where a column is [`COLUMN`] bytes of the key;
//! - the *value* is what the key holds in that column.
//!
//! Of two keys with the same base, the one that agrees with the base for longer is the smaller. If they leave it in the
//! same column, the one with the smaller value is. A code holds the inverted offset above the value, so one comparison
//! of two integers applies both rules. Take the base `apple-green-small`:
//!
//! ```text
//! key                  column 0   column 1   column 2   offset   value    code
//! apple-green-tiny     apple-     green-     tiny       2        tiny     fd "tiny"
//! apple-red            apple-     red                   1        red      fe "red"
//! apple-yellow-big     apple-     yellow     -big       1        yellow   fe "yellow"
//! apple-yellow-small   apple-     yellow     -small     1        yellow   fe "yellow"
//! ```
//!
//! The first three codes rise as their keys do, so matches among them read no key. The last two codes are equal. Only
//! then are the keys compared, from column 2 on, and the loser gets a new code with the winner as its base:
//! `fd "-small"`. A loser whose code differed from the winner's keeps it, because it leaves the winner just where it
//! left the base.
//!
//! So each loser in the tree is coded against the record that beat it, and those on the winner's path are all coded
//! against the winner. The winner's successor in its run needs the same base. That costs nothing here, because each
//! record of a run is stored with the column in which it differs from the one before it.
//!
//! A key that equals its base has the code zero. That shows where a group of equal keys ends, again with no comparison.

use std::hint::select_unpredictable;
use std::io;
use std::ops::Range;

use crate::bytes;
use crate::record::{COLUMN, EQUAL, Header, LAST_COLUMN, PADDING, Record, RecordLayout, SortKey};
use crate::run::{Cursor, Extent};

/// The code of a run that has ended. It loses every match.
const ENDED: u64 = u64::MAX;

/// The code of `key` against a base from which it first differs in `column`.
///
/// From the top it holds the inverted column (8 bits), that column's bytes padded with zeros (48 bits), and how many of
/// them the key has (8 bits). The count puts `a` before `a\0`.
#[inline(always)]
fn code(key: SortKey, column: u8) -> u64 {
    // The last column and a repeat have no value of their own.
    let start = select_unpredictable(column < LAST_COLUMN, usize::from(column) * COLUMN, key.len);
    let word = bytes::word::<COLUMN>(&key.bytes[start..], key.len - start);
    u64::from(!column) << 56 | word >> 8 | word & 0xff
}

#[inline(always)]
fn column_of(code: u64) -> u8 {
    !(code >> 56) as u8
}

/// A run in the tournament: the code of its current record, and the index of its cursor.
#[derive(Clone, Copy)]
struct Player {
    code: u64,
    cursor: usize,
}

/// The records of a key range, in order.
pub struct Merge<'a> {
    layout: RecordLayout,
    /// The first `tree.len()` are in play, in the order of their runs.
    cursors: Vec<Cursor<'a>>,
    read_size: usize,
    /// The loser of each match. Node `n` plays the winners of `2n` and `2n + 1`; node 0 is not used.
    tree: Vec<Player>,
    winner: Player,
    /// Whether the winner has been handed out.
    taken: bool,
    /// Whether the current record is the first of its key.
    first: bool,
    /// A copy of the current key, and [`PADDING`]. It is kept only when values are sorted too: codes then cover the
    /// value as well, and so do not show where the key changes.
    group: Vec<u8>,
    bytes: u64,
    /// For each cursor in play, the stretch that no other merge reads, if it is to be freed when the cursor ends.
    to_free: Vec<(Extent<'a>, Range<u64>)>,
}

impl<'a> Merge<'a> {
    pub(crate) fn new(layout: RecordLayout, read_size: usize) -> Self {
        Self {
            layout,
            cursors: Vec::new(),
            read_size,
            tree: Vec::new(),
            winner: Player { code: ENDED, cursor: 0 },
            taken: false,
            first: true,
            group: Vec::new(),
            bytes: 0,
            to_free: Vec::new(),
        }
    }

    /// Starts on the stored keys from `from` up to `to`, or to the end, in `extents`, which are in the order of their runs.
    pub(crate) fn open(
        &mut self,
        extents: impl Iterator<Item = Extent<'a>>,
        from: &[u8],
        to: Option<&[u8]>,
    ) -> io::Result<()> {
        let mut players = Vec::new();
        self.bytes = 0;
        self.to_free.clear();
        for extent in extents {
            if self.cursors.len() == players.len() {
                self.cursors.push(Cursor::new(self.read_size));
            }
            let cursor = &mut self.cursors[players.len()];
            let start = if from.is_empty() { extent.start } else { extent.locate(from, cursor)? };
            let end = match to {
                Some(to) => extent.locate(to, cursor)?,
                None => extent.end,
            };
            cursor.open(extent.run, start..end);
            self.bytes += end - start;
            if cursor.advance()? {
                self.to_free.push((extent, 0..0));
                // The base of every first record is an imaginary key below all others.
                players.push(Player { code: code(self.key(players.len()), 0), cursor: players.len() });
            }
        }
        // The second half holds the leaves. The first half is overwritten with the winner of each node.
        let mut winners = [&players[..], &players[..]].concat();
        self.tree = players;
        for node in (1..self.tree.len()).rev() {
            (winners[node], self.tree[node]) = self.play(winners[2 * node], winners[2 * node + 1]);
        }
        self.winner = winners.get(1).copied().unwrap_or(Player { code: ENDED, cursor: 0 });
        self.taken = false;
        Ok(())
    }

    /// Frees each run's part of the open range, from `from` up to `to`, once it has been read. That matters for a range
    /// that is large because one key is.
    ///
    /// # Safety
    ///
    /// No other merge may read that range, now or later.
    pub(crate) unsafe fn free_as_read(&mut self, from: &[u8], to: Option<&[u8]>) {
        for (extent, stretch) in &mut self.to_free {
            *stretch = extent.clear_of(from)..to.map_or(extent.end, |to| extent.around(to).start);
        }
    }

    #[cold]
    fn free(&self, cursor: usize) {
        let (extent, stretch) = &self.to_free[cursor];
        // SAFETY: the cursor has ended, and the stretch is empty unless `free_as_read` was vouched for.
        unsafe { extent.run.release(stretch.clone()) };
    }

    /// The size of all its records as stored.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    #[inline(always)]
    fn key(&self, cursor: usize) -> SortKey<'_> {
        let cursor = &self.cursors[cursor];
        SortKey { bytes: &cursor.record()[cursor.header.key..], len: self.layout.sorted_len(cursor.header) }
    }

    /// Plays a match between two records with the same base. Returns the winner, and the loser coded against the
    /// winner.
    ///
    /// Either is as likely to win, so a branch would be mispredicted half of the time.
    #[inline(always)]
    fn play(&self, a: Player, b: Player) -> (Player, Player) {
        if a.code == b.code {
            return self.break_tie(a, b);
        }
        let pick = |x, y| select_unpredictable(a.code < b.code, x, y);
        (
            Player { code: a.code.min(b.code), cursor: pick(a.cursor, b.cursor) },
            Player { code: a.code.max(b.code), cursor: pick(b.cursor, a.cursor) },
        )
    }

    /// Decides a match between equal codes. Of equal keys the earlier run wins, which makes the merge stable.
    #[inline(always)]
    fn break_tie(&self, a: Player, b: Player) -> (Player, Player) {
        let (earlier, later) = (a.cursor.min(b.cursor), a.cursor.max(b.cursor));
        let (winner, loser, losing_code) = match column_of(a.code) {
            _ if a.code == ENDED => (earlier, later, ENDED),
            LAST_COLUMN => self.compare(earlier, later, LAST_COLUMN),
            // The column is full, so the keys may go on after it.
            column if a.code as u8 == COLUMN as u8 => self.compare(earlier, later, column + 1),
            // A repeat, or a column that is not full: the keys end there.
            _ => (earlier, later, 0),
        };
        (Player { code: a.code, cursor: winner }, Player { code: losing_code, cursor: loser })
    }

    /// Compares two cursors' keys from the column `from` on. Returns the winner, the loser, and the loser's new code.
    #[inline(never)]
    fn compare(&self, earlier: usize, later: usize, from: u8) -> (usize, usize, u64) {
        let (column, order) = self.key(earlier).compare(self.key(later), usize::from(from) * COLUMN);
        let (winner, loser) = select_unpredictable(order.is_le(), (earlier, later), (later, earlier));
        (winner, loser, code(self.key(loser), column))
    }

    /// Moves to the next record, if there is one.
    #[inline(always)]
    pub fn advance(&mut self) -> io::Result<bool> {
        let started = std::mem::replace(&mut self.taken, true);
        if started && self.winner.code != ENDED {
            self.replace_winner()?;
        }
        if self.winner.code == ENDED {
            return Ok(false);
        }
        self.first = self.winner.code != 0;
        if self.layout.sort_values && self.first {
            self.track_group(started);
        }
        Ok(true)
    }

    /// Moves the winner's run to its next record, and replays the matches from there to the root.
    #[inline(always)]
    fn replace_winner(&mut self) -> io::Result<()> {
        let cursor = self.winner.cursor;
        let mut player = Player { code: ENDED, cursor };
        if self.cursors[cursor].advance()? {
            let column = self.cursors[cursor].record()[0];
            if column == EQUAL {
                // It equals the winner and comes from the same run, so it would win all the same matches.
                self.winner.code = 0;
                return Ok(());
            }
            player.code = code(self.key(cursor), column);
        } else {
            self.free(cursor);
        }
        let mut node = (self.tree.len() + cursor) / 2;
        while node > 0 {
            (player, self.tree[node]) = self.play(player, self.tree[node]);
            node /= 2;
        }
        self.winner = player;
        Ok(())
    }

    /// Finds out from the keys themselves whether the winner starts a group.
    #[inline(always)]
    fn track_group(&mut self, started: bool) {
        let cursor = &self.cursors[self.winner.cursor];
        let rest = &cursor.record()[cursor.header.key..];
        let len = cursor.header.value - cursor.header.key;
        self.first = !started || self.group.len() != len + PADDING || bytes::shared(&self.group, rest, len) < len;
        if self.first {
            self.group.clear();
            self.group.extend_from_slice(&rest[..len + PADDING]);
        }
    }

    /// The record that [`advance`](Self::advance) moved to.
    #[inline(always)]
    pub fn current(&self) -> Record<'_> {
        let (record, header, _) = self.stored();
        let (key, value) = record[header.key + self.layout.prefix..header.end]
            .split_at(header.value - header.key - self.layout.prefix);
        Record { key, value, first: self.first, times: header.times(record) }
    }

    /// Whether the current record is the first of its key.
    #[inline(always)]
    pub fn starts_group(&self) -> bool {
        self.first
    }

    /// Moves to the next record and lends it.
    #[inline(always)]
    #[expect(clippy::should_implement_trait, reason = "an Iterator cannot lend")]
    pub fn next(&mut self) -> io::Result<Option<Record<'_>>> {
        Ok(if self.advance()? { Some(self.current()) } else { None })
    }

    /// The current record as a run stores it, with its header and column.
    #[inline(always)]
    pub(crate) fn stored(&self) -> (&[u8], Header, u8) {
        let cursor = &self.cursors[self.winner.cursor];
        (cursor.record(), cursor.header, column_of(self.winner.code))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_as_the_module_documents() {
        let padded = |text: &str| [text.as_bytes(), &[0; PADDING]].concat();
        let code_against = |base: &str, key: &str| {
            let base = SortKey { bytes: &padded(base), len: base.len() };
            let key = SortKey { bytes: &padded(key), len: key.len() };
            code(key, base.compare(key, 0).0).to_be_bytes()
        };
        let base = "apple-green-small";
        assert_eq!(&code_against(base, "apple-green-tiny"), b"\xfdtiny\0\0\x04");
        assert_eq!(&code_against(base, "apple-red"), b"\xfered\0\0\0\x03");
        assert_eq!(&code_against(base, "apple-yellow-big"), b"\xfeyellow\x06");
        assert_eq!(&code_against(base, "apple-yellow-small"), b"\xfeyellow\x06");
        assert_eq!(&code_against("apple-yellow-big", "apple-yellow-small"), b"\xfd-small\x06");
        assert_eq!(code_against(base, base), [0; 8]);
    }
}
