//! The rules of "The packet model" in `docs/timing.md`, without any code of the simulator.
//!
//! Links never change here, so the time at which a packet leaves a queue is worked out as soon as it joins it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{Case, Medium, Sender};

const PACKET_BYTES: u32 = 1448;
const HEADER_BYTES: u32 = 64;
const LEAST_WINDOW: f64 = 10.0;

/// The rules that a case may or may not reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    WaitsBehindAnotherConnection,
    WaitsBehindTheOtherDirection,
    WaitsOnAnUnsharedLink,
    PassesInABurst,
    MessagesShareAPacket,
    WindowGrowsByOne,
    WindowStopsAtTheBacklog,
    WindowStopsAtTwiceItsUse,
    WindowStopsAtTheLargest,
    WindowOfOnePacket,
    WindowHalvesInAPause,
    WindowDoublesAfterAPause,
    SendReturnsIntoTheBuffer,
    AnswerWaitsForTheReceive,
    AnswerWaitsForTheRequest,
}

use Rule::*;

impl Rule {
    pub const ALL: [Rule; 15] = [
        WaitsBehindAnotherConnection,
        WaitsBehindTheOtherDirection,
        WaitsOnAnUnsharedLink,
        PassesInABurst,
        MessagesShareAPacket,
        WindowGrowsByOne,
        WindowStopsAtTheBacklog,
        WindowStopsAtTwiceItsUse,
        WindowStopsAtTheLargest,
        WindowOfOnePacket,
        WindowHalvesInAPause,
        WindowDoublesAfterAPause,
        SendReturnsIntoTheBuffer,
        AnswerWaitsForTheReceive,
        AnswerWaitsForTheRequest,
    ];
}

/// The index of a sender, and that of one of its messages.
pub type MessageId = (usize, usize);
/// The sending and the receiving host of a connection.
type Ends = (usize, usize);
/// A link, and whether it is crossed towards the root of the tree.
type Hop = (usize, bool);
/// A link, the direction unless the link is shared, and the connection if it is unshared.
type QueueId = (usize, Option<bool>, Option<Ends>);

/// Orders events: by time, then packets before tasks, tasks by rank and sender, and the rest as they were planned.
type Turn = (u64, Option<(usize, usize)>, usize);

#[derive(Default)]
pub struct Times {
    pub returned: Option<f64>,
    pub arrived: Option<f64>,
}

#[derive(Clone, Copy)]
enum Content {
    Message,
    Request,
    Answer,
}

enum Cargo {
    Data { bytes: u32, wants_acknowledgement: bool },
    Acknowledgement { packets: u32 },
}

struct Packet {
    connection: Ends,
    cargo: Cargo,
    hops_left: VecDeque<Hop>,
}

enum Event {
    /// A packet reaches its next link, or the end of its route.
    Reach(Packet),
    Send(MessageId),
    PostReceive(MessageId),
}

/// The state of a link's queue once its last packet has left.
struct Queue {
    empty_at: f64,
    saved_bytes: f64,
    last_user: (Ends, Hop),
}

#[derive(Default)]
struct Connection {
    /// The bytes that have been put into the stream, that have entered the window, and that have arrived.
    written: u32,
    entered: u32,
    received: u32,
    /// What is in the stream and has not arrived, each with the position of its end.
    contents: VecDeque<(u32, Content, MessageId)>,
    /// The sends that have not returned, each with the position of its message's end.
    blocked: VecDeque<(u32, MessageId)>,
    window: f64,
    doubles_until: f64,
    unacknowledged: u32,
    most_unacknowledged: u32,
    last_acknowledgement: f64,
    /// The packets that the receiver has got since its last acknowledgement.
    owed: u32,
}

struct Run<'c> {
    case: &'c Case,
    now: f64,
    events: BTreeMap<Turn, Event>,
    planned: usize,
    queues: BTreeMap<QueueId, Queue>,
    /// When packets reach hosts, and from which queues.
    landings: Vec<(usize, f64, QueueId)>,
    connections: BTreeMap<Ends, Connection>,
    /// The rendezvous that have either their request or their receive.
    half_met: BTreeSet<MessageId>,
    times: BTreeMap<MessageId, Times>,
    reached: BTreeSet<Rule>,
}

/// The times of all messages, and the rules that they have reached. `None` if packets from two queues reach a host in
/// one instant, since the manual leaves their order open.
pub fn run(case: &Case) -> Option<(BTreeMap<MessageId, Times>, BTreeSet<Rule>)> {
    let mut run = Run {
        case,
        now: 0.0,
        events: BTreeMap::new(),
        planned: 0,
        queues: BTreeMap::new(),
        landings: Vec::new(),
        connections: BTreeMap::new(),
        half_met: BTreeSet::new(),
        times: BTreeMap::new(),
        reached: BTreeSet::new(),
    };
    for (sender, Sender { messages, .. }) in case.senders.iter().enumerate() {
        run.plan(messages[0].pause, Event::Send((sender, 0)));
        for (index, message) in messages.iter().enumerate() {
            run.plan(message.posted, Event::PostReceive((sender, index)));
        }
    }
    while let Some(((time, ..), event)) = run.events.pop_first() {
        run.now = f64::from_bits(time);
        match event {
            Event::Reach(packet) => run.reach(packet),
            Event::Send(id) if run.is_rendezvous(id) => run.write(id, Content::Request),
            Event::Send(id) => run.write(id, Content::Message),
            Event::PostReceive(id) if run.is_rendezvous(id) => run.meet(id, AnswerWaitsForTheReceive),
            Event::PostReceive(_) => {}
        }
    }
    run.landings.sort_by_key(|&(host, time, _)| (host, time.to_bits()));
    let is_tie = |[a, b]: &[(usize, f64, QueueId); 2]| a.0 == b.0 && b.1 - a.1 <= 1e-12 * b.1 && a.2 != b.2;
    (!run.landings.array_windows().any(is_tie)).then_some((run.times, run.reached))
}

impl Case {
    /// The one way through the tree. A parent has a lower number than its children.
    fn route(&self, (from, to): Ends) -> VecDeque<Hop> {
        if from == to {
            VecDeque::new()
        } else if from > to {
            [(from - 1, true)].into_iter().chain(self.route((self.links[from - 1].parent, to))).collect()
        } else {
            self.route((from, self.links[to - 1].parent)).into_iter().chain([(to - 1, false)]).collect()
        }
    }

    fn round_trip(&self, ends: Ends) -> f64 {
        2.0 * self.route(ends).iter().map(|&(link, _)| self.links[link].latency).sum::<f64>()
    }

    /// The manual's `P`.
    fn packets_in_round_trip(&self, ends: Ends) -> f64 {
        let bandwidths = self.route(ends).into_iter().map(|(link, _)| self.links[link].bandwidth);
        bandwidths.fold(f64::INFINITY, f64::min) * self.round_trip(ends) / f64::from(PACKET_BYTES)
    }
}

impl Run<'_> {
    fn plan(&mut self, time: f64, event: Event) {
        let task = match event {
            Event::Reach(_) => None,
            Event::Send((sender, _)) => Some((self.case.senders[sender].from, sender)),
            Event::PostReceive((sender, _)) => Some((self.case.senders[sender].to, sender)),
        };
        self.planned += 1;
        self.events.insert((time.to_bits(), task, self.planned), event);
    }

    fn note(&mut self, rule: Rule, is_reached: bool) {
        self.reached.extend(is_reached.then_some(rule));
    }

    fn connection(&mut self, ends: Ends) -> &mut Connection {
        self.connections.entry(ends).or_insert_with(|| Connection { window: LEAST_WINDOW, ..Connection::default() })
    }

    fn is_rendezvous(&self, (sender, index): MessageId) -> bool {
        self.case.eager_limit.is_some_and(|limit| self.case.senders[sender].messages[index].bytes > limit)
    }

    /// The request has arrived, or the receive is posted. The later of the two sends the answer.
    fn meet(&mut self, id: MessageId, rule_if_later: Rule) {
        if !self.half_met.insert(id) {
            self.note(rule_if_later, true);
            self.write(id, Content::Answer);
        }
    }

    fn write(&mut self, id: MessageId, content: Content) {
        let Sender { from, to, ref messages } = self.case.senders[id.0];
        let (ends, bytes) = match content {
            Content::Message => ((from, to), messages[id.1].bytes),
            Content::Request => ((from, to), 0),
            Content::Answer => ((to, from), 0),
        };
        self.end_pause(ends);
        let connection = self.connection(ends);
        connection.written += bytes + HEADER_BYTES;
        connection.contents.push_back((connection.written, content, id));
        if let Content::Message = content {
            connection.blocked.push_back((connection.written, id));
        }
        self.fill_window(ends);
    }

    fn end_pause(&mut self, ends: Ends) {
        let (now, period) = (self.now, 0.2 + self.case.round_trip(ends));
        let connection = self.connection(ends);
        let (before, halvings) = (connection.window, ((now - connection.last_acknowledgement) / period) as i32);
        if connection.unacknowledged == 0 && halvings > 0 {
            connection.window = (before / 2f64.powi(halvings)).max(LEAST_WINDOW);
            connection.doubles_until = connection.doubles_until.max(0.75 * before);
            self.note(WindowHalvesInAPause, before > 2f64.powi(halvings) * LEAST_WINDOW);
        }
    }

    /// Sends the packets for which the window has room, and lets the sends return whose rest fits in the buffer.
    fn fill_window(&mut self, ends: Ends) {
        let host = &self.case.hosts[ends.0];
        let largest = host.largest_window.map_or(u32::MAX, |bytes| (bytes / PACKET_BYTES).max(1));
        while let connection = self.connection(ends)
            && connection.entered < connection.written
            && connection.unacknowledged < largest.min(connection.window as u32)
        {
            let (start, bytes) = (connection.entered, PACKET_BYTES.min(connection.written - connection.entered));
            connection.entered += bytes;
            connection.unacknowledged += 1;
            connection.most_unacknowledged = connection.most_unacknowledged.max(connection.unacknowledged);
            let is_last = connection.entered == connection.written;
            let is_at_largest = connection.unacknowledged == largest && largest < connection.window as u32;
            let joins_messages = connection.contents.iter().any(|&(end, ..)| start < end && end < start + bytes);
            self.note(MessagesShareAPacket, joins_messages);
            self.note(WindowStopsAtTheLargest, is_at_largest && !is_last);
            self.note(WindowOfOnePacket, largest == 1 && !is_last);
            self.launch(ends, Cargo::Data { bytes, wants_acknowledgement: is_last || largest == 1 }, ends);
        }
        let entered = self.connection(ends).entered;
        while let Some((end, id)) = self.connection(ends).blocked.pop_front_if(|it| it.0 <= entered + host.buffer) {
            self.note(SendReturnsIntoTheBuffer, end > entered);
            self.times.entry(id).or_default().returned = Some(self.now);
            if let Some(next) = self.case.senders[id.0].messages.get(id.1 + 1) {
                self.plan(self.now + next.pause, Event::Send((id.0, id.1 + 1)));
            }
        }
    }

    fn launch(&mut self, connection: Ends, cargo: Cargo, way: Ends) {
        self.plan(self.now, Event::Reach(Packet { connection, cargo, hops_left: self.case.route(way) }));
    }

    fn reach(&mut self, mut packet: Packet) {
        match (packet.hops_left.pop_front(), &packet.cargo) {
            (Some(hop), &Cargo::Data { bytes, .. }) => self.cross(hop, bytes, packet),
            (Some(hop), Cargo::Acknowledgement { .. }) => self.cross(hop, HEADER_BYTES, packet),
            (None, &Cargo::Data { bytes, wants_acknowledgement }) => {
                self.receive(packet.connection, bytes, wants_acknowledgement)
            }
            (None, &Cargo::Acknowledgement { packets }) => self.acknowledge(packet.connection, packets),
        }
    }

    fn cross(&mut self, hop @ (index, is_upward): Hop, bytes: u32, packet: Packet) {
        let (link, now, user) = (&self.case.links[index], self.now, (packet.connection, hop));
        let (capacity, burst, bytes) = (link.bandwidth * (1.0 - link.load), f64::from(link.burst), f64::from(bytes));
        let direction = (link.medium != Medium::Shared).then_some(is_upward);
        let owner = (link.medium == Medium::Unshared).then_some(packet.connection);
        let unused = Queue { empty_at: 0.0, saved_bytes: burst, last_user: user };
        let queue = self.queues.entry((index, direction, owner)).or_insert(unused);

        let (start, ahead) = (now.max(queue.empty_at), queue.last_user);
        let saved = burst.min(queue.saved_bytes + capacity * (start - queue.empty_at));
        let leaves = start + (bytes - saved).max(0.0) / capacity;
        *queue = Queue { empty_at: leaves, saved_bytes: (saved - bytes).max(0.0), last_user: user };
        self.note(PassesInABurst, saved >= bytes);
        self.note(WaitsBehindAnotherConnection, start > now && ahead.0 != packet.connection);
        self.note(WaitsBehindTheOtherDirection, start > now && ahead.1 != hop);
        self.note(WaitsOnAnUnsharedLink, start > now && owner.is_some());
        let host = if is_upward { link.parent } else { index + 1 };
        self.landings.push((host, leaves + link.latency, (index, direction, owner)));
        self.plan(leaves + link.latency, Event::Reach(packet));
    }

    fn receive(&mut self, ends: Ends, bytes: u32, wants_acknowledgement: bool) {
        let connection = self.connection(ends);
        connection.received += bytes;
        connection.owed += 1;
        let received = connection.received;
        if wants_acknowledgement || connection.owed == 2 {
            let packets = std::mem::take(&mut connection.owed);
            self.launch(ends, Cargo::Acknowledgement { packets }, (ends.1, ends.0));
        }
        while let Some((_, content, id)) = self.connection(ends).contents.pop_front_if(|it| it.0 <= received) {
            match content {
                Content::Message => self.times.entry(id).or_default().arrived = Some(self.now),
                Content::Request => self.meet(id, AnswerWaitsForTheRequest),
                Content::Answer => self.write(id, Content::Message),
            }
        }
    }

    fn acknowledge(&mut self, ends: Ends, packets: u32) {
        let (now, held) = (self.now, self.case.packets_in_round_trip(ends));
        let with_backlog = held + f64::from(self.case.hosts[ends.0].backlog) / f64::from(PACKET_BYTES);
        let connection = self.connection(ends);
        connection.unacknowledged -= packets;
        connection.last_acknowledgement = now;
        let (before, twice_the_use) = (connection.window, 2.0 * f64::from(connection.most_unacknowledged));
        let doubles = before < held + 16.0 || before < connection.doubles_until;
        let grown = before + if doubles { f64::from(packets) } else { f64::from(packets) / before };
        let window = grown.min(with_backlog).min(twice_the_use).max(LEAST_WINDOW);
        connection.window = window;
        self.note(WindowGrowsByOne, !doubles && window.floor() > before.floor());
        self.note(WindowDoublesAfterAPause, doubles && before >= held + 16.0 && window > before);
        self.note(WindowStopsAtTheBacklog, window < grown && window == with_backlog);
        self.note(WindowStopsAtTwiceItsUse, window < grown && window == twice_the_use);
        self.fill_window(ends);
    }
}
