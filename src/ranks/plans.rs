//! `packed_trees`: plans for the current group, each made once and shown to every rank from its own side.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::layout::Layout;
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::base::units::Dimension;
use crate::lang::env::Meter;
use crate::lang::value::group::Members;
use crate::lang::value::{Shape, Value};
use crate::network::packing::{self, Connection, Demand, MOST_RANKS, Overlay, Plan};
use crate::network::topology::no_route;

const ROLE: &str = "`packed_trees`";
/// The plans are forgotten when they hold more messages than this together.
const KEPT_MESSAGES: usize = 16 << 20;
/// What planning counts against the limit on steps, for each pair of ranks and for each message.
const STEPS_EACH: i64 = 10;

/// Overlays and plans by the hash of their group's members. They follow from the declared network alone.
#[derive(Clone, Default)]
pub struct Plans {
    overlays: FxHashMap<(u64, bool), Rc<Overlay>>,
    /// Each rank's record of a plan.
    views: FxHashMap<(u64, Demand), Rc<[Value]>>,
    messages: usize,
}

impl Plans {
    /// The record for the member at `position`, or `none` if the group is too large or uses a storage queue. A queue
    /// takes time and money for each request, which a plan does not count.
    pub fn packed_trees(
        &mut self,
        arguments: &[Value],
        (members, position): (&Members, u32),
        layout: &mut dyn Layout,
        meter: &mut Meter,
    ) -> Outcome<Value> {
        let key = (members.hash, demand(arguments, members.len())?);
        if members.len() > MOST_RANKS {
            return Ok(Value::None);
        }
        if !self.views.contains_key(&key) {
            if layout.uses_queue(members) {
                return Ok(Value::None);
            }
            if self.messages > KEPT_MESSAGES {
                *self = Plans::default();
            }
            let plan = self.plan(members, &key.1, layout, meter)?;
            self.messages += plan.messages() + members.len() as usize;
            meter.note_allocation(plan.messages() * size_of::<Value>());
            meter.fuel -= STEPS_EACH * plan.messages() as i64;
            self.views.insert(key.clone(), views(&plan, members.len()));
        }
        Ok(self.views[&key][position as usize].clone())
    }

    fn plan(
        &mut self,
        members: &Members,
        demand: &Demand,
        layout: &mut dyn Layout,
        meter: &mut Meter,
    ) -> Outcome<Plan> {
        let overlay = self.overlays.entry((members.hash, demand.is_inward)).or_insert_with(|| {
            meter.fuel -= STEPS_EACH * i64::from(members.len()).pow(2);
            let overheads = members.world_ranks().map(|rank| layout.overhead(rank)).collect();
            let route = |from, to| layout.route(members.world_rank(from), members.world_rank(to)).ok();
            Overlay::new(overheads, demand.is_inward, route).into()
        });
        let waits = |from, latency, bytes| layout.waits(members.world_rank(from), latency, bytes);
        packing::plan(overlay, demand, &waits).map_err(|ends| {
            let [source, other] = ends.map(|rank| layout.host_name(members.world_rank(rank)));
            if demand.is_inward { no_route(&other, &source) } else { no_route(&source, &other) }
        })
    }
}

fn demand(arguments: &[Value], ranks: u32) -> Outcome<Demand> {
    let given = |index: usize| Some(&arguments[index]).filter(|it| !matches!(it, Value::Absent | Value::None));
    let rank = |value: &Value| match value.as_int(ROLE)? {
        rank if (0..ranks.into()).contains(&rank) => Ok(rank as u32),
        rank => Err(Diagnostic::error(format!("{ROLE} has no rank {rank}: the ranks are 0 to {}", ranks - 1))),
    };
    let targets = given(2).map(|list| {
        let mut targets: Vec<u32> = list.items(ROLE)?.iter().map(rank).collect::<Outcome<_>>()?;
        targets.sort_unstable();
        targets.dedup();
        Ok::<_, Diagnostic>(targets)
    });
    Ok(Demand {
        size: arguments[0].as_amount(Dimension::DATA, ROLE)?.to_bits(),
        root: given(1).map(rank).transpose()?,
        targets: targets.transpose()?,
        is_inward: given(3).map_or(Ok(false), |it| it.as_bool(ROLE))?,
    })
}

/// `{ time, pieces, receives, sends }` for each rank. Both ends of a connection share its list of segments.
fn views(plan: &Plan, ranks: u32) -> Rc<[Value]> {
    let mut sides = vec![[Vec::new(), Vec::new()]; ranks as usize];
    for Connection { from, to, segments } in &plan.connections {
        let segments: Value = segments.iter().map(|&segment| Value::from(segment)).collect::<Vec<_>>().into();
        sides[*to as usize][0].push(Value::from(vec![Value::from(*from), segments.clone()]));
        sides[*from as usize][1].push(Value::from(vec![Value::from(*to), segments]));
    }
    let shape = Shape::of(&["time", "pieces", "receives", "sends"]);
    let view = |[receives, sends]: [Vec<Value>; 2]| {
        Value::record(&shape, vec![Value::seconds(plan.seconds), plan.pieces.into(), receives.into(), sends.into()])
    };
    sides.into_iter().map(view).collect()
}
