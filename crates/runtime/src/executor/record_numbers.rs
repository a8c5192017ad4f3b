//! Numbering the records of a file that workers read in ranges, so that a bad one can be named by its line.

use std::collections::BTreeMap;
use std::sync::Arc;

use howdah_format::InputFormat;
use howdah_format::codec::Codec;
use howdah_format::split::FileRange;
use howdah_store::Path;
use parking_lot::Mutex;

use super::Progress;
use crate::task::TaskContext;

/// To name a line, the file is read again up to it. Further in than this, only the byte is named.
const COUNT_LINES_WITHIN: u64 = 4 << 30;
/// The same for a compressed file, which takes far longer to read.
const COUNT_COMPRESSED_WITHIN: u64 = 16 << 20;

/// For some offsets of one file, how many records come before each.
type Counts = BTreeMap<u64, u64>;

/// What has been counted of each file so far.
#[derive(Default)]
pub(crate) struct RecordNumbers(Mutex<BTreeMap<Path, Arc<Mutex<Counts>>>>);

impl RecordNumbers {
    /// See [`TaskContext::records_before`].
    pub fn before(
        &self,
        ctx: &TaskContext,
        format: &InputFormat,
        range: &FileRange,
        progress: &Progress,
    ) -> Option<u64> {
        if range.start == 0 {
            return Some(0);
        }
        let is_compressed = Codec::of(range.path.as_std()).is_some();
        if range.start > if is_compressed { COUNT_COMPRESSED_WITHIN } else { COUNT_LINES_WITHIN } {
            return None;
        }
        let of_file = self.0.lock().entry(range.path.clone()).or_default().clone();
        // Other workers wait for this count and go on from it, which is no slower than making it again.
        let mut counts = of_file.lock();
        let (&start, &before_start) = counts.range(..=range.start).next_back().unwrap_or((&0, &0));
        let mut count = before_start;
        if start < range.start {
            let mut reader = format.reader(&ctx.spec().files);
            reader.open(&FileRange { start, length: range.start - start, ..range.clone() }).ok()?;
            while let Some(batch) = reader.next_batch().ok()? {
                progress.report();
                ctx.check().ok()?;
                count += batch.extent();
            }
            counts.insert(range.start, count);
        }
        Some(count)
    }
}
