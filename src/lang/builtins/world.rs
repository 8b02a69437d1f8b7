//! The built-ins that need simulation state: the virtual machine pauses the task, and its caller performs them.

use super::{Action, Builtin, FREE};
use crate::lang::value::Value;
use crate::lang::value::group::Members;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Print,
    Metric,
    Phase,
    Now,
    Host,
    Site,
    Latency,
    Bandwidth,
    Route,
    Neighbours,
    Levels,
    PackedTrees,
    SpendCopying,
    SpendReducing,
    Restarts,
    Keep,
    Kept,
    ReadCsv,
    ReadNetwork,
    AwaitAny,
    Cancel,
    Group,
    Here,
    Parts,
    PartOf,
    RankIn,
    Status,
    Watch,
    Unwatch,
    Stop,
    Agree,
    NoteAlgorithm,
    NoteChoice,
    NextAction,
    EndAction,
    Answer,
    RecordedLine,
    Peek,
    AwaitMail,
    Progress,
    EagerLimit,
    TimeOfRounds,
    CutBandwidth,
    LayoutOf,
    Memo,
    HasComeUp,
    FromFirst,
    JoinDecision,
    JoinEqualCall,
    IsOneLevel,
    Roles,
    MeetAtOnce,
}

impl Service {
    /// The result of a built-in without arguments, if the current group knows it from an earlier call.
    #[inline(never)]
    pub fn known_result(self, members: &Members) -> Option<Value> {
        match self {
            Service::Levels => members.levels.get().cloned(),
            Service::IsOneLevel => members.partition.get().map(|it| Value::Bool(it.len() == members.len() as usize)),
            _ => None,
        }
    }

    /// The built-in's name as error messages give it.
    pub fn role(self) -> &'static str {
        let is_mine = |builtin: &&Builtin| matches!(builtin.action, Action::Service(service) if service == self);
        RUN.iter()
            .chain(COORDINATION)
            .chain(PRIVATE)
            .nth(self as usize)
            .filter(is_mine)
            .map_or("this function", |builtin| builtin.form)
    }
}

const fn service(form: &'static str, service: Service, doc: &'static str) -> Builtin {
    Builtin { form, cost: FREE, doc, action: Action::Service(service) }
}

// These three tables follow the order of `Service`.

pub const RUN: &[Builtin] = &[
    service("`print(...)`", Service::Print, "Adds a line to the output: the arguments, joined by spaces."),
    service(
        "`metric(name, value)`",
        Service::Metric,
        "Records a number or quantity. The report gives the count, least, mean, greatest, sum and \
         [percentiles](phases.md#metrics) under each name.",
    ),
    service(
        "`phase(name)`",
        Service::Phase,
        "Puts this rank in the [phase](phases.md) of that name, or with `none` in no phase. It takes no time, and gives \
         the name of the phase before, or `none`.",
    ),
    service("`now()`", Service::Now, "The simulated time."),
    service("`host(r?)`", Service::Host, "The name of the host of rank `r`, or of this rank."),
    service("`site(r?)`", Service::Site, "The innermost `site` around that host, else its cluster, else the host."),
    service("`latency(a, b)`", Service::Latency, "The declared latency of the route from rank `a` to rank `b`."),
    service("`bandwidth(a, b)`", Service::Bandwidth, "The least declared bandwidth on that route."),
    service(
        "`route(a, b)`",
        Service::Route,
        "A `{ link, forward, bandwidth, latency, medium }` for each link on that route, as declared. `forward` is whether \
         it is crossed from its first end.",
    ),
    service(
        "`neighbours()`",
        Service::Neighbours,
        "A `{ rank, latency, bandwidth }` for each rank on another host to which a path leads through no third host, \
         in order of rank. The figures are the declared ones of that path, whether or not messages take it.",
    ),
    service(
        "`levels()`",
        Service::Levels,
        "A summary of how `parts()` cuts the current group, then its largest part, and so on: for each cut, \
         `{ ranks, parts, stretches, latency, bandwidth, total_bandwidth, shared, overhead }`. `stretches` counts the \
         rows of consecutive ranks in one part. From the first part's leader to up to 64 others, `latency` and `bandwidth` \
         are the worst, and `total_bandwidth` is that to all at once. `shared` is whether the parts share one medium, and \
         `overhead` is what that leader's host spends on a message.",
    ),
    service(
        "`packed_trees(size, root?, targets?, inward?)`",
        Service::PackedTrees,
        "Plans trees that spread `size` from `root`, or else from every rank, to the `targets`, or else to all; or with \
         `inward`, that reduce it the other way. It gives this rank's part, `{ time, pieces, receives, sends }`, or \
         `none` for more than 2048 ranks or through a storage queue. [Packed collectives](packing.md#the-planner) \
         explains it.",
    ),
    service(
        "`spend_copying(size)`",
        Service::SpendCopying,
        "Takes the time in which this rank would copy so much data: none, unless its host has a `copy_bandwidth`.",
    ),
    service(
        "`spend_reducing(size)`",
        Service::SpendReducing,
        "Takes the time in which this rank would combine two vectors of that size: none, unless its host has a \
         `reduce_bandwidth`.",
    ),
    service("`restarts()`", Service::Restarts, "How often this rank has started again after a crash."),
    service(
        "`has_come_up()`",
        Service::HasComeUp,
        "Whether this rank started again, or late, since its host was down.",
    ),
    service("`keep(key, value)`", Service::Keep, "Stores a value that survives this rank's crashes. It takes no time."),
    service(
        "`kept(key, default?)`",
        Service::Kept,
        "The value that this rank last gave `keep` for the key, or else `default`, or else `none`.",
    ),
    service(
        "`read_csv(path)`",
        Service::ReadCsv,
        "A record for each row of a CSV file, with the header's names. Cells that spell a number or quantity become \
         one, and empty cells `none`. The path is relative to the calling file. For constants and topologies only.",
    ),
    service(
        "`read_network(path, settings?)`",
        Service::ReadNetwork,
        "In a topology: adds the hosts and links of another tool's file, as `--topology` reads it. `settings` is a record \
        with any of that format's params. The path is relative to the calling file.",
    ),
];

pub const COORDINATION: &[Builtin] = &[
    service(
        "`await_any(handles)`",
        Service::AwaitAny,
        "Waits until one of the tasks is done, and gives `{ index, value }`. The lowest index wins a tie.",
    ),
    service("`cancel(handle)`", Service::Cancel, "Stops a task, or each of a list. One that is done stays done."),
    service(
        "`group(members, key?)`",
        Service::Group,
        "The group of these ranks, in this order. Made twice in one place it is the same group, unless `key` differs.",
    ),
    service("`here()`", Service::Here, "The current group, with its messages, to go back to with `within`."),
    service(
        "`parts(root?)`",
        Service::Parts,
        "The current group, cut at the outermost level of the topology at which its members differ: \
         `{ groups, index, leaders }`. This rank is in `groups[index]`. `leaders` is the group of each part's first \
         rank, except that `root` leads its own part.",
    ),
    service(
        "`part_of(groups, r)`",
        Service::PartOf,
        "The index of rank `r`'s group in the `groups` of a `parts()`, or `none`.",
    ),
    service(
        "`rank_in(group, r?)`",
        Service::RankIn,
        "The number that rank `r`, or this rank, has in `group`, or `none`.",
    ),
    service(
        "`status(body)`",
        Service::Status,
        "For a protocol: `{ sent, received, idle, ended }` of its body. The first two count messages.",
    ),
    service(
        "`watch(body, kinds)`",
        Service::Watch,
        "For a protocol: waits for the body's next event of those kinds, and gives `{ kind, peer, value }`. The \
         kinds are `\"sent\"`, `\"received\"`, `\"idle\"`, `\"eureka\"`, `\"ended\"`, and `\"mail\"` for each message that \
         the protocol itself can receive.",
    ),
    service(
        "`unwatch(body, kinds)`",
        Service::Unwatch,
        "For a protocol: discards the events of those kinds, and keeps no more until it next watches them.",
    ),
    service("`stop(body)`", Service::Stop, "For a protocol: stops the body now, instead of when the protocol returns."),
    service(
        "`agree(name, terms, hint?)`",
        Service::Agree,
        "Fails unless all ranks of the current `isolated` block give the same `name` and record of `terms`. It sends \
         nothing and never waits. It gives the `hint` of the first rank to call it; over real MPI, each rank's own.",
    ),
    service(
        "`note_algorithm(name, algorithm)`",
        Service::NoteAlgorithm,
        "Counts one run of a collective's algorithm, for the report. One rank calls it.",
    ),
    service(
        "`note_choice(name, algorithm)`",
        Service::NoteChoice,
        "Notes that `\"auto\"` chose this algorithm for a collective, which a sweep shows in a column.",
    ),
];

/// Built-ins that only the standard library and the replay drivers of recordings can call.
pub const PRIVATE: &[Builtin] = &[
    service(
        "`next_action()`",
        Service::NextAction,
        "This rank's next recorded action, or `none` after the last. Reports then show the task at that action's line.",
    ),
    service("`end_action(number)`", Service::EndAction, "Tells a schedule that one of its operations has ended."),
    service(
        "`answer(values, is_poll)`",
        Service::Answer,
        "Answers the question of a rank that `gcs exec` steers. After a poll, it also says for how long nothing will change.",
    ),
    service(
        "`recorded_line(line?)`",
        Service::RecordedLine,
        "The line at which reports show this task, which it then moves to `line`. At `none`, they leave its waits out.",
    ),
    service(
        "`peek(source, label)`",
        Service::Peek,
        "`[source, tag]` of the message that such a receive would take now, or `none`. The message stays.",
    ),
    service(
        "`await_mail(source, label, gives_up)`",
        Service::AwaitMail,
        "Waits until `peek` may find another message, or for a `source` of `none`, one in any group. If it `gives_up`, \
         it gives `false` when nothing else can happen.",
    ),
    service(
        "`progress(handle)`",
        Service::Progress,
        "Whether the task is done, or `[source, tag]` while it receives a message that it has matched.",
    ),
    service("`eager_limit()`", Service::EagerLimit, "The size above which a send waits for its receive."),
    service(
        "`time_of_rounds(rounds)`",
        Service::TimeOfRounds,
        "An estimate of the time of these rounds on the declared routes, or `none` if a route is missing. A round is \
         `[sends, times, is_pipeline]`, and a send `[sender, one or more receivers, size]`.",
    ),
    service(
        "`cut_bandwidth(inside)`",
        Service::CutBandwidth,
        "A rate that the routes between these ranks and the rest of the group exceed in neither direction.",
    ),
    service(
        "`layout_of(some)`",
        Service::LayoutOf,
        "`{ levels, parts }` for a list of ranks: what `levels()` gives in their group, and the ranks of each part.",
    ),
    service(
        "`memo(key, value?)`",
        Service::Memo,
        "Keeps `value` under a key for all ranks of this group, and gives what is kept there, or `none`. It may be \
         forgotten, and over MPI each process has its own, so it has to follow from the key and the declared network.",
    ),
    service("`from_first(value)`", Service::FromFirst, "The twin of the function in `std/costs.gcs`."),
    service("`join_decision()`", Service::JoinDecision, "The twin of the function in `std/costs.gcs`."),
    service(
        "`join_equal_call(name, using, size, root, op, op_name, commutes)`",
        Service::JoinEqualCall,
        "The twin of the function in `std/calls.gcs`.",
    ),
    service("`is_one_level()`", Service::IsOneLevel, "The twin of the function in `std/trees.gcs`."),
    service("`roles(root)`", Service::Roles, "The twin of the function in `std/bcast.gcs`."),
    service("`meet_at_once()`", Service::MeetAtOnce, "The twin of the function in `std/barrier.gcs`."),
];
