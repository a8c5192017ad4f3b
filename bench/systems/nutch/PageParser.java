package bench.nutch;

import java.net.MalformedURLException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configured;
import org.apache.nutch.parse.Outlink;
import org.apache.nutch.parse.ParseData;
import org.apache.nutch.parse.ParseImpl;
import org.apache.nutch.parse.ParseResult;
import org.apache.nutch.parse.ParseStatus;
import org.apache.nutch.parse.Parser;
import org.apache.nutch.protocol.Content;

/** Parses text with links in the form {@code [anchor](page)}. */
public final class PageParser extends Configured implements Parser {
  private static final Pattern LINK = Pattern.compile("\\[(\\w+)]\\((\\S+)\\)");

  @Override
  public ParseResult getParse(Content content) {
    String text = new String(content.getContent(), StandardCharsets.UTF_8);
    URI base = URI.create(content.getBaseUrl());
    List<Outlink> links = new ArrayList<>();
    Matcher link = LINK.matcher(text);
    try {
      while (link.find()) {
        links.add(new Outlink(base.resolve(link.group(2)).toString(), link.group(1)));
      }
    } catch (MalformedURLException error) {
      return new ParseStatus(error).getEmptyParseResult(content.getUrl(), getConf());
    }
    Outlink[] outlinks = links.toArray(new Outlink[0]);
    ParseData data = new ParseData(ParseStatus.STATUS_SUCCESS, "", outlinks, content.getMetadata());
    return ParseResult.createParseResult(content.getUrl(), new ParseImpl(text, data));
  }
}
