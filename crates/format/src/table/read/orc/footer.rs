//! Reads the end of an ORC file before the library does.

use std::io::{self, Read};

use howdah_core::{Error, Result};
use howdah_table::MAX_DEPTH;
use orc_prost::Message;
use orc_rust::proto::{self, CompressionKind};

use crate::codec::{Codec, decompress};
use crate::table::read::library::{MAX_FOOTER, Source};

/// The format allows no larger block.
const MAX_BLOCK: u64 = 8 << 20;

/// Checks the sizes and the types that the file claims, before the library sets memory or stack aside for them.
pub(super) fn read_checked(source: &Source) -> Result<proto::Footer> {
    let postscript = source.tail().split_last().and_then(|(&len, rest)| {
        let postscript = proto::PostScript::decode(&rest[rest.len().checked_sub(len.into())?..]).ok()?;
        Some((postscript, u64::from(len))).filter(|(postscript, _)| postscript.footer_length() > 0)
    });
    let Some((postscript, postscript_len)) = postscript else {
        return Err(Error::bad_data("it does not end as an ORC file does: it is cut short, or in another format"));
    };
    // The library would call the first damaged, and might misread the numbers of the second.
    if postscript.metadata_length.is_none() || postscript.version.first().is_some_and(|&major| major > 0) {
        return Err(Error::bad_data("howdah reads no ORC from before Hive 0.13, and none of the unstable version 2")
            .with_hint("have Hive or Spark write it again"));
    }
    let end = source.file.len() - 1 - postscript_len;
    let claimed = postscript.footer_length().saturating_add(postscript.metadata_length());
    if claimed > end.min(MAX_FOOTER) || postscript.compression_block_size() > MAX_BLOCK {
        return Err(source.damaged("its footer or its blocks claim an impossible size"));
    }
    let stored = source.read(end - postscript.footer_length()..end)?;
    let footer = source.call(|| {
        proto::Footer::decode(&plain_footer(&stored, postscript.compression())?[..]).map_err(io::Error::other)
    })?;

    // The types are a tree, in which each follows its parent.
    let mut depths = vec![None; footer.types.len()];
    for (place, node) in footer.types.iter().enumerate() {
        let depth = depths[place].unwrap_or(0) + 1;
        for &child in &node.subtypes {
            match depths.get_mut(child as usize) {
                Some(slot @ None) if child as usize > place && depth <= MAX_DEPTH => *slot = Some(depth),
                _ => {
                    return Err(
                        source.damaged(format!("its types form no tree, or are nested more than {MAX_DEPTH} deep"))
                    );
                }
            }
        }
    }
    if footer.types.first().is_some_and(|root| root.kind() != proto::r#type::Kind::Struct) {
        return Err(Error::bad_data("the ORC file holds single values, and no rows with columns"));
    }
    Ok(footer)
}

/// A compressed footer is a series of blocks, each after three bytes that give its size.
pub(in crate::table) fn plain_footer(mut stored: &[u8], codec: CompressionKind) -> io::Result<Vec<u8>> {
    if codec == CompressionKind::None {
        return Ok(stored.to_vec());
    }
    let mut plain = Vec::new();
    while let Some((&[a, b, c], rest)) = stored.split_first_chunk() {
        let header = u32::from_le_bytes([a, b, c, 0]);
        let (block, rest) = rest.split_at_checked(header as usize >> 1).ok_or(io::ErrorKind::UnexpectedEof)?;
        stored = rest;
        match codec {
            _ if header & 1 == 1 => plain.extend_from_slice(block),
            CompressionKind::Zlib => {
                flate2::read::DeflateDecoder::new(block).take(MAX_BLOCK).read_to_end(&mut plain)?;
            }
            CompressionKind::Zstd => {
                decompress(Codec::Zstd, block)?.take(MAX_BLOCK).read_to_end(&mut plain)?;
            }
            CompressionKind::Lz4 => {
                plain.extend(lz4_flex::block::decompress(block, MAX_BLOCK as usize).map_err(io::Error::other)?)
            }
            CompressionKind::Snappy if snap::raw::decompress_len(block)? as u64 <= MAX_BLOCK => {
                plain.extend(snap::raw::Decoder::new().decompress_vec(block)?);
            }
            // Only the library has LZO, so such a footer passes as one without types.
            CompressionKind::Lzo => return Ok(Vec::new()),
            _ => return Err(io::Error::other("a block of its footer is too large")),
        }
        if plain.len() as u64 > MAX_FOOTER {
            return Err(io::Error::other("its footer is too large"));
        }
    }
    Ok(plain)
}
