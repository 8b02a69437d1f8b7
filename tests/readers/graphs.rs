use crate::{File, file};

const AB: [&str; 2] = ["A", "B"];

fn gml<'f>(nodes: [&str; 2], edge: &str) -> File<'f> {
    let [a, b] = nodes;
    let nodes = format!(r#"node [ id 0 label "A" {a} ] node [ id 1 label "B" {b} ]"#);
    file("g.gml", &format!("graph [ {nodes} edge [ source 0 target 1 {edge} ] ]"))
}

fn edge<'f>(attributes: &str) -> File<'f> {
    gml(["", ""], attributes)
}

fn graphml<'f>(keys: &str, edges: &str) -> File<'f> {
    let graph = format!(r#"<graph edgedefault="undirected"><node id="A"/><node id="B"/>{edges}</graph>"#);
    file("g.graphml", &format!("<graphml>{keys}{graph}</graphml>"))
}

fn edge_with(key: &str, text: &str) -> String {
    format!(r#"<edge source="A" target="B"><data key="{key}">{text}</data></edge>"#)
}

#[test]
fn digits_may_stand_in_groups() {
    for label in ["1,000 Mbps", "1 000 Mbps", "1'000Mb/s", "1\u{202f}000 Mbps", "1,000,000 kbps", "fibre 1 000 Mbps"] {
        edge(&format!("LinkLabel \"{label}\"")).routes(AB, "5ms", "1Gbps").says("bandwidth from `LinkLabel`");
    }
    edge(r#"LinkSpeed "2,488" LinkSpeedUnits "M""#)
        .routes(AB, "5ms", "2.488Gbps")
        .says("assuming decimal_mark=point")
        .with("decimal_mark=comma")
        .routes(AB, "5ms", "2.488Mbps");
    edge(r#"LinkSpeedRaw "2.500.000.000" delay "1,5 ms""#).routes(AB, "1.5ms", "2.5Gbps");
    edge(r#"label "2,488 Gbps""#).routes(AB, "5ms", "2.488Gbps").says("assuming decimal_mark=comma");
    edge(r#"label "1.000 Mbps""#).says("`1.000 Mbps` as 1Mbps, assuming decimal_mark=point");
    edge(r#"label "STM 1 155 Mbps""#).routes(AB, "5ms", "155Mbps");
    edge(r#"label "1-10 Gbps""#).says("`1-10 Gbps` as 1Gbps");
    edge(r#"label "fibre, 2 x 10G""#).routes(AB, "5ms", "20Gbps");
}

#[test]
fn coordinates_have_several_names() {
    // One degree of 6371 km is 111.195 km, at 5us each.
    for [north, east] in [["lat", "lon"], ["Lat", "Lng"], ["latitude", "long"]] {
        let nodes = [50, 51].map(|degrees| format!("{north} \"{degrees},125\" {east} 10"));
        gml([&nodes[0], &nodes[1]], "").routes(AB, "555.974633us", "1Gbps");
    }
    gml(["lat 300 lon 1", "x 1 y 2"], "").routes(AB, "5ms", "1Gbps").says("not used of nodes: `lat`, `lon`, `x`, `y`");
}

#[test]
fn other_attributes_are_listed_and_can_be_chosen() {
    let odd = || edge("LinkDelay 20 latency_ms 30 capacity_gbps 40 dist 100 data [ rate 7 ]");
    odd().says("not used of edges: `LinkDelay`, `latency_ms`, `capacity_gbps`, `dist`, `data.rate`");
    odd().with("latency_attribute=latency_ms").with("bandwidth_attribute=capacity_gbps").routes(AB, "30ms", "40Gbps");
    let chosen = odd().with("latency_attribute=LinkDelay").fails_with("latency_unit=ms");
    chosen.with("latency_unit=us").routes(AB, "20us", "1Gbps");
    odd().with("latency_attribute=dist").with("latency_unit=km").routes(AB, "500us", "1Gbps");
    odd().with("bandwidth_attribute=capacity_gbs").fails_with("did you mean `capacity_gbps`?");
    edge("bandwidth 100 delay 2").with("bandwidth_unit=Mbps").with("latency_unit=ms").routes(AB, "2ms", "100Mbps");
    gml([r#"up "20 Mbit""#, r#"up "50 Mbit""#], "")
        .says("not used of nodes: `up`")
        .with("bandwidth_attribute=up")
        .routes(AB, "5ms", "20Mbps");
}

#[test]
fn an_edges_name_is_no_speed() {
    for name in ["e1", "t3", "edge e3", "100m"] {
        graphml("", &edge_with("label", name)).routes(AB, "5ms", "1Gbps").says("not used of edges: `label`");
    }
    graphml("", &(edge_with("label", "E1") + &edge_with("label", "E0"))).routes(AB, "5ms", "1Gbps");
    graphml("", &edge_with("label", "E1")).routes(AB, "5ms", "2.048Mbps").says("the name of a carrier");
}

#[test]
fn choices_between_speeds_are_noted() {
    graphml(r#"<key id="b" attr.name="bandwidth"><default>10 Mbps</default></key>"#, &edge_with("label", "10 Gbps"))
        .routes(AB, "5ms", "10Mbps")
        .says("<default> for `bandwidth`")
        .says("`label` gives another speed")
        .with("bandwidth_attribute=label")
        .routes(AB, "5ms", "10Gbps");
    let parallel = edge_with("bandwidth", "155 Mbps") + &edge_with("bandwidth", "10 Gbps");
    graphml("", &parallel).routes(AB, "5ms", "155Mbps").says("parallel edges do not add up");
}

#[test]
fn directions_have_several_spellings() {
    let directed = |truth| graphml("", &format!(r#"<edge source="A" target="B" directed="{truth}"/>"#));
    for graph in [directed("1"), directed("true"), edge("directed 1")] {
        graph.has_no_route(["B", "A"]).with("both_ways=true").routes(["B", "A"], "5ms", "1Gbps");
    }
    directed("0").routes(["B", "A"], "5ms", "1Gbps");
}

#[test]
fn yeds_labels_and_arrows_count() {
    let as_graphml = |[source, target]: [&str; 2]| {
        let node = |id, label| {
            format!(r#"<node id="{id}"><data key="n"><y:S><y:NodeLabel>{label}</y:NodeLabel></y:S></data></node>"#)
        };
        let drawing = format!(r#"<y:Arrows source="{source}" target="{target}"/><y:EdgeLabel>10 Gbps</y:EdgeLabel>"#);
        let group = format!(
            r#"<node id="g" yfiles.foldertype="group"><graph>{}{}</graph></node>"#,
            node("n0", "A"),
            node("n1", "B")
        );
        let edge = format!(r#"<edge source="n0" target="n1"><data key="e"><y:Line>{drawing}</y:Line></data></edge>"#);
        file("g.graphml", &format!(r#"<graphml><graph edgedefault="directed">{group}{edge}</graph></graphml>"#))
    };
    let as_gml = |[source, target]: [&str; 2]| {
        let drawing =
            format!(r#"graphics [ sourceArrow "{source}" targetArrow "{target}" ] LabelGraphics [ text "10 Gbps" ]"#);
        let graph = edge(&drawing).text.replacen('[', "[ directed 1 node [ id 2 isGroup 1 ]", 1);
        file("g.gml", &format!("Creator \"yFiles\"\n{graph}"))
    };
    for drawn in [&as_graphml as &dyn Fn([&str; 2]) -> File<'static>, &as_gml] {
        for arrows in [["none"; 2], ["standard"; 2]] {
            drawn(arrows).has_hosts(2).routes(AB, "5ms", "10Gbps").routes(["B", "A"], "5ms", "10Gbps");
        }
        drawn(["none", "standard"]).routes(AB, "5ms", "10Gbps").has_no_route(["B", "A"]);
        drawn(["standard", "none"]).routes(["B", "A"], "5ms", "10Gbps").has_no_route(AB);
    }
}

#[test]
fn names_may_have_entities_and_separate_accents() {
    let named = |label: &str| file("g.gml", &format!("graph [ node [ id 0 label \"{label}\" ] ]"));
    for label in ["Z&uuml;rich &amp; Co", "Z&#252;rich & Co", "Zu\u{308}rich & Co"] {
        named(label).says("Z\u{fc}rich & Co ");
    }
}
