//! A session's settings, as the options that give them to `gcs run`.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::Model;
use crate::lang::env::Limits;
use crate::network::topology::Mapping;
use crate::worlds::sim::Settings;

/// `path`, made absolute unless it names the same file when resolved from `folder`.
fn also_from(folder: &Path, path: &Path) -> PathBuf {
    let whole = path.canonicalize().ok();
    whole.filter(|whole| folder.join(path).canonicalize().ok().as_ref() != Some(whole)).unwrap_or(path.to_path_buf())
}

/// The `gcs run` options that a file saved in `folder` needs to reproduce `settings`, beyond the `given` options for
/// its params and topology.
pub fn missing_options(settings: &Settings, folder: &Path, given: &[String]) -> Vec<String> {
    // No `..`, so that a new setting cannot be forgotten here. The REPL takes no `--hold`, `--crash` or `--lose`.
    let Settings {
        ranks,
        params: _,
        topology: _,
        hostfile,
        hostfile_rule,
        mapping,
        model,
        loggp,
        tolerance,
        seed,
        eager_limit,
        limits,
        keeps_history: _,
        keeps_samples: _,
        holds: _,
        faults: _,
    } = settings;
    let (Limits { steps, time, memory, shares_memory: _, interrupt: _ }, usual) = (*limits, Limits::default());
    let model = Model::NAMES.iter().find(|(_, it)| it == model && *it != Model::default());
    let mapping = mapping.to_possible_value().filter(|_| *mapping != Mapping::default());
    // A hostfile would otherwise decide the number of ranks.
    let ranks = ranks.filter(|_| hostfile.is_some() && !given.iter().any(|it| it == "-n"));
    let options = [
        ("-n", ranks.map(|ranks| ranks.to_string())),
        ("--hostfile", hostfile.as_ref().map(|path| also_from(folder, path).display().to_string())),
        ("--hostfile-rule", hostfile_rule.and_then(|it| it.to_possible_value()).map(|it| it.get_name().to_string())),
        ("--map", mapping.map(|it| it.get_name().to_string())),
        ("--model", model.map(|(name, _)| name.to_string())),
        ("--loggp", loggp.map(|parameters| parameters.to_string())),
        ("--tolerance", (*tolerance > 0.0).then(|| tolerance.to_string())),
        ("--seed", (*seed != 0).then(|| seed.to_string())),
        ("--eager-limit", eager_limit.map(|bytes| format!("{bytes}B"))),
        ("--max-steps", (steps != usual.steps).then(|| steps.to_string())),
        ("--max-time", (time != usual.time).then(|| format!("{time}s"))),
        ("--max-memory", (memory != usual.memory).then(|| format!("{memory}B"))),
    ];
    options.into_iter().filter_map(|(flag, value)| Some([flag.to_string(), value?])).flatten().collect()
}
