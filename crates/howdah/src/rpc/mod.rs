//! Hadoop RPC with failover.
