//! Writes down the [`Traffic`] of a run: each transfer's passage, and each link's load.
//!
//! Rates are constant between instants, so a look at all transfers in each instant gives exact loads. With many
//! transfers that would be quadratic. Looks are then paid from a budget that instants and transfers earn, and each
//! covers all instants since the last: the bytes stay exact, and only their times blur.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::model::Model;
use super::relay::is_piece;
use super::{BACKGROUND, Network, Phase};
use crate::base::arenas::NONE;
use crate::network::MessageId;
use crate::network::topology::{Hop, LOOPBACK_BANDWIDTH, LinkSpec, Medium, Specs, TcpConstants};
use crate::ranks::log::history::{Loss, Passage, Traffic};

/// The looks at a transfer that each instant and each transfer pay for.
const EARNED_LOOKS: usize = 64;
/// Whatever the budget, no look covers more than this part of the time so far.
const LONGEST_BLUR: f64 = 0.01;

#[derive(Clone, Copy, Default)]
enum Kind {
    #[default]
    Message,
    Background,
    /// Of a message that goes through a queue.
    Piece,
}

#[derive(Clone, Default)]
struct Watched {
    kind: Kind,
    passage: usize,
    /// At the last look.
    bytes_left: f64,
    /// For how long each link, or something else, has been its bottleneck.
    held_by: SmallVec<[(Option<u32>, f64); 2]>,
    /// Its latest among the traffic's.
    loss: Option<usize>,
}

#[derive(Clone, Default)]
pub(super) struct Monitor {
    traffic: Traffic,
    /// By kind.
    passages: [Vec<Passage>; 3],
    /// By transfer.
    watched: Vec<Watched>,
    last_look: f64,
    budget: usize,
    /// By link and direction: the bytes since the last look, and the rates before it.
    moved: FxHashMap<(u32, usize), f64>,
    loaded: FxHashMap<(u32, usize), f64>,
}

impl Monitor {
    /// `transfer` is None for an empty message that has left at once.
    pub fn note_send(&mut self, transfer: Option<u32>, message: MessageId, passage: Passage) {
        let kind = match message {
            BACKGROUND => Kind::Background,
            _ if is_piece(message) => Kind::Piece,
            _ => Kind::Message,
        };
        let passages = &mut self.passages[kind as usize];
        if let Some(transfer) = transfer.map(|transfer| transfer as usize) {
            self.watched.resize(self.watched.len().max(transfer + 1), Watched::default());
            let (passage, bytes_left) = (passages.len(), passage.bytes);
            self.watched[transfer] = Watched { kind, passage, bytes_left, ..Watched::default() };
        }
        passages.push(passage);
        self.budget += EARNED_LOOKS;
    }

    pub fn note_change(&mut self, link: u32, spec: LinkSpec, now: f64) {
        self.traffic.changes.entry(link).or_default().push((now, spec));
    }

    /// Books the bytes that the transfer has moved since the last look, and gives its passage.
    fn book(&mut self, transfer: u32, bytes_left: f64) -> &mut Passage {
        let watched = &mut self.watched[transfer as usize];
        let passage = &mut self.passages[watched.kind as usize][watched.passage];
        let moved = std::mem::replace(&mut watched.bytes_left, bytes_left) - bytes_left;
        // What rounding leaves of a finished transfer is no load.
        if moved > passage.bytes * 1e-9 {
            for hop in &passage.route {
                *self.moved.entry((hop.link(), hop.direction())).or_default() += moved;
            }
        }
        passage
    }

    /// Charges `link` with what a message has lost since the last look. It comes before the bytes are booked.
    fn charge(&mut self, transfer: u32, bytes_left: f64, link: u32, end: f64, alone: impl Fn(&[Hop]) -> f64) {
        let watched = &mut self.watched[transfer as usize];
        let Kind::Message = watched.kind else { return };
        let passage = &self.passages[Kind::Message as usize][watched.passage];
        let (start, rate) = (self.last_look.max(passage.began), alone(&passage.route));
        let seconds = end - start - (watched.bytes_left - bytes_left) / rate;
        if rate == 0.0 || seconds <= (end - start) * 1e-9 + end * 1e-12 {
            return;
        }
        let losses = &mut self.traffic.losses;
        match watched.loss.map(|last| &mut losses[last]).filter(|last| last.link == link && last.end == start) {
            Some(last) => (last.end, last.seconds) = (end, last.seconds + seconds),
            None => {
                watched.loss = Some(losses.len());
                losses.push(Loss { passage: watched.passage, link, start, end, seconds });
            }
        }
    }

    pub fn note_end(&mut self, transfer: u32, bytes_left: f64, now: f64) {
        let held_by = &self.watched[transfer as usize].held_by;
        let longest = held_by.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(link, _)| *link);
        let passage = self.book(transfer, bytes_left);
        (passage.began, passage.ended) = (passage.began.min(now), now);
        passage.bottleneck = longest.unwrap_or(passage.bottleneck);
    }

    /// Turns the bytes booked since the last look into rates.
    fn close_look(&mut self, time: f64) {
        let start = std::mem::replace(&mut self.last_look, time);
        let mut rates = std::mem::take(&mut self.moved);
        rates.values_mut().for_each(|bytes| *bytes /= time - start);
        let idle = self.loaded.keys().filter(|lane| !rates.contains_key(lane)).map(|lane| (lane, &0.0));
        for (lane, &rate) in rates.iter().chain(idle) {
            if self.loaded.get(lane).is_none_or(|old| (old - rate).abs() > old * 1e-9) {
                self.traffic.loads.entry(*lane).or_default().push((start, rate));
            }
        }
        self.loaded = rates;
    }
}

impl Network {
    pub fn keep_history(&mut self) {
        self.monitor = Some(Box::default());
    }

    /// Time is about to pass until `next`, at the rates that are settled.
    #[inline]
    pub fn note_passing(&mut self, next: f64) {
        if self.monitor.is_some() {
            self.look(next, false);
        }
    }

    #[cold]
    fn look(&mut self, time: f64, is_last: bool) {
        let Some(mut monitor) = self.monitor.take() else { return };
        let (passed, cost) = (time - monitor.last_look, self.transfers.slots().len());
        monitor.budget += EARNED_LOOKS;
        // Packets arrive in lumps, which only a blur makes into rates.
        let is_paid = cost <= monitor.budget && self.model != Model::Packet;
        if passed > 0.0 && (is_last || is_paid || passed > time * LONGEST_BLUR) {
            monitor.budget = monitor.budget.saturating_sub(cost);
            for id in 0..cost as u32 {
                let Some((bytes_left, bottleneck)) = self.progress_of(id, time) else { continue };
                let bytes_left = match self.transfers[id].connection {
                    connection if connection == NONE || self.model == Model::Packet => bytes_left,
                    connection => bytes_left + self.connections.bytes_after_stretch(connection),
                };
                let alone = |route: &[Hop]| {
                    let links: SmallVec<[_; 8]> = route.iter().map(|hop| *self.paths.specs.get(hop.link())).collect();
                    rate_alone(&links, self.model, &self.paths.tcp)
                };
                bottleneck.into_iter().for_each(|link| monitor.charge(id, bytes_left, link, time, alone));
                monitor.book(id, bytes_left);
                let held_by = &mut monitor.watched[id as usize].held_by;
                match held_by.iter_mut().find(|(link, _)| *link == bottleneck) {
                    Some((_, seconds)) => *seconds += passed,
                    None => held_by.push((bottleneck, passed)),
                }
            }
            monitor.close_look(time);
        }
        self.monitor = Some(monitor);
    }

    /// The bytes that a flowing or stalled transfer has left at `time`, and the link that holds it back.
    fn progress_of(&mut self, id: u32, time: f64) -> Option<(f64, Option<u32>)> {
        let transfer = self.transfers[id];
        match transfer.phase {
            Phase::Free | Phase::Delayed => None,
            Phase::InPackets => Some((transfer.bytes, self.bottleneck_of_packets(id))),
            Phase::Stalled => {
                let dead = self.paths.dead_links(transfer.from, transfer.to, transfer.bytes > 0.0);
                Some((transfer.bytes, dead.first().copied()))
            }
            Phase::Flowing => {
                let plan = self.paths.plan(transfer.from, transfer.to, true);
                if let Some((bytes_left, lane)) = self.cohorts.progress_on(plan, &self.lanes, time) {
                    return Some((bytes_left, Some(lane.link())));
                }
                let (bytes_left, cap) = (self.solver.work_left(id, time) * transfer.bytes_per_work, plan.cap);
                let link = self.lanes.owner(self.solver.bottleneck(id)).map(|lane| lane.link()).or_else(|| {
                    let links: Vec<u32> =
                        self.paths.route(transfer.from, transfer.to)?.iter().map(|it| it.link()).collect();
                    let caps = |spec: &LinkSpec| spec.medium == Medium::Unshared && spec.offered() <= cap;
                    links.into_iter().find(|&link| caps(self.paths.specs.get(link)))
                });
                Some((bytes_left, link))
            }
        }
    }

    #[cold]
    pub(super) fn note_send(
        &mut self,
        transfer: Option<u32>,
        message: MessageId,
        [from, to]: [u32; 2],
        bytes: f64,
        now: f64,
    ) {
        let Some((route, latency, _)) = self.paths.survey(from, to) else { return };
        let route: Box<[Hop]> = route.into();
        let began = now + self.model.slow_start(&self.paths.tcp, latency);
        // It stands unless a look finds another.
        let offered = |link: &u32| self.paths.specs.get(*link).offered();
        let narrowest = route.iter().map(|hop| hop.link()).min_by(|a, b| offered(a).total_cmp(&offered(b)));
        let bottleneck = narrowest.filter(|_| bytes > 0.0);
        let passage = Passage { from, to, route, bytes, began, ended: began, bottleneck, alone: 0.0, is_queued: false };
        if let Some(monitor) = &mut self.monitor {
            monitor.note_send(transfer, message, passage);
        }
    }

    pub(super) fn note_relay(&mut self, message: MessageId, ends: [u32; 2], bytes: f64, now: f64) {
        if self.monitor.is_some() {
            self.note_send(None, message, ends, bytes, now);
        }
        if let Some(passage) = self.monitor.as_mut().and_then(|it| it.passages[Kind::Message as usize].last_mut()) {
            (passage.began, passage.ended, passage.bottleneck, passage.is_queued) = (now, now, None, true);
        }
    }

    /// For a run that ends at `now`, and whose links were `declared` so.
    pub fn take_traffic(&mut self, declared: &Specs<LinkSpec>, now: f64) -> Option<Traffic> {
        self.monitor.as_ref()?;
        self.settle(now);
        self.look(now, true);
        let mut monitor = self.monitor.take()?;
        for (id, _) in (0..).zip(self.transfers.slots()).filter(|(_, transfer)| transfer.phase != Phase::Free) {
            monitor.note_end(id, monitor.watched[id as usize].bytes_left, now);
        }
        let [passages, background, _] = monitor.passages;
        let mut traffic = Traffic { passages, background, ..monitor.traffic };
        monitor.loaded.into_keys().for_each(|lane| traffic.loads.entry(lane).or_default().push((now, 0.0)));
        // A long transfer may see any number of changes of load, and none of them matters to it alone.
        let mut changes = traffic.changes.clone();
        changes.values_mut().for_each(|changes| changes.dedup_by_key(|(_, spec)| (spec.bandwidth, spec.latency)));
        for passage in &mut traffic.passages {
            passage.alone = seconds_alone(passage, self.model, &self.paths.tcp, declared, &changes);
        }
        complete_losses(&mut traffic);
        Some(traffic)
    }
}

/// Spreads what the looks have missed of a passage's loss over what they have seen, or else gives it to its bottleneck.
fn complete_losses(Traffic { passages, losses, .. }: &mut Traffic) {
    let mut seen = vec![0.0; passages.len()];
    losses.iter().for_each(|loss| seen[loss.passage] += loss.seconds);
    losses.iter_mut().for_each(|loss| loss.seconds *= passages[loss.passage].seconds_lost() / seen[loss.passage]);
    let unseen = passages.iter().enumerate().filter(|(passage, _)| seen[*passage] == 0.0);
    losses.extend(unseen.filter_map(|(passage, it)| {
        Some(Loss { passage, link: it.bottleneck?, start: it.began, end: it.ended, seconds: it.seconds_lost() })
    }));
    losses.retain(|loss| loss.seconds > 0.0);
}

/// The bytes a second of a transfer that has these links to itself.
fn rate_alone(links: &[LinkSpec], model: Model, tcp: &TcpConstants) -> f64 {
    let is_tcp = model == Model::Tcp;
    let own_load =
        |link: &LinkSpec| 1.0 + if is_tcp && link.medium == Medium::Shared { tcp.acknowledgements } else { 0.0 };
    let narrowest = links.iter().map(|link| link.bandwidth / own_load(link)).reduce(f64::min);
    let latency: f64 = links.iter().map(|link| link.latency).sum();
    let window = if is_tcp { tcp.window_bytes / (2.0 * latency) } else { f64::INFINITY };
    narrowest.unwrap_or(LOOPBACK_BANDWIDTH).min(window) * model.efficiency(tcp)
}

fn seconds_alone(
    passage: &Passage,
    model: Model,
    tcp: &TcpConstants,
    declared: &Specs<LinkSpec>,
    changes: &BTreeMap<u32, Vec<(f64, LinkSpec)>>,
) -> f64 {
    let (mut time, mut bytes_left) = (passage.began, passage.bytes);
    while time < passage.ended && bytes_left > 0.0 {
        let mut until = passage.ended;
        let spec_now = |hop: &Hop| {
            let changes = changes.get(&hop.link()).map_or(&[][..], Vec::as_slice);
            let (past, future) = changes.split_at(changes.partition_point(|(changed, _)| *changed <= time));
            until = future.first().map_or(until, |(next, _)| next.min(until));
            past.last().map_or(*declared.get(hop.link()), |(_, spec)| *spec)
        };
        let rate = rate_alone(&passage.route.iter().map(spec_now).collect::<SmallVec<[_; 8]>>(), model, tcp);
        if bytes_left < rate * (until - time) * (1.0 - 1e-9) {
            return time - passage.began + bytes_left / rate;
        }
        (time, bytes_left) = (until, bytes_left - rate * (until - time));
    }
    time - passage.began
}
