//! Serves one task under Hadoop's application master.
