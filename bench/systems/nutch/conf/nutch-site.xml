<?xml version="1.0"?>
<configuration>
  <property><name>http.agent.name</name><value>bench</value></property>
  <property><name>plugin.includes</name><value>pages</value></property>
  <!-- All pages are on one host, which needs no politeness. -->
  <property><name>fetcher.server.delay</name><value>0</value></property>
  <property><name>fetcher.threads.per.queue</name><value>10</value></property>
  <property><name>linkdb.ignore.internal.links</name><value>false</value></property>
</configuration>
