<?xml version="1.0"?>
<parse-plugins>
  <mimeType name="text/plain"><plugin id="pages"/></mimeType>
  <aliases><alias name="pages" extension-id="bench.nutch.PageParser"/></aliases>
</parse-plugins>
