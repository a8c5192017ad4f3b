//! Finds what a file starts with, for mappers that work on any part of it.

use std::collections::HashMap;
use std::sync::Arc;

use howdah_core::Result;
use howdah_format::Batch;
use howdah_format::split::FileRange;
use howdah_store::Path;
use parking_lot::Mutex;

use super::feed::Feed;
use super::input::Input;

/// The file that a worker is in, and its header if it has one.
type Current<'f, H> = Option<(&'f Path, Option<Arc<H>>)>;

/// The headers for which a file had to be opened again. Those of small files are at hand, and are not kept.
pub(super) struct Headers<H>(Mutex<HashMap<Path, Option<Arc<H>>>>);

impl<H> Headers<H> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// The header of the file that the feed's batch is from: the first value that `header` gives for its records.
    pub fn find<'c, 'f, I: Input>(
        &self,
        feed: &Feed<'f>,
        current: &'c mut Current<'f, H>,
        mut header: impl FnMut(I::Ref<'_>) -> Option<H>,
    ) -> Result<Option<&'c H>> {
        let range = feed.range().expect("a batch comes from a range");
        if current.as_ref().is_none_or(|(path, _)| **path != range.path) {
            let mut found = None;
            if feed.is_at_start_of_file() {
                found = search::<I, H>(feed.batch.batch(), &mut header)?;
            }
            if found.is_none() {
                found = self.look_back::<I>(feed, range, &mut header)?;
            }
            *current = Some((&range.path, found));
        }
        Ok(current.as_ref().and_then(|(_, found)| found.as_deref()))
    }

    fn look_back<I: Input>(
        &self,
        feed: &Feed,
        range: &FileRange,
        header: &mut impl FnMut(I::Ref<'_>) -> Option<H>,
    ) -> Result<Option<Arc<H>>> {
        if let Some(known) = self.0.lock().get(&range.path) {
            return Ok(known.clone());
        }
        let mut reader = feed.read_from_start(range, range.file_length)?;
        let mut found = None;
        while found.is_none()
            && let Some(batch) = reader.next_batch()?
        {
            feed.check()?;
            found = search::<I, H>(batch, header)?;
        }
        self.0.lock().insert(range.path.clone(), found.clone());
        Ok(found)
    }
}

fn search<I: Input, H>(batch: Batch, header: &mut impl FnMut(I::Ref<'_>) -> Option<H>) -> Result<Option<Arc<H>>> {
    let mut spare = Default::default();
    for index in 0..I::count(batch) {
        if let Some(found) = header(I::read(batch, index, &mut spare)?) {
            return Ok(Some(Arc::new(found)));
        }
    }
    Ok(None)
}
