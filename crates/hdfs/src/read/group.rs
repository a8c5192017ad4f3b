//! Reading an erasure-coded group.
//!
//! Each data block that is needed streams its share from its node, straight to the caller. Only a stripe with a cell
//! that cannot be had is gathered in memory, and decoded.

use std::ops::Range;
use std::sync::Arc;

use howdah_core::Result;
use howdah_store::Path;

use super::Search;
use super::block::BlockReader;
use crate::connection::Connection;
use crate::datanode;
use crate::erasure::{Place, Policy, add_multiple};
use crate::messages::Block;

pub(super) struct GroupReader {
    connection: Arc<Connection>,
    path: Path,
    policy: Policy,
    /// For the group as a whole, when too few of its blocks are left.
    search: Search,
    members: Vec<Member>,
    /// The part of the group that the members' `cell`s hold.
    decoded: Range<u64>,
    /// The column at which those start.
    first_column: u64,
}

/// One block of the group.
struct Member {
    reader: BlockReader,
    length: u64,
    health: Health,
    /// Its share of the stripe that was decoded last.
    cell: Vec<u8>,
}

/// The best comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Health {
    Well,
    /// Its node has failed lately, and decoding costs less than a time-out.
    Suspect,
    Lost,
}

impl GroupReader {
    pub fn new(connection: &Arc<Connection>, path: &Path, policy: Policy, group: &Block) -> Self {
        let mut reader = Self {
            connection: Arc::clone(connection),
            path: path.clone(),
            policy,
            search: Search::new(connection, path, group),
            members: Vec::new(),
            decoded: 0..0,
            first_column: 0,
        };
        reader.reset_members();
        reader
    }

    fn reset_members(&mut self) {
        self.members.clear();
        for index in 0..self.policy.width() {
            let block = self.policy.block(self.search.block(), index);
            let health = match &block.nodes[..] {
                [] => Health::Lost,
                nodes if nodes.iter().all(datanode::is_suspect) => Health::Suspect,
                _ => Health::Well,
            };
            let reader = BlockReader::new(&self.connection, &self.path, &block);
            self.members.push(Member { reader, length: block.id.length, health, cell: Vec::new() });
        }
    }

    /// Reads at least one byte from the start of `part`, the rest of which later calls will ask for.
    pub fn read(&mut self, part: Range<u64>, buffer: &mut [u8]) -> Result<usize> {
        let policy = self.policy;
        let Place { stripe, index, column } = policy.place(part.start);
        let in_cell = (policy.cell - column).min(part.end - part.start);
        let most = buffer.len().min(in_cell as usize);
        let buffer = &mut buffer[..most];
        let in_stripe = part.start..part.end.min((stripe + 1) * policy.stripe_length());
        // A short read is decoded cell by cell, so that it fetches no more columns than it needs.
        let is_short = in_stripe.end - in_stripe.start < policy.cell;
        let piece = if is_short { part.start..part.start + in_cell } else { in_stripe };
        let last_index = policy.place(piece.end - 1).index;
        loop {
            if self.decoded.contains(&part.start) {
                let start = (column - self.first_column) as usize;
                buffer.copy_from_slice(&self.members[index].cell[start..start + most]);
                self.search.has_progressed();
                return Ok(most);
            }
            if self.members[index..=last_index].iter().all(|member| member.health == Health::Well) {
                let share = stripe * policy.cell + column..policy.block_length(index, part.end);
                if let Some(count) = self.members[index].read(&self.connection, share, buffer) {
                    self.search.has_progressed();
                    return Ok(count);
                }
            } else if !self.decode(piece.clone(), part.end) {
                for member in &self.members {
                    self.search.add_causes(&member.reader.search);
                }
                self.search.ask_again()?;
                self.reset_members();
            }
        }
    }

    /// Fills the data blocks' cells with a `piece` of one stripe, in a read that goes on until `end`. Returns false if
    /// too few blocks can be read.
    fn decode(&mut self, piece: Range<u64>, end: u64) -> bool {
        let policy = self.policy;
        let (first, last) = (policy.place(piece.start), policy.place(piece.end - 1));
        let columns = if first.index == last.index { first.column..last.column + 1 } else { 0..policy.cell };
        let span = first.stripe * policy.cell + columns.start..first.stripe * policy.cell + columns.end;
        // The first data block reaches furthest, so no later stripe needs more of any block than of that.
        let ahead = if piece.end == end { span.end } else { policy.block_length(0, end).max(span.end) };
        self.decoded = 0..0;

        let mut candidates: Vec<usize> = (0..policy.width()).collect();
        // A block that ends before the span counts as zeros, which need no node.
        candidates.sort_by_key(|index| (self.members[*index].length > span.start, self.members[*index].health));
        let mut sources = Vec::new();
        for index in candidates {
            if sources.len() < policy.data && self.members[index].fetch(&self.connection, span.clone(), ahead) {
                sources.push(index);
            }
        }
        if sources.len() < policy.data {
            return false;
        }

        let recipes = policy.recipes(&sources);
        for index in (first.index..=last.index).filter(|index| !sources.contains(index)) {
            let mut cell = std::mem::take(&mut self.members[index].cell);
            cell.clear();
            cell.resize((span.end - span.start) as usize, 0);
            for (factor, source) in recipes[index].iter().zip(&sources) {
                add_multiple(&mut cell, *factor, &self.members[*source].cell);
            }
            self.members[index].cell = cell;
        }
        // Enough blocks have passed their checksums, so a mismatch in another was not this machine's fault.
        for member in &mut self.members {
            member.reader.search.report_corrupt();
        }
        (self.decoded, self.first_column) = (piece, columns.start);
        true
    }
}

impl Member {
    /// As [`BlockReader::read`].
    fn read(&mut self, connection: &Connection, part: Range<u64>, buffer: &mut [u8]) -> Option<usize> {
        let count = self.reader.read(connection, part, buffer);
        self.health = if count.is_some() { Health::Well } else { Health::Lost };
        count
    }

    /// Reads what the block has of `span` into `cell`, and has the node stream on until `ahead`. Returns whether it could.
    fn fetch(&mut self, connection: &Connection, span: Range<u64>, ahead: u64) -> bool {
        let mut cell = std::mem::take(&mut self.cell);
        cell.resize(span.end.min(self.length).saturating_sub(span.start) as usize, 0);
        let mut done = 0;
        while done < cell.len() {
            match self.read(connection, span.start + done as u64..ahead.min(self.length), &mut cell[done..]) {
                Some(count) => done += count,
                None => return false,
            }
        }
        self.cell = cell;
        true
    }
}
