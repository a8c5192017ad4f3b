//! Local and HDFS files behind one interface.
