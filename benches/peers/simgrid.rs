//! The same six workloads on SimGrid and on gcs. A ratio counts only where both predict the same time.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use crate::measure::{Fallible, gcs, side_by_side, table};

/// Workload, sites, hosts at each, and rounds.
const SIZES: [(&str, u32, u32, u32); 6] = [
    ("ring", 1, 1024, 300),
    ("butterfly", 1, 4096, 3),
    ("tree", 1, 32768, 1),
    ("halo", 4, 256, 20),
    ("incast", 1, 2048, 3),
    ("shuffle", 4, 20, 1),
];
const TUNING: [&str; 3] = ["--cfg=contexts/stack-size:32", "--cfg=contexts/guard-size:0", "--log=root.thres:critical"];

/// The topology of `workloads.gcs`.
fn platform(sites: u32, hosts: u32) -> Fallible<String> {
    let mut xml = String::from(
        r#"<?xml version="1.0"?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
           <platform version="4.1"><zone id="grid" routing="Full">"#,
    );
    for site in 0..sites {
        let (first, last) = (site * hosts, (site + 1) * hosts - 1);
        write!(xml, r#"<cluster id="c{site}" prefix="h" suffix="" radical="{first}-{last}" speed="1Gf" "#)?;
        writeln!(xml, r#"bw="125MBps" lat="25us" router_id="r{site}"/>"#)?;
    }
    for site in 0..sites {
        writeln!(xml, r#"<link id="w{site}" bandwidth="125MBps" latency="5ms" sharing_policy="SPLITDUPLEX"/>"#)?;
    }
    for (a, b) in (0..sites).flat_map(|b| (0..b).map(move |a| (a, b))) {
        write!(xml, r#"<zoneRoute src="c{a}" dst="c{b}" gw_src="r{a}" gw_dst="r{b}">"#)?;
        writeln!(xml, r#"<link_ctn id="w{a}" direction="UP"/><link_ctn id="w{b}" direction="DOWN"/></zoneRoute>"#)?;
    }
    Ok(xml + "</zone></platform>")
}

pub fn run(scratch: &Path) -> Fallible<()> {
    let (twin, xml) = (scratch.join("twin"), scratch.join("platform.xml"));
    let built =
        Command::new("g++").args(["-O2", "-std=c++17", "simgrid/twin.cpp", "-lsimgrid", "-o"]).arg(&twin).output();
    if !built.is_ok_and(|built| built.status.success()) {
        println!("skipped: it needs g++ and SimGrid (Debian's libsimgrid-dev)");
        return Ok(());
    }
    table(&["workload", "ranks", "rounds", "SimGrid", "gcs", "ratio", "predictions differ by"]);
    let mut product = 1.0;
    for (workload, sites, hosts, rounds) in SIZES {
        std::fs::write(&xml, platform(sites, hosts)?)?;
        let mut peer = Command::new(&twin);
        peer.arg(&xml).args([workload, &rounds.to_string()]).args(TUNING);
        let params = format!("-p workload={workload} -p sites={sites} -p hosts={hosts} -p rounds={rounds}");
        let [theirs, ours] = side_by_side([peer, gcs(&format!("simgrid/workloads.gcs --model tcp {params}"))])?;
        let difference = (ours.figure("time")? / theirs.output.trim().parse::<f64>()? - 1.0).abs();
        let ratio = theirs.seconds / ours.seconds;
        println!("| `{workload}` | {} | {rounds} | {theirs} | {ours} | {ratio:.0} | {difference:.0e} |", sites * hosts);
        // `halo` amplifies rounding, so that two exact solvers drift apart.
        if difference > if workload == "halo" { 1e-2 } else { 1e-5 } {
            return Err(format!("the predictions for {workload} differ").into());
        }
        product *= ratio;
    }
    println!("\nThe geometric mean is {:.0}.", product.powf(1.0 / SIZES.len() as f64));
    Ok(())
}
