//! Estimates how much of a prediction is noise of the recording host.
//!
//! Interrupts and other processes add to some measurements of the same work. Ranks that wait for each other wait for
//! the slowest, so that this looks like poor scaling. The work between two sites counts as the same while its latest
//! measurements mostly agree, and what a measurement has above their median is noise, unless it is far too much.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::base::diagnostic::Diagnostic;
use crate::base::units::{Dimension, show_rounded};

const WINDOW: usize = 5;
/// The measurements agree if the middle three differ by less than this part.
const AGREEMENT: f64 = 0.05;
/// Noise adds at most this part, and so many seconds.
const MOST_NOISE: (f64, f64) = (0.5, 500e-6);
const STEPS_AN_OCTAVE: f64 = 4.0;
const NOTABLE_PART: f64 = 0.1;

#[derive(Default)]
pub struct Noise {
    /// For work of about one length, how often each amount of noise has been met. Both are in steps of their logarithms.
    amounts: BTreeMap<i32, BTreeMap<i32, u64>>,
    /// The seconds of all work.
    work: f64,
}

/// One rank's latest measurements.
#[derive(Default)]
pub struct Intervals {
    /// The site of the last call, and that of the call which the present work leads to.
    sites: [Option<usize>; 2],
    work: f64,
    latest: FxHashMap<[Option<usize>; 2], Vec<f64>>,
}

impl Intervals {
    pub fn move_to(&mut self, site: usize) {
        self.sites[1] = Some(site);
    }

    pub fn add_work(&mut self, seconds: f64) {
        self.work += seconds;
    }

    /// A call ends the present work.
    pub fn end(&mut self, noise: &mut Noise) {
        const SHORTEST_SECONDS: f64 = 5e-6;
        let (work, sites) = (std::mem::take(&mut self.work), self.sites);
        self.sites[0] = sites[1];
        noise.work += work;
        if work < SHORTEST_SECONDS || sites[1].is_none() {
            return;
        }
        let latest = self.latest.entry(sites).or_default();
        if let Ok(mut sorted) = <[f64; WINDOW]>::try_from(&latest[..]) {
            sorted.sort_by(f64::total_cmp);
            let [_, low, median, high, _] = sorted;
            if high - low < AGREEMENT * median && work - median < MOST_NOISE.0 * median + MOST_NOISE.1 {
                let amount = ((work - median).max(1e-12).log2() * STEPS_AN_OCTAVE).round();
                *noise.amounts.entry(median.log2() as i32).or_default().entry(amount as i32).or_default() += 1;
            }
            latest.remove(0);
        }
        latest.push(work);
    }
}

impl Noise {
    /// The seconds that noise adds if, after each piece of work, all of so many ranks wait for the slowest.
    fn delay(&self, ranks: u32) -> f64 {
        let delay_of = |amounts: &BTreeMap<i32, u64>| {
            let total = amounts.values().sum::<u64>() as f64;
            let (mut below, mut expected_greatest) = (0.0, 0.0);
            for (&amount, &count) in amounts {
                let all_below = |count: f64| (count / total).powi(ranks as i32);
                let chance = all_below(below + count as f64) - all_below(below);
                expected_greatest += chance * (f64::from(amount) / STEPS_AN_OCTAVE).exp2();
                below += count as f64;
            }
            expected_greatest * total / f64::from(ranks)
        };
        self.amounts.values().map(delay_of).sum()
    }

    /// For a prediction of `time`, in which all of the work has taken `computing` seconds.
    pub fn warning(&self, ranks: u32, time: f64, computing: f64) -> Option<Diagnostic> {
        let delay = (self.delay(ranks) * computing / self.work).min(time);
        (self.work > 0.0 && delay > NOTABLE_PART * time).then(|| {
            let (part, delay) = (100.0 * delay / time, show_rounded(Dimension::TIME, delay, 2));
            Diagnostic::warning(format!(
                "up to {delay} ({part:.0}%) of the time is noise of the host that ran the program"
            ))
            .note("the same work took unequal CPU times there, and ranks wait for the slowest")
            .help("do not take that part for poor scaling; an idle host, and more work between calls, make it smaller")
        })
    }
}
