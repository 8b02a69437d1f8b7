//! Groups of ranks. A *world rank* is a rank's number in the whole run.

use std::cell::{OnceCell, RefCell};
use std::rc::{Rc, Weak};

use rustc_hash::FxHashMap;

use crate::base::hashing::mix;

/// A set of ranks with a message context of its own, like an MPI communicator.
#[derive(Debug)]
pub struct Group {
    pub members: Rc<Members>,
    /// Messages match only within one context.
    pub context: u64,
    /// The context of the block in which the group was made.
    pub block: u64,
}

impl Group {
    /// The group of `members` created under `context` and `block`. Ranks that pass equal arguments get the same group.
    pub fn derived(members: Rc<Members>, context: u64, block: u64) -> Rc<Group> {
        let context = mix(context, members.hash);
        let latest = members.latest.borrow().upgrade().filter(|group| group.context == context && group.block == block);
        latest.unwrap_or_else(|| {
            let group = Rc::new(Group { members, context, block });
            group.members.latest.replace(Rc::downgrade(&group));
            group
        })
    }
}

/// An ordered set of world ranks.
#[derive(Debug)]
pub struct Members {
    layout: Layout,
    len: u32,
    pub hash: u64,
    /// How the topology divides the members into parts, computed on first use.
    pub partition: OnceCell<Rc<Partition>>,
    /// The result of `levels()` for these members, computed on first use.
    pub levels: OnceCell<super::Value>,
    /// The last group made of these members, cached because the next rank most likely makes the same one.
    latest: RefCell<Weak<Group>>,
}

#[derive(Debug)]
enum Layout {
    Evenly { first: u32, step: u32 },
    Listed { ranks: Vec<u32>, positions: FxHashMap<u32, u32> },
}

impl Members {
    pub fn evenly(first: u32, step: u32, len: u32) -> Members {
        let step = if len > 1 { step } else { 1 };
        let hash = mix(mix(first.into(), step.into()), len.into());
        Members {
            layout: Layout::Evenly { first, step },
            len,
            hash,
            partition: OnceCell::new(),
            levels: OnceCell::new(),
            latest: RefCell::default(),
        }
    }

    /// `ranks` holds no rank twice.
    pub fn listed(ranks: &[u32]) -> Members {
        let first = ranks.first().copied().unwrap_or(0);
        let step = ranks.get(1).map_or(1, |second| second.saturating_sub(first));
        if ranks.windows(2).all(|pair| pair[1].checked_sub(pair[0]) == Some(step)) {
            return Members::evenly(first, step, ranks.len() as u32);
        }
        Members {
            layout: Layout::Listed { ranks: ranks.to_vec(), positions: ranks.iter().copied().zip(0..).collect() },
            len: ranks.len() as u32,
            hash: ranks.iter().fold(u64::MAX, |hash, &rank| mix(hash, rank.into())),
            partition: OnceCell::new(),
            levels: OnceCell::new(),
            latest: RefCell::default(),
        }
    }

    /// The members from position `start` up to `end`.
    pub fn slice(&self, start: u32, end: u32) -> Members {
        match &self.layout {
            Layout::Evenly { first, step } if start < end => Members::evenly(first + start * step, *step, end - start),
            Layout::Evenly { .. } => Members::listed(&[]),
            Layout::Listed { ranks, .. } => Members::listed(&ranks[start as usize..end as usize]),
        }
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.len
    }

    /// The world rank at `position`, which is below `len()`.
    #[inline]
    pub fn world_rank(&self, position: u32) -> u32 {
        match &self.layout {
            Layout::Evenly { first, step } => first + position * step,
            Layout::Listed { ranks, .. } => ranks[position as usize],
        }
    }

    #[inline]
    pub fn position(&self, world_rank: u32) -> Option<u32> {
        match &self.layout {
            Layout::Evenly { first, step } => {
                let offset = world_rank.checked_sub(*first)?;
                (offset % step == 0 && offset / step < self.len).then_some(offset / step)
            }
            Layout::Listed { positions, .. } => positions.get(&world_rank).copied(),
        }
    }

    pub fn world_ranks(&self) -> impl Iterator<Item = u32> + Clone {
        (0..self.len).map(|position| self.world_rank(position))
    }
}

/// Members divided into parts, which are numbered in order of their first members.
#[derive(Debug, Default)]
pub struct Partition {
    /// Each member's part, by the member's position.
    part_of: Vec<u32>,
    /// World ranks, part after part.
    sorted: Vec<u32>,
    starts: Vec<u32>,
    parts: RefCell<FxHashMap<u32, Rc<Members>>>,
    /// A cache for [`Partition::leaders`], keyed by the rank that replaces its part's first member, if any.
    leaders: RefCell<FxHashMap<Option<u32>, Rc<Members>>>,
    /// The last result of [`Partition::groups`], cached because the next rank most likely asks for the same.
    latest: RefCell<Weak<Groups>>,
}

impl Partition {
    /// Members with equal labels make a part.
    pub fn new(members: &Members, labels: impl Iterator<Item = u64>) -> Partition {
        let mut numbers = FxHashMap::default();
        let mut starts = vec![0];
        let mut number = |label| {
            let part = *numbers.entry(label).or_insert_with(|| {
                starts.push(0);
                starts.len() as u32 - 2
            });
            starts[part as usize + 1] += 1;
            part
        };
        let part_of: Vec<u32> = labels.map(&mut number).collect();
        for part in 1..starts.len() {
            starts[part] += starts[part - 1];
        }
        let mut next = starts.clone();
        let mut sorted = vec![0; part_of.len()];
        for (rank, &part) in members.world_ranks().zip(&part_of) {
            sorted[next[part as usize] as usize] = rank;
            next[part as usize] += 1;
        }
        Partition { part_of, sorted, starts, ..Partition::default() }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of maximal runs of consecutive members that lie in the same part.
    pub fn stretches(&self) -> usize {
        self.part_of.chunk_by(u32::eq).count()
    }

    pub fn part_of(&self, position: u32) -> u32 {
        self.part_of[position as usize]
    }

    pub fn ranks(&self, part: usize) -> &[u32] {
        &self.sorted[self.starts[part] as usize..self.starts[part + 1] as usize]
    }

    pub fn part(&self, part: usize) -> Rc<Members> {
        match self.ranks(part) {
            alone @ [_] => Rc::new(Members::listed(alone)),
            ranks => {
                self.parts.borrow_mut().entry(part as u32).or_insert_with(|| Members::listed(ranks).into()).clone()
            }
        }
    }

    /// The first member of each part, except that the world rank `chosen` stands for its own part `part`.
    pub fn leaders(&self, part: u32, chosen: u32) -> Rc<Members> {
        /// The most members that the cache holds in all.
        const KEPT: usize = 4_000_000;
        let substitute = Some(chosen).filter(|&chosen| chosen != self.ranks(part as usize)[0]);
        let mut cache = self.leaders.borrow_mut();
        if !cache.contains_key(&substitute) && cache.len() * self.len() > KEPT {
            cache.clear();
        }
        let build = || {
            let mut ranks: Vec<u32> = (0..self.len()).map(|part| self.ranks(part)[0]).collect();
            ranks[part as usize] = chosen;
            Rc::new(Members::listed(&ranks))
        };
        cache.entry(substitute).or_insert_with(build).clone()
    }

    /// The parts as groups made where `context` and `block` are current.
    pub fn groups(self: &Rc<Self>, members: &Rc<Members>, context: u64, block: u64) -> Rc<Groups> {
        let latest = self.latest.borrow().upgrade().filter(|groups| groups.context == context && groups.block == block);
        latest.unwrap_or_else(|| {
            let groups = Rc::new(Groups { partition: self.clone(), members: members.clone(), context, block });
            self.latest.replace(Rc::downgrade(&groups));
            groups
        })
    }
}

#[derive(Debug)]
pub struct Groups {
    pub partition: Rc<Partition>,
    members: Rc<Members>,
    context: u64,
    block: u64,
}

impl Groups {
    pub fn part_of(&self, world_rank: u32) -> Option<u32> {
        self.members.position(world_rank).map(|position| self.partition.part_of(position))
    }

    pub fn get(&self, part: usize) -> Rc<Group> {
        Group::derived(self.partition.part(part), self.context, self.block)
    }
}
