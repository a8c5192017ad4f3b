//! Fixtures that howdah's tests share.
