//! Plans how to cut data into segments, and down which tree each goes, so that a collective uses all links.
//!
//! The [overlay] has the pairs of ranks that are worth joining. A [forest] packs trees into the lanes that their routes
//! share. A [rehearsal] plays the segments through the solver, which gives their order and their time. More segments
//! fill the pipelines sooner, but each costs a message, so ever more are tried for as long as that pays.

mod forest;
mod overlay;
mod rehearsal;

pub use overlay::Overlay;

use forest::Forest;

/// Planning looks at the routes between all pairs of ranks, so larger groups get no plan.
pub const MOST_RANKS: u32 = 2048;
/// The numbers of segments that are tried for a single source. Each of several sources gets its share of them.
const SEGMENT_COUNTS: [usize; 9] = [1, 3, 10, 30, 90, 250, 600, 1200, 2400];
/// The most trees that are planned. Further segments use them again.
const MOST_TREES: usize = 600;
/// In a large group there are fewer trees, so that growing each once looks at no more connections than this.
const MOST_LOOKS: usize = 1_000_000;
/// No source gets a second segment if the plan would then have more messages than both of these allow.
const MOST_MESSAGES: usize = 200_000;
const MOST_MESSAGES_A_RANK: usize = 700;
/// More segments have to cut the time to this part of it.
const WORTHWHILE: f64 = 0.985;

/// The data that a collective moves. Ranks are numbered within the group.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Demand {
    /// The bits of each source's size in bytes.
    pub size: u64,
    /// The only source, or None if every rank is one.
    pub root: Option<u32>,
    /// The ranks that need the data, in rising order, or None if all do.
    pub targets: Option<Vec<u32>>,
    /// Whether the data is reduced on its way to the sources, instead of spreading from them.
    pub is_inward: bool,
}

/// The segments that one rank sends to another, in order. Segment `s` belongs to source number `s / pieces`.
pub struct Connection {
    pub from: u32,
    pub to: u32,
    pub segments: Vec<u32>,
}

pub struct Plan {
    /// The segments of each source.
    pub pieces: usize,
    /// The time until the last rank is done, if nothing else uses the declared links.
    pub seconds: f64,
    /// Sorted by sender and then by receiver.
    pub connections: Vec<Connection>,
}

impl Plan {
    pub fn messages(&self) -> usize {
        self.connections.iter().map(|connection| connection.segments.len()).sum()
    }
}

/// The seconds for which a message holds up its connection before any byte moves, and those after its last byte has
/// left, from its sender, its route's latency and its size.
pub type Delays<'d> = &'d dyn Fn(u32, f64, f64) -> [f64; 2];

/// The best plan that was found, or a source and a rank that no route joins to it. `overlay` is of the same direction
/// as the demand.
pub fn plan(overlay: &Overlay, demand: &Demand, delays: Delays) -> Result<Plan, [u32; 2]> {
    let sources: Vec<u32> = demand.root.map_or_else(|| (0..overlay.ranks()).collect(), |root| vec![root]);
    let mut counts = SEGMENT_COUNTS.map(|count| count.div_ceil(sources.len())).to_vec();
    counts.dedup();
    let most_messages = MOST_MESSAGES.max(MOST_MESSAGES_A_RANK * overlay.ranks() as usize);
    counts.retain(|pieces| *pieces == 1 || pieces * sources.len() * overlay.ranks() as usize <= most_messages);
    let most_trees = (MOST_LOOKS / overlay.arcs.len().max(1)).min(MOST_TREES).div_ceil(sources.len());

    let (mut best, mut forest): (Option<Plan>, Option<Forest>) = (None, None);
    let mut misses = 0;
    for pieces in counts {
        let (trees, bytes) = (pieces.min(most_trees), f64::from_bits(demand.size) / pieces as f64);
        let pieces = pieces / trees * trees;
        let packed = match forest.take().filter(|forest| forest.trees.len() == trees * sources.len()) {
            Some(same) => same,
            None => Forest::pack(overlay, &sources, demand.targets.as_deref(), [trees, pieces], bytes, delays)?,
        };
        let plan = rehearsal::play(overlay, &packed, pieces, f64::from_bits(demand.size) / pieces as f64, delays);
        forest = Some(packed);
        match &best {
            Some(best) if plan.seconds >= best.seconds * WORTHWHILE => misses += 1,
            _ => (best, misses) = (Some(plan), 0),
        }
        if misses == 2 {
            break;
        }
    }
    Ok(best.unwrap_or(Plan { pieces: 1, seconds: 0.0, connections: Vec::new() }))
}
