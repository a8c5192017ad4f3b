//! A real HDFS and YARN for tests.
