//! Stored results: a JSON header line that identifies the sweep, then a JSON line for each run.
//!
//! Every later release has to read every format that was ever written.

use std::collections::BTreeMap;
use std::io::Write;

use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::row::{Row, Rows};
use super::shard::Shard;
use crate::base::diagnostic::{Diagnostic, Outcome, counted};

const KIND: &str = "gcs sweep results";
const FORMAT: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    kind: String,
    format: u64,
    /// The version of gcs that ran the sweep.
    version: String,
    /// The program's path, for display only: the file may move between runs.
    pub program: String,
    /// A digest of all source files, and of any recording.
    source_digest: String,
    pub plan: Plan,
    pub shard: Shard,
}

impl Header {
    pub fn new(program: String, source_digest: String, plan: Plan, shard: Shard) -> Header {
        let version = env!("CARGO_PKG_VERSION").into();
        Header { kind: KIND.into(), format: FORMAT, version, program, source_digest, plan, shard }
    }

    /// Names the release that made `other`, if it is not the one that made this.
    pub fn other_release(&self, other: &Header) -> Option<String> {
        (other.version != self.version).then(|| format!("gcs {} made it, not {}", other.version, self.version))
    }

    /// Why `other` belongs to a different sweep, if it does. The shard is not compared.
    pub fn difference(&self, other: &Header) -> Option<String> {
        match other {
            _ if other.version != self.version => self.other_release(other),
            _ if other.plan != self.plan => Some("its options differ".into()),
            _ if other.source_digest != self.source_digest => Some("its source files differ".into()),
            _ => None,
        }
    }
}

/// Writes one JSON line in a single write, so that a kill can truncate only the file's last line.
pub fn write_line(item: &impl Serialize, out: &mut dyn Write) -> std::io::Result<()> {
    out.write_all((serde_json::to_string(item)? + "\n").as_bytes())
}

pub struct Results {
    pub header: Header,
    pub rows: Rows,
}

impl Results {
    /// Parses a results file, and also returns its length without a truncated last line. The last row for a run wins.
    pub fn parse(name: &str, bytes: &[u8]) -> Outcome<(Results, usize)> {
        let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
        let first = lines.next().unwrap_or_default();
        let (header, mut whole) = (parse_header(name, first)?, first.len());
        let mut rows = Rows::new();
        for (number, line) in (2..).zip(lines) {
            let belongs = |row: &Row| {
                row.run < header.plan.runs()
                    && row.run % header.shard.count == header.shard.index
                    && row.figures.is_some() == (row.status == crate::Status::Ok)
            };
            match serde_json::from_slice(line).ok().filter(belongs) {
                Some(row) => drop(rows.insert(row.run, row)),
                None if !line.ends_with(b"\n") => break,
                None if line.trim_ascii().is_empty() => {}
                None => {
                    return Err(Diagnostic::error(format!("{name}:{number}: this line is no run of the sweep"))
                        .help("delete the line; the sweep then does its run again"));
                }
            }
            whole += line.len();
        }
        Ok((Results { header, rows }, whole))
    }

    pub fn write(&self, out: &mut dyn Write) -> std::io::Result<()> {
        write_line(&self.header, out)?;
        self.rows.values().try_for_each(|row| write_line(row, out))
    }

    /// The runs of its shard that have no row.
    pub fn missing(&self) -> impl Iterator<Item = usize> {
        self.header.shard.runs(self.header.plan.runs()).filter(|run| !self.rows.contains_key(run))
    }

    /// Merges shards, each given with its file name. Also returns a note for each missing or incomplete shard.
    pub fn merge(files: Vec<(String, Results)>) -> Outcome<(Results, Vec<String>)> {
        let (first_name, first) = files.first().ok_or_else(|| Diagnostic::error("there is nothing to merge"))?;
        let (mut shards, mut data, mut gaps) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        let count = first.header.shard.count;
        for (name, results) in &files {
            let foreign = |other: &str, difference: String| {
                Diagnostic::error(format!("{name} is not of the same sweep as {other}: {difference}"))
                    .help("merge only the files of one sweep")
            };
            let shard = results.header.shard;
            let cut = (shard.count != count).then(|| format!("it is one of {} shards, not of {count}", shard.count));
            if let Some(difference) = first.header.difference(&results.header).or(cut) {
                return Err(foreign(first_name, difference));
            }
            for (path, digest) in results.rows.values().flat_map(|row| &row.data_digests) {
                let (known, reader) = *data.entry(path).or_insert((digest, name));
                if known != digest {
                    return Err(foreign(reader, format!("the data in {path} differ")));
                }
            }
            if let Some(twin) = shards.insert(shard.index, name) {
                return Err(
                    Diagnostic::error(format!("{twin} and {name} are both shard {shard}")).help("leave one out")
                );
            }
            if let missing @ 1.. = results.missing().count() {
                gaps.push(format!("{name} is incomplete: shard {shard} lacks {}", counted(missing, "run")));
            }
        }
        const NAMED: usize = 10;
        let absent = (0..count).filter(|index| !shards.contains_key(index)).take(NAMED);
        gaps.extend(absent.map(|index| format!("shard {} is missing", Shard { index, count })));
        if let more @ 1.. = (count - shards.len()).saturating_sub(NAMED) {
            gaps.push(format!("so are {more} more"));
        }
        let header = Header { shard: Shard::WHOLE, ..first.header.clone() };
        Ok((Results { header, rows: files.into_iter().flat_map(|(_, results)| results.rows).collect() }, gaps))
    }
}

fn parse_header(name: &str, line: &[u8]) -> Outcome<Header> {
    let json: serde_json::Value = serde_json::from_slice(line).unwrap_or_default();
    if json["kind"] != KIND {
        return Err(Diagnostic::error(format!("{name} does not hold the results of a sweep"))
            .help("check its name: `gcs sweep --results FILE` makes such files"));
    }
    if let Some(format) = json["format"].as_u64().filter(|format| *format > FORMAT) {
        return Err(Diagnostic::error(format!("{name} has format {format}, and this gcs reads up to {FORMAT}"))
            .help("open it with a newer gcs"));
    }
    let is_sound = |header: &Header| header.plan.is_sound() && header.shard.index < header.shard.count;
    serde_json::from_value(json).ok().filter(is_sound).ok_or_else(|| {
        Diagnostic::error(format!("{name}:1: this line is damaged")).help("run the sweep again with another file")
    })
}
