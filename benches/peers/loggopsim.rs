//! Two patterns on LogGOPSim, which models no contention, and on gcs, which does.
//! LogGOPSim's time is that of its simulation alone, without making and converting the schedule.

use std::path::Path;
use std::process::Command;

use crate::measure::{Fallible, gcs, once, table};

/// The pattern's names in `patterns.gcs` and in `schedgen`, its ranks, and its bytes.
const PATTERNS: [(&str, &str, u32, u32); 2] =
    [("binomial", "binomialtreebcast", 1 << 20, 1000), ("dissemination", "dissemination", 1 << 16, 1)];

pub fn run(scratch: &Path) -> Fallible<()> {
    if Command::new("LogGOPSim").arg("--help").output().is_err() {
        println!("skipped: it needs LogGOPSim, schedgen and txt2bin on the PATH");
        return Ok(());
    }
    let (text, binary) = (scratch.join("schedule.goal"), scratch.join("schedule.bin"));
    table(&["pattern", "ranks", "LogGOPSim", "gcs", "gcs / LogGOPSim"]);
    for (ours, theirs, ranks, bytes) in PATTERNS {
        once(
            Command::new("schedgen")
                .args(["-p", theirs, "-s", &ranks.to_string(), "-d", &bytes.to_string(), "-o"])
                .arg(&text),
        )?;
        once(Command::new("txt2bin").arg("-i").arg(&text).arg("-o").arg(&binary))?;
        // LogGOPSim uses its schedule up, so each run gets a copy.
        let mut pairs = Vec::new();
        for _ in 0..3 {
            let copy = scratch.join("copy.bin");
            std::fs::copy(&binary, &copy)?;
            let peer = once(Command::new("LogGOPSim").arg("-f").arg(&copy))?;
            pairs.push((peer, once(&mut gcs(&format!("scale/patterns.gcs -n {ranks} -p pattern={ours}")))?));
        }
        pairs.sort_by(|a, b| (a.1.seconds / a.0.seconds).total_cmp(&(b.1.seconds / b.0.seconds)));
        let (peer, own) = &pairs[1];
        println!("| {ours} | {ranks} | {peer} | {own} | {:.2} |", own.seconds / peer.seconds);
    }
    Ok(())
}
