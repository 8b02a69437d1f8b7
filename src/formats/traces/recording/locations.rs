//! Where in its own source a recorded program was: from the stacks in a rank's lines to functions and source lines.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use indexmap::IndexSet;

use super::line::Line;
use super::symbols::Frame;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::{Call, Mark, SourceLine};

/// The part of a program that `--phase` picks out.
#[derive(Clone, Debug, PartialEq)]
pub enum Phase {
    /// From each `MPI_Pcontrol` with this level until one with another.
    Level(i32),
    /// The calls that are made within this function, with the work before each.
    Function(String),
}

impl Phase {
    pub fn parse(text: &str) -> Phase {
        text.parse().map_or_else(|_| Phase::Function(text.to_string()), Phase::Level)
    }

    pub fn unavailable(path: &Path) -> Diagnostic {
        Diagnostic::error(format!("{} has no phases", path.display())).help("--phase is for what `gcs record` writes")
    }

    fn includes(&self, function: &str) -> bool {
        let Phase::Function(name) = self else { return false };
        function.strip_suffix(name).is_some_and(|scope| scope.is_empty() || scope.ends_with("::"))
    }
}

impl std::fmt::Display for Phase {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Phase::Level(level) => write!(out, "phase {level}"),
            Phase::Function(name) => write!(out, "phase {name}"),
        }
    }
}

type Resolver = Box<dyn FnMut(&str, u64) -> Vec<Frame> + Send>;

/// The source lines of all ranks. Their marks lie in a file after the ranks' own, so that reports add up all that
/// happens at one line.
#[derive(Default)]
pub struct Locations {
    file: u32,
    lines: IndexSet<SourceLine>,
    phase: Option<Phase>,
    has_met_phase: bool,
    /// The functions and levels that a phase could have named.
    phases: BTreeSet<String>,
    resolver: Option<Mutex<Resolver>>,
}

impl Locations {
    pub fn new(ranks: u32, phase: Option<&Phase>, resolver: Resolver) -> Locations {
        let (name, phase) = ("outside the phase".to_string(), phase.cloned());
        let call = Call { action: name.clone(), function: String::new() };
        let lines = IndexSet::from([SourceLine { file: name.clone(), line: 1, text: name, call }]);
        Locations { file: ranks, lines, phase, resolver: Some(resolver.into()), ..Locations::default() }
    }

    pub fn count(&self) -> u32 {
        self.lines.len() as u32
    }

    pub fn outside_phase(&self) -> Option<Mark> {
        self.phase.as_ref().map(|_| Mark { file: self.file, line: 1 })
    }

    pub fn line_at(&self, mark: Mark) -> Option<SourceLine> {
        self.lines.get_index(mark.line as usize - 1).filter(|_| mark.file == self.file).cloned()
    }

    /// Refuses a phase that no rank has entered.
    pub fn check_phase(&self) -> Outcome<()> {
        let (message, name) = match &self.phase {
            Some(Phase::Level(level)) if !self.has_met_phase => {
                (format!("no rank has called MPI_Pcontrol({level})"), level.to_string())
            }
            Some(Phase::Function(name)) if !self.has_met_phase => {
                (format!("no rank has called MPI within a function `{name}`"), name.clone())
            }
            _ => return Ok(()),
        };
        let error = Diagnostic::error(message).suggest(&name, &self.phases);
        Err(error.or_help("name a level of MPI_Pcontrol, or a function of a program that is built with -g"))
    }

    fn resolve(&mut self, stack: &[(String, u64)]) -> Vec<Frame> {
        let Some(resolver) = &mut self.resolver else { return Vec::new() };
        let resolver = resolver.get_mut().unwrap_or_else(PoisonError::into_inner);
        stack.iter().flat_map(|(object, address)| resolver(object, *address)).collect()
    }
}

/// Reads one rank's `object`, `site` and `at` lines.
#[derive(Default)]
pub struct Stacks {
    objects: Vec<String>,
    sites: usize,
}

fn check_next_number(line: &mut Line, count: usize) -> Outcome<()> {
    line.within(count + 1..count + 2, &format!("the next number, {},", count + 1)).map(drop)
}

impl Stacks {
    pub fn declare_object(&mut self, line: &mut Line) -> Outcome<()> {
        check_next_number(line, self.objects.len())?;
        self.objects.push(line.rest().to_string());
        Ok(())
    }

    /// Gives the site's return addresses with their objects, innermost first.
    pub fn declare_site(&mut self, line: &mut Line) -> Outcome<Vec<(String, u64)>> {
        check_next_number(line, self.sites)?;
        self.sites += 1;
        let mut stack = Vec::new();
        while line.has_more() {
            let object = line.within(1..self.objects.len() + 1, "the number of an object")?;
            stack.push((self.objects[object - 1].clone(), line.within(0..u64::MAX, "an address")?));
        }
        Ok(stack)
    }

    /// The site's index.
    pub fn site_in(&self, line: &mut Line) -> Outcome<usize> {
        Ok(line.within(1..self.sites + 1, "the number of a site")? - 1)
    }
}

struct Site {
    /// The innermost frame that has a line of the program's own source.
    frame: Option<Frame>,
    is_in_phase: bool,
    /// The marks of the actions that have been met at the site, by the names of their lines.
    marks: Vec<(String, Mark)>,
}

/// Where one rank is.
#[derive(Default)]
pub struct Whereabouts {
    stacks: Stacks,
    sites: Vec<Site>,
    current: Option<usize>,
    is_in_phase: bool,
}

impl Whereabouts {
    pub fn is_in_phase(&self) -> bool {
        self.is_in_phase
    }

    /// Takes in the line, and gives true, if it says where the rank is.
    pub fn follow(&mut self, line: &mut Line, locations: &mut Locations) -> Outcome<bool> {
        match line.name {
            "object" => self.stacks.declare_object(line)?,
            "site" => {
                let frames = locations.resolve(&self.stacks.declare_site(line)?);
                let is_in_phase =
                    locations.phase.as_ref().is_some_and(|phase| frames.iter().any(|it| phase.includes(&it.function)));
                let own = frames.into_iter().filter(|frame| frame.source.is_some()).collect::<Vec<_>>();
                locations.phases.extend(own.iter().map(|frame| frame.function.clone()));
                self.sites.push(Site { frame: own.into_iter().next(), is_in_phase, marks: Vec::new() });
            }
            "at" => {
                let site = *self.current.insert(self.stacks.site_in(line)?);
                if let Some(Phase::Function(_)) = locations.phase {
                    self.is_in_phase = self.sites[site].is_in_phase;
                }
            }
            "MPI_Pcontrol" => {
                let level = line.within(i64::from(i32::MIN)..i64::from(i32::MAX) + 1, "a level")? as i32;
                locations.phases.insert(level.to_string());
                if let Some(Phase::Level(wanted)) = locations.phase {
                    self.is_in_phase = level == wanted;
                }
            }
            _ => return Ok(false),
        }
        locations.has_met_phase |= self.is_in_phase;
        Ok(true)
    }

    pub fn mark_of(&mut self, line: &Line, locations: &mut Locations) -> Mark {
        if let Some(outside) = locations.outside_phase().filter(|_| !self.is_in_phase) {
            return outside;
        }
        let Some(Site { frame: Some(Frame { function, source: Some((file, number, text)) }), marks, .. }) =
            self.current.map(|site| &mut self.sites[site])
        else {
            return line.mark;
        };
        // Under `gcs exec`, a call may also take a question.
        let name = if matches!(line.name, "ask" | "expect" | "parked") { "wait" } else { line.name };
        if let Some((_, mark)) = marks.iter().find(|(known, _)| known == name) {
            return *mark;
        }
        let call = Call { action: name.to_lowercase(), function: function.clone() };
        let index = locations
            .lines
            .insert_full(SourceLine { file: file.clone(), line: (*number).max(1), text: text.clone(), call })
            .0;
        let mark = Mark { file: locations.file, line: index as u32 + 1 };
        marks.push((name.to_string(), mark));
        mark
    }
}
