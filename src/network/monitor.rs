//! Writes down the [`Traffic`] of a run: each transfer's passage, and each link's load.
//!
//! Rates are constant between instants, so a look at all transfers in each instant gives exact loads. With many
//! transfers that would be quadratic. Looks are then paid from a budget that instants and transfers earn, and each
//! covers all instants since the last: the bytes stay exact, and only their times blur. A *steady* transfer, whose
//! rate is the same as at the last look, is passed over, and booked when that ends.

use smallvec::SmallVec;

use super::alone::{rate_alone, seconds_alone};
use super::connections::ConnectionId;
use super::loads::Loads;
use super::models::Timing;
use super::models::packet::bottlenecks::name_bottlenecks;
use super::models::packet::lumps::level_lumps;
use super::relay::is_piece;
use super::routing::PathId;
use super::sharing::Pacer;
use super::topology::{Hop, LinkSpec, Medium, Specs};
use super::traffic::{Course, Loss, Passage, Traffic};
use super::transfers::{Phase, TransferId};
use super::{BACKGROUND, MessageId, Network, Terms};
use crate::base::arenas::Id;

/// What each instant and each transfer add to the budget, in looks at one transfer.
const EARNED_LOOKS: usize = 64;
/// Whatever the budget, no look covers more than this part of the time so far.
const LONGEST_BLUR: f64 = 0.01;

#[derive(Clone, Copy, Default)]
enum Kind {
    #[default]
    Message,
    Background,
    /// A copy, a reduction, or a piece of a message that goes through a storage queue. Only its load is kept.
    Unlisted,
}

/// What a look finds of a transfer.
#[derive(Clone, Copy, Default)]
struct Reading {
    time: f64,
    bytes_left: f64,
    /// The link that holds it back, and the rate that it would have alone.
    bottleneck: Option<u32>,
    rate_alone: f64,
    /// Its bytes a second, for as long as the pacer, if it has one, keeps them.
    rate: f64,
    pacer: Pacer,
}

#[derive(Clone, Default)]
struct Watched {
    kind: Kind,
    passage: usize,
    /// The bytes that have not been booked.
    bytes_left: f64,
    /// From the last look that booked it.
    reading: Reading,
    /// For how long each link, or something else, has been its bottleneck.
    held_by: SmallVec<[(Option<u32>, f64); 2]>,
    /// The index of the transfer's latest [`Loss`].
    loss: Option<usize>,
}

#[derive(Clone, Default)]
pub(super) struct Monitor {
    traffic: Traffic,
    /// The passages of each [`Kind`].
    passages: [Vec<Passage>; 3],
    /// Indexed by [`TransferId`].
    watched: Vec<Watched>,
    /// Likewise, the pacer of each steady transfer. They lie apart, since a look reads them all.
    pacers: Vec<Pacer>,
    /// Whether a link has changed since the last look, which leaves no transfer steady.
    has_changes: bool,
    last_look: f64,
    budget: usize,
    loads: Loads,
}

impl Monitor {
    /// `transfer` is None for an empty message that has left at once.
    pub fn note_send(&mut self, transfer: Option<TransferId>, message: MessageId, passage: Passage) {
        let kind = match message {
            BACKGROUND => Kind::Background,
            _ if is_piece(message) => Kind::Unlisted,
            _ => Kind::Message,
        };
        if let Some(transfer) = transfer {
            self.watched.resize(self.watched.len().max(transfer.index() + 1), Watched::default());
            self.pacers.resize(self.watched.len(), Pacer::None);
            self.catch_up(transfer);
            let (passage, bytes_left) = (self.passages[kind as usize].len(), passage.bytes);
            self.watched[transfer.index()] = Watched { kind, passage, bytes_left, ..Watched::default() };
        }
        self.passages[kind as usize].push(passage);
        self.budget += EARNED_LOOKS;
    }

    /// The transfer that was sent last is on `terms`, and its bytes may move from `began` on.
    pub fn note_terms(&mut self, transfer: TransferId, terms: Terms, began: f64) {
        let watched = &mut self.watched[transfer.index()];
        let Some(passage) = self.passages[watched.kind as usize].pop() else { return };
        if terms.is_memory_work {
            watched.kind = Kind::Unlisted;
        }
        let passages = &mut self.passages[watched.kind as usize];
        watched.passage = passages.len();
        passages.push(Passage { began, ended: began, terms: (terms != Terms::PLAIN).then(|| terms.into()), ..passage });
    }

    /// The index of a message's passage: that of `transfer`, or else the latest. None for a piece.
    pub fn passage_of(&self, message: MessageId, transfer: Option<TransferId>) -> Option<usize> {
        let latest = || self.passages[Kind::Message as usize].len() - 1;
        (!is_piece(message)).then(|| transfer.map_or_else(latest, |transfer| self.watched[transfer.index()].passage))
    }

    /// An outage has delayed the arrival of a message whose last byte had left.
    pub fn note_delay(&mut self, passage: usize, seconds: f64) {
        self.passages[Kind::Message as usize][passage].course.get_or_insert_default().outage[1] += seconds.max(0.0);
    }

    pub fn note_change(&mut self, link: u32, spec: LinkSpec, now: f64) {
        self.traffic.changes.entry(link).or_default().push((now, spec));
        self.has_changes = true;
    }

    fn passage(&self, transfer: TransferId) -> &Passage {
        let watched = &self.watched[transfer.index()];
        &self.passages[watched.kind as usize][watched.passage]
    }

    /// Makes a transfer steady that the last look has booked.
    fn begin_steady(&mut self, transfer: TransferId) {
        let Watched { kind, passage, reading, .. } = self.watched[transfer.index()];
        self.pacers[transfer.index()] = reading.pacer;
        for (hop, part) in self.passages[kind as usize][passage].crossings_at(f64::INFINITY) {
            self.loads.add_steady(hop, reading.rate * part);
        }
    }

    /// If the transfer was steady, it is no longer, and is booked up to the last look.
    fn catch_up(&mut self, transfer: TransferId) {
        if std::mem::take(&mut self.pacers[transfer.index()]) == Pacer::None {
            return;
        }
        let Watched { kind, passage, reading: from, .. } = self.watched[transfer.index()];
        for (hop, part) in self.passages[kind as usize][passage].crossings_at(f64::INFINITY) {
            self.loads.remove_steady(hop, from.rate * part);
        }
        let bytes_left = from.bytes_left - from.rate * (self.last_look - from.time);
        self.charge(transfer, from.time, &Reading { time: self.last_look, bytes_left, ..from });
        self.watched[transfer.index()].bytes_left = bytes_left;
    }

    /// Books the bytes that the transfer has moved since the last look, and gives its passage.
    fn book(&mut self, transfer: TransferId, bytes_left: f64) -> &mut Passage {
        self.catch_up(transfer);
        let watched = &mut self.watched[transfer.index()];
        let passage = &mut self.passages[watched.kind as usize][watched.passage];
        let moved = std::mem::replace(&mut watched.bytes_left, bytes_left) - bytes_left;
        // What rounding leaves of a finished transfer is no load.
        if moved > passage.bytes * 1e-9 {
            for (hop, part) in passage.crossings_at(f64::INFINITY) {
                self.loads.add_bytes(hop, moved * part);
            }
        }
        passage
    }

    /// Charges the bottleneck with the time from `since` to the reading, and with what a message has lost in it. It comes
    /// before the bytes are booked.
    fn charge(&mut self, transfer: TransferId, since: f64, reading: &Reading) {
        let &Reading { time: end, bytes_left, bottleneck, rate_alone: rate, .. } = reading;
        let watched = &mut self.watched[transfer.index()];
        match watched.held_by.iter_mut().find(|(link, _)| *link == bottleneck) {
            Some((_, seconds)) => *seconds += end - since,
            None => watched.held_by.push((bottleneck, end - since)),
        }
        let (Kind::Message, Some(link)) = (watched.kind, bottleneck) else { return };
        let start = since.max(self.passages[Kind::Message as usize][watched.passage].began);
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

    pub fn note_end(&mut self, transfer: TransferId, bytes_left: f64, now: f64) {
        self.catch_up(transfer);
        let held_by = &self.watched[transfer.index()].held_by;
        let longest = held_by.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(link, _)| *link);
        let passage = self.book(transfer, bytes_left);
        (passage.began, passage.ended) = (passage.began.min(now), now);
        passage.bottleneck = longest.unwrap_or(passage.bottleneck);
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
        let is_paid = cost <= monitor.budget && self.model.packet_bytes().is_none();
        if passed > 0.0 && (is_last || is_paid || passed > time * LONGEST_BLUR) {
            monitor.budget = monitor.budget.saturating_sub(cost);
            self.book_all(&mut monitor, time);
        }
        self.monitor = Some(monitor);
    }

    fn book_all(&mut self, monitor: &mut Monitor, time: f64) {
        let (since, has_changes, mut steady) =
            (monitor.last_look, std::mem::take(&mut monitor.has_changes), Vec::new());
        for id in (0..monitor.pacers.len() as u32).map(TransferId::from_number) {
            if !has_changes && self.sharing.has_kept_pace(monitor.pacers[id.index()], id, since) {
                continue;
            }
            monitor.catch_up(id);
            let Some(mut reading) = self.read(id, time) else { continue };
            let connection = self.transfers[id].connection;
            if connection != ConnectionId::NONE {
                reading.bytes_left += self.connections.bytes_after_stretch(connection);
            } else if reading.pacer != Pacer::None {
                steady.push(id);
            }
            reading.rate_alone = rate_alone(monitor.passage(id), time, &self.model, |link| *self.link(link));
            monitor.charge(id, since, &reading);
            monitor.book(id, reading.bytes_left);
            monitor.watched[id.index()].reading = reading;
        }
        monitor.loads.close_look(since, time);
        monitor.last_look = time;
        steady.into_iter().for_each(|id| monitor.begin_steady(id));
    }

    /// How a flowing or stalled transfer stands at `time`, except for its rate alone.
    fn read(&mut self, id: TransferId, time: f64) -> Option<Reading> {
        let transfer = self.transfers[id];
        let still = |bottleneck| Reading { time, bytes_left: transfer.bytes, bottleneck, ..Reading::default() };
        match transfer.phase {
            Phase::Free | Phase::Delayed => None,
            Phase::InPackets(stream) => Some(still(self.bottleneck_of_stream(stream))),
            Phase::Stalled => {
                Some(still(self.paths.dead_links(transfer.path, transfer.bytes > 0.0, &self.model).first().copied()))
            }
            Phase::Flowing => {
                let plan = self.paths.plan(transfer.path, true, &self.model);
                if let Some((pacer, cohort, link)) = self.sharing.cohort_moving(plan) {
                    let (bytes_left, rate) = (cohort.bytes_left(time), cohort.rate());
                    return Some(Reading { bytes_left, rate, pacer, ..still(Some(link)) });
                }
                let (cap, bytes_left) = (plan.cap, self.bytes_left(id, time));
                let link = self.sharing.bottleneck(id).or_else(|| {
                    let mut links = self.paths.route(transfer.path).iter().map(|hop| hop.link());
                    let caps = |spec: &LinkSpec| spec.medium == Medium::Unshared && spec.offered() <= cap;
                    links.find(|&link| caps(self.paths.specs.get(link)))
                });
                let rate = self.sharing.level(id) * transfer.bytes_per_work;
                Some(Reading { bytes_left, rate, pacer: Pacer::Solver, ..still(link) })
            }
        }
    }

    #[cold]
    pub(super) fn note_send(
        &mut self,
        transfer: Option<TransferId>,
        message: MessageId,
        [from, to]: [u32; 2],
        bytes: f64,
        now: f64,
    ) {
        let Some(path) = self.monitor.is_some().then(|| self.paths.open([from, to])).flatten() else { return };
        let route: Box<[Hop]> = self.paths.route(path).into();
        let course =
            self.paths.ways(path).map(|ways| Course { spread: Some(ways.crossings().into()), ..Course::default() });
        let began = now + self.model.start_delay(self.paths.latency(path));
        self.paths.close(path);
        // The narrowest link counts as the bottleneck unless a look finds another.
        let offered = |link: &u32| self.paths.specs.get(*link).offered();
        let narrowest = route.iter().map(|hop| hop.link()).min_by(|a, b| offered(a).total_cmp(&offered(b)));
        let bottleneck = narrowest.filter(|_| bytes > 0.0);
        let passage = Passage {
            from,
            to,
            route,
            bytes,
            began,
            ended: began,
            bottleneck,
            alone: 0.0,
            is_queued: false,
            terms: None,
            course: course.map(Box::new),
        };
        if let Some(monitor) = &mut self.monitor {
            monitor.note_send(transfer, message, passage);
        }
    }

    /// For a message that is no transfer itself, as it goes through a storage queue or is lost at once.
    pub(super) fn note_unsent(&mut self, message: MessageId, ends: [u32; 2], bytes: f64, now: f64) {
        self.note_send(None, message, ends, bytes, now);
        let is_queued = self.queue_between(ends[0], ends[1]).is_some();
        if let Some(passage) = self.monitor.as_mut().and_then(|it| it.passages[Kind::Message as usize].last_mut()) {
            (passage.began, passage.ended, passage.bottleneck, passage.is_queued) = (now, now, None, is_queued);
        }
    }

    /// A transfer with bytes `unsent`, or else the landing of a message's `passage`, has been moved to `path`.
    pub(super) fn note_move(
        &mut self,
        transfer: Option<TransferId>,
        passage: Option<usize>,
        path: PathId,
        unsent: f64,
        now: f64,
    ) {
        let passage = match (&mut self.monitor, transfer, passage) {
            (Some(monitor), Some(transfer), _) => monitor.book(transfer, unsent),
            (Some(monitor), None, Some(passage)) => &mut monitor.passages[Kind::Message as usize][passage],
            _ => return,
        };
        let old = passage.crossings_at(now).collect();
        passage.route = self.paths.route(path).into();
        let course = passage.course.get_or_insert_default();
        course.earlier.push((now, old));
        course.spread = self.paths.ways(path).map(|ways| ways.crossings().into());
    }

    /// The traffic of a run that ends at `now`, if it was kept. `declared` has the links as they were at the start.
    pub fn take_traffic(&mut self, declared: &Specs<LinkSpec>, now: f64) -> Option<Traffic> {
        self.monitor.as_ref()?;
        self.settle(now);
        self.look(now, true);
        let mut monitor = self.monitor.take()?;
        for (id, _) in self.transfers.iter().filter(|(_, transfer)| transfer.phase != Phase::Free) {
            monitor.catch_up(id);
            monitor.note_end(id, monitor.watched[id.index()].bytes_left, now);
        }
        let [passages, background, _] = monitor.passages;
        let mut traffic = Traffic { passages, background, loads: monitor.loads.finish(now), ..monitor.traffic };
        // A long transfer may see any number of changes of load, and none of them matters to it alone.
        let mut changes = traffic.changes.clone();
        changes
            .values_mut()
            .for_each(|changes| changes.dedup_by_key(|(_, spec)| (spec.bandwidth, spec.latency, spec.is_up)));
        for passage in &mut traffic.passages {
            let [alone, outage] = seconds_alone(passage, &self.model, declared, &changes);
            passage.alone = alone;
            if outage > 0.0 {
                passage.course.get_or_insert_default().outage[0] = outage;
            }
        }
        if self.model.packet_bytes().is_some() {
            name_bottlenecks(&mut traffic, declared);
            level_lumps(&mut traffic, declared);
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
