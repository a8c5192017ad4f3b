<?xml version="1.0"?>
<!-- Maven has none of Nutch's plug-ins, not even the one that declares the extension points. -->
<plugin id="pages" name="Pages of text in local files" version="1" provider-name="bench">
  <runtime>
    <library name="../../../thin.jar"><export name="*"/></library>
  </runtime>

  <extension-point id="org.apache.nutch.net.URLExemptionFilter" name="Exemptions"/>
  <extension-point id="org.apache.nutch.net.URLFilter" name="Filters"/>
  <extension-point id="org.apache.nutch.net.URLNormalizer" name="Normalizers"/>
  <extension-point id="org.apache.nutch.parse.Parser" name="Parsers"/>
  <extension-point id="org.apache.nutch.protocol.Protocol" name="Protocols"/>
  <extension-point id="org.apache.nutch.scoring.ScoringFilter" name="Scoring"/>

  <extension id="protocol" name="Local files" point="org.apache.nutch.protocol.Protocol">
    <implementation id="bench.nutch.FileProtocol" class="bench.nutch.FileProtocol">
      <parameter name="protocolName" value="file"/>
    </implementation>
  </extension>
  <extension id="parser" name="Text with links" point="org.apache.nutch.parse.Parser">
    <implementation id="bench.nutch.PageParser" class="bench.nutch.PageParser">
      <parameter name="contentType" value="text/plain"/>
    </implementation>
  </extension>
</plugin>
