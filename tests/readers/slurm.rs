use crate::{File, file, support};

const TREE: &str = "SwitchName=left Nodes=w[1-2] LinkSpeed=25
SwitchName=right Nodes=w[3-4] LinkSpeed=25
SwitchName=top Switches=left,right LinkSpeed=10
";

fn conf<'f>(text: &str) -> File<'f> {
    file("topology.conf", text)
}

#[test]
fn a_tree_is_read_under_any_name() {
    for name in ["topology.conf", "topology.conf.example", "cluster.txt", "topology"] {
        file(name, TREE).has_hosts(4).says("3 switches").routes(["w1", "w2"], "50us", "1Gbps");
    }
    conf(TREE)
        .says("`LinkSpeed` is not used")
        .with("bandwidth_unit=Gbps")
        .routes(["w1", "w2"], "50us", "25Gbps")
        .routes(["w1", "w4"], "100us", "10Gbps");
}

#[test]
fn every_spelling_gives_the_same_tree() {
    let spellings = [
        "# Ours\r\n\r\nswitchname=top SWITCHES=s[1-2] # core\r\nSwitchName = s1 nodes=\"w1,w2\"\r\nSwitchName=s2\tNodes=w[3,4]\r\n",
        "SwitchName=s1 \\\n  Nodes=w1,\\\n  w2\nSwitchName=s2 Nodes=w[3-4,3]\nSwitchName=top Switches=s1,s2",
        "SwitchName=s1 Level=0 LinkSpeed=1 Nodes=w[1-2]\nSwitchName=s2 Level=0 LinkSpeed=1 Nodes=w[3-4]\n\
         SwitchName=top Level=1 LinkSpeed=1 Nodes=w[1-4] Switches=s[1-2]\n",
    ];
    for text in spellings {
        conf(text).says("3 switches, 0 routers, 6 links").routes(["w1", "w4"], "100us", "1Gbps");
    }
}

#[test]
fn hostlists_expand_in_order_and_switches_are_sites() {
    let scratch = tempfile::tempdir().unwrap();
    let text = "SwitchName=a Nodes=login,r[1-2]n[09-10]-ib\nSwitchName=b Nodes=x[9-10,007]\nSwitchName=c Switches=a,b";
    std::fs::write(scratch.path().join("topology.conf"), text).unwrap();
    let program = r#"program { if rank == 0 {
        assert join([host(r) for r in 0..ranks], " ") == "login r1n09-ib r1n10-ib r2n09-ib r2n10-ib x9 x10 x007"
        assert site() == "a" and len(parts().groups) == 2
    } }"#;
    std::fs::write(scratch.path().join("main.gcs"), program).unwrap();
    let run = support::gcs(scratch.path(), &["run", "main.gcs", "--topology", "topology.conf"]);
    assert_eq!(run.status, 0, "{}", run.stderr);
}

#[test]
fn what_is_no_single_tree_is_noted() {
    conf("SwitchName=a Nodes=w[1-3]\nSwitchName=b Nodes=w4").says("no ranks on 1 host cut off");
    conf(&format!("{TREE}SwitchName=other Switches=left,right")).says("below several switches");
}

#[test]
fn faults_are_refused_with_their_line() {
    let cases = [
        ("SwitchName=x Switches=lfet", "there is no switch `lfet`"),
        ("SwitchName=top Nodes=v", "the switch `top` is declared twice"),
        ("SwitchName=x Switches=x", "the switch `x` lies below itself"),
        ("SwitchName=x Node=v", "a switch has no `Node`"),
        ("SwitchName=x Nodes=v[1-2", "`v[1-2` has a bracket without its partner"),
        ("SwitchName=x Nodes=v[2-1]", "`2-1` is no rising range"),
        ("SwitchName=x Nodes=v[0-99999][0-9999999999]", "the file's hostlists expand to more than"),
        ("SwitchName=x Nodes=v LinkSpeed=fast", "`fast` is no LinkSpeed"),
        ("BlockName=b Nodes=v", "Slurm's blocks do not say"),
        ("Include more.conf", "`Include` is not supported"),
    ];
    for (line, cause) in cases {
        conf(&format!("{TREE}{line}\n")).fails_with(&format!("topology.conf:4:1: {cause}"));
    }
    conf("# To be filled in\n").fails_with("no switch has nodes");
}
