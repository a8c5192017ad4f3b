<?xml version="1.0"?>
<!-- For stock Hadoop's local runner, which then spills to the same disk as every other program. -->
<configuration>
  <property><name>hadoop.tmp.dir</name><value>${bench.scratch}/hadoop</value></property>
</configuration>
