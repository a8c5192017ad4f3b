//! The files of the Java side, which howdah carries as source.

macro_rules! embed {
    ($($path:literal,)*) => { &[$(($path, include_str!(concat!("../java/", $path)))),*] };
}

/// Each source file's path and text.
pub(super) const SOURCES: &[(&str, &str)] = embed![
    "howdah/Attempt.java",
    "howdah/Buffers.java",
    "howdah/Bytes.java",
    "howdah/Claim.java",
    "howdah/ClusterClient.java",
    "howdah/Collector.java",
    "howdah/CombineBuffer.java",
    "howdah/Connectors.java",
    "howdah/EngineSorter.java",
    "howdah/Execution.java",
    "howdah/Failure.java",
    "howdah/FileOutput.java",
    "howdah/FileSystemUsage.java",
    "howdah/Frame.java",
    "howdah/FrameWriter.java",
    "howdah/GroupReader.java",
    "howdah/GroupSort.java",
    "howdah/Groups.java",
    "howdah/Heartbeat.java",
    "howdah/InputFiles.java",
    "howdah/JobCopy.java",
    "howdah/JobOutput.java",
    "howdah/JobPlan.java",
    "howdah/JobProgress.java",
    "howdah/Json.java",
    "howdah/JvmWide.java",
    "howdah/KeySlots.java",
    "howdah/LineInput.java",
    "howdah/Link.java",
    "howdah/LocalClient.java",
    "howdah/LocalFiles.java",
    "howdah/LocalJob.java",
    "howdah/Main.java",
    "howdah/MergeTree.java",
    "howdah/MethodCode.java",
    "howdah/Mutability.java",
    "howdah/NativeKeys.java",
    "howdah/NoCluster.java",
    "howdah/ObjectWriter.java",
    "howdah/Origin.java",
    "howdah/OutputSync.java",
    "howdah/Phase.java",
    "howdah/Placement.java",
    "howdah/Program.java",
    "howdah/Provider.java",
    "howdah/RawFiles.java",
    "howdah/Reach.java",
    "howdah/RunReader.java",
    "howdah/RunSorter.java",
    "howdah/RunWriter.java",
    "howdah/Session.java",
    "howdah/ShuffleReader.java",
    "howdah/SideFiles.java",
    "howdah/SiteSettings.java",
    "howdah/Snapshot.java",
    "howdah/Sorter.java",
    "howdah/Split.java",
    "howdah/Streaming.java",
    "howdah/TaskLog.java",
    "howdah/TaskOrder.java",
    "howdah/TaskRun.java",
    "howdah/TaskScheduler.java",
    "howdah/TaskUpdate.java",
    "howdah/Training.java",
    "howdah/WorkerJvm.java",
    "howdah/WorkerMain.java",
    "org/apache/hadoop/mapred/HostedTask.java",
];

/// Resources that go before Hadoop's: its client takes the first provider that accepts a job.
pub(super) const LEADING_RESOURCES: &[(&str, &str)] =
    &[("META-INF/services/org.apache.hadoop.mapreduce.protocol.ClientProtocolProvider", "howdah.Provider\n")];

/// Resources that go after all others: the last file system of a scheme wins, and the first file of a name.
pub(super) const FALLBACK_RESOURCES: &[(&str, &str)] = &[
    ("META-INF/services/org.apache.hadoop.fs.FileSystem", "howdah.LocalFiles\n"),
    ("core-site.xml", "<configuration/>\n"),
    ("log4j.properties", include_str!("../java/log4j.properties")),
];
