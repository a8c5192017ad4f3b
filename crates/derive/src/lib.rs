//! The `Datum` derive of howdah.
