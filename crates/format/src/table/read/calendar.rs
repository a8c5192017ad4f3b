//! Tells from what Spark notes in a Parquet or Avro file which calendar it has counted early days by.

use howdah_table::Julian;

/// `entry` gives a value of the file's metadata. Spark has a setting of its own for time stamps that it stores as INT96.
pub(super) fn noted_by_spark<'a>(entry: impl Fn(&str) -> Option<&'a [u8]>, has_int96: bool) -> Julian {
    let is_before = |release: &[u8]| entry("org.apache.spark.version").is_some_and(|version| version < release);
    let dates = is_before(b"3.0") || entry("org.apache.spark.legacyDateTime").is_some();
    let int96 = is_before(b"3.1") || entry("org.apache.spark.legacyINT96").is_some();
    Julian { dates, timestamps: if has_int96 { int96 } else { dates } }
}
