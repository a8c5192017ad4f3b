//! Sortable encodings of keys.
