//! XML as a tree of elements that know their places.
//!
//! A document type is skipped unread, so only the five standard entities and character references exist. The tree is
//! built from quick-xml's events because a strict parser such as roxmltree refuses files that people really have (a
//! blank line before `<?xml`, `--` in a comment), and cannot accept SimGrid's DOCTYPE without expanding entities.

use quick_xml::events::{BytesStart, Event};

use super::Input;
use crate::base::diagnostic::{Diagnostic, Outcome};

const MAX_DEPTH: usize = 200;

#[derive(Default)]
pub struct Element {
    /// The tag's name in lower case, without a namespace prefix.
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub children: Vec<Element>,
    /// The character data directly inside the element, joined.
    pub text: String,
    /// The byte offset of the element's `<` in the file.
    pub offset: usize,
}

impl Element {
    /// The attribute's trimmed value. The case of its name does not matter.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    pub fn required(&self, name: &str) -> Outcome<&str> {
        self.attribute(name).ok_or_else(|| {
            Diagnostic::error(format!("<{}> needs `{name}`", self.name)).help(format!("add {name}=\"...\""))
        })
    }
}

fn malformed(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("this is not well-formed XML: {cause}"))
}

fn unescaped(text: &str) -> Outcome<String> {
    let help = "entities that a file declares are not expanded; write the text out, and & as &amp;";
    Ok(quick_xml::escape::unescape(text).map_err(|cause| malformed(cause).help(help))?.into_owned())
}

fn opened(tag: &BytesStart, offset: usize) -> Outcome<Element> {
    let mut element = Element { name: tag.local_name().as_ref().to_lowercase(), offset, ..Element::default() };
    for attribute in tag.attributes() {
        let attribute =
            attribute.map_err(|cause| malformed(cause).help("write name=\"value\", with straight quotes"))?;
        element.attributes.push((attribute.key.as_ref().to_string(), unescaped(&attribute.value)?));
    }
    Ok(element)
}

/// Parses the file, and gives its root element.
pub fn parse(input: &Input) -> Outcome<Element> {
    let (mut reader, mut open) = (quick_xml::Reader::from_str(&input.text), vec![Element::default()]);
    reader.config_mut().expand_empty_elements = true;
    loop {
        let offset = reader.buffer_position() as usize;
        let located = |error| input.locate(offset, error);
        let event =
            reader.read_event().map_err(|cause| input.locate(reader.error_position() as usize, malformed(cause)))?;
        let text = match event {
            Event::Start(_) if open.len() > MAX_DEPTH => {
                return Err(located(Diagnostic::error(format!("elements may nest at most {MAX_DEPTH} deep"))));
            }
            Event::Start(tag) => {
                open.push(opened(&tag, offset).map_err(located)?);
                continue;
            }
            Event::End(_) => {
                let closed = open.pop();
                open.last_mut().into_iter().zip(closed).for_each(|(parent, child)| parent.children.push(child));
                continue;
            }
            Event::Text(text) => text.to_string(),
            Event::CData(text) => text.to_string(),
            Event::GeneralRef(name) => unescaped(&format!("&{};", &*name)).map_err(located)?,
            Event::Eof => break,
            _ => continue,
        };
        open.last_mut().into_iter().for_each(|element| element.text += &text);
    }
    let mut innermost = open.pop().unwrap_or_default();
    let (offset, problem) = match innermost.children.as_slice() {
        _ if !open.is_empty() => (innermost.offset, format!("<{}> is never closed", innermost.name)),
        [] => (0, "it has no element".to_string()),
        [_] => return Ok(innermost.children.remove(0)),
        [_, second, ..] => (second.offset, "it has a second root element".to_string()),
    };
    Err(input.locate(offset, malformed(problem).help("check that the file is whole")))
}
