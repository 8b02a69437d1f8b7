//! A cluster's `shape`, as the fabric that it describes.

use std::sync::Arc;

use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::lang::value::Value;
use crate::network::topology::shapes::{Dragonfly, FatTree, Level, Shape, Torus};

fn count(value: &Value) -> Outcome<u32> {
    Ok(value.as_count("a fabric's `shape`")?.min(u32::MAX as usize) as u32)
}

fn counts(value: &Value) -> Outcome<Vec<u32>> {
    const MOST: usize = 1000;
    if value.sequence_length() > Some(MOST) {
        return Err(Diagnostic::error(format!("a list in a fabric's `shape` may hold at most {MOST} numbers")));
    }
    value.items("a fabric's `shape`")?.iter().map(count).collect()
}

/// Looks up `names` in the record `shape`. The first `required` of them must be present.
fn fields<'v, const N: usize>(shape: &'v Value, names: [&str; N], required: usize) -> Outcome<[Option<&'v Value>; N]> {
    let Value::Record(record) = shape else { return Err(shape.is_not("this fabric's `shape`", "a record")) };
    if let Some((unknown, _)) = record.fields().find(|(name, _)| !names.contains(&name.as_str())) {
        return Err(Diagnostic::error(format!("this fabric's `shape` has no `{unknown}`")).suggest(unknown, names));
    }
    let given = names.map(|name| record.fields().find(|(own, _)| own.as_str() == name).map(|(_, value)| value));
    match given[..required].iter().position(Option::is_none) {
        Some(missing) => Err(Diagnostic::error(format!("this fabric's `shape` needs `{}`", names[missing]))),
        None => Ok(given),
    }
}

fn fat_tree(shape: &Value) -> Outcome<FatTree> {
    let [children, parents, cables] = fields(shape, ["children", "parents", "cables"], 1)?;
    let children = children.map_or(Ok(Vec::new()), counts)?;
    let [parents, cables] = [parents, cables].map(|list| list.map_or(Ok(vec![1; children.len()]), counts));
    let (parents, cables) = (parents?, cables?);
    if parents.len() != children.len() || cables.len() != children.len() {
        return Err(Diagnostic::error("`children`, `parents` and `cables` need a number for each level"));
    }
    let level = |index: usize| Level { children: children[index], parents: parents[index], cables: cables[index] };
    FatTree::new((0..children.len()).map(level).collect())
}

fn dragonfly(shape: &Value) -> Outcome<Dragonfly> {
    let names = ["groups", "routers", "hosts", "chassis", "group_cables", "chassis_cables", "router_cables"];
    let given = fields(shape, names, 3)?.map(|field| field.map_or(Ok(1), count));
    let [groups, routers, hosts, chassis, a, b, c] = given;
    let widths = [a?, b?, c?];
    Dragonfly { groups: groups?, routers: routers?, hosts: hosts?, chassis: chassis?, widths, loses_chassis: false }
        .checked()
}

/// A sample `shape` for the fabric, for error messages. `None` for a fabric that takes no shape.
pub fn example(fabric: &str) -> Option<&'static str> {
    match fabric {
        "torus" => Some("[4, 4, 2]"),
        "fat_tree" => Some("{ children: [4, 4], parents: [1, 2] }"),
        "dragonfly" => Some("{ groups: 3, chassis: 2, routers: 4, hosts: 2 }"),
        _ => None,
    }
}

/// Builds a torus, fat tree or dragonfly from its `shape`. `fabric` must be one that has an [`example`].
pub fn shaped(fabric: &str, shape: &Value) -> Outcome<Arc<dyn Shape>> {
    Ok(match fabric {
        "torus" => Arc::new(Torus::new(counts(shape)?)?),
        "fat_tree" => Arc::new(fat_tree(shape)?),
        _ => Arc::new(dragonfly(shape)?),
    })
}
