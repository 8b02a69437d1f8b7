//! The interpreter beside Lua 5.4, on kernels that give the same results in both.

use std::path::Path;
use std::process::Command;

use crate::measure::{Fallible, gcs, side_by_side, table};

pub fn run(_scratch: &Path) -> Fallible<()> {
    if Command::new("lua5.4").arg("-v").output().is_err() {
        println!("skipped: it needs lua5.4");
        return Ok(());
    }
    table(&["kernel", "Lua", "gcs", "gcs / Lua"]);
    for kernel in ["calls", "integers", "lists", "floats", "matrices"] {
        let mut lua = Command::new("lua5.4");
        lua.args(["interpreter/kernels.lua", kernel]);
        let [theirs, ours] = side_by_side([lua, gcs(&format!("interpreter/kernels.gcs -n 1 -p kernel={kernel}"))])?;
        if ours.report()?["output"][0]["text"] != theirs.output.trim() {
            return Err(format!("the results of {kernel} differ").into());
        }
        println!(
            "| {kernel} | {:.2} s | {:.2} s | {:.2} |",
            theirs.seconds,
            ours.seconds,
            ours.seconds / theirs.seconds
        );
    }
    Ok(())
}
