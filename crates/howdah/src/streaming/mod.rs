//! Runs programs as mappers and reducers.
