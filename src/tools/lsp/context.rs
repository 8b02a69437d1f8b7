//! Where a token stands in its statement. It is read from tokens alone, so it holds on a line that does not parse.

use std::ops::Range;

use lsp_types::TextDocumentPositionParams;

use super::Answer;
use super::positions::Lines;
use super::workspace::{Source, Workspace};
use crate::lang::compile::analysis::Analysis;
use crate::lang::syntax::ast::Declaration;
use crate::lang::syntax::lexer::Spanned;
use crate::lang::syntax::recovery;
use crate::lang::syntax::token::Token;

/// Typed at the cursor, it turns an empty place or a keyword into a name, and so lets more lines parse.
pub const FILLER: &str = "_";

/// A document with [`FILLER`] typed at the cursor.
pub struct Draft {
    pub original: Source,
    pub cursor: usize,
    pub analysis: Analysis,
}

impl Draft {
    pub fn new(workspace: &Workspace, at: &TextDocumentPositionParams) -> Answer<Draft> {
        let original = workspace.source(&at.text_document.uri)?;
        let after_mark = original.text.len() - original.text.trim_start_matches('\u{feff}').len();
        let cursor = Lines::new(&original.text).offset(at.position).max(after_mark);
        let text = [&original.text[..cursor], FILLER, &original.text[cursor..]].concat().into();
        let filled = Source { path: original.path.clone(), text };
        Ok(Draft { original, cursor, analysis: workspace.analyze(&filled, workspace.buffers(), Some(cursor)) })
    }

    /// `None` in a comment.
    pub fn context(&self) -> Option<Context<'_>> {
        Context::at(&self.analysis.subject().text, self.cursor)
    }
}

/// An open bracket. All fields but the last are indices of tokens.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    pub opener: usize,
    /// The start of the statement or argument in which it opens.
    pub head: usize,
    /// The start of the present statement, argument or field inside it.
    pub part: usize,
    pub commas: usize,
}

pub struct Context<'t> {
    pub tokens: Vec<Spanned<'t>>,
    /// That of the token in question.
    pub index: usize,
    /// The brackets around it, the innermost last.
    pub frames: Vec<Frame>,
}

fn opens(token: &Token) -> bool {
    matches!(token, Token::Fixed("(" | "[" | "{") | Token::Splice)
}

fn opener_of(closer: &Token) -> Option<Token<'static>> {
    match closer {
        Token::Fixed(")") => Some(Token::Fixed("(")),
        Token::Fixed("]") => Some(Token::Fixed("[")),
        Token::Fixed("}") => Some(Token::Fixed("{")),
        Token::EndSplice => Some(Token::Splice),
        _ => None,
    }
}

impl<'t> Context<'t> {
    /// That of the token which holds the byte at `offset`.
    pub fn at(text: &'t str, offset: usize) -> Option<Context<'t>> {
        let tokens = recovery::tokens(text);
        let index = tokens.iter().position(|(start, _, end)| (*start..*end).contains(&offset))?;
        let (mut frames, mut top_level) = (Vec::<Frame>::new(), Frame::default());
        for (at, (_, token, _)) in tokens[..index].iter().enumerate() {
            // The lexer ends an unclosed splice without a token of its own.
            let is_splice = |frame: &mut Frame| tokens[frame.opener].1 == Token::Splice;
            if matches!(token, Token::Newline | Token::Fixed(")" | "]" | "}")) {
                frames.pop_if(is_splice);
            }
            let frame = frames.last_mut().unwrap_or(&mut top_level);
            if opens(token) {
                let head = frame.part;
                frames.push(Frame { opener: at, head, part: at + 1, commas: 0 });
            } else if let Some(opener) = opener_of(token) {
                frames.pop_if(|frame| tokens[frame.opener].1 == opener);
            } else if matches!(token, Token::Newline | Token::Fixed(";" | ",")) {
                (frame.part, frame.commas) = (at + 1, frame.commas + usize::from(token.is(",")));
            }
        }
        Some(Context { tokens, index, frames })
    }

    pub fn token(&self, index: usize) -> &Token<'t> {
        self.tokens.get(index).map_or(&Token::Newline, |(_, token, _)| token)
    }

    /// The token that stands `distance` before the one at `index`. Before the first, that is a line's end.
    pub fn before(&self, index: usize, distance: usize) -> &Token<'t> {
        self.token(index.checked_sub(distance).unwrap_or(usize::MAX))
    }

    pub fn bytes(&self) -> Range<usize> {
        self.tokens[self.index].0..self.tokens[self.index].2
    }

    /// The topology statement whose properties the innermost bracket holds.
    pub fn declaration(&self) -> Option<Declaration> {
        let frame = self.frames.last().filter(|frame| self.token(frame.opener).is("{"))?;
        Some(match self.token(frame.head) {
            Token::Fixed("host") => Declaration::Host,
            Token::Fixed("cluster") => Declaration::Cluster,
            Token::Fixed("router") => Declaration::Router,
            Token::Fixed("link") => Declaration::Link { one_way: false },
            Token::Fixed("set") => Declaration::Set,
            Token::Fixed("traffic") => Declaration::Traffic,
            _ => return None,
        })
    }

    /// The name before the `:` of the argument or field that starts at `index`.
    pub fn label(&self, index: usize) -> Option<&'t str> {
        if let (Token::Name(name), Token::Fixed(":")) = (self.token(index), self.token(index + 1)) {
            Some(name)
        } else {
            None
        }
    }

    /// The labels of all arguments or fields in the bracket, each with its index.
    pub fn labels(&self, frame: &Frame) -> impl Iterator<Item = (usize, &'t str)> {
        let depths = (frame.opener + 1..self.tokens.len()).scan(0usize, |depth, index| {
            let token = self.token(index);
            *depth = (*depth + usize::from(opens(token))).checked_sub(opener_of(token).is_some().into())?;
            Some((index, *depth))
        });
        depths.filter(|(_, depth)| *depth == 0).filter_map(|(index, _)| Some((index, self.label(index)?)))
    }
}
