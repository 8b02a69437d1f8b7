//! A small editor: it starts the server in a folder of its own, and speaks the protocol.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_types::Url;
use serde_json::{Value, json};

pub const CURSOR: char = '‸';
pub const MAIN: &str = "main.gcs";

pub struct Editor {
    pub server: Child,
    messages: Receiver<Value>,
    home: tempfile::TempDir,
    next_id: i32,
    /// The text and the latest diagnostics of each document, by URI.
    texts: HashMap<String, String>,
    published: HashMap<String, Value>,
}

fn read_message(input: &mut impl BufRead) -> Option<Value> {
    let header: Vec<String> = input.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = header.first()?.strip_prefix("Content-Length: ")?.parse().ok()?;
    serde_json::from_reader(BufReader::new(input.take(length))).ok()
}

/// The position at the end of `before`.
pub fn position_after(before: &str) -> Value {
    let last_line = before.rsplit('\n').next().unwrap();
    json!({ "line": before.matches('\n').count(), "character": last_line.encode_utf16().count() })
}

/// The offset of a position, which has to exist in the text.
pub fn offset_of(text: &str, position: &Value) -> usize {
    let [line, character] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    let start: usize = text.split('\n').take(line).map(|line| line.len() + 1).sum();
    let units: Vec<u16> = text[start..].split('\n').next().unwrap().encode_utf16().collect();
    start + String::from_utf16(&units[..character]).unwrap().len()
}

pub fn bytes_of(text: &str, range: &Value) -> std::ops::Range<usize> {
    offset_of(text, &range["start"])..offset_of(text, &range["end"])
}

pub fn edited(text: &str, edits: &Value) -> String {
    let mut edits: Vec<_> = list(edits).iter().map(|edit| (bytes_of(text, &edit["range"]), &edit["newText"])).collect();
    edits.sort_by_key(|(bytes, _)| std::cmp::Reverse(bytes.start));
    let mut text = text.to_string();
    edits.into_iter().for_each(|(bytes, new)| text.replace_range(bytes, new.as_str().unwrap()));
    text
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}")).to_string()
}

impl Editor {
    pub fn uninitialized() -> Editor {
        let home = tempfile::tempdir().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_gcs"));
        command.args(["lsp", "--stdio"]).env("XDG_CACHE_HOME", home.path().join("cache")).current_dir(home.path());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || std::iter::from_fn(|| read_message(&mut output)).try_for_each(|it| sender.send(it)));
        Editor { server, messages, home, next_id: 0, texts: HashMap::new(), published: HashMap::new() }
    }

    pub fn new() -> Editor {
        let mut editor = Editor::uninitialized();
        std::fs::create_dir(editor.path("")).unwrap();
        editor.request("initialize", json!({ "capabilities": {}, "rootUri": editor.uri("") })).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    /// The workspace has a name that URIs have to escape.
    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().canonicalize().unwrap().join("my prüfung #1").join(name)
    }

    /// A name with a colon is a URI already.
    pub fn uri(&self, name: &str) -> String {
        if name.contains(':') { name.into() } else { Url::from_file_path(self.path(name)).unwrap().into() }
    }

    pub fn save(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    /// The text of an open document, or else of the file.
    pub fn text(&self, name: &str) -> String {
        let saved = || std::fs::read_to_string(Url::parse(&self.uri(name)).unwrap().to_file_path().unwrap()).unwrap();
        self.texts.get(&self.uri(name)).cloned().unwrap_or_else(saved)
    }

    pub fn write(&mut self, bytes: &str) {
        self.server.stdin.as_mut().unwrap().write_all(bytes.as_bytes()).unwrap();
    }

    pub fn send(&mut self, body: &str) {
        self.write(&format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// The next message that is not about diagnostics.
    pub fn receive(&mut self) -> Value {
        loop {
            let message = self.messages.recv_timeout(Duration::from_secs(120)).expect("the server is dead or stuck");
            if message["method"] != "textDocument/publishDiagnostics" {
                return message;
            }
            self.published.insert(string(&message["params"]["uri"]), message["params"]["diagnostics"].clone());
        }
    }

    /// The result, or else the error.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        self.next_id += 1;
        self.send(&json!({ "jsonrpc": "2.0", "id": self.next_id, "method": method, "params": params }).to_string());
        let response = self.receive();
        assert_eq!(response["id"], self.next_id);
        response.get("result").cloned().ok_or_else(|| response["error"].clone())
    }

    /// Opens or changes the document. Returns the parameters that name the cursor's place in it.
    pub fn show(&mut self, name: &str, marked: &str) -> Value {
        let (uri, text) = (self.uri(name), marked.replace(CURSOR, ""));
        let document = json!({ "uri": uri, "version": self.next_id, "languageId": "gcs", "text": text });
        match self.texts.insert(uri.clone(), text.clone()) {
            None => self.notify("textDocument/didOpen", json!({ "textDocument": document })),
            Some(old) if old == text => {}
            Some(_) => {
                let change = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
                self.notify("textDocument/didChange", change);
            }
        }
        json!({ "textDocument": { "uri": uri }, "position": position_after(marked.split(CURSOR).next().unwrap()) })
    }

    pub fn close(&mut self, name: &str) {
        self.texts.remove(&self.uri(name));
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    /// Asks at the cursor of the main document.
    pub fn ask(&mut self, method: &str, marked: &str) -> Value {
        self.ask_in(MAIN, method, marked, "").unwrap()
    }

    pub fn ask_in(&mut self, name: &str, method: &str, marked: &str, new_name: &str) -> Result<Value, Value> {
        let mut params = self.show(name, marked);
        params["newName"] = json!(new_name);
        params["options"] = json!({ "tabSize": 2, "insertSpaces": true });
        if method == "references" {
            params["context"] = json!({ "includeDeclaration": true });
        }
        self.request(&format!("textDocument/{method}"), params)
    }

    /// The document's diagnostics, once the server has dealt with all that it has been sent.
    pub fn diagnostics(&mut self, name: &str) -> Value {
        self.request("nothing", Value::Null).unwrap_err();
        self.published[&self.uri(name)].clone()
    }

    /// Each as "line `code`: message", with lines from 1, and without the help.
    pub fn errors(&mut self, name: &str) -> Vec<String> {
        let (diagnostics, text) = (self.diagnostics(name), self.text(name));
        let show = |it: &Value| {
            let (line, message) = (it["range"]["start"]["line"].as_u64().unwrap() + 1, string(&it["message"]));
            format!("{line} `{}`: {}", &text[bytes_of(&text, &it["range"])], message.lines().next().unwrap())
        };
        list(&diagnostics).iter().map(show).collect()
    }

    /// As "file:line `code`".
    pub fn place(&self, location: &Value) -> String {
        let (uri, line) = (string(&location["uri"]), location["range"]["start"]["line"].as_u64().unwrap() + 1);
        let text = self.text(&uri);
        format!("{}:{line} `{}`", uri.rsplit('/').next().unwrap(), &text[bytes_of(&text, &location["range"])])
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}
