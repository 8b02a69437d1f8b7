//! The outline of a file: its items, and what its topologies declare.

use lsp_types::{DocumentSymbol, DocumentSymbolParams, SymbolKind};

use super::Answer;
use super::descriptions::{keyword_of, one_line, parameter_labels};
use super::positions::Lines;
use super::workspace::Workspace;
use crate::base::source::{SourceFile, Span};
use crate::lang::syntax::ast::{Declaration, Expr, GlobalKind, Item, Kind};

struct Outliner<'a> {
    file: &'a SourceFile,
    lines: Lines<'a>,
}

pub fn outline(workspace: &Workspace, params: DocumentSymbolParams) -> Answer<Vec<DocumentSymbol>> {
    let analysis = workspace.analysis(&params.text_document.uri)?;
    let outliner = Outliner { file: analysis.subject(), lines: Lines::of(analysis.subject()) };
    Ok(analysis.items().filter_map(|item| outliner.item(item)).collect())
}

impl Outliner<'_> {
    fn symbol(&self, name: Span, whole: Span, kind: SymbolKind, detail: &str) -> DocumentSymbol {
        #[expect(deprecated, reason = "the field has to be given")]
        DocumentSymbol {
            name: one_line(&self.file.text[self.file.range(name)]),
            detail: Some(detail.to_string()).filter(|detail| !detail.is_empty()),
            kind,
            tags: None,
            deprecated: None,
            range: self.lines.span(whole),
            selection_range: self.lines.span(name),
            children: None,
        }
    }

    fn item(&self, item: &Item) -> Option<DocumentSymbol> {
        let name = item.name_span();
        let symbol = match item {
            Item::Function { function, span, .. } => {
                let detail = format!("({})", parameter_labels(self.file, function).join(", "));
                self.symbol(name, *span, SymbolKind::FUNCTION, &detail)
            }
            Item::Global { kind, value, .. } => {
                let keyword = keyword_of(*kind);
                let start = self.file.text[..self.file.range(name).start].rfind(keyword)?;
                let kind = if *kind == GlobalKind::Var { SymbolKind::VARIABLE } else { SymbolKind::CONSTANT };
                self.symbol(name, Span::new(self.file.start + start, value.span.end as usize), kind, keyword)
            }
            Item::Topology { name: own, keyword, body } => {
                self.symbol(name, keyword.to(body.span), SymbolKind::NAMESPACE, own.as_ref().map_or("", |_| "topology"))
            }
            Item::Program { keyword, body } => self.symbol(name, keyword.to(body.span), SymbolKind::FUNCTION, ""),
            Item::Import { alias: Some(alias), path } => {
                self.symbol(alias.span, alias.span, SymbolKind::MODULE, &path.text)
            }
            Item::Import { .. } | Item::Stray(_) => return None,
        };
        let mut parts = Vec::new();
        item.walk(&mut |expr| parts.extend(self.part_of_network(expr)));
        Some(DocumentSymbol { children: Some(parts).filter(|parts| !parts.is_empty()), ..symbol })
    }

    fn part_of_network(&self, statement: &Expr) -> Option<DocumentSymbol> {
        let (path, detail) = match &*statement.kind {
            Kind::Site(path, _) => (path, "site"),
            Kind::Declare { kind: Declaration::Host, paths, .. } => (paths.first()?, "host"),
            Kind::Declare { kind: Declaration::Cluster, paths, .. } => (paths.first()?, "cluster"),
            Kind::Declare { kind: Declaration::Router, paths, .. } => (paths.first()?, "router"),
            Kind::Declare { kind: Declaration::Link { .. }, paths, .. } if let [name, _, _] = &paths[..] => {
                (name, "link")
            }
            _ => return None,
        };
        Some(self.symbol(path.span, statement.span, SymbolKind::OBJECT, detail))
    }
}
