//! The inputs that start with a colon.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::flags::missing_options;
use super::{Repl, Reply};
use crate::Report;
use crate::base::diagnostic::Diagnostic;
use crate::cli::invocation;
use crate::cli::options::NetworkOptions;
use crate::cli::progress::ProgressLine;
use crate::network::topology::Placement;
use crate::results::network::Description;
use crate::tools::files;
use crate::tools::manual::Manual;
use crate::tools::repl::{Change, Refusal, Session};

/// The REPL's commands: name, argument and description.
pub const COMMANDS: [(&str, &str, &str); 10] = [
    (":help", "[NAME]", "show this, or describe a built-in or library function"),
    (":load", "FILE", "take a file's definitions, and run its program"),
    (":save", "FILE", "write the session as a file for `gcs run`"),
    (":ranks", "[N|auto]", "show the number of ranks, or restart with another"),
    (":topology", "[NAME|FILE]", "describe the network, or restart on another"),
    (":ir", "[NAME|CODE]", "list the instructions of the session, a function, or code"),
    (":explain", "", "say why the session has taken so long, or has just failed"),
    (":view", "[FILE]", "write a web page that shows the session"),
    (":reset", "[ranks]", "forget everything, or only restart the ranks"),
    (":quit", "", "leave, as Ctrl-D does"),
];

fn help() -> String {
    let row = |(name, argument, doc): &(&str, &str, &str)| format!("  {:<23}{doc}\n", format!("{name} {argument}"));
    "Definitions stay, and can be redefined. Any other input runs on all ranks. Ctrl-C stops it.\n".to_string()
        + &COMMANDS.iter().map(row).collect::<String>()
}

fn fitting(start: &str) -> impl Iterator<Item = &'static str> {
    COMMANDS.iter().map(|(name, ..)| *name).filter(move |name| name.starts_with(start))
}

/// The command that `typed` names or is an unambiguous prefix of.
pub fn full_name(typed: &str) -> Option<&'static str> {
    let mut fitting = fitting(typed);
    fitting.next().filter(|_| fitting.next().is_none())
}

/// Parses a path argument, and expands `~`. Quotes and backslashes work as in a shell, but spaces need neither.
fn path(argument: &str) -> PathBuf {
    let words = shlex::split(argument).filter(|words| words.len() == 1 && !cfg!(windows));
    let path = PathBuf::from(words.map_or(argument.to_string(), |words| words.concat()));
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}

fn open_in_browser(page: &Path) {
    let opener = if cfg!(windows) {
        "explorer"
    } else if cfg!(target_os = "macos") {
        "open"
    } else {
        "xdg-open"
    };
    let mut command = Command::new(opener);
    command.arg(page).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // A failure to open a browser is ignored, since the page's path is printed anyway.
    std::thread::spawn(move || command.status());
}

impl Repl {
    pub(super) fn command(&mut self, input: &str) -> Reply {
        let (typed, argument) = input.split_once(char::is_whitespace).unwrap_or((input, ""));
        let Some(name) = full_name(typed) else {
            let error = Diagnostic::error(format!("there is no command `{typed}`"));
            return Err(match fitting(typed).collect::<Vec<_>>().join("`, `").as_str() {
                "" => error.suggest(typed, COMMANDS.map(|(name, ..)| name)).into(),
                several => error.help(format!("choose from `{several}`")).into(),
            });
        };
        match (name, argument.trim()) {
            (":help", "") => Ok(help()),
            (":help", topic) => Ok(Manual::new().page(topic)?),
            (":load", file) if !file.is_empty() => self.change(Change::Load(&path(file))),
            (":save", file) if !file.is_empty() => self.save(&path(file)),
            (":ranks", "") => Ok(format!("{}\n", self.session.size())),
            (":ranks", "auto") => self.change(Change::Ranks(None)),
            (":ranks", count) => match count.replace('_', "").parse() {
                Ok(ranks @ 1..=Placement::MAX_RANKS) => self.change(Change::Ranks(Some(ranks))),
                _ => Err(Diagnostic::error(format!("`{count}` is no number of ranks"))
                    .help(format!("give 1 to {}, or `auto` for one on each core", Placement::MAX_RANKS))
                    .into()),
            },
            (":topology", "") => Ok(Description(&self.session.topology()?).to_string()),
            (":topology", choice) => {
                let topology = Some(path(choice).to_string_lossy().into_owned());
                let file = NetworkOptions { topology, ..self.network.clone() }.topology_file(Path::new(""));
                self.change(file.map_or(Change::TopologyName(choice), Change::TopologyFile))
            }
            (":ir", code) => self.session.listing(code),
            (":explain", "") => {
                let report = self.report()?;
                let explanation = report.explanation().map_or(String::new(), |it| format!("\n{it}"));
                Ok(format!("{}{report}{explanation}", self.note_on_failure()))
            }
            (":view", file) => self.view(file),
            (":reset", "") => self.reset(),
            (":reset", "ranks") => self.change(Change::Restart),
            (":quit", "") => {
                self.has_quit = true;
                Ok(String::new())
            }
            _ => {
                let form = COMMANDS.iter().find(|it| it.0 == name).map_or("", |it| it.1);
                let error = Diagnostic::error(format!("`{input}` is not how to call `{name}`"));
                Err(error.help(format!("write `{}`", format!("{name} {form}").trim_end())).into())
            }
        }
    }

    fn reset(&mut self) -> Reply {
        let mut settings = self.settings.clone();
        let file = self.network.topology_file(Path::new(""));
        // A reset forgets all definitions, so a named topology no longer exists.
        settings.topology = None;
        let mut session = Session::new(settings, file);
        session.apply(Change::Restart, None)?;
        self.session = session;
        Ok(format!("started afresh with {}\n", self.session.size()))
    }

    fn report(&self) -> Result<Report, Refusal> {
        let line = ProgressLine::new();
        self.session.report(Some(&|progress| line.update(&progress)))
    }

    fn note_on_failure(&self) -> &'static str {
        if self.session.has_failed() { "with the input that failed, until it stopped:\n" } else { "" }
    }

    fn save(&self, path: &Path) -> Reply {
        files::check_writable(path, &self.session.files()?)?;
        let folder = path.with_file_name(".").canonicalize().unwrap_or_default();
        let mut script = self.session.script(&folder)?;
        script.options.extend(missing_options(self.session.settings(), &folder, &script.options));
        let quoted = |word: &str| format!(" {}", shlex::try_quote(word).unwrap_or_default());
        let options: String = script.options.iter().map(|option| quoted(option)).collect();
        let heading =
            if options.is_empty() { String::new() } else { format!("# run:{}\n\n", options.replace('\n', " ")) };
        files::write(path, |out| write!(out, "{heading}{}", script.text))?;
        let caveat =
            "a task is still waiting, so that run will end in a deadlock; `await` or `cancel` it, and save again\n";
        let caveat = if self.session.has_waiting_tasks { caveat } else { "" };
        Ok(format!("saved; rerun it with: gcs run{}{options}\n{caveat}", quoted(&path.to_string_lossy())))
    }

    fn view(&self, file: &str) -> Reply {
        let report = self.report()?;
        let page = match file {
            "" => (tempfile::Builder::new().prefix("gcs-").suffix(".html").disable_cleanup(true).tempfile())
                .map(|page| page.path().to_path_buf())
                .map_err(|cause| {
                    Diagnostic::error(format!("cannot make a temporary file: {cause}")).help("write `:view FILE`")
                })?,
            file => path(file),
        };
        let read = report.run.journal.files_read.iter().cloned();
        files::check_reports([page.as_path()], &read.chain(self.session.files()?).collect::<Vec<_>>())?;
        files::write(&page, |out| report.write_page(&invocation::stated(), out))?;
        if self.on_terminal
            && let Ok(page) = page.canonicalize()
        {
            open_in_browser(&page);
        }
        Ok(format!("{}wrote {}\n", self.note_on_failure(), page.display()))
    }
}
