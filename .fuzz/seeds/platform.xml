<platform version="4.1">
<zone id="all" routing="Floyd">
  <cluster id="t" prefix="t" suffix="" radical="0-3" speed="1Gf" bw="1GBps" lat="1us" topology="TORUS" topo_parameters="2,2" limiter_link="1GBps" loopback_bw="9GBps" loopback_lat="0"/>
  <cluster id="f" prefix="f" suffix="" radical="0,1-3" speed="1Gf" bw="1GBps" lat="1us" topology="FAT_TREE" topo_parameters="2;2,2;1,2;1,2"/>
  <cluster id="d" prefix="d" suffix="" radical="0-3" speed="1Gf" bw="1GBps" lat="1us" topology="DRAGONFLY" topo_parameters="2,1;1,1;2,1;1"/>
  <link id="l" bandwidth="1MBps" latency="1ms" sharing_policy="FATPIPE"/>
  <zoneRoute src="t" dst="f" gw_src="t0" gw_dst="f0"><link_ctn id="l"/></zoneRoute>
  <zoneRoute src="f" dst="d" gw_src="f1" gw_dst="d0"><link_ctn id="l"/></zoneRoute>
  <bypassZoneRoute src="t" dst="d" gw_src="t1" gw_dst="d1"><link_ctn id="l"/></bypassZoneRoute>
</zone>
</platform>
