//! Turns the ranks' lines into actions as the simulator asks for them.

mod ending;

use std::collections::VecDeque;
use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

pub use ending::Stop;
use indexmap::IndexSet;
use tempfile::TempDir;

use super::board::{Board, Slot};
use super::connection::Transcript;
use super::launcher::Launcher;
use super::partial;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::{MAX_RECORDED_LINES, Mark};
use crate::formats::traces::Action;
use crate::formats::traces::recording::{HEADER_LINES, Locations, Stream, file_of};
use crate::lang::value::Value;
use crate::tools::capture::symbols::Resolver;
use crate::tools::exec::Execution;
use crate::tools::files::unwritable;

/// How often all ranks are looked at.
const CHECK_PERIOD: Duration = Duration::from_millis(50);
/// The first wait for a line, after which the rank's work so far is played.
const FIRST_PATIENCE: Duration = Duration::from_millis(1);
/// The room for marks of source lines, and for those of partial work.
const EXTRA_MARKS: u32 = 1 << 26;
/// Calls after which the real messages would no longer be the simulated ones.
const UNSTEERABLE: [&str; 7] = [
    "MPI_Comm_spawn",
    "MPI_Comm_accept",
    "MPI_Comm_connect",
    "MPI_Comm_join",
    "MPI_Isendrecv",
    "MPI_Psend",
    "MPI_Precv",
];

struct Rank {
    transcript: Transcript,
    actions: VecDeque<(Action, Mark)>,
    /// The name and mark of its latest call.
    last_call: (String, Option<Mark>),
    /// The parts of its next `cpu` line that have been played, and their index in `partial_marks`.
    played: (Vec<u64>, usize),
}

pub struct Job {
    pub stream: Stream,
    pub takes_partial_work: bool,
    launcher: Launcher,
    board: Board,
    ranks: Vec<Rank>,
    /// For each work that has been played in parts, the mark of its line.
    partial_marks: Vec<Mark>,
    /// The simulated hosts that ranks have asked about.
    hosts: IndexSet<String>,
    checked_at: Instant,
    /// The board as it has been since that time.
    standstill: (Vec<Slot>, Instant),
    stop: Option<Stop>,
    line: String,
    /// It has the sockets, the board, and the transcripts unless those are kept. Only its owner can enter it.
    _folder: TempDir,
}

impl Job {
    pub fn start(execution: &Execution, command: Command) -> Outcome<Job> {
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("gcs-").permissions(private).tempdir();
        let (board, folder) = folder
            .and_then(|folder| Ok((Board::create(folder.path())?, folder)))
            .map_err(|cause| unwritable(&std::env::temp_dir(), cause))?;
        let launcher = Launcher::start(command, folder.path(), execution.interrupt)?;
        let (count, kept_in) = (launcher.ranks.len() as u32, execution.recording.unwrap_or(folder.path()));
        std::fs::create_dir_all(kept_in).map_err(|cause| unwritable(kept_in, cause))?;
        let rank = |rank| Rank {
            transcript: Transcript::new(file_of(kept_in, rank)),
            actions: VecDeque::new(),
            last_call: ("MPI_Init".into(), None),
            played: Default::default(),
        };
        let mut resolver = Resolver::default();
        let locations = Locations::new(count, execution.phase, Box::new(move |object, at| resolver.frames(object, at)));
        let names = (0..count).map(|rank| file_of(execution.recording.unwrap_or("".as_ref()), rank));
        Ok(Job {
            stream: Stream::new(names.collect(), locations),
            takes_partial_work: false,
            ranks: (0..count).map(rank).collect(),
            launcher,
            board,
            partial_marks: Vec::new(),
            hosts: IndexSet::new(),
            checked_at: Instant::now(),
            standstill: (Vec::new(), Instant::now()),
            stop: None,
            line: String::new(),
            _folder: folder,
        })
    }

    pub fn files(&self) -> Vec<PathBuf> {
        self.ranks.iter().map(|rank| rank.transcript.path.clone()).collect()
    }

    fn lines_a_rank(&self) -> u32 {
        ((MAX_RECORDED_LINES - 2 * u64::from(EXTRA_MARKS)) / self.ranks.len() as u64) as u32
    }

    /// How many marks each rank's file may have, then the source lines, and then partial work.
    pub fn room(&self) -> Vec<u32> {
        [vec![self.lines_a_rank(); self.ranks.len()], vec![EXTRA_MARKS; 2]].concat()
    }

    pub fn settled(&self, mark: Mark) -> Mark {
        if mark.file as usize > self.ranks.len() { self.partial_marks[mark.line as usize - 1] } else { mark }
    }

    pub fn has_overlapping_calls(&self) -> bool {
        self.board.read(self.ranks.len()).iter().any(|slot| slot.has_overlapping_calls)
    }

    /// Waits for the rank's next action. None after MPI_Finalize.
    pub fn next_action(&mut self, rank: u32) -> Outcome<Option<(Action, Mark)>> {
        let (index, mut patience) = (rank as usize, FIRST_PATIENCE);
        loop {
            if let Some(action) = self.ranks[index].actions.pop_front() {
                return Ok(Some(action));
            } else if self.ranks[index].last_call.0 == "MPI_Finalize" {
                return Ok(None);
            } else if self.take_line(index)? {
                continue;
            }
            if !self.launcher.ranks[index].read(patience) {
                self.play_partial_work(index);
                patience = (2 * patience).min(CHECK_PERIOD);
            }
            if self.checked_at.elapsed() >= CHECK_PERIOD || self.launcher.ranks[index].is_closed() {
                self.check_ranks(index)?;
            }
        }
    }

    /// Translates the rank's next line, if that has been read.
    fn take_line(&mut self, index: usize) -> Outcome<bool> {
        let mut line = std::mem::take(&mut self.line);
        if !self.launcher.ranks[index].take_line(&mut line) {
            self.line = line;
            return Ok(false);
        }
        let name = line.split(' ').next().unwrap_or_default();
        if !self.ranks[index].played.0.is_empty() && !matches!(name, "object" | "site" | "at" | "parked") {
            let (parts, partial_mark) = std::mem::take(&mut self.ranks[index].played);
            for part in &parts {
                self.partial_marks[partial_mark] = self.translate(index, &format!("cpu {part}"))?;
                self.ranks[index].actions.pop_back();
            }
            if let Some(Ok(whole)) = line.strip_prefix("cpu ").map(str::parse::<u64>) {
                line = format!("cpu {}", whole.saturating_sub(parts.iter().sum()));
            }
        }
        let mark = self.translate(index, &line)?;
        let call = line.strip_prefix("unsupported ").unwrap_or(&line).split(' ').next().unwrap_or_default();
        if call.starts_with("MPI_") {
            let (name, last_mark) = &mut self.ranks[index].last_call;
            call.clone_into(name);
            *last_mark = Some(mark);
            if UNSTEERABLE.iter().any(|name| call.starts_with(name)) {
                let error = Diagnostic::error(format!("rank {index} has called {call}, which gcs cannot steer"))
                    .note(
                        "all ranks have to come from the launcher, as in mpirun -n 4 python3 -m mpi4py.futures app.py",
                    )
                    .help("do without the call, or use `gcs record`, which leaves it out");
                return Err(self.halt(error, Some((mark, "here"))));
            }
        }
        self.line = line;
        Ok(true)
    }

    fn translate(&mut self, index: usize, line: &str) -> Outcome<Mark> {
        let most = self.lines_a_rank();
        let Rank { transcript, actions, .. } = &mut self.ranks[index];
        transcript.push(line)?;
        let at = Mark { file: index as u32, line: transcript.lines };
        if at.line <= HEADER_LINES {
            return Ok(at);
        }
        let (mark, new_actions) = self.stream.translate(at, line)?;
        if mark.file == at.file && at.line > most {
            let error = Diagnostic::limit(format!("each of these ranks may have at most {most} lines"));
            return Err(error.help("run fewer steps, or build the program with -g"));
        }
        actions.extend(new_actions.map(|action| (action, mark)));
        Ok(mark)
    }

    fn play_partial_work(&mut self, index: usize) {
        let (count, connection, rank) = (self.ranks.len(), &mut self.launcher.ranks[index], &mut self.ranks[index]);
        if !self.takes_partial_work || self.partial_marks.len() >= EXTRA_MARKS as usize {
            return;
        }
        let further =
            partial::further_work(&self.board, [index, count], connection.process, rank.played.0.iter().sum());
        // Lines that have come meanwhile go before that work.
        let Some(nanoseconds) = further.filter(|_| !connection.read(Duration::ZERO)) else { return };
        if rank.played.0.is_empty() {
            rank.played.1 = self.partial_marks.len();
            self.partial_marks.push(rank.last_call.1.unwrap_or(Mark { file: index as u32, line: HEADER_LINES }));
        }
        rank.played.0.push(nanoseconds);
        let mark = Mark { file: count as u32 + 1, line: rank.played.1 as u32 + 1 };
        rank.actions.push_back((Action::Work { seconds: nanoseconds as f64 / 1e9 }, mark));
    }

    /// `values` has the list of the wildcards that have matched, and that of what was asked.
    pub fn answer(&mut self, rank: u32, holds: Range<f64>, values: &Value) {
        fn add(value: &Value, numbers: &mut Vec<i64>, hosts: &mut IndexSet<String>) {
            match value {
                Value::Int(number) => numbers.push(*number),
                Value::Text(host) => {
                    numbers.push(hosts.insert_full(host.to_string()).0 as i64);
                    numbers.extend(host.bytes().map(i64::from));
                }
                Value::List(_) => value.one_or_many().iter().for_each(|item| add(item, numbers, hosts)),
                _ => {}
            }
        }
        let nanoseconds = |seconds: f64| (seconds * 1e9).round() as i64;
        let matches = values.one_or_many().first().map_or(0, |matches| matches.one_or_many().len());
        let mut numbers =
            vec![nanoseconds(holds.start), nanoseconds((holds.end - holds.start).min(1.0)), matches as i64];
        add(values, &mut numbers, &mut self.hosts);
        self.launcher.ranks[rank as usize].send(&numbers);
    }
}
