//! Folds the values of keys that are small numbers, such as a graph's nodes, in an array that the key indexes.
//!
//! A slot then needs no key and no spare neighbours: a million sums take 8 MB, where a hash table takes 48 MB. The
//! array is made of pages, so that only the stretches in use cost memory. A key that gets no page is left to the hash
//! tables. The benchmark's `graphs` suite measures this.

use std::collections::BTreeMap;
use std::io;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::Arc;

use memmap2::MmapMut;
use parking_lot::Mutex;

use super::batch::BATCH;
use super::{Folds, Shared};
use crate::budget::{self, Loan};
use crate::bytes;

/// How many keys a page has. With states of eight bytes it is one huge page.
const PAGE: usize = 1 << 18;

/// Greater numbers are seldom dense.
const INDEXES: usize = 1 << 24;

/// Each worker has pages of its own. Beyond this many bytes, the shards that all workers share are the better place.
const MOST_BYTES: usize = 40 << 20;

/// A worker gets a page for every so many records, so that neither a small task nor scattered keys make it spend its
/// time on empty pages.
const RECORDS_PER_PAGE: usize = 8 << 10;

pub(super) struct Page<S> {
    /// A bit for each slot that has a state.
    taken: Box<[u64]>,
    states: MmapMut,
    _loan: Loan,
    state: PhantomData<S>,
}

/// The pages of workers that have finished, by their numbers.
pub(super) type HandedIn<S> = Mutex<BTreeMap<usize, Vec<Page<S>>>>;

impl<S: Copy> Page<S> {
    const BYTES: usize = PAGE / 8 + PAGE * size_of::<S>();

    fn new(loan: Loan) -> io::Result<Self> {
        assert!(align_of::<S>() <= 4096);
        let states = budget::map(PAGE * size_of::<S>().max(1))?;
        Ok(Self { taken: vec![0; PAGE / 64].into(), states, _loan: loan, state: PhantomData })
    }

    #[inline(always)]
    fn states(&mut self) -> &mut [MaybeUninit<S>; PAGE] {
        // SAFETY: `new` has mapped this many states, at an address that is aligned for them.
        unsafe { &mut *self.states.as_mut_ptr().cast() }
    }

    #[inline(always)]
    fn add<E>(&mut self, slot: usize, state: S, fold: impl FnOnce(&mut S, S) -> Result<(), E>) -> Result<(), E> {
        let bit = 1 << (slot % 64);
        if self.taken[slot / 64] & bit != 0 {
            // SAFETY: a slot gets its bit and its state together.
            return fold(unsafe { self.states()[slot].assume_init_mut() }, state);
        }
        self.taken[slot / 64] |= bit;
        self.states()[slot].write(state);
        Ok(())
    }

    /// Calls `visit` for each slot that has a state, in order.
    #[inline(always)]
    fn drain<E>(mut self, mut visit: impl FnMut(usize, S) -> Result<(), E>) -> Result<(), E> {
        for number in 0..self.taken.len() {
            let mut bits = self.taken[number];
            while bits != 0 {
                let slot = 64 * number + bits.trailing_zeros() as usize;
                // SAFETY: a slot gets its bit and its state together.
                visit(slot, unsafe { self.states()[slot].assume_init() })?;
                bits &= bits - 1;
            }
        }
        Ok(())
    }
}

/// Folds one worker's values by index. The fold must be associative and commutative.
///
/// Each `fold` below merges its second argument into its first, and is told the index.
pub struct DenseFolder<S: Copy> {
    pages: Vec<Option<Page<S>>>,
    page_count: usize,
    /// Records that wait while their slots arrive from memory. Each has a page.
    waiting: Vec<(usize, S)>,
    /// How many records it has been offered, of those whose index is small enough.
    records: usize,
    /// Whether it has all the pages that it will get.
    is_full: bool,
    shared: Arc<Shared<S>>,
}

impl<S: Copy> Folds<S> {
    /// A folder for one worker's keys that are small numbers.
    pub fn dense_folder(&self) -> DenseFolder<S> {
        let pages = (0..INDEXES / PAGE).map(|_| None).collect();
        DenseFolder { pages, page_count: 0, waiting: Vec::new(), records: 0, is_full: false, shared: self.0.clone() }
    }
}

impl<S: Copy> DenseFolder<S> {
    /// Adds a value under `index`, or returns false if there is no place for it.
    #[inline(always)]
    pub fn add<E: From<io::Error>>(
        &mut self,
        index: usize,
        state: S,
        fold: impl Fn(&mut S, S, usize) -> Result<(), E>,
    ) -> Result<bool, E> {
        let Some(page) = self.pages.get(index / PAGE) else { return Ok(false) };
        self.records += 1;
        if let Some(page) = page {
            bytes::prefetch(page.states.as_ptr().cast::<S>().wrapping_add(index % PAGE));
        } else if self.is_full || self.records / RECORDS_PER_PAGE <= self.page_count || !self.add_page(index / PAGE)? {
            return Ok(false);
        }
        self.waiting.push((index, state));
        if self.waiting.len() == BATCH {
            self.flush(fold)?;
        }
        Ok(true)
    }

    #[cold]
    fn add_page(&mut self, number: usize) -> io::Result<bool> {
        if (self.page_count + 1) * Page::<S>::BYTES <= MOST_BYTES
            && let Some(loan) = self.shared.budget.lend(Page::<S>::BYTES)
        {
            self.pages[number] = Some(Page::new(loan)?);
            self.page_count += 1;
        } else {
            self.is_full = true;
        }
        Ok(!self.is_full)
    }

    #[inline(never)]
    fn flush<E>(&mut self, fold: impl Fn(&mut S, S, usize) -> Result<(), E>) -> Result<(), E> {
        for (index, state) in self.waiting.drain(..) {
            let page = self.pages[index / PAGE].as_mut().expect("a record that waits has a page");
            page.add(index % PAGE, state, |total, next| fold(total, next, index))?;
        }
        Ok(())
    }

    /// Leaves its pages to whichever workers [finish](Self::finish).
    pub fn hand_in<E>(&mut self, fold: impl Fn(&mut S, S, usize) -> Result<(), E>) -> Result<(), E> {
        self.flush(fold)?;
        let mut handed_in = self.shared.dense_pages.lock();
        for (number, page) in self.pages.drain(..).enumerate() {
            if let Some(page) = page {
                handed_in.entry(number).or_default().push(page);
            }
        }
        Ok(())
    }

    /// Helps to merge and spill the pages that have been handed in, its own included. If all workers
    /// [hand in](Self::hand_in) before any finishes, each index is spilled once.
    pub fn finish<E>(
        mut self,
        fold: impl Fn(&mut S, S, usize) -> Result<(), E>,
        mut spill: impl FnMut(usize, S) -> Result<(), E>,
    ) -> Result<(), E> {
        self.hand_in(&fold)?;
        // The lock is released at once, so that other workers can take the next pages.
        let take = || self.shared.dense_pages.lock().pop_first();
        while let Some((number, mut pages)) = take() {
            let first_index = number * PAGE;
            let Some(mut merged) = pages.pop() else { continue };
            for page in pages {
                page.drain(|slot, state| merged.add(slot, state, |total, next| fold(total, next, first_index + slot)))?;
            }
            merged.drain(|slot, state| spill(first_index + slot, state))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Budget;

    fn add(total: &mut u64, next: u64, _index: usize) -> io::Result<()> {
        *total += next;
        Ok(())
    }

    #[test]
    fn each_value_is_folded_or_declined_and_each_index_is_spilled_once() {
        let mut random = fastrand::Rng::with_seed(18);
        for (memory, indexes, pages) in [(256 << 20, 100, 3), (256 << 20, 3 * PAGE, 9), (20 << 20, 3 * PAGE, 2)] {
            let folds = Folds::new(Budget::new(memory, 3), 3);
            let mut folders = [(); 3].map(|()| folds.dense_folder());
            let mut expected = BTreeMap::new();
            for _ in 0..100_000 {
                let (index, value) = (random.usize(..indexes), random.u64(..1000));
                if folders[random.usize(..3)].add(index, value, add).unwrap() {
                    *expected.entry(index).or_insert(0) += value;
                }
            }
            assert!(!folders[0].add(INDEXES, 1, add).unwrap());
            assert_eq!(folders.iter().map(|folder| folder.page_count).sum::<usize>(), pages);

            for folder in &mut folders {
                folder.hand_in(add).unwrap();
            }
            let mut spilled = Vec::new();
            for folder in folders {
                let spill = |index, total| {
                    spilled.push((index, total));
                    Ok(())
                };
                folder.finish(add, spill).unwrap();
            }
            assert!(spilled == Vec::from_iter(expected));
        }
    }
}
