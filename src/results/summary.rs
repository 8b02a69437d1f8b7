//! The report for people.

use std::fmt::{Display, Formatter, Result};

use super::{Report, failures};
use crate::base::diagnostic::counted;
use crate::base::units::{Dimension, show_rounded};
use crate::ranks::log::{Line, Metric};
use crate::worlds::sim::Status;

const BUSIEST_LINKS: usize = 3;

/// A plain number keeps all digits before its point, where zeros in their place would look exact.
fn amount(dimension: Dimension, amount: f64) -> String {
    let is_written_out = dimension == Dimension::NUMBER && amount.abs() < 1e16;
    show_rounded(dimension, amount, if is_written_out { format!("{:.0}", amount.abs()).len().max(6) } else { 6 })
}

/// A printed line as `gcs run` shows it, with its time and rank.
impl Display for Line {
    fn fmt(&self, formatter: &mut Formatter) -> Result {
        let speaker = self.rank.map_or("setup".to_string(), |rank| format!("rank {rank}"));
        write!(formatter, "[{:>9}] {speaker}: {}", amount(Dimension::TIME, self.time), self.text)
    }
}

fn rows(formatter: &mut Formatter, title: &str, rows: impl IntoIterator<Item = String>) -> Result {
    let titles = [title].into_iter().chain(std::iter::repeat(""));
    titles.zip(rows).try_for_each(|(title, row)| writeln!(formatter, "{title:<11}{row}"))
}

impl Display for Report {
    fn fmt(&self, formatter: &mut Formatter) -> Result {
        let run = &self.run;
        let ending = match run.status {
            Status::Ok => "",
            Status::Failed => ", when it failed",
            Status::Deadlock => ", when it deadlocked",
            Status::Limit => ", when it reached a limit",
        };
        rows(formatter, "time", [amount(Dimension::TIME, run.time) + ending])?;
        let tolerance =
            || format!("{}%: links were not shared exactly", amount(Dimension::NUMBER, 100.0 * run.tolerance));
        rows(formatter, "tolerance", (run.tolerance > 0.0).then(tolerance))?;
        let (hosts, cores) =
            (counted(run.placement.hosts_used as usize, "host"), counted(run.placement.cores_used as usize, "core"));
        rows(formatter, "ranks", [format!("{} on {hosts}, {cores}", run.finish.len())])?;
        rows(
            formatter,
            "messages",
            [format!("{}, with {}", run.totals.messages, amount(Dimension::DATA, run.totals.bytes))],
        )?;
        rows(formatter, "lost", failures::lost_rows(run))?;
        rows(formatter, "crashed", failures::crash_rows(run))?;

        let split = |[compute, communicate, wait]: [f64; 3]| {
            format!("{compute:.1}% computing, {communicate:.1}% communicating, {wait:.1}% waiting")
        };
        rows(formatter, "spent", self.spent().percentages().map(split))?;
        rows(formatter, "cost", self.cost_rows())?;
        rows(formatter, "busiest", self.busiest_links())?;

        let algorithms = run.journal.algorithms.iter();
        let ran = |((name, algorithm), count): (&(String, String), &u64)| {
            format!("{name} using {algorithm}, {}", counted(*count as usize, "time"))
        };
        rows(formatter, "ran", algorithms.map(ran))?;
        rows(formatter, "phases", self.phase_rows())?;
        let metrics = run.journal.metrics.tallies.iter().map(|(name, tally)| {
            let Metric { count, min, mean, max, sum, p50, p90, p99 } = tally.metric();
            let [min, mean, max, sum, p50, p90, p99] =
                [min, mean, max, sum, p50, p90, p99].map(|value| amount(tally.dimension, value));
            match count {
                1 => format!("{name}: {mean}"),
                _ => format!(
                    "{name}: mean {mean}, from {min} to {max}, of {count}; sum {sum}, p50 {p50}, p90 {p90}, p99 {p99}"
                ),
            }
        });
        rows(formatter, "metrics", metrics)
    }
}

impl Report {
    fn cost_rows(&self) -> Vec<String> {
        let (cost, usd) = (&self.run.cost, |usd| show_rounded(Dimension::MONEY, usd, 4));
        let paid = cost.named().into_iter().filter(|(_, amount)| *amount > 0.0);
        let parts: Vec<String> = paid.map(|(name, amount)| format!("{} {name}", usd(amount))).collect();
        let total = (!parts.is_empty()).then(|| format!("{}: {}", usd(cost.total()), parts.join(", ")));
        let idle = (cost.idle > 0.0)
            .then(|| format!("{} of it for idle cores ({:.1}%)", usd(cost.idle), 100.0 * cost.idle / cost.total()));
        total.into_iter().chain(idle).collect()
    }

    fn busiest_links(&self) -> Vec<String> {
        let mut busiest = Vec::new();
        for (link, usage) in (0..).zip(&self.run.links).filter(|(_, usage)| usage.bytes > 0.0) {
            let place = busiest.partition_point(|&(_, busier, _)| busier >= usage.busier_direction);
            busiest.insert(place, (link, usage.busier_direction, usage));
            busiest.truncate(BUSIEST_LINKS);
        }
        let describe = |(link, part, usage): (u32, f64, &crate::network::LinkUsage)| {
            let (bytes, messages) = (amount(Dimension::DATA, usage.bytes), counted(usage.messages as usize, "message"));
            format!("{}: {:.1}% full, {bytes} in {messages}", self.run.topology.link_name(link), 100.0 * part)
        };
        busiest.into_iter().map(describe).collect()
    }
}
