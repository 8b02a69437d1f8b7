//! Parses GOAL's statements into a [`Schedule`].

use std::ops::ControlFlow;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::block::{Block, Dependency, Place};
use super::words::{Parsed, Words, is_name};
use super::{ANY, Event, Kind, Operation, Schedule};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::LARGEST_EXACT;
use crate::formats::input::locate;
use crate::lang::user_files;
use crate::network::topology::Placement;

const KINDS: [(&str, Kind); 3] = [("send", Kind::Send), ("recv", Kind::Recv), ("calc", Kind::Calc)];
const FORMS: &str = "write `send 8b to 1 tag 0`, `recv 8b from 0 tag 0`, `calc 100`, `a requires b` or `a irequires b`";
/// The most operations, and the most dependencies, that a schedule may have.
const MOST_ITEMS: usize = 1 << 31;

type Located<T> = Result<T, (Place, Diagnostic)>;

struct Reader {
    schedule: Schedule,
    /// For each rank, the line at which its block starts, or 0 if it has none yet.
    block_lines: Vec<u32>,
    /// The block that is being read.
    block: Option<Block>,
    awaits_brace: bool,
    /// Where the `/*` comment that is still open began.
    comment: Option<Place>,
    line: u32,
}

/// Reads a schedule, and checks all that can be checked without a run.
pub fn read(path: &Path) -> Outcome<Schedule> {
    let schedule = Schedule {
        path: path.to_path_buf(),
        operations: Vec::new(),
        ranks: Vec::new(),
        starts: vec![0],
        followers: Vec::new(),
    };
    let mut reader =
        Reader { schedule, block_lines: Vec::new(), block: None, awaits_brace: false, comment: None, line: 0 };
    user_files::each_line(path, |number, text| {
        reader.read_line(number, text).map(ControlFlow::Continue).map_err(|(place, error)| match place {
            (line, offset) if line == number => locate(path, line as usize, text, offset, error),
            _ => locate_earlier(path, place, error),
        })
    })?;
    reader.finish().map_err(|(place, error)| locate_earlier(path, place, error))
}

/// Points the error at a line that has been passed, whose text is read again for the quote.
fn locate_earlier(path: &Path, (line, offset): Place, error: Diagnostic) -> Diagnostic {
    let mut found = String::new();
    // What cannot be read twice, such as a pipe, goes without the line's text.
    if path.is_file() {
        let _ = user_files::each_line(path, |number, text| {
            text.clone_into(&mut found);
            Ok(if number < line { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        });
    }
    locate(path, line as usize, &found, offset, error)
}

impl Reader {
    fn read_line(&mut self, line: u32, text: &str) -> Located<()> {
        self.line = line;
        let mut words = Words::new(text, self.comment.is_some());
        while !words.peek().is_empty() {
            if !self.awaits_brace && self.block.is_some() && words.skip("}") {
                self.block.take().map_or(Ok(()), |block| block.close(&mut self.schedule))?;
            } else {
                self.statement(&mut words).map_err(|(offset, error)| ((line, offset), error))?;
            }
        }
        self.comment = words.open_comment.map(|offset| self.comment.filter(|_| offset == 0).unwrap_or((line, offset)));
        Ok(())
    }

    fn finish(self) -> Located<Schedule> {
        if let Some(place) = self.comment {
            return Err((place, Diagnostic::error("this comment never ends").help("close it with `*/`")));
        }
        if let Some(Block { rank, place, .. }) = self.block {
            let error = Diagnostic::error(format!("the block of rank {rank} never ends"));
            return Err((place, error.help("close it with `}`, or see whether the file was cut short")));
        }
        if self.schedule.ranks.is_empty() {
            return Err(((1, 0), Diagnostic::error("the schedule is empty").help("start it with `num_ranks N`")));
        }
        Ok(self.schedule)
    }

    fn statement(&mut self, words: &mut Words) -> Parsed<()> {
        if std::mem::take(&mut self.awaits_brace) {
            return words.expect("{");
        }
        match self.block.take() {
            None if self.schedule.ranks.is_empty() => self.header(words),
            None => self.open_block(words),
            Some(mut block) => {
                self.item(&mut block, words).map_err(|(offset, error)| (offset, error.or_help(FORMS)))?;
                self.block = Some(block);
                Ok(())
            }
        }
    }

    fn header(&mut self, words: &mut Words) -> Parsed<()> {
        let help = "a schedule starts with `num_ranks N`";
        words.expect("num_ranks").map_err(|(offset, error)| (offset, error.help(help)))?;
        let (offset, ranks) = (words.offset, words.number("the number of ranks", Placement::MAX_RANKS.into())?);
        if ranks == 0 {
            return Err((offset, Diagnostic::error("a schedule needs at least one rank")));
        }
        (self.schedule.ranks, self.block_lines) = (vec![0..0; ranks as usize], vec![0; ranks as usize]);
        Ok(())
    }

    fn open_block(&mut self, words: &mut Words) -> Parsed<()> {
        let (place, help) = ((self.line, words.offset), "operations stand inside `rank R { ... }`");
        words.expect("rank").map_err(|(offset, error)| (offset, error.help(help)))?;
        let (offset, rank) = (words.offset, self.rank(words)?);
        if let earlier @ 1.. = std::mem::replace(&mut self.block_lines[rank as usize], self.line) {
            let error = Diagnostic::error(format!("rank {rank} has a block already, at line {earlier}"));
            return Err((offset, error.help("join the two")));
        }
        let first = self.schedule.operations.len() as u32;
        self.block = Some(Block { rank, place, first, labels: FxHashMap::default(), dependencies: Vec::new() });
        self.awaits_brace = true;
        Ok(())
    }

    fn rank(&self, words: &mut Words) -> Parsed<u32> {
        let (offset, ranks) = (words.offset, self.schedule.ranks.len() as u64);
        let rank = words.number("a rank", u64::MAX)?;
        if rank >= ranks {
            let error = Diagnostic::error(format!("there is no rank {rank}: the ranks are 0 to {}", ranks - 1));
            return Err((offset, error.help("correct it, or raise `num_ranks`")));
        }
        Ok(rank as u32)
    }

    /// Parses an operation or a dependency.
    fn item(&mut self, block: &mut Block, words: &mut Words) -> Parsed<()> {
        if self.schedule.operations.len().max(self.schedule.followers.len() + block.dependencies.len()) >= MOST_ITEMS {
            return Err((words.offset, Diagnostic::error("the schedule is too long").help("split it")));
        }
        let (offset, first) = name(words, "an operation or a label")?;
        let relations = [("requires", Event::End), ("irequires", Event::Start)];
        if let Some((_, event)) = relations.into_iter().find(|(keyword, _)| words.skip(keyword)) {
            let (follower, leader) = (labelled(block, (offset, first))?, labelled(block, name(words, "a label")?)?);
            block.dependencies.push(Dependency { follower, leader, event, place: (self.line, offset) });
        } else if words.skip(":") {
            if let Some(earlier) = block.labels.insert(first.into(), self.schedule.operations.len() as u32) {
                let line = self.schedule.operations[earlier as usize].line;
                let error = Diagnostic::error(format!("the label `{first}` is in use already, at line {line}"));
                return Err((offset, error.help("give each operation of a rank its own")));
            }
            self.operation(name(words, "an operation")?, words)?;
        } else if block.labels.contains_key(first) && kind_of(first).is_none() {
            return Err(words.unexpected("`requires` or `irequires`"));
        } else {
            self.operation((offset, first), words)?;
        }
        if matches!(words.peek(), "" | "}") { Ok(()) } else { Err(words.unexpected("the end of the line")) }
    }

    fn operation(&mut self, (offset, verb): (usize, &str), words: &mut Words) -> Parsed<()> {
        let kind = kind_of(verb).ok_or_else(|| match verb.eq_ignore_ascii_case("rank") {
            true => (offset, Diagnostic::error("the block above has not ended").help("close it with `}`")),
            false => {
                let error = Diagnostic::error(format!("GOAL has no operation `{verb}`"));
                (offset, error.suggest_near(verb, KINDS.map(|(name, _)| name)))
            }
        })?;
        let amount =
            words.number(if kind == Kind::Calc { "the nanoseconds" } else { "the size" }, LARGEST_EXACT)? as f64;
        let mut operation = Operation { amount, peer: 0, tag: 0, line: self.line, kind, cpu: 0, nic: 0 };
        let is_any = |words: &mut Words| kind == Kind::Recv && (words.skip("-1") || skip_unsigned_any(words));
        if kind != Kind::Calc {
            words.expect("b")?;
            words.expect(if kind == Kind::Send { "to" } else { "from" })?;
            operation.peer = if is_any(words) { ANY } else { self.rank(words)? };
        }
        let mut options = if kind == Kind::Calc { [None, Some("cpu"), None] } else { ["tag", "cpu", "nic"].map(Some) };
        while let Some(option) = options.iter_mut().find_map(|it| it.take_if(|option| words.skip(option))) {
            match option {
                "tag" if is_any(words) || skip_unsigned_any(words) => operation.tag = ANY,
                "tag" if words.peek() == "-1" => {
                    let error = Diagnostic::error("only a `recv` can have the wildcard tag -1");
                    return Err((words.offset, error.help("give the message a tag from 0 up")));
                }
                "tag" => operation.tag = words.number("a tag", u64::from(ANY - 1))? as u32,
                "cpu" => operation.cpu = words.number("a cpu", u8::MAX.into())? as u8,
                _ => operation.nic = words.number("a nic", u8::MAX.into())? as u8,
            }
        }
        self.schedule.operations.push(operation);
        Ok(())
    }
}

/// Skips a -1 that is written as an unsigned number of 32 or 64 bits. `schedgen` writes it as the tag of patterns that
/// set none.
fn skip_unsigned_any(words: &mut Words) -> bool {
    words.skip("4294967295") || words.skip("18446744073709551615")
}

fn kind_of(verb: &str) -> Option<Kind> {
    KINDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(verb)).map(|(_, kind)| *kind)
}

fn name<'l>(words: &mut Words<'l>, wanted: &str) -> Parsed<(usize, &'l str)> {
    if is_name(words.peek()) { Ok((words.offset, words.take())) } else { Err(words.unexpected(wanted)) }
}

fn labelled(block: &Block, (offset, label): (usize, &str)) -> Parsed<u32> {
    block.labels.get(label).copied().ok_or_else(|| {
        let mut known: Vec<&str> = block.labels.keys().map(|it| &**it).collect();
        known.sort_unstable();
        let error = Diagnostic::error(format!("rank {} has no label `{label}`", block.rank));
        let error = error.note("a label holds within its rank's block, from its operation's line on");
        (offset, error.suggest_near(label, known).or_help("put the dependency below both of its operations"))
    })
}
