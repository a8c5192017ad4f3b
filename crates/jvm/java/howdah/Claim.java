package howdah;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FSDataOutputStreamBuilder;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Marks an output directory as one job's, so that no rival writes there, and so that a later job can remove it if
 * SIGKILL has ended both this JVM and howdah.
 *
 * <p>Java tasks may write below their output path by any means, so the output cannot grow in a hidden directory as that
 * of a native job does. Instead, its {@code _temporary} gets a mark, and the JVM locks a file until the job ends. That
 * file is the mark itself for a local output, and is in the job's history for one on a file system without locks. It is
 * empty before and after, so a file that has content and no lock shows that its job has died.
 */
final class Claim {
  private static final Logger LOG = LoggerFactory.getLogger("howdah.Job");
  /** Closing any channel to a file drops the process's lock on it, so this JVM must not probe its own claims. */
  private static final Set<Path> HELD = new HashSet<>();
  private static final String CONDITIONAL_WRITES = "fs.s3a.create.conditional.enabled";
  /** How the name starts under which S3A's magic committer keeps what {@code _temporary} holds for the others. */
  private static final String MAGIC = "__magic";

  private final FileSystem files;
  private final Path directory;
  private final Path temporary;
  private final Path mark;
  /** Names what the commit moves out of {@code _temporary}. It exists once the commit has begun. */
  private final Path manifest;
  private FileChannel lock;

  private Claim(Path output, Configuration conf) throws IOException {
    files = output.getFileSystem(conf);
    directory = files.makeQualified(output);
    temporary = new Path(directory, FileOutputCommitter.PENDING_DIR_NAME);
    mark = new Path(temporary, "howdah-job");
    manifest = new Path(temporary, "howdah-commit");
  }

  /** Makes the output directory. Of jobs that try at the same time, all but one fail. */
  static synchronized Claim make(Path output, JobID id, Configuration conf) throws IOException {
    Claim claim = new Claim(output, conf);
    try {
      claim.createMark(id);
    } catch (FileAlreadyExistsException | java.nio.file.FileAlreadyExistsException taken) {
      throw new FileAlreadyExistsException("Output directory " + claim.directory + " already exists");
    }
    try {
      claim.lock = FileChannel.open(claim.lockFile(), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      claim.lock.lock();
      claim.lock.write(ByteBuffer.allocate(1));
    } catch (IOException noLock) {
      LOG.debug("If this JVM is killed, no later job will remove {}", claim.directory, noLock);
    }
    HELD.add(claim.directory);
    return claim;
  }

  private void createMark(JobID id) throws IOException {
    if (!files.mkdirs(temporary)) {
      throw new IOException("Mkdirs failed to create " + temporary);
    }
    if (isLocal()) {
      // Hadoop's local file system checks and creates in two steps.
      Files.createFile(lockFile());
    } else if (directory.toUri().getScheme().startsWith("s3")) {
      createMarkOnS3(id);
    } else {
      try (FSDataOutputStream out = files.create(mark, false)) {
        out.writeUTF(id.toString());
      }
    }
  }

  /** S3A too checks and creates in two steps, unless it is told to leave the check to the server. */
  private void createMarkOnS3(JobID id) throws IOException {
    FSDataOutputStreamBuilder<?, ?> builder = files.createFile(mark);
    builder.overwrite(false);
    builder.recursive();
    builder.opt("fs.option.create.conditional.overwrite", files.getConf().get(CONDITIONAL_WRITES, "true"));
    try (FSDataOutputStream out = builder.build()) {
      out.writeUTF(id.toString());
    } catch (IOException failure) {
      if (!files.exists(mark)) {
        throw failure;
      }
      // A request that was repeated finds the mark that its first try has made.
      if (!owner().equals(id)) {
        throw new FileAlreadyExistsException(mark.toString());
      }
    }
  }

  private JobID owner() throws IOException {
    try (FSDataInputStream in = files.open(mark)) {
      return JobID.forName(in.readUTF());
    }
  }

  private boolean isLocal() {
    return "file".equals(directory.toUri().getScheme());
  }

  private java.nio.file.Path lockFile() throws IOException {
    if (isLocal()) {
      return Paths.get(mark.toUri().getPath());
    }
    return Session.recordOf(owner()).resolve("output.lock");
  }

  /** Notes the files of the finished tasks, which are below {@code tasks}, before the commit moves them. */
  void beforeCommit(Path tasks) throws IOException {
    List<String> names = new ArrayList<>();
    for (FileStatus task : files.exists(tasks) ? files.listStatus(tasks) : new FileStatus[0]) {
      if (task.isDirectory()) {
        addNames(task.getPath(), "", names);
      }
    }
    try (FSDataOutputStream out = files.create(manifest)) {
      out.writeInt(names.size());
      for (String name : names) {
        Text.writeString(out, name);
      }
    }
  }

  private void addNames(Path parent, String prefix, List<String> names) throws IOException {
    for (FileStatus entry : files.listStatus(parent)) {
      String name = prefix + entry.getPath().getName();
      names.add(name);
      if (entry.isDirectory()) {
        addNames(entry.getPath(), name + "/", names);
      }
    }
  }

  /** Gives the directory up, so that no later job will remove it. */
  void release() {
    try {
      unlock();
      // The committer has usually removed these. On NFS it cannot while the mark is open.
      if (files.exists(temporary)) {
        files.delete(mark, false);
        files.delete(manifest, false);
        if (files.listStatus(temporary).length == 0) {
          files.delete(temporary, false);
        }
      }
    } catch (IOException cause) {
      LOG.warn("Cannot remove {}", mark, cause);
    }
  }

  private void unlock() throws IOException {
    synchronized (Claim.class) {
      HELD.remove(directory);
      if (lock != null) {
        try (FileChannel held = lock) {
          held.truncate(0);
        }
      }
    }
  }

  /** Removes {@code output} if a job that has died made it, and it holds nothing but that job's files. */
  static synchronized void reclaim(Path output, Configuration conf) {
    try {
      Claim old = new Claim(output, conf);
      if (HELD.contains(old.directory) || !old.files.exists(old.mark)) {
        return;
      }
      try (FileChannel probe = FileChannel.open(old.lockFile(), StandardOpenOption.WRITE)) {
        if (probe.tryLock() == null || probe.size() == 0 || !old.removeCommitted()) {
          return;
        }
        // A rival may have opened the same file, and must not go on to remove the next job's directory.
        probe.truncate(0);
      }
      for (FileStatus pending : old.files.listStatus(old.directory, path -> path.getName().startsWith(MAGIC))) {
        old.files.delete(pending.getPath(), true);
      }
      old.files.delete(old.temporary, true);
      old.files.delete(old.directory, false);
      LOG.info("Removed {}, which a killed job had left unfinished", old.directory);
    } catch (IOException | RuntimeException unfit) {
      // The job's own check of its output says what is wrong.
      LOG.debug("Cannot reclaim {}", output, unfit);
    }
  }

  /** Removes what a commit had moved into place, unless anything else is there. */
  private boolean removeCommitted() throws IOException {
    List<Path> moved = new ArrayList<>();
    Path foreign = findForeign(directory, "", readManifest(), moved);
    if (foreign != null) {
      LOG.warn("A killed job left {} unfinished. It stays, since {} may not be that job's", directory, foreign);
      return false;
    }
    for (Path path : moved) {
      files.delete(path, false);
    }
    return true;
  }

  private Set<String> readManifest() throws IOException {
    Set<String> names = new HashSet<>();
    if (files.exists(manifest)) {
      try (FSDataInputStream in = files.open(manifest)) {
        for (int left = in.readInt(); left > 0; left--) {
          names.add(Text.readString(in));
        }
      } catch (EOFException cutShort) {
        LOG.debug("The job died before its commit had moved anything", cutShort);
      }
    }
    return names;
  }

  /** The first entry below {@code parent} that is not in {@code own}, or null. Adds the others, children first. */
  private Path findForeign(Path parent, String prefix, Set<String> own, List<Path> found) throws IOException {
    for (FileStatus entry : files.listStatus(parent)) {
      String name = prefix + entry.getPath().getName();
      if (name.equals(temporary.getName()) || name.startsWith(MAGIC)) {
        continue;
      }
      if (!own.contains(name)) {
        return entry.getPath();
      }
      Path foreign = entry.isDirectory() ? findForeign(entry.getPath(), name + "/", own, found) : null;
      if (foreign != null) {
        return foreign;
      }
      found.add(entry.getPath());
    }
    return null;
  }
}
