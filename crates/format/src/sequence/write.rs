//! Lays out records as a SequenceFile has them.

use std::sync::LazyLock;

use howdah_core::Result;
use howdah_core::wire::{Type, write_bytes, write_vlong};

use super::header::Header;
use super::{Compression, SYNC_ESCAPE, SyncMark};
use crate::codec::Compressor;

/// One mark for the whole process, so that any encoder's output fits any file. It is random because a value may hold
/// a whole SequenceFile, whose marks must not pass for those of the file around it.
pub(crate) static SYNC: LazyLock<SyncMark> = LazyLock::new(|| {
    let mut sync = SyncMark::default();
    getrandom::fill(&mut sync).expect("the system gives random bytes");
    sync
});

/// The header of a file whose records a [`SequenceWriter`] of this process writes.
pub(crate) fn new_header(types: (Type, Type), compression: Compression) -> Vec<u8> {
    let header =
        Header { key_class: types.0.class().into(), value_class: types.1.class().into(), compression, sync: *SYNC };
    let mut bytes = Vec::new();
    header.write(&mut bytes);
    bytes
}

/// Writes runs of records. Each run starts with a sync mark, so runs can follow the header in any order.
pub(crate) struct SequenceWriter {
    types: (Type, Type),
    compression: Compression,
    compressor: Option<Compressor>,
    /// A block's key lengths, keys, value lengths and values.
    parts: [Vec<u8>; 4],
    scratch: Vec<u8>,
}

impl SequenceWriter {
    pub(crate) fn new(types: (Type, Type), compression: Compression, level: Option<i32>) -> Self {
        let compressor = compression.codec().map(|codec| Compressor::new(codec, level));
        Self { types, compression, compressor, parts: Default::default(), scratch: Vec::new() }
    }

    /// Appends one run of at least one record, given as the payloads of keys and values.
    pub(crate) fn write_run<'a>(
        &mut self,
        records: impl Iterator<Item = (&'a [u8], &'a [u8])>,
        out: &mut Vec<u8>,
    ) -> Result {
        out.extend_from_slice(&SYNC_ESCAPE.to_be_bytes());
        out.extend_from_slice(&*SYNC);
        let in_block = matches!(self.compression, Compression::Block(_));
        let mut count = 0;
        for (key, value) in records {
            for (kind, payload) in [(self.types.0, key), (self.types.1, value)] {
                if !kind.admits(payload) {
                    return Err(kind.malformed());
                }
            }
            if in_block {
                self.add_to_block(key, value)
            } else {
                self.write_record(key, value, out)?
            }
            count += 1;
        }
        if in_block && let Some(compressor) = &mut self.compressor {
            write_vlong(out, count);
            for part in &mut self.parts {
                self.scratch.clear();
                compressor.compress(part, &mut self.scratch)?;
                write_bytes(out, &self.scratch);
                part.clear();
            }
        }
        Ok(())
    }

    #[inline]
    fn write_record(&mut self, key: &[u8], value: &[u8], out: &mut Vec<u8>) -> Result {
        let start = out.len() + 8;
        out.extend_from_slice(&[0; 8]);
        self.types.0.serialize(key, out);
        let key_len = out.len() - start;
        match &mut self.compressor {
            Some(compressor) => {
                self.scratch.clear();
                self.types.1.serialize(value, &mut self.scratch);
                compressor.compress(&self.scratch, out)?;
            }
            None => self.types.1.serialize(value, out),
        }
        let len = i32::try_from(out.len() - start).map_err(|_| crate::record_too_large(i32::MAX as usize))?;
        // The two lengths, of the record and of its key, are stored at once.
        out[start - 8..start].copy_from_slice(&((len as u64) << 32 | key_len as u64).to_be_bytes());
        Ok(())
    }

    #[inline]
    fn add_to_block(&mut self, key: &[u8], value: &[u8]) {
        let [key_lengths, keys, value_lengths, values] = &mut self.parts;
        for (kind, payload, lengths, out) in
            [(self.types.0, key, key_lengths, keys), (self.types.1, value, value_lengths, values)]
        {
            let start = out.len();
            kind.serialize(payload, out);
            write_vlong(lengths, (out.len() - start) as i64);
        }
    }
}
