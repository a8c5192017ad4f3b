package bench.hbase;

import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.RegionInfoBuilder;
import org.apache.hadoop.hbase.client.RegionLocator;
import org.apache.hadoop.hbase.util.Bytes;

/** The regions of a table whose splits are known, so that no server has to be asked. */
final class FixedRegions implements RegionLocator {
  private final TableName table;
  private final List<HRegionLocation> regions = new ArrayList<>();

  FixedRegions(TableName table, String... startKeys) {
    this.table = table;
    for (int index = 0; index < startKeys.length; index++) {
      String endKey = index + 1 < startKeys.length ? startKeys[index + 1] : "";
      RegionInfo region =
          RegionInfoBuilder.newBuilder(table)
              .setStartKey(Bytes.toBytes(startKeys[index]))
              .setEndKey(Bytes.toBytes(endKey))
              .build();
      regions.add(new HRegionLocation(region, null));
    }
  }

  @Override
  public TableName getName() {
    return table;
  }

  @Override
  public List<HRegionLocation> getAllRegionLocations() {
    return regions;
  }

  @Override
  public List<HRegionLocation> getRegionLocations(byte[] row, boolean reload) {
    return regions.stream().filter(location -> location.getRegion().containsRow(row)).toList();
  }

  @Override
  public HRegionLocation getRegionLocation(byte[] row, int replica, boolean reload) {
    return getRegionLocations(row, reload).get(replica);
  }

  @Override
  public void clearRegionLocationCache() {}

  @Override
  public void close() {}
}
