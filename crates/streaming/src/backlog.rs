//! Progress that a child has been handed, and has not yet made.
//!
//! A pipe holds up to a megabyte, which may be all of a slow task's input. So input counts as progress only when the
//! child has read it.

/// What has been written to a child's pipe since it was last known to be read.
#[derive(Default)]
pub struct Backlog {
    pub bytes: u64,
    /// What those bytes are worth, in the units of the phase's progress.
    pub progress: u64,
}

impl Backlog {
    /// Takes out the progress that has been made, now that only `unread` bytes are still in the pipe.
    pub fn settle(&mut self, unread: u64) -> u64 {
        let unread = unread.min(self.bytes);
        let left = u128::from(self.progress) * u128::from(unread) / u128::from(self.bytes.max(1));
        let made = self.progress - left as u64;
        *self = Self { bytes: unread, progress: left as u64 };
        made
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_follows_what_is_read_and_adds_up() {
        let mut backlog = Backlog { bytes: 1000, progress: 10 };
        assert_eq!([1000, 500, 500, 1, 0].map(|unread| backlog.settle(unread)), [0, 5, 0, 5, 0]);
    }
}
