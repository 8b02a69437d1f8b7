//! The life cycle, bad messages, and positions.

use serde_json::{Value, json};

use crate::client::{Editor, MAIN, edited, string};

fn code(answer: Result<Value, Value>) -> Value {
    answer.unwrap_err()["code"].clone()
}

fn status(mut editor: Editor) -> Option<i32> {
    // The input stays open, so only `exit` can end the server.
    let _input = editor.server.stdin.take();
    editor.server.wait().unwrap().code()
}

#[test]
fn requests_count_only_between_initialize_and_shutdown() {
    let mut editor = Editor::uninitialized();
    assert_eq!(code(editor.request("shutdown", Value::Null)), -32002);
    assert_eq!(code(editor.request("initialize", json!([1]))), -32602);
    let answer = editor.request("initialize", json!({ "capabilities": { "workspace": 7 }, "rootUri": null })).unwrap();
    assert_eq!(answer["capabilities"]["hoverProvider"], true);
    assert_eq!(code(editor.request("initialize", json!({}))), -32600);
    assert_eq!(editor.request("shutdown", Value::Null), Ok(Value::Null));
    assert_eq!(code(editor.ask_in("untitled:1", "hover", "", "")), -32600);
    editor.notify("exit", Value::Null);
    assert_eq!(status(editor), Some(0));
}

#[test]
fn an_end_without_shutdown_is_a_failure() {
    let mut editor = Editor::new();
    editor.notify("exit", Value::Null);
    assert_eq!(status(editor), Some(1));

    let mut editor = Editor::new();
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));

    let mut editor = Editor::new();
    editor.write("Content-Length: 99999999999999999\r\n\r\n");
    assert_eq!(status(editor), Some(1));
}

#[test]
fn bad_messages_get_errors_and_do_no_harm() {
    let mut editor = Editor::new();
    for (body, expected) in [("{ not json", -32700), ("[]", -32600)] {
        editor.send(body);
        let response = editor.receive();
        assert_eq!((&response["id"], &response["error"]["code"]), (&Value::Null, &json!(expected)));
    }
    assert_eq!(code(editor.request("textDocument/moniker", json!({}))), -32601);
    assert_eq!(code(editor.request("textDocument/hover", json!({ "position": -1 }))), -32602);
    let unopened = json!({ "textDocument": { "uri": editor.uri("absent.gcs") } });
    assert_eq!(code(editor.request("textDocument/documentSymbol", unopened)), -32803);
    editor.notify("textDocument/didOpen", json!(3));
    editor.notify("$/cancelRequest", json!({ "id": 1 }));
    assert_eq!(editor.ask("documentSymbol", "fn f() {}")[0]["name"], "f");
}

#[test]
fn a_client_that_can_watch_files_is_asked_to() {
    let mut editor = Editor::uninitialized();
    let capabilities = json!({ "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } });
    editor.request("initialize", json!({ "capabilities": capabilities })).unwrap();
    editor.notify("initialized", json!({}));
    assert_eq!(editor.receive()["params"]["registrations"][0]["method"], "workspace/didChangeWatchedFiles");
}

#[test]
fn positions_count_utf16_units_whatever_the_line_ends() {
    let mut editor = Editor::new();
    let text = "\u{feff}const größe = 1\r\nprogram {\r\n  print(\"😀 {größe}\", \"😀\", größ‸e, wrong)\r\n}\r\n";
    let place = editor.ask("definition", text);
    assert_eq!(
        place["range"],
        json!({ "start": { "line": 0, "character": 7 }, "end": { "line": 0, "character": 12 } })
    );
    assert_eq!(editor.errors(MAIN), ["3 `wrong`: unknown name `wrong`"]);

    editor.show(MAIN, "const a = 1\rconst b = wrong\r");
    assert_eq!(editor.diagnostics(MAIN)[0]["range"]["start"], json!({ "line": 1, "character": 10 }));
}

#[test]
fn a_position_past_the_end_means_the_end() {
    let mut editor = Editor::new();
    let mut params = editor.show(MAIN, "const a = \"😀\"\r\nconst b = a\r\nconst c = b");
    for (line, character, heading) in [(1, u32::MAX, "const a"), (u32::MAX, 0, "const b")] {
        params["position"] = json!({ "line": line, "character": character });
        let hover = editor.request("textDocument/hover", params.clone()).unwrap();
        assert!(string(&hover["contents"]["value"]).contains(heading), "{hover}");
    }
    params["position"] = json!({ "line": 0, "character": 12 });
    assert_eq!(editor.request("textDocument/completion", params), Ok(json!([])));
}

#[test]
fn changes_may_have_ranges() {
    let mut editor = Editor::new();
    editor.show(MAIN, "const a = \"😀\" + wrong\n");
    let at = |character: u32| json!({ "line": 0, "character": character });
    let changes = json!([
        { "range": { "start": at(17), "end": at(99) }, "text": "b" },
        { "range": { "start": at(0), "end": at(0) }, "text": "const b = \"\"\n" },
    ]);
    let document = json!({ "uri": editor.uri(MAIN), "version": 9 });
    editor.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }));
    assert_eq!(editor.diagnostics(MAIN), json!([]));
}

#[test]
fn formatting_changes_only_the_lines_that_need_it() {
    let mut editor = Editor::new();
    let text = "\u{feff}# é\r\nprogram {\r\nprint( 1+2 )\r\n}\r\n";
    let edits = editor.ask("formatting", text);
    assert_eq!(edits[0]["newText"], "  print(1 + 2)\r\n");
    let formatted = edited(text, &edits);
    assert_eq!(formatted, "\u{feff}# é\r\nprogram {\r\n  print(1 + 2)\r\n}\r\n");
    assert_eq!(editor.ask("formatting", &formatted), json!([]));
    assert_eq!(editor.ask("formatting", "program { print( }"), Value::Null);
}
