use crate::{File, file, support};

const AB: [&str; 2] = ["A", "B"];

fn table<'f>(text: &str) -> File<'f> {
    file("latency.csv", text)
}

#[test]
fn digits_may_stand_in_groups() {
    let header = "from;to;rtt (ms);throughput (Mbps)\n";
    for figures in ["1,250.5;1,620", "1.250,5;1.620", "1 250,5;1 620", "1'250.5;1'620", "1\u{a0}250,5 ms;1,62 Gbps"] {
        table(&format!("{header}A;B;{figures}\n")).routes(AB, "625.25ms", "1.62Gbps");
    }
    table("from,to,rtt (ms),throughput (Mbps)\nA,B,48.5,\"1,620\"\n").routes(AB, "24.25ms", "1.62Gbps");
    let unclear = table(&format!("{header}A;B;48;1.620\n")).fails_with("latency.csv:2:8: the point in `1.620`");
    unclear.with("decimal_mark=comma").routes(AB, "24ms", "1.62Gbps");
    table(&format!("{header}A;B;48;1,620\n")).says("`1,620` as 1.62, assuming decimal_mark=comma");
}

#[test]
fn zero_is_not_measured() {
    table("rtt (ms),A,B,C\nA,,200,0\nB,200,,0.0\nC,,,\n")
        .has_no_route(["A", "C"])
        .says("a latency of 0 as not measured, in 2 cells")
        .with("zero_latency=real")
        .routes(["A", "C"], "0s", "1Gbps");
    table("from,to,rtt (ms)\nA,B,200\nA,B,0\n").routes(AB, "100ms", "1Gbps");
    table("from,to,rtt (ms),throughput (Mbps)\nA,B,10,0\nA,C,10,95\n")
        .says("a throughput of 0 as not measured, in 1 cell")
        .says("faster than any that was measured");
}

#[test]
fn figures_are_not_taken_for_names() {
    let with_names = [
        "A,B,C\n1.5,20,30\n20,1.5,40\n30,40,1.5\n",
        "rtt (ms),A,B,C\n1.5,20,30\n20,1.5,40\n30,40,1.5\n",
        "A,0,20,30\nB,20,0,40\nC,30,40,0\n",
        "A,B,C\nA,0,20,30\nB,20,0,40\nC,30,40,0\n",
        "Pings of May\nA,B,C\n,20,30\n20,,40\n30,40,\n",
        "rtt,A,B,C,Remarks\n,ms,ms,ms,\nA,0,20,30,checked\nB,20,0,40,\nC,30,40,0,\n",
    ];
    for text in with_names {
        table(text).has_hosts(3).routes(["B", "C"], "20ms", "1Gbps");
    }
    let numbered = [
        "0,20,30\n20,0,40\n30,40,0\n",
        ",20.5,30\n20.5,,40\n30,40,\n",
        ",0,1,2\n0,0,20,30\n1,20,0,40\n2,30,40,0\n",
        "0,1,2\n0,20,30\n20,0,40\n30,40,0\n",
        "from,to,rtt\n0,1,20\n1,2,40\n0,2,30\n",
    ];
    for text in numbered {
        table(text).has_hosts(3).routes(["1", "2"], "20ms", "1Gbps");
    }
    table(",20,30\n20,,40\n30,40,\n").has_hosts(2).says("first_row=names").with("first_row=figures").has_hosts(3);
    table("0,20,30,50\n20,0,40,60\n30,40,0,70\n").fails_with("neither a list of pairs nor");
}

#[test]
fn both_ends_come_from_columns_of_one_kind() {
    for [first, second] in [["192.0.2.1", "192.0.2.2"], ["a.example", "b.example"]] {
        let rows = format!("vm-a,north,{second},south,40\nvm-b,south,{first},north,40\n");
        table(&format!("Source,SourceRegion,Target,TargetRegion,AvgLatency(ms)\n{rows}"))
            .has_hosts(2)
            .routes(["north", "south"], "20ms", "1Gbps")
            .says("from_column=SourceRegion and to_column=TargetRegion")
            .says("columns not used: `Source`, `Target`")
            .with("from_column=Source")
            .with("to_column=Target")
            .has_hosts(4);
    }
    table("city,country,peer,rtt\nA,x,B,2\nB,y,C,4\n").has_hosts(3).routes(["A", "C"], "3ms", "1Gbps");
    table("src,dst,rtt\n10.0.0.1,10.0.0.2,2\n").has_hosts(2).with("to_column=dest").fails_with("did you mean `dst`?");
}

#[test]
fn a_name_spelt_twice_is_one_site() {
    for other in ["Sa\u{303}o Paulo-1", "SÃO PAULO-1", "São\u{a0}Paulo–1", "São  Paulo-1\u{200b}"] {
        table(&format!("from,to,rtt\nSão Paulo-1,A,2\n{other},B,4\n")).has_hosts(3).routes(AB, "3ms", "1Gbps");
    }
    table("rtt,Zu\u{308}rich,A\nZürich,,2\nA,2,\n").has_hosts(2);
    table("from,to,rtt\nZurich,A,2\nZürich,B,4\n").has_hosts(4).says("`Zurich` and `Zürich` as two sites");
}

#[test]
fn senders_may_differ_from_receivers() {
    table("rtt (ms),A,B,C\nA,,20,30\nB,20,,40\nD,50,60,70\n")
        .has_hosts(4)
        .routes(["C", "D"], "35ms", "1Gbps")
        .says("a row but no column: `D`")
        .says("a column but no row: `C`");
    table("May\n,C,D,E\nA,2,4,6\nB,8,10,12\n").has_hosts(5).routes(["B", "D"], "5ms", "1Gbps");
    table("rtt,A,B,Average\nA,,2,2\nB,2,,2\n").fails_with("`Average` has a column but no row");
}

#[test]
fn what_is_left_out_is_noted_or_refused() {
    table("from,to,rtt,success\nA,B,2,true\nA,B,90,false\n").routes(AB, "1ms", "1Gbps").says("1 row left out");
    table("rtt,A,B\nA,,2\nB,2,\n\nMbps,A,B\nA,,9\nB,9,\n").fails_with("latency.csv:5:1: this row repeats the header");
    table("# in us\n# from,to,rtt\nA,B,2\n").routes(AB, "1us", "1Gbps");
    table("One run a day\nfrom,to,latency (ms)\nA,B,2\n").says("assuming latency_kind=round_trip");
}

#[test]
fn the_second_tables_path_says_where_it_starts() {
    let scratch = tempfile::tempdir().unwrap();
    std::fs::create_dir(scratch.path().join("data")).unwrap();
    std::fs::write(scratch.path().join("data/rtt.csv"), "from,to,rtt\nA,B,2\n").unwrap();
    std::fs::write(scratch.path().join("data/rate.csv"), "from,to,Mbps\nA,B,2\n").unwrap();
    let cases = [
        ("rate.csv", "found from the first table's folder"),
        ("data/rate.csv", "found from the working folder"),
        ("none.csv", "starts from the first table's folder, `data`, or else from the working folder"),
    ];
    for (path, words) in cases {
        let run = support::gcs(scratch.path(), &["topology", "data/rtt.csv", "-p", &format!("second_table={path}")]);
        assert!(run.stderr.contains(words), "{}", run.stderr);
    }
}
