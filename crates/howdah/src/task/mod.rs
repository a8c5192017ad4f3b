//! The map and reduce interface that back ends call.
