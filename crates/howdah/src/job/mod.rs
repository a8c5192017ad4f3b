//! The typed job API.
