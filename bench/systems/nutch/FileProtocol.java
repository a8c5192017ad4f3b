package bench.nutch;

import crawlercommons.robots.BaseRobotRules;
import crawlercommons.robots.SimpleRobotRules;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.io.Text;
import org.apache.nutch.crawl.CrawlDatum;
import org.apache.nutch.metadata.Metadata;
import org.apache.nutch.protocol.Content;
import org.apache.nutch.protocol.Protocol;
import org.apache.nutch.protocol.ProtocolOutput;
import org.apache.nutch.protocol.ProtocolStatus;

/** Fetches {@code file:} addresses. It is the crawl's only protocol, so nothing else is reached. */
public final class FileProtocol extends Configured implements Protocol {
  @Override
  public ProtocolOutput getProtocolOutput(Text address, CrawlDatum datum) {
    String url = address.toString();
    try {
      byte[] page = Files.readAllBytes(Path.of(URI.create(url)));
      return new ProtocolOutput(
          new Content(url, url, page, "text/plain", new Metadata(), getConf()));
    } catch (IOException error) {
      return new ProtocolOutput(null, new ProtocolStatus(error));
    }
  }

  @Override
  public BaseRobotRules getRobotRules(Text address, CrawlDatum datum, List<Content> robotsFiles) {
    return new SimpleRobotRules(SimpleRobotRules.RobotRulesMode.ALLOW_ALL);
  }
}
