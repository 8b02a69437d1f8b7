<?xml version="1.0"?>
<platform version="4.1">
  <zone id="all" routing="Floyd">
    <cluster id="west" prefix="w" suffix=".org" radical="1-2,5" speed="2Gf" bw="100MBps" lat="1ms" bb_bw="1GBps" bb_lat="10ms">
      <prop id="wattage_off" value="3"/>
    </cluster>
    <zone id="middle" routing="Dijkstra">
      <router id="in"/><router id="via"/><router id="out"/>
      <link id="slow" bandwidth="80Mbps" latency="100ms"/>
      <link id="fast1" bandwidth="1GBps"/><link id="fast2" bandwidth="1GBps"/>
      <route src="in" dst="out"><link_ctn id="slow"/></route>
      <route src="in" dst="via"><link_ctn id="fast1"/></route>
      <route src="via" dst="out"><link_ctn id="fast2"/></route>
    </zone>
    <zone id="east" routing="Full">
      <host id="e 1" speed="1Gf,500Mf" pstate="1" core="2"><disk id="d" read_bw="1MBps" write_bw="1MBps"/></host>
      <host id="e2" speed="1Gf"/>
      <link id="lan" bandwidth="1GBps" latency="2ms" sharing_policy="SPLITDUPLEX"/>
      <link id="side" bandwidth="1GBps" latency="7ms"/>
      <route src="e 1" dst="e2"><link_ctn id="lan" direction="UP"/></route>
      <bypassRoute src="e2" dst="e 1"><link_ctn id="side"/></bypassRoute>
    </zone>
    <link id="a" bandwidth="1GBps" latency="1s" sharing_policy="FATPIPE"/>
    <zoneRoute src="west" dst="middle" gw_src="wwest_router.org" gw_dst="in"><link_ctn id="a"/></zoneRoute>
    <zoneRoute src="middle" dst="east" gw_src="out" gw_dst="e 1"><link_ctn id="a"/></zoneRoute>
  </zone>
</platform>
