//! The samples of the metrics as CSV: a line for each call of `metric`, in base units.

use std::io::Write;

use super::Report;
use crate::ranks::log::{Metrics, Sample};

/// Prefixes an apostrophe to text that a spreadsheet would take for a formula.
pub fn as_text(text: &str) -> String {
    let is_risky = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_risky { format!("'{text}") } else { text.to_string() }
}

impl Report {
    pub(crate) fn write_samples(&self, out: &mut dyn Write) -> std::io::Result<()> {
        let Metrics { tallies, samples } = &self.run.journal.metrics;
        let metrics: Vec<_> = tallies.iter().map(|(name, it)| (as_text(name), it.dimension.base_unit())).collect();
        let phases: Vec<String> = self.run.phases.by_name.keys().map(|name| as_text(name)).collect();
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(["metric", "rank", "time", "phase", "value", "unit"])?;
        for Sample { metric, value, occasion } in samples.iter().flatten() {
            let (name, unit) = &metrics[*metric as usize];
            let rank = occasion.rank.map(|rank| rank.to_string()).unwrap_or_default();
            let phase = occasion.phase.map_or("", |phase| &phases[phase as usize]);
            writer.write_record([name, &rank, &occasion.time.to_string(), phase, &value.to_string(), unit])?;
        }
        writer.flush()
    }
}
