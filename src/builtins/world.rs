//! The built-ins that the virtual machine hands to whoever runs the task.

use super::{Action, Builtin, FREE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Print,
    Metric,
    Now,
    Host,
    Site,
    Latency,
    Bandwidth,
    ReadCsv,
    AwaitAny,
    Cancel,
    Group,
    Here,
    Parts,
    RankIn,
    Status,
    Watch,
    Unwatch,
    Agree,
}

impl Service {
    /// Names it in errors.
    pub fn role(self) -> &'static str {
        let is_mine = |builtin: &&Builtin| matches!(builtin.action, Action::Service(service) if service == self);
        RUN.iter()
            .chain(COORDINATION)
            .nth(self as usize)
            .filter(is_mine)
            .map_or("this function", |builtin| builtin.form)
    }
}

const fn service(form: &'static str, service: Service, doc: &'static str) -> Builtin {
    Builtin { form, cost: FREE, doc, action: Action::Service(service) }
}

// These two tables follow the order of `Service`.

pub const RUN: &[Builtin] = &[
    service("`print(...)`", Service::Print, "Adds a line to the output: the arguments, joined by spaces."),
    service(
        "`metric(name, value)`",
        Service::Metric,
        "Records a number or quantity. The report gives the count, least, mean and greatest under each name.",
    ),
    service("`now()`", Service::Now, "The simulated time."),
    service("`host(r?)`", Service::Host, "The name of the host of rank `r`, or of this rank."),
    service("`site(r?)`", Service::Site, "The innermost `site` around that host, else its cluster, else the host."),
    service("`latency(a, b)`", Service::Latency, "The declared latency of the route from rank `a` to rank `b`."),
    service("`bandwidth(a, b)`", Service::Bandwidth, "The least declared bandwidth on that route."),
    service(
        "`read_csv(path)`",
        Service::ReadCsv,
        "A record for each row of a CSV file, with the header's names. Cells that spell a number or quantity become \
         one, and empty cells `none`. The path is relative to the calling file. For constants and topologies only.",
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
        "`rank_in(group, r?)`",
        Service::RankIn,
        "The number that rank `r`, or this rank, has in `group`, or `none`.",
    ),
    service("`status(body)`", Service::Status, "For a protocol: `{ sent, received, idle, ended }` of its body."),
    service(
        "`watch(body, kinds)`",
        Service::Watch,
        "For a protocol: waits for the body's next event of those kinds, and gives `{ kind, peer, value }`.",
    ),
    service(
        "`unwatch(body, kinds)`",
        Service::Unwatch,
        "For a protocol: says that it will never watch those kinds, so that their events need not be kept.",
    ),
    service(
        "`agree(name, terms, algorithm?)`",
        Service::Agree,
        "Fails unless all ranks of the current `isolated` block give the same `name` and record of `terms`. It sends \
         nothing and never waits. With `algorithm`, the report counts one run of it under `name`.",
    ),
];
