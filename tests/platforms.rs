//! The options, gateways and profiles of SimGrid's platforms. Expected times follow SimGrid 3.32.

mod support;

use support::Run;

const SEND: &str = r#"program { if rank == 0 { send to ranks - 1 size 1MB } else if rank == ranks - 1 { recv } }"#;
const COMPUTE: &str = "program { if rank == 0 { compute 10Gflop } }";
const CLUSTER: &str = r#"<cluster id="c" prefix="n" suffix="" radical="0-1" speed="1Gf" bw="125MBps" lat="50us"/>"#;

fn run(program: &str, inside: &str, profile: &str, model: &str) -> Run {
    let (scratch, platform) =
        (tempfile::tempdir().unwrap(), format!("<platform version=\"4.1\">\n{inside}</platform>"));
    for (name, text) in [("main.gcs", program), ("p.xml", &platform), ("p.txt", profile), ("slow.txt", "0 0.1")] {
        std::fs::write(scratch.path().join(name), text).unwrap();
    }
    support::gcs(scratch.path(), &["run", "main.gcs", "--topology", "p.xml", "--model", model, "--json", "--explain"])
}

/// An empty `note` stands for none.
#[track_caller]
fn assert_takes(run: Run, seconds: f64, note: &str) {
    assert!(run.status == 0 && run.stderr.contains(note) && run.stderr.is_empty() == note.is_empty(), "{}", run.stderr);
    let time = serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap()["time"].as_f64().unwrap();
    assert!((time - seconds).abs() < 1e-9 * seconds, "{time}, not {seconds}");
}

#[track_caller]
fn assert_refused(run: Run, cause: &str) {
    assert!(run.status == 2 && run.stderr.contains(cause), "status {}: {}", run.status, run.stderr);
}

/// Two hosts and a shared link of 10MB/s and 1ms. `host` goes into the first host's tag.
fn pair(host: &str, more: &str) -> String {
    format!(
        r#"<zone id="z" routing="Full"><host id="a" speed="1Gf" {host}/><host id="b" speed="1Gf"/>
        <link id="l" bandwidth="10MBps" latency="1ms"/>{more}<route src="a" dst="b"><link_ctn id="l"/></route></zone>"#
    )
}

/// From `name=value` pairs between spaces.
fn config(options: &str) -> String {
    let pairs = options.split(' ').filter_map(|option| option.split_once('='));
    let props: Vec<String> = pairs.map(|(id, value)| format!(r#"<prop id="{id}" value="{value}"/>"#)).collect();
    format!("<config>{}</config>", props.concat())
}

fn send_with(options: &str) -> Run {
    run(SEND, &(config(options) + &pair("", "")), "", "tcp")
}

#[test]
fn options_set_the_constants_of_the_tcp_model() {
    for (options, seconds) in [
        ("network/model=CM02", 0.001 + 0.105),
        ("network/latency-factor=2 network/model=CM02", 0.002 + 0.105),
        ("network/latency-factor=2", 0.002 + 0.105 / 0.97),
        ("network/bandwidth-factor=0.5", 0.013_01 + 0.105 / 0.5),
        ("network/crosstraffic=no", 0.013_01 + 0.1 / 0.97),
        ("network/TCP-gamma=1e4", 0.013_01 + 0.2 / 0.97),
        ("network/TCP-gamma=0", 0.013_01 + 0.105 / 0.97),
    ] {
        assert_takes(send_with(options), seconds, "options that hold under --model tcp");
    }
    let ideal = "network/TCP-gamma=-1 network/latency-factor=1 network/bandwidth-factor=1 network/weight-S=0 \
                 network/crosstraffic=0";
    for model in ["flow", "tcp"] {
        assert_takes(run(SEND, &(config(ideal) + CLUSTER), "", model), 0.0081, "network/weight-S");
    }
    assert_takes(run(SEND, &(config(ideal) + &CLUSTER.replace("50us", "0")), "", "tcp"), 0.008, "network/weight-S");
}

#[test]
fn options_change_how_transfers_share_a_link() {
    let program = "program { if rank < 2 { send to 2 size 1MB } else { recv; recv } }";
    let third = r#"<host id="c" speed="1Gf"/><link id="m" bandwidth="10MBps" latency="2ms"/>
        <route src="a" dst="c"><link_ctn id="l"/></route>
        <route src="b" dst="c"><link_ctn id="m"/><link_ctn id="l"/></route>"#;
    for (options, in_simgrid) in [
        ("network/model=CM02", 0.140_333_333_333),
        ("network/weight-S=0", 0.148_666_563_574),
        ("network/weight-S=1e5", 0.160_583_581_354),
    ] {
        let run = run(program, &(config(options) + &pair("", third)), "", "tcp");
        let report: serde_json::Value = serde_json::from_str(&run.stdout).expect(&run.stderr);
        assert!((report["finish"][0].as_f64().unwrap() - in_simgrid).abs() < 1e-11, "{options}: {report}");
    }
}

/// The times are those of `smpirun` 3.32, for one message to a rank that already waits for it.
#[test]
fn costs_by_size_give_the_times_of_smpirun_without_its_envelope() {
    let (factors, overheads) =
        ("smpi/bw-factor=1024:0.5;100:0.25", "smpi/os=100:1e-3:1e-6;1000:2e-3:0 smpi/or=0:3e-3:2e-7");
    for (options, bytes, bandwidth_factor, in_smpirun) in [
        ("network/model=SMPI", 0, 0.812_084, 0.002_016_738_752),
        ("network/model=SMPI", 241, 0.812_084, 0.002_047_899_321),
        ("network/model=SMPI", 242, 0.338_112, 0.002_033_531_380),
        ("network/model=SMPI", 65_456, 0.697_866, 0.013_339_280_962),
        ("network/model=SMPI", 65_457, 0.940_694, 0.018_951_677_866),
        (factors, 84, 1.0, 0.002_025_170),
        (factors, 85, 0.25, 0.002_057_090),
        (factors, 1009, 0.5, 0.002_165_550),
        ("smpi/lat-factor=100:5", 10, 0.812_084, 0.001_003_361_721),
        ("smpi/lat-factor=100:5", 1000, 0.341_987, 0.005_311_941_682),
        (overheads, 10, 0.812_084, 0.006_030_031_721),
        (overheads, 1001, 0.341_987, 0.007_462_748_711),
        (overheads, 65_535, 0.940_694, 0.037_067_384_204),
        (overheads, 65_536, 0.940_694, 0.018_960_495_824),
        ("smpi/ois=0:1e-3:1e-9", 1_000_000, 0.940_694, 0.125_265_104_974),
    ] {
        let run = run(&SEND.replace("1MB", &format!("{bytes}B")), &(config(options) + &pair("", "")), "", "tcp");
        let envelope = 16.0 * 1.05 / (bandwidth_factor * 10e6);
        assert_takes(run, in_smpirun - envelope, "the model is SMPI");
    }
}

#[test]
fn a_table_of_factors_leaves_a_named_model_alone() {
    let note = "become the hosts' `message_costs`: network/latency-factor";
    assert_takes(send_with("network/latency-factor=0:2;999999:3;1000000:4"), 0.003 + 0.105 / 0.97, note);
    assert_takes(send_with("network/model=CM02 smpi/bw-factor=0:0.5"), 0.001 + 0.105 / 0.5, "smpi/bw-factor");
}

#[test]
fn a_hosts_own_overheads_replace_those_of_the_options() {
    let options = config("network/model=CM02 smpi/os=0:1e-3:0 smpi/or=0:3e-3:0");
    let own = r#"><prop id="smpi/os" value="0:5ms:0"/><prop id="smpi/or" value="0:1:0"/>"#;
    let (send, note) = (SEND.replace("1MB", "1kB"), "blocking and non-blocking sends cost the same");
    let hosts = pair("", "").replacen("/>", &format!("{own}</host>"), 1);
    assert_takes(run(&send, &(options.clone() + &hosts), "", "tcp"), 0.005 + 0.001 + 0.000_105 + 0.003, note);
    let cluster = CLUSTER.replace("/>", &format!("{own}</cluster>"));
    assert_takes(run(&send, &(options + &cluster), "", "tcp"), 0.005 + 0.000_1 + 0.000_008 + 1.0, note);
}

#[test]
fn options_that_change_no_time_are_skipped_by_name() {
    let options = "tracing=yes contexts/stack-size=64 smpi/host-speed=1Gf maxmin/concurrency-limit=-1 smpi/os=0:0:0;9:0:0 \
                   maxmin/precision=1e-4 network/loopback-bw=10e9 plugin=host_energy network/optim=Full";
    let seconds = 0.013_01 + 0.105 / 0.97;
    assert_takes(send_with(options), seconds, "change no time here: tracing, contexts/stack-size, smpi/host-speed");
    assert_takes(send_with("mine/rounds=3"), seconds, "may change the times: mine/rounds");
}

#[test]
fn other_options_are_refused_by_name() {
    let options = "smpi/bw-factor=0:0 smpi/lat-factor=0:5;0:6 smpi/or=0:1e-6 smpi/os=1e-6 maxmin/concurrency-limit=1 \
                   maxmin/concurrency_limit=1 smpi/send-is-detached-thresh=0 smpi/bcast=mpich host/model=ptask_L07 \
                   network/solver=bmf plugin=host_dvfs smpi/simulate-computation=no surf/precision=0.1 \
                   network/model=IB network/bandwidth-factor=0 network/latency-factor=0:2;9:x network/loopback-lat=1";
    for option in options.split(' ') {
        assert_refused(send_with(option), &format!("the option `{}`", option.split_once('=').unwrap().0));
    }
    assert_refused(send_with("network/latency-facter=1"), "did you mean `network/latency-factor`");
    assert_refused(send_with("network/weight-S=1 network/weight-S=2"), "is given two values");
    assert_refused(send_with("smpi/bw-factor=0:1 network/bandwidth-factor=2"), "one of them as `smpi/bw-factor`");
    let costly = CLUSTER.replace("/>", r#"><prop id="smpi/os" value="0:-1e-3:0"/></cluster>"#);
    assert_refused(run(SEND, &costly, "", "tcp"), "the option `smpi/os`");
}

#[test]
fn a_vivaldi_zone_may_wrap_one_cluster() {
    let wrapped = |inside: &str| run(SEND, &format!(r#"<zone id="v" routing="Vivaldi">{inside}</zone>"#), "", "tcp");
    assert_takes(wrapped(CLUSTER), 13.01 * 100e-6 + 0.008 / 0.97, "");
    assert_refused(wrapped(&format!("{CLUSTER}{}", pair("", ""))), "Vivaldi routing is not supported");
}

#[test]
fn a_full_zone_needs_no_route_to_its_gateway() {
    let world = |routing: &str| {
        format!(
            r#"<zone id="world" routing="Full">
            <zone id="east" routing="{routing}"><host id="a" speed="1Gf"/><router id="door"/></zone>
            <zone id="west" routing="Full"><host id="b" speed="1Gf"/><host id="c" speed="1Gf"/></zone>
            <link id="wan" bandwidth="10MBps" latency="10ms"/>
            <zoneRoute src="east" dst="west" gw_src="door" gw_dst="b"><link_ctn id="wan"/></zoneRoute></zone>"#
        )
    };
    assert_takes(run(SEND, &world("Full"), "", "tcp"), 0.1301 + 0.105 / 0.97, "the gateway `door` and 1 more");
    let within_west = "program { if rank == 1 { send to 2 } else if rank == 2 { recv } }";
    for run in [run(SEND, &world("None"), "", "tcp"), run(within_west, &world("Full"), "", "tcp")] {
        assert!(run.status == 1 && run.stderr.contains("no route"), "{}", run.stderr);
    }
}

#[test]
fn profile_files_repeat_as_in_simgrid() {
    let compute = |host: &str, profile: &str| run(COMPUTE, &pair(host, ""), profile, "flow");
    for (profile, seconds, note) in [
        ("PERIODICITY 0\n0 1\n1 0.5\n2 0.1", 13.0, "p.txt starts again at its last time"),
        ("PERIODICITY -1\n1 0.5\n2 0.1", 31.0, "p.txt starts again at its last time"),
        ("PERIODICITY 5s # a round\n1 0.5\n2 0.1", 51.0, ""),
        ("", 10.0, "p.txt has no values"),
        ("LOOPAFTER 3\n1 0.5\n2 0.1", 51.0, ""),
        ("% idle\n0 0.5 # half\n1s 0.5 % still", 20.0, ""),
    ] {
        assert_takes(compute(r#"speed_file="p.txt""#, profile), seconds, note);
    }
    let both = r#"speed_file="p.txt" availability_file="slow.txt""#;
    assert_takes(compute(both, "0 0.5"), 20.0, "`availability_file` is ignored");
    assert_takes(compute(r#"availability_file="slow.txt""#, ""), 100.0, "");
    for (profile, cause) in [
        ("0 50%", "`50%` is not a number"),
        ("0 50 %", "a time and a value"),
        ("5ms 1", "`5ms` is not a number of seconds"),
        ("PERIODICITY 5\nLOOPAFTER 1\n1 1", "disagree"),
    ] {
        assert_refused(compute(r#"speed_file="p.txt""#, profile), cause);
    }
}

#[test]
fn traces_repeat_and_connect_as_in_simgrid() {
    const STEPS: &str = "0 1\n1 0.1";
    let compute = |attributes: &str, text: &str, hosts: &[&str]| {
        let connect = |host: &&str| format!(r#"<trace_connect kind="SPEED" trace="t" element="{host}"/>"#);
        let connections: String = hosts.iter().map(connect).collect();
        run(COMPUTE, &pair("", &format!(r#"<trace id="t" {attributes}>{text}</trace>{connections}"#)), STEPS, "flow")
    };
    assert_takes(
        compute(r#"file="p.txt" periodicity="2""#, "", &["a"]),
        91.0,
        "`periodicity` of the trace `t` is ignored",
    );
    assert_takes(compute(r#"periodicity="2s""#, STEPS, &["a"]), 18.1, "");
    assert_takes(compute(r#"periodicity="0""#, STEPS, &["a"]), 91.0, "");
    assert_takes(compute(r#"periodicity="2""#, STEPS, &["b", "a"]), 10.0, "only the first <trace_connect>");
    assert_refused(compute(r#"periodicity="2ms""#, STEPS, &["a"]), "`2ms` is not a number of seconds");
}
