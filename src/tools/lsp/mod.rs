//! The language server behind `gcs lsp`: the protocol's life cycle, and which function answers which request.
//!
//! Messages are handled one at a time. Every answer comes from an analysis of a whole file with its imports
//! ([`crate::lang::compile::analysis`]), which is made anew when any of them has changed.

mod completion;
mod context;
mod copies;
mod descriptions;
mod diagnostics;
mod formatting;
mod glossary;
mod hover;
mod navigation;
mod outline;
mod positions;
mod rename;
mod signatures;
mod values;
pub mod wire;
mod workspace;

use std::sync::mpsc::{Receiver, Sender};

use lsp_server::{ErrorCode, Message, Notification, Request, Response, ResponseError};
use lsp_types::notification::{self as told, Notification as _};
use lsp_types::request::{self as asked, Request as _};
use lsp_types::{DidChangeTextDocumentParams, PublishDiagnosticsParams, Url, WorkspaceFolder};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use wire::Frame;
use workspace::Workspace;

/// The answer to a request, or the reason for refusing it.
type Answer<T> = Result<T, String>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Uninitialized,
    Serving,
    ShutDown,
}

struct Server {
    phase: Phase,
    workspace: Workspace,
    /// Whether the client can be asked to report changes of files on disk.
    watches_files: bool,
    outgoing: Sender<Frame>,
}

/// Serves until the client says `exit` or goes away. Returns whether it had asked for a shutdown before.
///
/// It needs a stack of [`crate::lang::compile::STACK_BYTES`].
pub fn serve(incoming: Receiver<Frame>, outgoing: Sender<Frame>) -> bool {
    let mut server =
        Server { phase: Phase::Uninitialized, workspace: Workspace::new(), watches_files: false, outgoing };
    // Changes that arrive together are analysed once.
    while let Ok(frame) = incoming.try_recv().or_else(|_| {
        server.publish_diagnostics();
        incoming.recv()
    }) {
        match frame {
            Frame::Message(Message::Notification(it)) if it.method == told::Exit::METHOD => break,
            Frame::Message(Message::Notification(it)) if server.phase == Phase::Serving => _ = server.take_note(it),
            Frame::Message(Message::Request(Request { id, method, params })) => {
                server.publish_diagnostics();
                let response_result = server.answer(&method, params);
                server.send(Response { id, response_result });
            }
            Frame::Message(_) => {}
            Frame::Malformed(_) => drop(server.outgoing.send(frame)),
        }
    }
    server.phase == Phase::ShutDown
}

fn capabilities() -> Value {
    json!({
        "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::FULL, "save": true },
        "hoverProvider": true,
        "completionProvider": { "triggerCharacters": [".", "\""] },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","], "retriggerCharacters": [":"] },
        "definitionProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "renameProvider": { "prepareProvider": true },
        "documentSymbolProvider": true,
        "documentFormattingProvider": true,
        "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
    })
}

fn refusal(code: ErrorCode, message: impl ToString) -> ResponseError {
    ResponseError { code: code as i32, message: message.to_string(), data: None }
}

fn read<P: DeserializeOwned>(params: Value) -> Result<P, ResponseError> {
    serde_json::from_value(params).map_err(|cause| refusal(ErrorCode::InvalidParams, cause))
}

impl Server {
    fn send(&self, message: impl Into<Message>) {
        // If nobody writes the messages out any more, the process is about to end.
        let _ = self.outgoing.send(Frame::Message(message.into()));
    }

    fn answer(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        match (self.phase, method) {
            (Phase::Uninitialized, asked::Initialize::METHOD) => self.initialize(params),
            (Phase::Uninitialized, _) => Err(refusal(ErrorCode::ServerNotInitialized, "`initialize` must come first")),
            (Phase::ShutDown, _) => Err(refusal(ErrorCode::InvalidRequest, "the server has been shut down")),
            (_, asked::Initialize::METHOD) => {
                Err(refusal(ErrorCode::InvalidRequest, "`initialize` may come only once"))
            }
            (_, asked::Shutdown::METHOD) => {
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            (_, asked::HoverRequest::METHOD) => self.ask(params, hover::hover),
            (_, asked::Completion::METHOD) => self.ask(params, completion::complete),
            (_, asked::SignatureHelpRequest::METHOD) => self.ask(params, signatures::help),
            (_, asked::GotoDefinition::METHOD) => self.ask(params, navigation::definition),
            (_, asked::References::METHOD) => self.ask(params, navigation::references),
            (_, asked::DocumentHighlightRequest::METHOD) => self.ask(params, navigation::highlights),
            (_, asked::PrepareRenameRequest::METHOD) => self.ask(params, rename::prepare),
            (_, asked::Rename::METHOD) => self.ask(params, rename::rename),
            (_, asked::DocumentSymbolRequest::METHOD) => self.ask(params, outline::outline),
            (_, asked::Formatting::METHOD) => self.ask(params, formatting::format),
            _ => Err(refusal(ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
        }
    }

    fn ask<P: DeserializeOwned, T: serde::Serialize>(
        &self,
        params: Value,
        handler: fn(&Workspace, P) -> Answer<T>,
    ) -> Result<Value, ResponseError> {
        let answer = handler(&self.workspace, read(params)?).map_err(|why| refusal(ErrorCode::RequestFailed, why))?;
        serde_json::to_value(answer).map_err(|cause| refusal(ErrorCode::InternalError, cause))
    }

    /// Reads only what it needs, so that no client is refused for a capability of an unexpected shape.
    fn initialize(&mut self, params: Value) -> Result<Value, ResponseError> {
        if !params.is_object() {
            return Err(refusal(ErrorCode::InvalidParams, "`initialize` needs an object"));
        }
        let can = |path: &str| params["capabilities"].pointer(path) == Some(&Value::Bool(true));
        self.watches_files = can("/workspace/didChangeWatchedFiles/dynamicRegistration");
        self.workspace.takes_label_offsets =
            can("/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport");
        let folders: Vec<WorkspaceFolder> = read(params["workspaceFolders"].clone()).unwrap_or_default();
        let root = read::<Url>(params["rootUri"].clone()).ok().filter(|_| folders.is_empty());
        self.workspace.folders = folders.into_iter().map(|folder| folder.uri).chain(root).collect();
        self.phase = Phase::Serving;
        let about = json!({ "name": "gcs", "version": env!("CARGO_PKG_VERSION") });
        Ok(json!({ "capabilities": capabilities(), "serverInfo": about }))
    }

    /// Any notification, also of a saved or changed file, makes the server look for changes on disk.
    fn take_note(&mut self, Notification { method, params }: Notification) -> Result<(), ResponseError> {
        match method.as_str() {
            told::Initialized::METHOD if self.watches_files => {
                let (method, options) =
                    (told::DidChangeWatchedFiles::METHOD, json!({ "watchers": [{ "globPattern": "**/*.gcs" }] }));
                let wish =
                    json!({ "registrations": [{ "id": "files", "method": method, "registerOptions": options }] });
                self.send(Request::new(0.into(), asked::RegisterCapability::METHOD.into(), wish));
            }
            told::DidOpenTextDocument::METHOD => {
                self.workspace.open(read::<lsp_types::DidOpenTextDocumentParams>(params)?.text_document);
            }
            told::DidChangeTextDocument::METHOD => {
                let DidChangeTextDocumentParams { text_document, content_changes } = read(params)?;
                self.workspace.change(text_document, content_changes);
            }
            told::DidCloseTextDocument::METHOD => {
                let uri = read::<lsp_types::DidCloseTextDocumentParams>(params)?.text_document.uri;
                self.workspace.close(&uri);
                self.publish(PublishDiagnosticsParams { uri, diagnostics: Vec::new(), version: None });
            }
            told::DidChangeWorkspaceFolders::METHOD => {
                let change = read::<lsp_types::DidChangeWorkspaceFoldersParams>(params)?.event;
                self.workspace.folders.retain(|folder| change.removed.iter().all(|removed| removed.uri != *folder));
                self.workspace.folders.extend(change.added.into_iter().map(|folder| folder.uri));
            }
            _ => {}
        }
        Ok(())
    }

    fn publish(&self, diagnostics: PublishDiagnosticsParams) {
        self.send(Notification::new(told::PublishDiagnostics::METHOD.into(), diagnostics));
    }

    fn publish_diagnostics(&mut self) {
        if self.phase != Phase::Serving {
            return;
        }
        for (uri, version, analysis) in self.workspace.refresh() {
            let diagnostics = diagnostics::of(&self.workspace, &analysis);
            self.publish(PublishDiagnosticsParams { uri, diagnostics, version: Some(version) });
        }
    }
}
