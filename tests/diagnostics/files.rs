//! Mistakes in the files of other tools, with at least one for each reader.

crate::cases! {
    xml_wrong_end_tag: "topology p.xml", "p.xml" = r#"
<platform version="4.1">
  <zone id="z" routing="Full">
    <host id="a" speed="1Gf">
  </zone>
</platform>"#;

    xml_declared_entity: "topology p.xml", "p.xml" = r#"
<!DOCTYPE platform [<!ENTITY fast "9Gf">]>
<platform version="4.1">
  <zone id="z" routing="Full"><host id="a" speed="&fast;"/></zone>
</platform>"#;

    platform_unknown_link: "topology p.xml", "p.xml" = r#"
<platform version="4.1">
  <zone id="z" routing="Full">
    <host id="a" speed="1Gf"/>
    <host id="b" speed="1Gf"/>
    <link id="wire" bandwidth="1Gbps"/>
    <route src="a" dst="b"><link_ctn id="wires"/></route>
  </zone>
</platform>"#;

    graphml_edge_to_nowhere: "topology g.graphml", "g.graphml" = r#"
<graphml>
  <graph>
    <node id="a"/>
    <edge source="a" target="b"/>
  </graph>
</graphml>"#;

    gml_latitude_out_of_range: "topology g.gml", "g.gml" = "
graph [
  node [ id 1 Latitude 95 Longitude 10 ]
]";

    measurements_negative_latency: "topology t.csv", "t.csv" = "
from,to,rtt (ms)
Oslo,Bern,31
Bern,Oslo,-31";

    slurm_unknown_switch: "topology topology.conf", "topology.conf" = "
SwitchName=leaf1 Nodes=node[1-4]
SwitchName=top Switches=leaf[1-2]";

    hostfile_unknown_host: "run main.gcs --hostfile hosts", "hosts" = "
alpha slots=2
betta slots=2", "main.gcs" = "
topology { host alpha; host beta; link alpha <-> beta }
program {}";

    csv_row_too_long: "run main.gcs -n 1", "jobs.csv" = "
name,seconds
mesh,1.5
solve,2,5", "main.gcs" = r#"
const jobs = read_csv("jobs.csv")
program { print(jobs) }"#;

    trace_unknown_action: "replay trace.txt", "trace.txt" = "
0 compute 1e9
0 sned 1 0 100
1 recv 0 0 100";

    goal_cycle: "replay s.goal", "s.goal" = "
num_ranks 1
rank 0 {
  a: calc 100
  b: calc 200
  a requires b
  b requires a
}";

    recording_unknown_request: "replay .", "rank-0.txt" = "
gcs-recording 1
rank 0 1
MPI_Wait 7
MPI_Finalize";
}
