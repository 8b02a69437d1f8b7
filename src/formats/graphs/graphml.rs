//! GraphML. Data is named by its key's `attr.name`, since the keys' ids mean nothing.

use super::{Graph, Item};
use crate::diagnostic::{Diagnostic, Outcome};
use crate::formats::Input;
use crate::formats::xml::Element;

fn children<'e>(element: &'e Element, name: &'static str) -> impl Iterator<Item = &'e Element> + Clone {
    element.children.iter().filter(move |child| child.name == name)
}

/// The element's own attributes of those `names`, then its data, then the defaults of the keys.
fn item(element: &Element, names: &[&str], root: &Element) -> Item {
    let applies = |key: &&Element| {
        key.attribute("for").is_none_or(|it| [element.name.as_str(), "all"].contains(&it.to_lowercase().as_str()))
    };
    let keys = children(root, "key").filter(applies);
    let name = |key: &Element| key.attribute("attr.name").or(key.attribute("id")).map(str::to_string);
    let own = names.iter().filter_map(|name| Some((name.to_string(), element.attribute(name)?.to_string())));
    let data = children(element, "data").filter_map(|data| {
        let key = keys.clone().find(|key| key.attribute("id") == data.attribute("key"));
        Some((key.map_or(data.attribute("key").map(str::to_string), name)?, data.text.clone()))
    });
    let defaults = keys.clone().filter_map(|key| Some((name(key)?, children(key, "default").next()?.text.clone())));
    Item { attributes: own.chain(data).chain(defaults).collect(), offset: element.offset }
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
    let mut found = Graph::default();
    while let Some(graph) = pending.pop() {
        let is_directed = graph.attribute("edgedefault").is_some_and(|it| it.eq_ignore_ascii_case("directed"));
        for element in &graph.children {
            match element.name.as_str() {
                "node" => {
                    found.nodes.push(item(element, &["id"], root));
                    pending.extend(children(element, "graph"));
                }
                "edge" => {
                    let mut edge = item(element, &["source", "target"], root);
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
