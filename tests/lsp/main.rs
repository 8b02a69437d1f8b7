//! `gcs lsp`, spoken to as an editor would. In the texts, `‸` marks the cursor.

mod client;
mod completion;
mod diagnostics;
mod hover;
mod navigation;
mod protocol;
mod rename;
mod sweep;
