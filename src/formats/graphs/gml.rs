//! GML: keys, each with a number, a string, or a list of further keys in brackets.

use logos::Logos;

use super::Graph;
use super::item::{Direction, Item, is_true};
use crate::base::diagnostic::{Diagnostic, Outcome, clipped};
use crate::formats::input::{Input, LONGEST_WORD};

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip r"\s+")]
#[logos(skip(r"#[^\n]*", allow_greedy = true))]
enum Token {
    #[token("[")]
    Open,
    #[token("]")]
    Close,
    #[regex(r#""[^"]*""#)]
    Text,
    #[regex(r##"[^\s\[\]"#]+"##)]
    Word,
}

/// A string's text. GML escapes quotes and other characters with HTML's entities.
fn unquoted(text: &str) -> String {
    html_escape::decode_html_entities(text.trim_matches('"')).into_owned()
}

/// Adds the attributes of a nested list to its node or edge. Of yEd's drawing, only labels and arrows count.
fn absorb(item: &mut Item, key: &str, inner: Item) {
    match key {
        "labelgraphics" => item.attributes.extend(inner.get("text").map(|text| ("label".into(), text.into()))),
        "graphics" => {
            let has_arrow = |end: &str, side: &str| {
                let head = inner.get(end).is_some_and(|shape| shape != "none");
                head || inner.get("arrow").is_some_and(|at| at == side || at == "both")
            };
            item.direction =
                Direction::of(true, Some([has_arrow("sourceArrow", "first"), has_arrow("targetArrow", "last")]));
        }
        "edgeanchor" => {}
        _ => {
            let key = clipped(key, LONGEST_WORD);
            item.attributes.extend(inner.attributes.into_iter().map(|(name, value)| (format!("{key}.{name}"), value)));
        }
    }
}

pub fn parse(input: &Input) -> Outcome<Graph> {
    let fault = |offset, message: &str, help: &str| input.locate(offset, Diagnostic::error(message).help(help));
    let mut tokens = Token::lexer(&input.text).spanned().map(|(token, span)| match token {
        Ok(token) => Ok((token, &input.text[span.clone()], span.start)),
        Err(()) => Err(fault(span.start, "this string is never closed", "end it with a quote")),
    });
    let (mut graph, mut graphs, mut is_directed, mut is_from_yed) = (Graph::default(), 0, false, false);
    // The lists that are open, with their keys in lower case.
    let mut open: Vec<(String, Item)> = Vec::new();
    while let Some((token, key, offset)) = tokens.next().transpose()? {
        if token == Token::Close {
            let (key, item) = open.pop().ok_or_else(|| fault(offset, "this `]` closes nothing", "remove it"))?;
            match (key.as_str(), open.as_mut_slice()) {
                ("node", [(outer, _)]) if outer == "graph" => {
                    graph.nodes.push(Item { is_group: item.get("isGroup").is_some_and(is_true), ..item })
                }
                ("edge", [(outer, _)]) if outer == "graph" => graph.edges.push(item),
                ("graph", []) if graphs > 0 => {
                    return Err(fault(item.offset, "the file has a second graph", "put each into a file of its own"));
                }
                ("graph", []) => (graphs, is_directed) = (1, item.get("directed").is_some_and(is_true)),
                (key, [_, (_, outer)]) => absorb(outer, key, item),
                _ => {}
            }
            continue;
        }
        if token != Token::Word || !key.starts_with(|first: char| first.is_alphabetic() || first == '_') {
            return Err(fault(
                offset,
                "a key should stand here",
                "each value follows one key; put text with spaces in straight quotes",
            ));
        }
        match tokens.next().transpose()? {
            Some((Token::Open, ..)) => open.push((key.to_lowercase(), Item { offset, ..Item::default() })),
            Some((Token::Text, value, _)) if open.is_empty() && key.eq_ignore_ascii_case("Creator") => {
                is_from_yed = value.contains("yFiles") || value.contains("yEd")
            }
            Some((Token::Text | Token::Word, value, _)) => open
                .last_mut()
                .into_iter()
                .for_each(|(_, item)| item.attributes.push((key.to_string(), unquoted(value)))),
            _ => {
                return Err(fault(
                    offset,
                    &format!("the key `{key}` has no value"),
                    "put text with spaces in straight quotes",
                ));
            }
        }
    }
    if let Some((_, unclosed)) = open.last() {
        return Err(fault(unclosed.offset, "this list is never closed", "check that the file is whole"));
    }
    for edge in &mut graph.edges {
        edge.direction = match edge.get("directed").map_or(is_directed, is_true) {
            // Other programs draw the arrows of a directed graph without being told.
            true if is_from_yed && edge.direction != Direction::Both => edge.direction,
            is_directed => Direction::of(is_directed, None),
        };
    }
    Ok(graph)
}
