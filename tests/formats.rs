//! Broken and unusual files of networks. The sound ones are in `tests/corpus/formats`.

mod support;

fn describe(name: &str, bytes: impl AsRef<[u8]>) -> support::Run {
    let scratch = tempfile::tempdir().unwrap();
    std::fs::write(scratch.path().join(name), bytes).unwrap();
    support::gcs(scratch.path(), &["topology", name])
}

#[track_caller]
fn assert_refused(name: &str, text: &str, message: &str) {
    let run = describe(name, text);
    assert!(run.status == 2 && run.stderr.contains(message), "status {}: {}", run.status, run.stderr);
}

fn platform(inside: &str) -> String {
    format!("<platform version=\"4.1\">\n<zone id=\"z\" routing=\"Full\">\n  {inside}\n</zone></platform>")
}

#[test]
fn a_platform_is_refused_with_the_place_and_the_cause() {
    let cluster = r#"<cluster id="c" prefix="n" suffix="" speed="1Gf" bw="1GBps" lat="0" "#;
    let cases = [
        (r#"<zone id="w" routing="Wifi"/>"#.to_string(), "Wi-Fi is not supported"),
        (r#"<zone id="v" routing="Vivaldi"/>"#.into(), "Vivaldi routing is not supported"),
        (r#"<host id="h" sped="1Gf"/>"#.into(), "<host> has no attribute `sped`"),
        (r#"<host id="h" speed="1,5Gf"/>"#.into(), "the comma in `1,5Gf` may mark decimals"),
        (r#"<link id="l" bandwidth="1KBps"/>"#.into(), "`1KBps` is not a bandwidth"),
        (r#"<link id="l" bandwidth="-1Bps"/>"#.into(), "`-1Bps` is not a bandwidth"),
        (r#"<route src="a" dst="b"/>"#.into(), "there is no host or router `a`"),
        (r#"<host id="h" speed="1f" speed_file="none.txt"/>"#.into(), "there is no file"),
        (r#"<trace id="t" periodicity="1e-300">0 1</trace>"#.into(), "a profile needs a period of at least 1ns"),
        (format!(r#"{cluster} radical="0-3" topology="TORUS" topo_parameters="4,0"/>"#), "a fabric's shape has a 0"),
        (format!(r#"{cluster} radical="0-3" topology="TORUS" topo_parameters="4,2"/>"#), "this shape has 8 hosts"),
        (format!(r#"{cluster} radical="0-3,2"/>"#), "the host `n2` is declared twice"),
        (format!(r#"{cluster} radical="0-4000000000"/>"#), "a topology may have at most"),
    ];
    for (element, cause) in cases {
        assert_refused("p.xml", &platform(&element), &format!("p.xml:3:3: {cause}"));
    }
    assert_refused("p.xml", &platform("<host id=\"h\" speed=\"1f\">"), "p.xml:4:1: this is not well-formed XML");
}

#[test]
fn entities_are_never_expanded_and_nesting_is_bounded() {
    for declaration in [r#"<!ENTITY e SYSTEM "p.xml">"#, r#"<!ENTITY a "aaaa"><!ENTITY e "&a;&a;&a;">"#] {
        let text = format!("<!DOCTYPE platform [{declaration}]>{}", platform(r#"<host id="&e;" speed="1f"/>"#));
        assert_refused("p.xml", &text, "entities that a file declares are not expanded");
    }
    assert_refused("g.graphml", &"<graph>".repeat(100_000), "nest at most");
    assert_refused("g.gml", &"graph [ ".repeat(100_000), "never closed");
}

#[test]
fn graphs_and_tables_are_refused_with_the_place_and_the_cause() {
    assert_refused("g.gml", "graph [ node [ id 1 ]\n edge [ source 1 target 2 ] ]", "g.gml:2:2: this edge ends at `2`");
    assert_refused("g.gml", "graph [ node [ id 1 Latitude 95 ] ]", "g.gml:1:9: `95` is no valid Latitude");
    assert_refused("g.gml", "graph [ node [ label \"x ] ]", "g.gml:1:22: this string is never closed");
    assert_refused("t.csv", ",a,b\na,0,1\nb,1,0\n", "say what it holds");
    assert_refused("t.csv", "rtt,a,b\na,0,1\nb,1,0\nmean,1,1\n", "t.csv:4:1: the matrix is not square");
    assert_refused("t.csv", "from,to,throughput\na,b,940\n", "too small for bits a second");
    assert_refused("t.csv", "from,to,rtt\na,b,5\nb,a,-5\n", "t.csv:3:5: `-5` is no latency");
    assert_refused("t.csv", "from,to,rtt\r\na,b,5\r\n\r\n\"b,c\",a, -5\r\n", "t.csv:4:10: `-5` is no latency");
    assert_refused("t.csv", "rtt;a;b\na;0;1\nb;x;0\n", "t.csv:3:3: `x` is no latency");
    assert_refused("t.csv", "from,to,rtt\na,b,5,5\n", "t.csv:2:1: this row has 4 cells");
    assert_refused("t.csv", "a,b,5\nb,c,6\n", "neither a list of pairs nor a square matrix");
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let files = [
        ("p.xml", platform(r#"<host id="Zürich" speed="1Gf"/>"#)),
        ("g.gml", "graph [\n node [ id 1 label \"Zürich\" ]\n]".to_string()),
        ("t.csv", "from,to,rtt\nZürich,Bern,2\n".to_string()),
    ];
    for (name, text) in files {
        let clean = describe(name, &text).stdout;
        assert!(clean.contains("Zürich"));
        let latin: Vec<u8> = text.chars().map(|letter| letter as u8).collect();
        let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [latin, utf16, format!("\u{feff}\r\n{}", text.replace('\n', "\r\n\r\n")).into_bytes()] {
            assert_eq!(describe(name, bytes).stdout, clean);
        }
    }
}

#[test]
fn notes_say_what_is_cut_off_or_ignored() {
    let notes = describe("t.csv", "src,dst,rtt_ms\nA,B,10\nC,D,30\n").stderr;
    assert!(notes.contains("no ranks on 2 hosts cut off") && !notes.contains("routes through"), "{notes}");
    let notes = describe("t.csv", "src,dst,rtt_ms\nA,B,10\nC,D,30\nD,E,5\n").stderr;
    assert!(notes.contains("other sites for 1 pair"), "{notes}");
    let graph = |edge| format!("graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 {edge} ] ]");
    let notes = describe("g.gml", graph("bandwidth 100 delay 20")).stderr;
    assert!(notes.contains("`bandwidth` is ignored") && notes.contains("`delay` is ignored"), "{notes}");
    assert_eq!(describe("g.gml", graph("bandwidth \"100Mbps\" delay \"20ms\"")).stderr, "");
}

#[test]
fn a_platform_is_drawn_without_loops_and_with_a_caveat() {
    let links = ["own", "wire", "extra"].map(|id| format!(r#"<link id="{id}" bandwidth="1Bps"/>"#)).concat();
    let inside = format!(
        r#"<host id="a" speed="1f"/><host id="b" speed="1f"/>{links}
        <route src="a" dst="a"><link_ctn id="own"/></route>
        <route src="a" dst="b" symmetrical="NO"><link_ctn id="wire"/></route>
        <route src="b" dst="a" symmetrical="NO"><link_ctn id="wire"/><link_ctn id="extra"/></route>"#
    );
    let scratch = tempfile::tempdir().unwrap();
    std::fs::write(scratch.path().join("p.xml"), platform(&inside)).unwrap();
    let dot = support::gcs(scratch.path(), &["topology", "p.xml", "--dot"]).stdout;
    let edges: Vec<_> = dot.lines().filter_map(|line| line.trim().split(" [").next()?.split_once(" -- ")).collect();
    assert!(edges.len() == 2 && edges.iter().all(|(a, b)| a != b) && dot.contains("inferred from the routes"), "{dot}");
}

#[test]
fn a_hostfile_may_have_settings_after_colons() {
    let scratch = tempfile::tempdir().unwrap();
    let source = "topology { host a; host b; link a <-> b }\nprogram { assert ranks == 6 }";
    std::fs::write(scratch.path().join("main.gcs"), source).unwrap();
    std::fs::write(scratch.path().join("hosts"), "b:2:ifhn=foo\na:ifhn=bar\na:3 binding=user:0,1\n").unwrap();
    let run = support::gcs(scratch.path(), &["run", "main.gcs", "--hostfile", "hosts"]);
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
}

#[test]
fn a_torus_needs_a_dimension() {
    assert_refused("t.gcs", r#"topology { cluster c { fabric: "torus", shape: [] } }"#, "at least one dimension");
}

/// Each of these takes minutes or gigabytes if its reader multiplies two of its lengths.
#[test]
fn long_lists_are_read_in_one_pass() {
    const COUNT: usize = 50_000;
    let all = |item: &dyn Fn(usize) -> String| (0..COUNT).map(item).collect::<String>();
    let spoke = |i| {
        format!(
            r#"<host id="h{i}" speed="1f" speed_file="speed.txt"/>
            <link id="l{i}" bandwidth="1Bps" sharing_policy="SPLITDUPLEX"/>
            <host_link id="h{i}" up="l{i}_UP" down="l{i}_DOWN"/>"#
        )
    };
    let radical = all(&|i| format!(",{}", 2 * i));
    let cluster =
        format!(r#"<cluster id="c" prefix="" suffix="" speed="1f" bw="1" lat="0" radical="{}"/>"#, &radical[1..]);
    let keys = all(&|i| format!(r#"<key id="k{i}"><default>1</default></key>"#));
    let nodes = all(&|i| format!(r#"<node id="{i}"><data key="k{i}">2</data></node>"#));
    let files = [
        ("star.xml", platform(&all(&spoke)).replace("Full", "Cluster")),
        ("gaps.xml", platform(&cluster)),
        ("keys.graphml", format!("<graphml>{keys}<graph>{nodes}</graph></graphml>")),
    ];
    let scratch = tempfile::tempdir().unwrap();
    std::fs::write(scratch.path().join("speed.txt"), all(&|i| format!("{i} 0.5\n"))).unwrap();
    for (name, text) in files {
        std::fs::write(scratch.path().join(name), text).unwrap();
        let run = support::gcs(scratch.path(), &["topology", name, "--json"]);
        assert!(run.stdout.contains(&format!("\"hosts\":{COUNT}")), "{name}: {}{}", run.stdout, run.stderr);
    }
}

#[test]
fn small_files_cannot_stand_for_huge_networks() {
    let (name, too_long) = ("x".repeat(1001), "a name may have at most 1000 bytes");
    assert_refused("g.gml", &format!("graph [ node [ id 1 label \"{name}\" ] ]"), &format!("g.gml:1:9: {too_long}"));
    assert_refused("t.csv", &format!("from,to,rtt\na,{name},1\n"), &format!("t.csv:2:1: {too_long}"));
    assert_refused("p.xml", &platform(&format!(r#"<router id="{name}"/>"#)), &format!("p.xml:3:3: {too_long}"));
    let sites: Vec<String> = (0..2000).map(|site| format!("s{site}")).collect();
    let bare_matrix = format!("rtt,{}\n{}", sites.join(","), sites.join("\n"));
    assert_refused("t.csv", &bare_matrix, "t.csv:1:1: this row has 2001 cells, and those below it have far fewer");
}

#[test]
fn a_platform_keeps_to_the_limit_on_memory() {
    let scratch = tempfile::tempdir().unwrap();
    std::fs::write(scratch.path().join("main.gcs"), "program { }").unwrap();
    let cluster = r#"<cluster id="c" prefix="n" suffix="" speed="1f" bw="1" lat="0" "#;
    for shape in
        [r#"radical="0-3" topology="FAT_TREE" topo_parameters="2;2,2;1,16000000;1,1""#, r#"radical="0-4000000""#]
    {
        std::fs::write(scratch.path().join("p.xml"), platform(&format!("{cluster}{shape}/>"))).unwrap();
        let run = support::gcs(scratch.path(), &["run", "main.gcs", "--topology", "p.xml", "--max-memory", "200MB"]);
        let is_placed = run.stderr.contains("p.xml:3:3: the run needs more than 200MB of memory");
        assert!(run.status == 4 && is_placed, "status {}: {}", run.status, run.stderr);
    }
}
