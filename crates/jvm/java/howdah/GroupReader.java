package howdah;

import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.mapred.RawKeyValueIterator;
import org.apache.hadoop.util.Progress;

/** The records of a range of {@link Groups}, one by one. */
final class GroupReader implements RawKeyValueIterator {
  private final DataInputBuffer key = new DataInputBuffer();
  private final DataInputBuffer value = new DataInputBuffer();
  private final Groups groups;
  private final int end;
  private int index;
  private int group;
  private int entry;
  /** How often the current value is still to come. */
  private int repeats;

  GroupReader(Groups groups, int from, int to) {
    this.groups = groups;
    index = from;
    end = to;
  }

  @Override
  public boolean next() {
    if (repeats == 0) {
      entry = entry == 0 ? 0 : groups.nextEntry(entry);
      if (entry == 0) {
        if (index == end) {
          return false;
        }
        groups.readAhead(index);
        group = groups.group(index++);
        entry = groups.firstEntry(group);
      }
      repeats = groups.count(entry);
    }
    repeats--;
    return true;
  }

  @Override
  public DataInputBuffer getKey() {
    key.reset(groups.arena.data, group + Groups.GROUP_HEADER, groups.keyLength(group));
    return key;
  }

  @Override
  public DataInputBuffer getValue() {
    value.reset(groups.arena.data, entry + Groups.ENTRY_HEADER, groups.valueLength(entry));
    return value;
  }

  @Override
  public Progress getProgress() {
    return new Progress();
  }

  @Override
  public void close() {}
}
