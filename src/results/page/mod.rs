//! The page of `gcs run --html`. Each part of its data has a bound on its size, and `run/data.js` gives the types.

mod blocked;
mod loads;
mod map;
mod messages;
mod phases;
mod series;
mod shell;
mod timeline;
mod trees;

use include_dir::include_dir;
use serde::Serialize;

use super::Report;
use super::failures::{self, Incident};
use super::path::critical_path;
use super::places::{Place, Places};
use crate::Model;
use crate::base::diagnostic::clipped;
use crate::ranks::log::History;
use crate::worlds::sim::Status;
use map::Map;
pub use shell::Shell;
use timeline::{Rows, Timeline};

const MOST_PRINTS: usize = 1000;
const MOST_INCIDENTS: usize = 1000;
const LONGEST_PRINT: usize = 500;
const LONGEST_NAME: usize = 120;
const LONGEST_REPORT: usize = 100_000;

static SHELL: Shell = Shell(include_dir!("$CARGO_MANIFEST_DIR/src/results/page/run"));

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Page<'r> {
    title: &'r str,
    command: String,
    status: Status,
    /// False under LogGP, whose messages cross no links.
    uses_links: bool,
    time: f64,
    ranks: usize,
    message_count: usize,
    summary: String,
    explanation: Option<String>,
    diagnostics: String,
    prints: Vec<String>,
    print_count: usize,
    incidents: Vec<Incident>,
    incident_count: usize,
    phases: phases::Phases,
    waiters: Vec<blocked::Waiter>,
    map: &'r Map,
    loads: loads::Loads,
    rows: Rows,
    timeline: Timeline,
    sample: messages::Sample,
    matrix: Vec<messages::Cell>,
    trees: trees::Trees,
    places: Vec<Place>,
}

impl Report {
    pub(crate) fn write_page(&self, command: &str, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        // A run that reached a limit while it was set up has no history.
        let (run, sources, nothing) = (&self.run, &*self.findings.sources, History::default());
        let history = run.history.as_ref().unwrap_or(&nothing);
        let (map, rows, path) = (Map::new(run), Rows::new(run), critical_path(history));
        let mut places = Places::new(sources);
        let report = |text: String| clipped(&text, LONGEST_REPORT);
        let prints = self.output().iter().take(MOST_PRINTS);
        let explanation = self.explanation();
        let bound_of = |number| explanation.as_ref()?.bound_of(number);
        let incidents = failures::incidents(run);
        let shortened = |it: Incident| Incident { text: clipped(&it.text, LONGEST_PRINT), ..it };
        let page = Page {
            title: sources.files().iter().find(|file| !file.is_library).map_or("", |file| &file.name),
            command: report(command.into()),
            status: run.status,
            uses_links: run.model != Model::LogGp,
            time: run.time,
            ranks: run.finish.len(),
            message_count: history.messages.len(),
            summary: report(self.to_string()),
            explanation: explanation.as_ref().map(|explanation| report(explanation.to_string())),
            diagnostics: report(self.diagnostics()),
            prints: prints.map(|line| clipped(&line.to_string(), LONGEST_PRINT)).collect(),
            print_count: self.output().len(),
            incident_count: incidents.len(),
            incidents: incidents.take(MOST_INCIDENTS).map(shortened).collect(),
            phases: phases::Phases::new(&run.phases),
            waiters: blocked::waiters(run, history, &mut places),
            loads: loads::Loads::new(run, history, &map),
            timeline: Timeline::new(run, history, &path, &rows, &mut places),
            sample: messages::Sample::new(run, history, &path, &map, &mut places),
            matrix: messages::matrix(history, &rows),
            trees: trees::Trees::new(run, history, &map, &mut places, bound_of),
            places: places.into_list(),
            map: &map,
            rows,
        };
        SHELL.write(&page, out)
    }
}
