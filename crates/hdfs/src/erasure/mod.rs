//! How an erasure-coded file lies in its blocks.
//!
//! The file is cut into *cells*, which are dealt in turn to the data blocks of a *group*. One round is a *stripe*, and
//! adds a cell to each parity block. Any blocks of a group, if they are as many as its data blocks, give all the others.

mod coder;

use howdah_core::{Context, Error, Result};
use howdah_store::Path;
use prost::Message;

use crate::messages::{Block, BlockId};
use crate::rpc::TokenMessage;
use coder::Codec;
pub(crate) use coder::add_multiple;

/// A block's index in its group is the last four bits of its number.
const MOST_BLOCKS: u32 = 16;

#[derive(Message)]
struct Schema {
    #[prost(string, tag = "1")]
    codec: String,
    #[prost(uint32, tag = "2")]
    data: u32,
    #[prost(uint32, tag = "3")]
    parity: u32,
}

/// One of Hadoop's own policies has only its `id`.
#[derive(Message)]
struct PolicyMessage {
    #[prost(message, optional, tag = "2")]
    schema: Option<Schema>,
    #[prost(uint32, tag = "3")]
    cell: u32,
    #[prost(uint32, tag = "4")]
    id: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Policy {
    codec: Codec,
    /// How many data blocks a group has. They come before the parity blocks.
    pub data: usize,
    pub parity: usize,
    /// The length of a cell.
    pub cell: u64,
}

/// Where a byte of a group lies.
pub(crate) struct Place {
    pub stripe: u64,
    /// The index of its block in the group.
    pub index: usize,
    /// How far it is from the start of its cell.
    pub column: u64,
}

impl Policy {
    /// The policy of the file at `path`, from the NameNode's message.
    pub fn new(path: &Path, encoded: &[u8]) -> Result<Self> {
        let message = PolicyMessage::decode(encoded).map_err(Error::msg).context(|| path)?;
        let (codec, data, parity) = match (&message.schema, message.id) {
            (Some(schema), _) => (schema.codec.as_str(), schema.data, schema.parity),
            (None, 1) => ("rs", 6, 3),
            (None, 2) => ("rs", 3, 2),
            (None, 3) => ("rs-legacy", 6, 3),
            (None, 4) => ("xor", 2, 1),
            (None, 5) => ("rs", 10, 4),
            (None, id) => return Err(Error::msg(format!("{path}: erasure coding policy number {id} is unknown"))),
        };
        let cell = if message.schema.is_some() { message.cell } else { 1 << 20 };
        let is_sound = cell > 0 && data > 0 && data.saturating_add(parity) <= MOST_BLOCKS;
        let codec = match codec {
            "rs" if is_sound => Codec::ReedSolomon,
            "rs-legacy" if is_sound => Codec::LegacyReedSolomon,
            "xor" if is_sound && parity == 1 => Codec::Xor,
            _ => {
                return Err(Error::msg(format!("{path}: erasure coding by {codec}-{data}-{parity} is not supported"))
                    .with_hint("use a policy with the codec rs, rs-legacy or xor: hdfs ec -listPolicies"));
            }
        };
        Ok(Self { codec, data: data as usize, parity: parity as usize, cell: cell.into() })
    }

    /// How many blocks a group has.
    pub fn width(&self) -> usize {
        self.data + self.parity
    }

    /// How many of the file's bytes a stripe holds.
    pub fn stripe_length(&self) -> u64 {
        self.cell * self.data as u64
    }

    pub fn place(&self, offset: u64) -> Place {
        let index = offset % self.stripe_length() / self.cell;
        Place { stripe: offset / self.stripe_length(), index: index as usize, column: offset % self.cell }
    }

    /// How long block `index` is in a group that holds `length` of the file's bytes.
    pub fn block_length(&self, index: usize, length: u64) -> u64 {
        // A parity block is as long as the first data block.
        let cells_before = if index < self.data { index as u64 } else { 0 };
        let in_last_stripe = (length % self.stripe_length()).saturating_sub(cells_before * self.cell).min(self.cell);
        length / self.stripe_length() * self.cell + in_last_stripe
    }

    /// Block `index` of `group`, with the nodes that have it, if any do.
    pub fn block(&self, group: &Block, index: usize) -> Block {
        let length = self.block_length(index, group.id.length);
        let mut block = Block {
            id: BlockId { number: group.id.number + index as i64, length, ..group.id.clone() },
            token: token(group, index).cloned().unwrap_or_default(),
            ..Default::default()
        };
        for (position, node) in group.nodes.iter().enumerate() {
            if group.group_indices.get(position) == Some(&(index as u8)) {
                block.nodes.push(node.clone());
                block.storage_types.extend(group.storage_types.get(position));
                block.storage_ids.extend(group.storage_ids.get(position).cloned());
            }
        }
        block
    }
}

/// The token for block `index` of `group`.
pub(crate) fn token(group: &Block, index: usize) -> Option<&TokenMessage> {
    let position = group.group_indices.iter().position(|listed| usize::from(*listed) == index)?;
    group.group_tokens.get(position)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_policy_is_known_by_its_number_or_its_schema_and_others_are_refused_by_name() {
        let policy = |message: PolicyMessage| Policy::new(&Path::parse("/file").unwrap(), &message.encode_to_vec());
        let wide = policy(PolicyMessage { id: 5, ..Default::default() }).unwrap();
        assert_eq!((wide.data, wide.parity, wide.cell), (10, 4, 1 << 20));
        let schema = Schema { codec: "rs".to_owned(), data: 4, parity: 2 };
        let custom = policy(PolicyMessage { schema: Some(schema), cell: 1024, id: 64 }).unwrap();
        let lengths: Vec<_> = (0..custom.width()).map(|index| custom.block_length(index, 5 * 1024 + 7)).collect();
        assert_eq!(lengths, [2048, 1031, 1024, 1024, 2048, 2048]);
        let schema = Schema { codec: "hhxor".to_owned(), data: 6, parity: 3 };
        let refused = policy(PolicyMessage { schema: Some(schema), cell: 1024, id: 65 }).err().unwrap();
        assert_eq!(refused.message(), "/file: erasure coding by hhxor-6-3 is not supported");
    }
}
