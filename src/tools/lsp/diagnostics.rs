//! The compiler's errors, as the protocol has them.

use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity};
use rustc_hash::FxHashSet;

use super::positions::Lines;
use super::workspace::Workspace;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::source::Span;
use crate::lang::compile::analysis::Analysis;

/// More come only from a file that is not gcs at all, and would slow the editor down.
const MOST_SHOWN: usize = 500;

/// The errors of the subject. An `import` shows the first error of the files that it loads.
pub fn of(workspace: &Workspace, analysis: &Analysis) -> Vec<lsp_types::Diagnostic> {
    let (subject, mut blamed_imports) = (analysis.subject(), FxHashSet::default());
    let lines = Lines::of(subject);
    let convert = |error: &Diagnostic| {
        let span = error.span().unwrap_or(Span::new(subject.start, subject.start));
        let shown_at = analysis.import_leading_to(span).filter(|at| *at == span || blamed_imports.insert(*at))?;
        let is_own = shown_at == span;
        let place = if is_own { String::new() } else { format!("in {}: ", file_name(analysis, span)) };
        let advice = error.notes.iter().map(|note| format!("\nnote: {note}"));
        let advice: String = advice.chain(error.help.iter().map(|help| format!("\nhelp: {help}"))).collect();
        let related = error.labels.iter().skip(is_own.into()).filter_map(|(span, label)| {
            let location = workspace.locations(analysis, &[*span]).pop()?;
            Some(DiagnosticRelatedInformation { location, message: label.clone() })
        });
        Some(lsp_types::Diagnostic {
            range: lines.span(shown_at),
            severity: Some(match error.severity {
                Severity::Note => DiagnosticSeverity::INFORMATION,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Error | Severity::Limit => DiagnosticSeverity::ERROR,
            }),
            source: Some("gcs".into()),
            message: format!("{place}{}{advice}", error.message),
            related_information: Some(Vec::from_iter(related)).filter(|related| !related.is_empty()),
            ..Default::default()
        })
    };
    analysis.errors.iter().filter_map(convert).take(MOST_SHOWN).collect()
}

/// The last part of the path of the file that holds `span`.
pub fn file_name(analysis: &Analysis, span: Span) -> String {
    analysis.identity_of(analysis.sources.file(span)).file_name().unwrap_or_default().display().to_string()
}
