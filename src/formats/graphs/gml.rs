//! GML: keys, each with a number, a string, or a list of further keys in brackets.

use logos::Logos;

use super::{Graph, Item};
use crate::diagnostic::{Diagnostic, Outcome};
use crate::formats::Input;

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

/// A string's text. It writes quotes and other characters as XML does.
fn unquoted(text: &str) -> String {
    let text = text.trim_matches('"');
    quick_xml::escape::unescape(text).map_or(text.to_string(), |text| text.into_owned())
}

pub fn parse(input: &Input) -> Outcome<Graph> {
    let fault = |offset, message: &str, help: &str| input.locate(offset, Diagnostic::error(message).help(help));
    let mut tokens = Token::lexer(&input.text).spanned().map(|(token, span)| match token {
        Ok(token) => Ok((token, &input.text[span.clone()], span.start)),
        Err(()) => Err(fault(span.start, "this string is never closed", "end it with a quote")),
    });
    let (mut graph, mut graphs, mut is_directed) = (Graph::default(), 0, false);
    // The lists that are open, with their keys in lower case.
    let mut open: Vec<(String, Item)> = Vec::new();
    while let Some((token, key, offset)) = tokens.next().transpose()? {
        if token == Token::Close {
            let (key, item) = open.pop().ok_or_else(|| fault(offset, "this `]` closes nothing", "remove it"))?;
            match (key.as_str(), open.as_slice()) {
                ("node", [(outer, _)]) if outer == "graph" => graph.nodes.push(item),
                ("edge", [(outer, _)]) if outer == "graph" => graph.edges.push(item),
                ("graph", []) if graphs > 0 => {
                    return Err(fault(item.offset, "the file has a second graph", "put each into a file of its own"));
                }
                ("graph", []) => (graphs, is_directed) = (1, item.get("directed") == Some("1")),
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
            Some((Token::Open, ..)) => {
                open.push((key.to_lowercase(), Item { attributes: Vec::new(), defaults: None, offset }))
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
    let directed = ("directed".to_string(), if is_directed { "yes" } else { "" }.to_string());
    graph.edges.iter_mut().for_each(|edge| edge.attributes.insert(0, directed.clone()));
    Ok(graph)
}
