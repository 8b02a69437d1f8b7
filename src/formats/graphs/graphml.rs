//! GraphML. Data is named by its key's `attr.name`, since the keys' ids mean nothing.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Graph, Item};
use crate::diagnostic::{Diagnostic, Outcome};
use crate::formats::xml::Element;
use crate::formats::{Input, check_name};

fn children<'e>(element: &'e Element, name: &'static str) -> impl Iterator<Item = &'e Element> {
    element.children.iter().filter(move |child| child.name == name)
}

/// The keys of nodes, or of edges.
struct Keys<'e> {
    /// By id.
    names: FxHashMap<Option<&'e str>, &'e str>,
    defaults: Rc<FxHashMap<String, String>>,
}

impl<'e> Keys<'e> {
    /// Of two with one id or name, the first counts.
    fn of(kind: &str, root: &'e Element) -> Self {
        let applies =
            |key: &&Element| key.attribute("for").is_none_or(|it| [kind, "all"].contains(&&*it.to_lowercase()));
        let (mut names, mut defaults) = (FxHashMap::default(), FxHashMap::default());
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

    /// The element's `own` attributes, then its data.
    fn item(&self, element: &Element, own: &[&str]) -> Item {
        let own = own.iter().filter_map(|name| Some((name.to_string(), element.attribute(name)?.to_string())));
        let data = children(element, "data").filter_map(|data| {
            let key = data.attribute("key");
            Some((self.names.get(&key).copied().or(key)?.to_string(), data.text.clone()))
        });
        Item { attributes: own.chain(data).collect(), defaults: Some(self.defaults.clone()), offset: element.offset }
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
                    found.nodes.push(node_keys.item(element, &["id"]));
                    pending.extend(children(element, "graph"));
                }
                "edge" => {
                    let mut edge = edge_keys.item(element, &["source", "target"]);
                    let is_directed =
                        element.attribute("directed").map_or(is_directed, |it| it.eq_ignore_ascii_case("true"));
                    edge.attributes
                        .insert(0, ("directed".to_string(), if is_directed { "yes" } else { "" }.to_string()));
                    found.edges.push(edge);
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
