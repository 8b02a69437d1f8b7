//! The `at` and `every` events of a topology.

use std::collections::BTreeMap;
use std::ops::Range;

use super::machine::Machine;
use super::profiles::Profile;
use super::script::Script;
use super::statements::{ANY_INDEX, Operands, Statement};
use crate::base::arenas::{earliest, end_of_instant};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::source::Span;
use crate::base::units::{self, Dimension};
use crate::lang::env::stands_still;
use crate::lang::ir::{Code, PathTemplate, Request};
use crate::lang::value::Value;
use crate::lang::vm::Task;
use crate::lang::vocabulary::Declaration;
use crate::network::BACKGROUND;
use crate::network::topology::{Reference, SHORTEST_PERIOD, Schedule, Target, Topology, Varied, no_route};

/// How many events may run in one instant, beyond those already scheduled, before that counts as an endless loop.
const MAX_REPEATS: usize = 1_000_000;

fn repeats_for_ever(now: f64) -> Diagnostic {
    stands_still(now, "the topology changes again and again in one instant")
        .help("give it a later time, or a period that is long enough to move the clock")
}

#[derive(Clone)]
struct Event {
    action: Value,
    span: Span,
    zone: u32,
    /// The hosts and links that the event may `set`. `None` if it may set anything.
    sets: Option<Vec<Reference>>,
    repetition: Option<Repetition>,
}

/// The state of an `every`. Its times are `start + period * count`, so that rounding errors do not accumulate.
#[derive(Clone, Copy)]
struct Repetition {
    start: f64,
    period: f64,
    count: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Host(u32),
    Link(u32),
}

#[derive(Clone, Default)]
pub struct Timeline {
    /// Pending events, keyed by their next time (as `f64` bits), then by the order of scheduling.
    events: BTreeMap<(u64, u64), Event>,
    /// Load profiles, keyed like `events`.
    profiles: BTreeMap<(u64, u64), Profile>,
    /// Schedules of changes to hosts and links, keyed like `events`, each with the index of its next change.
    schedules: BTreeMap<(u64, u64), (Schedule, u64)>,
    scheduled: u64,
    /// The `traffic` statements outside any event, which start at time 0.
    initial: Vec<Statement>,
}

/// A name without its indices.
fn skeleton(name: &str) -> String {
    name.split('[').map(|piece| piece.split_once(']').map_or(piece, |(_, after)| after)).collect()
}

#[inline]
fn first_time<T>(schedule: &BTreeMap<(u64, u64), T>) -> f64 {
    schedule.first_key_value().map_or(f64::INFINITY, |((time, _), _)| f64::from_bits(*time))
}

impl Timeline {
    pub fn start_with(&mut self, traffic: Statement) {
        self.initial.push(traffic);
    }

    pub fn keep_to(&mut self, schedule: &Schedule) {
        self.scheduled += 1;
        self.schedules.insert((schedule.points[0].0.to_bits(), self.scheduled), (schedule.clone(), 0));
    }

    pub fn follow(&mut self, profile: Profile, time: f64) {
        self.scheduled += 1;
        self.profiles.insert((time.to_bits(), self.scheduled), profile);
    }

    /// Updates the load profiles for a `set`: a new `load` replaces the profiles whose targets it covers.
    pub fn note_set(&mut self, set: &Statement, targets: [Range<u32>; 2], now: f64) {
        if set.has("load") {
            let covers =
                |new: &Range<u32>, old: &Range<u32>| old.is_empty() || (new.start <= old.start && old.end <= new.end);
            self.profiles.retain(|_, profile| !targets.iter().zip(&profile.targets).all(|(new, old)| covers(new, old)));
        }
        set.profile().into_iter().for_each(|load| self.follow(Profile::new(targets.clone(), load), now));
    }

    pub fn schedule(
        &mut self,
        mut operands: Operands,
        repeats: bool,
        sets: Option<&[PathTemplate]>,
        (now, code): (f64, &Code),
    ) -> Outcome<()> {
        let amount = operands.value().as_amount(Dimension::TIME, if repeats { "`every`" } else { "`at`" })?;
        if repeats && amount == 0.0 {
            return Err(Diagnostic::error("`every` needs a period above 0s").help("for a single change, write `at 0s`"));
        }
        if repeats && amount < SHORTEST_PERIOD {
            let error =
                Diagnostic::error(format!("`every` needs a period of at least 1ns, not {}", units::show_time(amount)));
            return Err(error.help("look for an amount with the wrong unit"));
        }
        let time = if repeats { now + amount } else { amount };
        if end_of_instant(time) < now {
            let error = Diagnostic::error(format!("{} has already passed", units::show_time(time)));
            return Err(error.help("`at` counts from the start of the run; write `at now() + delay`"));
        }
        let action = operands.value();
        let sets = sets.and_then(|paths| paths.iter().map(|path| operands.reference(path).ok()).collect());
        let repetition = repeats.then_some(Repetition { start: now, period: amount, count: 1.0 });
        self.scheduled += 1;
        let span = operands.task.user_span(code).unwrap_or(code.span_at(operands.task.address()));
        self.events
            .insert((time.to_bits(), self.scheduled), Event { action, span, zone: operands.zone, sets, repetition });
        Ok(())
    }

    /// Checks before the run that each name which an event sets exists in the topology, ignoring indices.
    pub fn check_names(&self, topology: &Topology) -> Outcome<()> {
        let mut known: Option<rustc_hash::FxHashSet<String>> = None;
        for reference in self.events.values().flat_map(|event| event.sets.iter().flatten()) {
            let Err(error) = topology.resolve(reference) else { continue };
            let known = known.get_or_insert_with(|| topology.names().map(skeleton).collect());
            let name = skeleton(&reference.name);
            if !known.iter().any(|known| known.ends_with(name.strip_suffix(".link").unwrap_or(&name))) {
                return Err(error);
            }
        }
        Ok(())
    }

    #[inline]
    pub fn next_time(&self) -> f64 {
        if self.initial.is_empty() {
            earliest([first_time(&self.events), first_time(&self.profiles), first_time(&self.schedules)])
        } else {
            0.0
        }
    }

    /// Runs the events that are due by `limit`.
    pub fn run_due(&mut self, limit: f64, script: &mut Script, machine: &mut Machine) -> Outcome<()> {
        std::mem::take(&mut self.initial).iter().try_for_each(|traffic| self.apply(traffic, machine))?;
        while let Some(first) = self.schedules.first_entry().filter(|first| f64::from_bits(first.key().0) <= limit) {
            let ((_, order), (schedule, number)) = first.remove_entry();
            script.meter.fuel -= 1;
            if script.meter.is_due() {
                script.meter.check()?;
            }
            schedule
                .change(number)
                .into_iter()
                .for_each(|(_, value)| machine.vary(schedule.varied, schedule.subject, value));
            if let Some((time, _)) = schedule.change(number + 1) {
                self.schedules.insert((time.to_bits(), order), (schedule, number + 1));
            }
        }
        self.run_events(limit, script, machine)?;
        let mut left = self.profiles.len() + MAX_REPEATS;
        while let Some(first) = self.profiles.first_entry().filter(|first| f64::from_bits(first.key().0) <= limit) {
            let ((time, order), mut profile) = first.remove_entry();
            script.meter.fuel -= 1;
            left = left.checked_sub(1).ok_or_else(|| repeats_for_ever(machine.now).at(profile.span))?;
            if let Some(seconds) = profile.advance(script, machine)? {
                self.profiles.insert(((f64::from_bits(time) + seconds).to_bits(), order), profile);
            }
        }
        Ok(())
    }

    fn run_events(&mut self, limit: f64, script: &mut Script, machine: &mut Machine) -> Outcome<()> {
        let mut left = self.events.len() + MAX_REPEATS;
        while let Some(first) = self.events.first_entry().filter(|first| f64::from_bits(first.key().0) <= limit) {
            let ((_, order), mut event) = first.remove_entry();
            let code = script.image.code;
            let (task, zone) = (Task::calling(code, &event.action, [])?, event.zone);
            left = left.checked_sub(1).ok_or_else(|| repeats_for_ever(machine.now).at(event.span))?;
            if let Some(Repetition { start, period, count }) = &mut event.repetition {
                *count += 1.0;
                self.events.insert(((*start + *period * *count).to_bits(), order), event);
            }
            script.meter.fuel -= 1;
            script.run(task, &mut |task, request, _| match request {
                Request::Declare {
                    first,
                    kind: kind @ (Declaration::Set | Declaration::Traffic),
                    paths,
                    properties,
                } => self.apply(&Operands { task, next: *first, zone }.statement(*kind, paths, properties)?, machine),
                Request::Schedule { first, repeats, sets } => {
                    self.schedule(Operands { task, next: *first, zone }, *repeats, sets.as_deref(), (machine.now, code))
                }
                _ => Err(Diagnostic::error("hosts and links cannot be added during the run")
                    .help("declare it from the start with `load: 1`, and `set` its load here")),
            })?;
        }
        Ok(())
    }

    /// Whether something that is still to come may change a link. Any `set` in an event counts.
    #[cfg(feature = "cli")]
    pub fn may_change_links(&self) -> bool {
        self.schedules.values().any(|(schedule, _)| !matches!(schedule.varied, Varied::Speed | Varied::HostState))
            || self.profiles.values().any(|Profile { targets: [_, links], .. }| !links.is_empty())
            || self.events.values().any(|event| event.sets.as_ref().is_none_or(|sets| !sets.is_empty()))
    }

    /// Whether an event that is still to come may set the host or link.
    pub fn may_set(&self, part: Part, topology: &Topology) -> bool {
        let name = skeleton(&match part {
            Part::Host(host) => topology.host_name(host),
            Part::Link(link) => topology.link_name(link),
        });
        let covers = |reference: &Reference| match (topology.resolve(reference), part) {
            _ if reference.name.contains(ANY_INDEX) => name.ends_with(&skeleton(&reference.name)),
            (Ok(Target::Host(own)), Part::Host(host)) => own == host,
            (Ok(Target::Cluster { hosts: own, .. }), Part::Host(id)) | (Ok(Target::Links(own)), Part::Link(id)) => {
                own.contains(&id)
            }
            _ => false,
        };
        let follows = |Profile { targets: [hosts, links], .. }: &Profile| match part {
            Part::Host(host) => hosts.contains(&host),
            Part::Link(link) => links.contains(&link),
        };
        let revives = |(Schedule { varied, subject, .. }, _): &(Schedule, u64)| match varied {
            Varied::Speed | Varied::HostState => part == Part::Host(*subject),
            Varied::Bandwidth | Varied::LinkState => part == Part::Link(*subject),
            Varied::Latency => false,
        };
        self.schedules.values().any(revives)
            || self.profiles.values().any(follows)
            || self.events.values().any(|event| event.sets.as_ref().is_none_or(|sets| sets.iter().any(covers)))
    }

    /// Carries out a `set` or `traffic`.
    fn apply(&mut self, statement: &Statement, machine: &mut Machine) -> Outcome<()> {
        let (topology, now) = (machine.topology, machine.now);
        if let [from, to] = statement.names.as_slice() {
            let sent = machine.network.send(
                BACKGROUND,
                topology.node(from)?,
                topology.node(to)?,
                statement.amount("size").unwrap_or(0.0),
                now,
            );
            return sent.map(drop).map_err(|_| from.blame(no_route(&from.name, &to.name)));
        }
        let [hosts, links] = statement.changed(topology.resolve(&statement.names[0])?)?;
        statement.refuse(
            crate::lang::properties::is_fixed,
            "cannot change during the run",
            "set it outside `at` and `every`",
        )?;
        self.note_set(statement, [hosts.clone(), links.clone()], now);
        hosts.for_each(|host| machine.set_host(host, statement.host(*machine.cores.host(host))));
        links.for_each(|link| machine.network.set_link(link, statement.link(*machine.network.link(link)), now));
        Ok(())
    }
}
