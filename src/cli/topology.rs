//! `gcs topology`

use std::io::Write;
use std::path::{Path, PathBuf};

use super::options::NetworkOptions;
use super::{Exit, refuse, tell, unless_closed};
use crate::Error;
use crate::base::diagnostic::Diagnostic;
use crate::results::network::{Description, Dot};
use crate::worlds::sim;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file with a topology
    file: PathBuf,
    #[command(flatten)]
    network: NetworkOptions,
    /// Show the links from one host, cluster or router to another
    #[arg(long, num_args = 2, value_names = ["A", "B"], action = clap::ArgAction::Set)]
    route: Option<Vec<String>>,
    /// Print the counts, and any route, as one JSON object
    #[arg(long)]
    json: bool,
    /// Print the network in Graphviz's language
    #[arg(long, conflicts_with_all = ["json", "route"])]
    dot: bool,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> std::io::Result<Exit> {
    match describe(arguments) {
        Ok(text) => unless_closed(out.write_all(text.as_bytes())).map(|()| Exit::Done),
        Err(error) => Ok(refuse(&error)),
    }
}

fn describe(Arguments { file, network, route, json, dot }: &Arguments) -> Result<String, Error> {
    let simulation = network.simulation(file, Path::new(""))?;
    let code = &simulation.program.code;
    let located = |error| simulation.program.error(error);
    let topology = sim::topology_of(code, &simulation.settings).map_err(located)?;
    tell(topology.notes.iter().map(Diagnostic::remark));
    let description = Description(&topology);
    let way = route.as_ref().map(|ends| description.way(&ends[0], &ends[1])).transpose().map_err(located)?;
    Ok(match way {
        _ if *dot => Dot(&topology).to_string(),
        route if *json => {
            let mut counts = description.counts();
            counts.route = route;
            serde_json::to_string(&counts).unwrap_or_default() + "\n"
        }
        Some(way) => way.to_string(),
        None => description.to_string(),
    })
}
