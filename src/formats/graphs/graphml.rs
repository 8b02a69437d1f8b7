//! GraphML. Data is named by its key's `attr.name`, since the keys' ids mean nothing.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::Graph;
use super::item::{Direction, Item, is_true};
use crate::base::diagnostic::{Diagnostic, Outcome};
use crate::formats::xml::Element;
use crate::formats::{Input, check_name};

fn children<'e>(element: &'e Element, name: &'static str) -> impl Iterator<Item = &'e Element> {
    element.children.iter().filter(move |child| child.name == name)
}

/// The elements inside the element's data, in which editors keep their drawing.
fn drawing(element: &Element) -> Vec<&Element> {
    let (mut found, mut pending) = (Vec::new(), Vec::from_iter(children(element, "data").flat_map(|it| &it.children)));
    pending.reverse();
    while let Some(next) = pending.pop() {
        found.push(next);
        pending.extend(next.children.iter().rev());
    }
    found
}

/// The texts that yEd shows at a node or an edge, each on one line.
fn drawn_labels(element: &Element) -> impl Iterator<Item = String> {
    let texts = drawing(element).into_iter().filter_map(|part| match part.name.as_str() {
        "nodelabel" | "edgelabel" | "label.text" => Some(part.text.as_str()),
        "label" => part.attribute("Text"),
        _ => None,
    });
    texts.map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
}

/// Whether yEd draws an arrow at the edge's source, and at its target.
fn drawn_arrows(edge: &Element) -> Option<[bool; 2]> {
    let arrows = drawing(edge).into_iter().find(|part| part.name == "arrows")?;
    Some(["source", "target"].map(|end| arrows.attribute(end).is_some_and(|shape| shape != "none")))
}

/// The `<key>` declarations for nodes, or those for edges.
struct Keys<'e> {
    /// The attribute's name for each key's id.
    names: FxHashMap<Option<&'e str>, &'e str>,
    /// The `<default>` of each attribute, by its name in lower case.
    defaults: Rc<IndexMap<String, String>>,
}

impl<'e> Keys<'e> {
    /// Collects the keys for that `kind` of element. Of two keys with one id or name, the first counts.
    fn of(kind: &str, root: &'e Element) -> Self {
        let applies =
            |key: &&Element| key.attribute("for").is_none_or(|it| [kind, "all"].contains(&&*it.to_lowercase()));
        let (mut names, mut defaults) = (FxHashMap::default(), IndexMap::new());
        for key in children(root, "key").filter(applies) {
            let Some(name) = key.attribute("attr.name").or(key.attribute("id")) else { continue };
            names.entry(key.attribute("id")).or_insert(name);
            if let Some(default) = children(key, "default").next() {
                defaults.entry(name.to_ascii_lowercase()).or_insert_with(|| default.text.clone());
            }
        }
        // No attribute that is read has so long a name.
        names.retain(|_, name| check_name(name).is_ok());
        Keys { names, defaults: Rc::new(defaults) }
    }

    /// A node or edge with the element's `own` XML attributes, then its data, then the `label` of its drawing.
    fn item(&self, element: &Element, own: &[&str], label: Option<String>) -> Item {
        let own = own.iter().filter_map(|name| Some((name.to_string(), element.attribute(name)?.to_string())));
        let data = children(element, "data").filter_map(|data| {
            let key = data.attribute("key");
            Some((self.names.get(&key).copied().or(key)?.to_string(), data.text.clone()))
        });
        let attributes = own.chain(data).chain(label.map(|text| ("label".to_string(), text))).collect();
        Item { attributes, defaults: Some(self.defaults.clone()), offset: element.offset, ..Item::default() }
    }
}

pub fn parse(input: &Input, root: &Element) -> Outcome<Graph> {
    let refuse = |element: &Element, message: &str, help: &str| {
        input.locate(element.offset, Diagnostic::error(message).help(help))
    };
    let graphs: Vec<&Element> = children(root, "graph").collect();
    let mut pending = match graphs[..] {
        [graph] => vec![graph],
        [] => return Err(refuse(root, "the file has no <graph>", "check that it is the right file")),
        [_, second, ..] => {
            return Err(refuse(second, "the file has a second <graph>", "put each into a file of its own"));
        }
    };
    let (mut found, [node_keys, edge_keys]) = (Graph::default(), ["node", "edge"].map(|kind| Keys::of(kind, root)));
    while let Some(graph) = pending.pop() {
        let is_directed = graph.attribute("edgedefault").is_some_and(|it| it.eq_ignore_ascii_case("directed"));
        for element in &graph.children {
            match element.name.as_str() {
                "node" => {
                    let node = node_keys.item(element, &["id"], drawn_labels(element).next());
                    found.nodes.push(Item { is_group: element.attribute("yfiles.foldertype").is_some(), ..node });
                    pending.extend(children(element, "graph"));
                }
                "edge" => {
                    let label = drawn_labels(element).reduce(|all, next| all + "; " + &next);
                    let edge = edge_keys.item(element, &["id", "source", "target"], label);
                    let is_directed = element.attribute("directed").map_or(is_directed, is_true);
                    found.edges.push(Item { direction: Direction::of(is_directed, drawn_arrows(element)), ..edge });
                }
                "hyperedge" => {
                    return Err(refuse(element, "<hyperedge> is not supported", "write it as a node with edges"));
                }
                _ => {}
            }
        }
    }
    Ok(found)
}
