<platform version="4.1">
  <zone id="all" routing="Full">
    <host id="a" speed="1f" speed_file="speed.txt"/>
    <host id="b" speed="1f"/>
    <link id="l" bandwidth="1MBps" sharing_policy="SPLITDUPLEX"/>
    <route src="a" dst="b"><link_ctn id="l" direction="UP"/></route>
    <trace id="wider" periodicity="-1">1 3e6</trace>
    <trace id="off" periodicity="-1">100 0</trace>
    <trace_connect kind="BANDWIDTH" trace="wider" element="l"/>
    <trace_connect kind="HOST_AVAIL" trace="off" element="b"/>
  </zone>
</platform>
